import type { Cause, Change, Plan } from '../plan/plan.ts'
import { type Outcome, outcomeOf } from '../plan/view.ts'
import { abridge, detailsOf, labelOf, lineDiff, OUTCOME_WORDS, remarksOn, renameAdvice } from '../plan/wording.ts'
import { oneLine, type Stream, type Style, safe } from './terminal.ts'

export const STYLES: Record<Outcome, Style> = {
  'not-supported': 'red',
  replacement: 'magenta',
  remove: 'red',
  'some-interruption': 'yellow',
  'no-interruption': 'cyan',
  add: 'green',
  move: 'cyan',
  import: 'green',
}

const INDENT = '    '

function causeLines(cause: Cause, next: Cause | undefined, change: Change, { paint, width }: Stream): string[] {
  const { path, before, after, effect } = cause
  const lines: string[] = []
  if (path) {
    const diff = lineDiff(before, after)
    const isMixed = change.causes.some((other) => other.effect !== change.effect)
    const tag = isMixed ? `  ${paint(STYLES[effect], `(${OUTCOME_WORDS[effect].label})`)}` : ''
    const [old, now] = abridge(before, after, Math.max(28, Math.floor((width - path.length - (isMixed ? 34 : 12)) / 2)))
    lines.push(`${oneLine(path)}:${diff ? '' : ` ${safe(old)} → ${paint('bold', safe(now))}`}${tag}`)
    for (const line of diff ?? [])
      lines.push(
        `  ${paint(line.startsWith('-') ? 'red' : 'green', safe(line.length > 200 ? `${line.slice(0, 200)}…` : line))}`,
      )
  }
  // Neighbours that have the same story tell it once.
  const details = next && String(detailsOf(next)) === String(detailsOf(cause)) ? [] : detailsOf(cause)
  return [...lines, ...details.map((detail) => `${path ? '  ' : ''}${paint('dim', oneLine(detail))}`)]
}

function changeLines(change: Change, stream: Stream, labelWidth: number): string[] {
  const { paint } = stream
  const outcome = outcomeOf(change)
  const head = [
    paint(STYLES[outcome], `${OUTCOME_WORDS[outcome].sign} ${labelOf(change).padEnd(labelWidth)}`),
    paint('bold', oneLine(change.logicalId)),
    paint('dim', oneLine(change.type)),
    ...(change.dataLoss ? [paint('red', paint('bold', 'DATA LOSS'))] : []),
  ]
  const body = [
    ...remarksOn(change).map(oneLine),
    ...change.causes.flatMap((cause, n) => causeLines(cause, change.causes[n + 1], change, stream)),
  ]
  return [head.join('  '), ...body.map((line) => INDENT + line)]
}

export function planText(plan: Plan, stream: Stream): string[] {
  const { paint } = stream
  const { stack, target, action, changes, blockers, outputs, renames, notes, verdict } = plan
  const labelWidth = changes.reduce((widest, change) => Math.max(widest, labelOf(change).length), 0)
  const shownOutputs = action === 'update' ? outputs : []
  const blocks = changes.map((change) => changeLines(change, stream, labelWidth))
  const isGrave = blockers.length > 0 || changes.some(({ dataLoss }) => dataLoss)
  const sections = [
    stack === undefined ? [] : [paint('bold', `Plan to ${action} ${oneLine(stack)}`) + paint('dim', ` (${target})`)],
    blockers.flatMap(({ kind, logicalId, message }) => [
      `${paint('red', `x blocked (${kind})`)}  ${paint('bold', oneLine(logicalId))}`,
      INDENT + oneLine(message),
    ]),
    blocks.flatMap((block, n) =>
      n > 0 && (block.length > 1 || (blocks[n - 1]?.length ?? 0) > 1) ? ['', ...block] : block,
    ),
    shownOutputs.map(
      ({ name, before, after }) =>
        `${paint('dim', 'output')} ${oneLine(name)}: ${abridge(before, after, 50).map(safe).join(' → ')}`,
    ),
    renames.map((rename) => oneLine(renameAdvice(rename))),
    [
      ...notes.map((note) => paint('dim', oneLine(note))),
      paint('bold', paint(isGrave ? 'red' : undefined, oneLine(verdict))),
    ],
  ]
  return sections.filter((lines) => lines.length > 0).flatMap((lines, n) => (n > 0 ? ['', ...lines] : lines))
}
