import type { Disagreement, TypeData } from '../../src/catalog/format.ts'
import { createOnlyPaths, disagreementsOf, isImmutable, withChanges } from './changes.ts'
import { ALSO_STATEFUL, NOT_STATEFUL, REFS, UNLISTED_PROPERTIES } from './curated.ts'
import { attributesOf, deletesFirst, identifierOf, nameOf } from './identity.ts'
import { type Struct, shapeOf, structIn } from './shapes.ts'
import { dotted, type TypeSources } from './sources.ts'
import { tablesOf } from './tables.ts'

const flag = (value: boolean | undefined) => value || undefined
const unlessEmpty = (paths: readonly string[]) => (paths.length > 0 ? paths : undefined)

/** The shape without the properties that only AWS sets. */
function writableShape(sources: TypeSources): Struct {
  const shape = shapeOf(sources)
  const readOnly = dotted(sources.schema?.readOnlyProperties)
  const fields = [...shape.fields].filter(([key]) => !readOnly.includes(key) || sources.spec?.properties[key])
  for (const key of UNLISTED_PROPERTIES[sources.type] ?? [])
    fields.push([key, { node: { kind: 'any' }, required: false }])
  return { ...shape, fields: new Map(fields) }
}

function tagsOf({ schema, spec }: TypeSources, root: Struct): TypeData['tags'] {
  if (schema?.tagging?.taggable === false) return undefined
  const candidates = [...dotted([schema?.tagging?.tagProperty ?? '']), spec?.tagInformation?.tagPropertyName, 'Tags']
  const property = candidates.find((key) => key && root.fields.has(key))
  const node = root.fields.get(property ?? '')?.node
  if (!property || !node) return undefined
  if (node.kind === 'dictionary') return { property, shape: 'map' }
  if (node.kind === 'any') return { property, shape: spec?.tagInformation?.variant === 'standard' ? 'list' : 'map' }
  const fields = node.kind === 'struct' ? undefined : structIn(node)?.fields
  if (!fields?.has('Key') || !fields.has('Value')) return undefined
  return { property, shape: fields.has('PropagateAtLaunch') ? 'auto-scaling' : 'list' }
}

export function describeType(sources: TypeSources): { data: TypeData; disagreements: Disagreement[] } {
  const { type, schema, spec, guide } = sources
  const root = withChanges(sources, writableShape(sources))
  const name = nameOf(sources, root)
  const identifier = identifierOf(sources)
  const ref = REFS[type] ?? dotted(spec?.cfnRefIdentifier)
  const attributes = attributesOf(sources, root, name)
  const readOnly = schema ? dotted(schema.readOnlyProperties) : Object.keys(attributes)
  const data: TypeData = {
    identifier,
    ref: String(ref) === String(identifier) ? undefined : unlessEmpty(ref),
    name,
    arn: spec?.arnTemplate,
    // Every type added since the guide's edition came through the registry, which demands handlers.
    handlers: flag(schema ? schema.handlers !== undefined : spec && guide[type] === undefined),
    immutable: flag(isImmutable(sources)),
    deleteFirst: flag(deletesFirst(sources)),
    stateful: flag(ALSO_STATEFUL.has(type) || (spec?.isStateful && !NOT_STATEFUL.has(type))),
    tags: tagsOf(sources, root),
    readOnly: unlessEmpty(schema ? readOnly : readOnly.filter((key) => !root.fields.has(key))),
    writeOnly: unlessEmpty(dotted(schema?.writeOnlyProperties)),
    createOnly: unlessEmpty(createOnlyPaths(sources)),
    attributes,
    tables: tablesOf(root),
  }
  return { data, disagreements: disagreementsOf(sources, root) }
}
