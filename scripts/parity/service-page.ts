import { type ExplainedProperty, explain } from '../../src/catalog/explain.ts'
import { awsFacts, awsSchema } from '../../src/catalog/index.ts'
import { code, page, table } from './markdown.ts'
import type { Handler } from './targets.ts'

const topLevel = (path: string) => path.split('.')[0] ?? path
const behaviour = ({ effect, rule }: ExplainedProperty) => rule ?? effect

/** What one target does with each property, given what AWS does with it. */
function column({ type, target, properties, facts }: Handler): (path: string, onAws?: ExplainedProperty) => string {
  const rows = new Map((facts ? explain(facts).rows : []).map((row) => [row.path, row]))
  return (path, onAws) => {
    if (!properties.includes(topLevel(path)))
      return target === 'aws' && awsSchema(type)?.hasHandlers ? 'through Cloud Control' : 'refused'
    const own = rows.get(path) ?? rows.get(topLevel(path))
    if (own && (!onAws || behaviour(own) !== behaviour(onAws))) return behaviour(own)
    return onAws ? 'as AWS' : 'implemented'
  }
}

function typeSection(type: string, handlers: readonly Handler[]): string[] {
  const original = awsFacts(type)
  const onAws = new Map((original ? explain(original).rows : []).map((row) => [row.path, row]))
  const declared = handlers.flatMap(({ properties, facts }) =>
    facts && !original ? explain(facts).rows.map((row) => row.path) : properties,
  )
  const columns = handlers.map(column)
  const rows = [...new Set([...onAws.keys(), ...declared])].map((path) => {
    const row = onAws.get(path)
    const aws = original ? [row ? behaviour(row) : 'no such property', row?.source ?? ''] : []
    return [code(path), ...aws, ...columns.map((cell) => cell(path, row))]
  })
  const head = ['Property', ...(original ? ['On AWS', 'Source'] : []), ...handlers.map(({ target }) => code(target))]
  const facts = original ?? handlers[0]?.facts
  return [
    `## ${type}`,
    facts ? explain(facts).traits.join(' ') : `${code(`anneal explain ${type}`)} tells what each change does.`,
    handlers
      .flatMap(({ target, testedAgainst, notes = [] }) => [
        `- ${code(target)} is tested against: ${testedAgainst}`,
        ...notes.map((note) => `  - ${note}`),
      ])
      .join('\n'),
    rows.length > 0 ? table(head, rows) : '',
  ]
}

export function servicePage(service: string, types: readonly (readonly [string, readonly Handler[]])[]): string {
  return page(service, [
    'What a change to each property does, by target. [The parity page](../parity.md) explains the terms.',
    ...types.flatMap(([type, handlers]) => typeSection(type, handlers)),
  ])
}
