import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { type Disagreement, serviceSlug, splitType, type TypeData } from '../../src/catalog/format.ts'
import { describeType } from './describe.ts'
import { readSources } from './sources.ts'

const [factsFolder, schemaZip] = parseArgs({ allowPositionals: true }).positionals
if (factsFolder === undefined) {
  console.error('Usage: tsx scripts/catalog/generate.ts FACTS_FOLDER [CloudformationSchema.zip]')
  process.exit(2)
}

const services = new Map<string, [string, TypeData][]>()
const disagreements: Disagreement[] = []
for (const sources of readSources(factsFolder, schemaZip)) {
  const [service, resource] = splitType(sources.type)
  const described = describeType(sources)
  services.set(service, [...(services.get(service) ?? []), [resource, described.data]])
  disagreements.push(...described.disagreements)
}

// One entry a line: the reader parses only the line it needs, and diffs stay readable.
const listText = (items: readonly unknown[]) => `[\n${items.map((item) => JSON.stringify(item)).join(',\n')}\n]\n`
const mapText = (entries: readonly (readonly [string, unknown])[]) =>
  `{\n${entries.map(([key, value]) => `"${key}":${JSON.stringify(value)}`).join(',\n')}\n}\n`

const folder = fileURLToPath(new URL('../../catalog', import.meta.url))
const write = (name: string, text: string) => writeFileSync(join(folder, `${name}.json`), text)
rmSync(folder, { recursive: true, force: true })
mkdirSync(folder)
write('index', mapText([...services].map(([service, types]) => [service, types.map(([name]) => name)])))
write('disagreements', listText(disagreements))
for (const [service, types] of services) write(serviceSlug(service), mapText(types))
console.error(`Wrote ${[...services.values()].flat().length} types of ${services.size} services.`)
