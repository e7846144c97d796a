import { explain } from '../../src/catalog/explain.ts'
import { disagreements } from '../../src/catalog/files.ts'
import { serviceSlug, splitType } from '../../src/catalog/format.ts'
import { awsFacts, awsSchema, awsTypeNames } from '../../src/catalog/index.ts'
import { EFFECTS } from '../../src/resource/facts.ts'
import { code, page, table } from './markdown.ts'
import { servicePage } from './service-page.ts'
import type { Handler } from './targets.ts'

type Handlers = ReadonlyMap<string, readonly Handler[]>

const count = (items: readonly unknown[]) => items.length.toLocaleString('en-US')
const serviceOf = (type: string) => splitType(type)[0]
const pathOf = (service: string) => `parity/${serviceSlug(service)}.md`

function topLevelRows(type: string) {
  const facts = awsFacts(type)
  return facts ? explain(facts).rows.filter(({ path }) => Object.hasOwn(facts.properties, path)) : []
}

function coverage(handlers: Handlers): string {
  const all = [...handlers.values()].flat()
  const rows = [...new Set(all.map(({ target }) => target))].sort().map((target) => {
    const own = all.filter((handler) => handler.target === target)
    return [code(target), `${count(own)} with handlers of their own`, 'see each type below']
  })
  const onAws = new Set(all.filter(({ target }) => target === 'aws').map(({ type }) => type))
  const generic = awsTypeNames().filter((type) => awsSchema(type)?.hasHandlers && !onAws.has(type))
  if (onAws.size > 0) rows.push([code('aws'), `${count(generic)} more through Cloud Control`, 'a local server only'])
  rows.push([
    code('sandbox'),
    `all ${count(awsTypeNames())} of AWS, as records`,
    'its own tests; it makes nothing real',
  ])
  return table(
    ['Target', 'Types', 'Tested against'],
    rows.sort(([a = ''], [b = '']) => a.localeCompare(b)),
  )
}

function effects(): string {
  const rows = awsTypeNames().flatMap(topLevelRows)
  return table(
    ['Effect', 'Properties with that effect', 'Properties with a rule, and that as its worst case'],
    EFFECTS.map((effect) => {
      const some = rows.filter((row) => row.effect === effect)
      return [code(effect), count(some.filter((row) => !row.rule)), count(some.filter((row) => row.rule))]
    }),
  )
}

function handlerTable(handlers: Handlers): string {
  const rows = [...handlers].flatMap(([type, some]) => {
    const link = `[${type}](${pathOf(serviceOf(type))}#${type.toLowerCase().replaceAll(':', '')})`
    const all = topLevelRows(type).map(({ path }) => path)
    return some.map(({ target, properties, testedAgainst }) => {
      const share = `${count(all.filter((key) => properties.includes(key)))} of ${count(all)}`
      return [link, code(target), all.length > 0 ? share : count(properties), testedAgainst]
    })
  })
  return table(['Type', 'Target', 'Properties implemented', 'Tested against'], rows)
}

function disagreementsPage(): string {
  const rows = disagreements().map(([type, key, guide, schema]) => {
    const row = topLevelRows(type).find(({ path }) => path === key)
    return [type, code(key), guide, schema, row?.rule ?? row?.effect ?? '']
  })
  return page("Where AWS's sources disagree", [
    'The top-level properties that the user guide and the schema class differently. [The catalog](../catalog.md#sources) tells which one decides.',
    table(['Type', 'Property', 'User guide', 'Schema', 'anneal'], rows),
  ])
}

function summaryPage(handlers: Handlers): string {
  return page('Parity', [
    'What anneal does with each resource type, beside what AWS does. **Nothing here has run on real AWS.** What AWS does is taken from its schemas and documentation, as [the catalog](catalog.md) describes.',
    '## Targets',
    coverage(handlers),
    '## What a plan knows',
    `A plan covers every type in the catalog, whether or not a target can run it. ${code('anneal explain TYPE [PROPERTY]')} prints the facts on any of them. These are their top-level properties:`,
    effects(),
    `A rule looks at the values, or says what the effect depends on. The user guide and the schemas [disagree on ${count(disagreements())} properties](parity/disagreements.md).`,
    ...(handlers.size === 0
      ? []
      : [
          '## Types with handlers of their own',
          'On the page of each service, "as AWS" means that the property is implemented and that a change has the same effect as on AWS. "Through Cloud Control" means that a resource which sets it is handed to the Cloud Control API. "Refused" means that a template which sets it is turned down before anything is touched.',
          handlerTable(handlers),
        ]),
  ])
}

/** Every generated page, by its path in `docs/`. */
export function parityPages(handlers: Handlers): Map<string, string> {
  const pages = new Map([
    ['parity.md', summaryPage(handlers)],
    ['parity/disagreements.md', disagreementsPage()],
  ])
  for (const service of new Set([...handlers.keys()].map(serviceOf))) {
    const types = [...handlers].filter(([type]) => serviceOf(type) === service)
    pages.set(pathOf(service), servicePage(service, types))
  }
  return pages
}
