import type { Json } from '../model/value.ts'
import { NOT_KNOWN_YET } from './decide.ts'
import type { Cause, Change, Plan } from './plan.ts'
import { type Outcome, outcomeOf } from './view.ts'

// How a plan is put into words, in every format.

export const OUTCOME_WORDS: Record<Outcome, { readonly sign: string; readonly label: string }> = {
  'not-supported': { sign: 'x', label: 'not supported' },
  replacement: { sign: '±', label: 'replacement' },
  remove: { sign: '-', label: 'remove' },
  'some-interruption': { sign: '!', label: 'some interruption' },
  'no-interruption': { sign: '~', label: 'no interruption' },
  add: { sign: '+', label: 'add' },
  import: { sign: '<', label: 'import' },
  move: { sign: '>', label: 'move' },
}

export function labelOf(change: Change): string {
  return `${OUTCOME_WORDS[outcomeOf(change)].label}${change.certain ? '' : ' (possible)'}`
}

/** What else there is to say of a change, beside its causes. */
export function remarksOn({ movedFrom, kept, action, dataLoss, certain, constructPath }: Change): string[] {
  const subject = action === 'remove' ? 'it' : 'the old one'
  return [
    constructPath,
    movedFrom && `was ${movedFrom}`,
    dataLoss && `its data ${certain ? 'will' : 'may'} be destroyed`,
    kept && (kept === 'retained' ? `${subject} is retained, outside the stack` : `a snapshot of ${subject} is kept`),
  ].filter((remark) => typeof remark === 'string')
}

/** Makes one sentence of all that has to hold. */
function conditionText(condition: string): string {
  const parts = condition.split('; ')
  const needs = parts.flatMap((part) => /^only if (.*)/.exec(part)?.[1] ?? [])
  const rest = parts.filter((part) => !part.startsWith('only if ') && !(needs.length > 0 && part === NOT_KNOWN_YET))
  return [...(needs.length > 0 ? [`only if ${needs.join(', and ')}`] : []), ...rest].join('; ')
}

/** Why a cause has come about, and what qualifies it. */
export function detailsOf({ path, because, condition, note }: Cause): string[] {
  // That a resource was added to the template, or taken out of it, goes without saying.
  const isPlain = !path && because.length === 1 && /^(added at|removed from) /.test(because[0] ?? '')
  return [
    because.length > 0 && !isPlain && `because ${because.join(' ← ')}`,
    condition && `uncertain: ${conditionText(condition)}`,
    note,
  ].flatMap((detail) => detail || [])
}

export function renameAdvice({ from, to }: Plan['renames'][number]): string {
  return `${to} looks like ${from} under a new name. To keep the resource, add --move ${from}=${to}`
}

const CONTEXT = 24

/** Two values as short texts. Of long ones, the part around the first difference. */
export function abridge(before: Json | undefined, after: Json | undefined, room: number): [string, string] {
  const [a = '(not set)', b = '(not set)'] = [before, after].map((value) => JSON.stringify(value) as string | undefined)
  let common = 0
  while (common < a.length && a[common] === b[common]) common++
  const start = Math.max(a.length, b.length) > room && common > CONTEXT ? common - CONTEXT : 0
  const cut = (text: string) =>
    `${start > 0 ? '…' : ''}${text.slice(start, start + room)}${text.length > start + room ? '…' : ''}`
  return [cut(a), cut(b)]
}

const MOST_LINES = 12

/** The lines that differ, each behind - or +, when the values are better read by line. */
export function lineDiff(before: Json | undefined, after: Json | undefined): string[] | undefined {
  const isLong = (value: Json | undefined) =>
    typeof value === 'string' ? value.trimEnd().includes('\n') : (JSON.stringify(value)?.length ?? 0) > 100
  if (!isLong(before) && !isLong(after)) return undefined
  const [a = [], b = []] = [before, after].map((value) =>
    value === undefined ? [] : (typeof value === 'string' ? value : JSON.stringify(value, undefined, 2)).split('\n'),
  )
  const only = (lines: readonly string[], others: readonly string[], sign: string) => {
    const spare = new Map<string, number>()
    for (const line of others) spare.set(line.replace(/,$/, ''), (spare.get(line.replace(/,$/, '')) ?? 0) + 1)
    const lone = lines.filter((line) => {
      const key = line.replace(/,$/, '')
      return (spare.set(key, (spare.get(key) ?? 0) - 1).get(key) ?? 0) < 0
    })
    return [
      ...lone.slice(0, MOST_LINES).map((line) => `${sign} ${line}`),
      ...(lone.length > MOST_LINES ? [`${sign} … and ${lone.length - MOST_LINES} more lines`] : []),
    ]
  }
  const lines = [...only(a, b, '-'), ...only(b, a, '+')]
  return lines.length > 0 ? lines : undefined
}
