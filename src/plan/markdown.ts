import type { Cause, Change, Plan } from './plan.ts'
import { type Outcome, outcomeOf } from './view.ts'
import { abridge, detailsOf, labelOf, lineDiff, OUTCOME_WORDS, remarksOn, renameAdvice } from './wording.ts'

/** GitHub refuses a comment of more than 65,536 characters. Each part has its share of that, in bytes. */
const ROOM = { blockers: 8000, table: 16_000, picture: 8000, details: 20_000, outputs: 3000, notes: 5000 }
const LONGEST_TEXT = 600
const MOST_NODES = 40

const COLOURS: Record<Outcome, string> = {
  'not-supported': '#cf222e',
  replacement: '#8250df',
  remove: '#cf222e',
  'some-interruption': '#9a6700',
  'no-interruption': '#0969da',
  add: '#1a7f37',
  import: '#1a7f37',
  move: '#0969da',
}

function flat(text: string): string {
  const line = text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, ' ')
  return line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT)}…` : line
}

/** Users' text in a sentence. An invisible character keeps GitHub from making a mention or a link of it. */
function prose(text: string): string {
  return flat(text)
    .replace(/[\\`*_[\]<>&|~$#!]/g, '\\$&')
    .replace(/@|\\#|:(?=\/\/)|\bwww/gi, '$&\u200b')
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)))
}

function code(text: string): string {
  const [line, fence] = [flat(text), fenceFor(text, 1)]
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``
}

/** As many of the items as fit, and how many did not. */
function fitting<T>(items: readonly T[], render: (item: T) => string, room: number, what: string): string[] {
  const shown: string[] = []
  let left = room
  for (const item of items) {
    const text = render(item)
    left -= Buffer.byteLength(text) + 1
    if (left < 0) return [...shown, `\n… and ${items.length - shown.length} more ${what}.`]
    shown.push(text)
  }
  return shown
}

function row(change: Change): string {
  const { logicalId, constructPath, type, causes, dataLoss } = change
  const paths = [...new Set(causes.flatMap(({ path }) => path.split(/[.[]/)[0] || []))]
  const cells = [
    `${labelOf(change)}${dataLoss ? ', **data loss**' : ''}`,
    prose(constructPath ? `${constructPath} (${logicalId})` : logicalId),
    prose(type),
    prose(paths.length > 4 ? `${paths.slice(0, 4).join(', ')}, …` : paths.join(', ')),
  ]
  return `| ${cells.join(' | ')} |`
}

function picture(changes: readonly Change[]): string[] {
  const shown = changes.slice(0, MOST_NODES)
  const numbers = new Map(shown.map(({ logicalId }, n) => [logicalId, n]))
  const edges = shown.flatMap(({ logicalId, needs = [] }, n) =>
    [...needs, logicalId.slice(0, Math.max(logicalId.lastIndexOf('/'), 0))].flatMap((need) =>
      numbers.has(need) ? `  n${numbers.get(need)} --> n${n}` : [],
    ),
  )
  const quoted = (text: string) => text.slice(-60).replace(/[^\w ./-]/gu, (sign) => `#${sign.codePointAt(0)};`)
  const nodes = shown.map(
    (change, n) =>
      `  n${n}["${quoted(change.logicalId)}<br>${labelOf(change)}"]:::${outcomeOf(change).replace('-', '_')}`,
  )
  const classes = [...new Set(shown.map(outcomeOf))].map(
    (outcome) => `  classDef ${outcome.replace('-', '_')} fill:${COLOURS[outcome]},color:#fff,stroke:none`,
  )
  const lines = ['```mermaid', 'flowchart LR', ...nodes, ...edges, ...classes, '```']
  if (shown.length < changes.length) lines.push('', `The picture shows the gravest ${shown.length}.`)
  return shown.length > 1 && lines.join('\n').length <= ROOM.picture ? lines : []
}

const MOST_CAUSES = 10

function causeItems(cause: Cause): string[] {
  const { path, before, after, effect } = cause
  const details = detailsOf(cause).map(prose)
  if (!path) return details.map((detail) => `- ${detail}`)
  const diff = lineDiff(before, after)?.map(flat)
  const values = diff ? '' : `: ${abridge(before, after, 80).map(code).join(' → ')}`
  const fence = fenceFor(diff?.join(' ') ?? '', 3)
  return [
    `- ${code(path)} (${OUTCOME_WORDS[effect].label})${values}`,
    ...(diff ? [`${fence}diff`, ...diff, fence] : []).map((line) => `  ${line}`),
    ...details.map((detail) => `  - ${detail}`),
  ]
}

function details(change: Change): string {
  const { causes, logicalId } = change
  const items = [
    ...remarksOn({ ...change, constructPath: undefined }).map((remark) => `- ${prose(remark)}`),
    ...causes.slice(0, MOST_CAUSES).flatMap(causeItems),
    ...(causes.length > MOST_CAUSES ? [`- … and ${causes.length - MOST_CAUSES} more`] : []),
  ]
  return items.length > 0 ? [`${code(logicalId)}: ${labelOf(change)}`, '', ...items, ''].join('\n') : ''
}

/** A plan as a comment on a pull request. */
export function planMarkdown({ stack, action, verdict, changes, blockers, outputs, renames, notes }: Plan): string {
  const explained = fitting(changes, details, ROOM.details, 'resources').filter(Boolean)
  const sections = [
    [`### ${stack === undefined ? '' : `${prose(stack)}: `}${prose(verdict)}`],
    fitting(
      blockers,
      ({ kind, logicalId, message }) => `- **Blocked** (${kind}) ${code(logicalId)}: ${prose(message)}`,
      ROOM.blockers,
      'blockers',
    ),
    changes.length > 0
      ? [
          '| Effect | Resource | Type | Changed |',
          '| --- | --- | --- | --- |',
          ...fitting(changes, row, ROOM.table, 'resources'),
        ]
      : [],
    picture(changes),
    explained.length > 0 ? ['<details><summary>Why</summary>', '', ...explained, '', '</details>'] : [],
    fitting(
      action === 'update' ? outputs : [],
      ({ name, before, after }) => `- Output ${code(name)}: ${abridge(before, after, 60).map(code).join(' → ')}`,
      ROOM.outputs,
      'outputs',
    ),
    fitting([...renames.map(renameAdvice), ...notes], (note) => `> Note: ${prose(note)}\n`, ROOM.notes, 'notes'),
  ]
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n').trimEnd())
    .join('\n\n')
}
