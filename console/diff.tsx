import { structuredPatch } from 'diff'
import { type ReactNode, useMemo } from 'react'
import type { Json } from '../src/model/value.ts'
import { valueText } from './format.ts'
import { useFirst } from './parts.tsx'

const KINDS: Record<string, string> = { '-': 'removed', '+': 'added', '@': 'gap' }
const PATIENCE_MS = 500
const PAGE_LINES = 400

const signed = (sign: string, text: string | undefined) => text?.split('\n').map((line) => sign + line) ?? []

function diffLines(before: string | undefined, after: string | undefined): string[] {
  const patch =
    before !== undefined &&
    after !== undefined &&
    structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { context: 3, timeout: PATIENCE_MS })
  if (!patch) return [...signed('-', before), ...signed('+', after)]
  return patch.hunks.flatMap(({ newStart, lines }) => (newStart > 1 ? [`@line ${newStart}`, ...lines] : lines))
}

/** Two values, line by line. One that is not set has no lines. */
export function Diff({ before, after }: { before: Json | undefined; after: Json | undefined }): ReactNode {
  const lines = useMemo(() => {
    // "1" and 1 differ, and "" is a value.
    const needsQuotes = valueText(before) === valueText(after) || before === '' || after === ''
    const textOf = (value: Json | undefined) =>
      value === undefined ? undefined : needsQuotes ? JSON.stringify(value) : valueText(value)
    const changed = diffLines(textOf(before), textOf(after))
    // Two secrets look alike.
    return changed.length > 0 ? changed : [...signed('-', textOf(before)), ...signed('+', textOf(after))]
  }, [before, after])
  const [shown, more] = useFirst(lines, PAGE_LINES)
  return (
    lines.length > 0 && (
      <div className="diff">
        {shown.map((line, n) => (
          <div key={n} className={KINDS[line.charAt(0)]}>
            <span>{line.startsWith('@') ? '⋯' : line.charAt(0)}</span>
            <span>{line.slice(1)}</span>
          </div>
        ))}
        {more}
      </div>
    )
  )
}
