import type { Change, Disagreement } from '../../src/catalog/format.ts'
import type { Effect } from '../../src/resource/facts.ts'
import { editField, type Fact, type Field, fieldsAlong, type Struct, structIn } from './shapes.ts'
import { dotted, type TypeSources } from './sources.ts'

type SchemaClass = 'create-only' | 'conditional' | 'mutable'

const MILDEST_FIRST: readonly Change[] = [
  'no-interruption',
  'some-interruption',
  'conditional',
  'conditional-interruption',
  'disputed',
  'replacement',
  'not-supported',
]
const SPEC_CLASSES = { yes: 'create-only', maybe: 'conditional', no: 'mutable' } as const

export function isImmutable({ schema }: TypeSources): boolean {
  return schema?.handlers !== undefined && !schema.handlers.update
}

export function createOnlyPaths({ schema, spec }: TypeSources): string[] {
  if (schema) return dotted(schema.createOnlyProperties)
  const top = Object.entries(spec?.properties ?? {}).filter(([, property]) => property.causesReplacement === 'yes')
  return [...top.map(([key]) => key), ...(spec?.additionalReplacementProperties ?? []).map((path) => path.join('.'))]
}

function schemaClass({ schema, spec }: TypeSources, key: string): SchemaClass {
  if (!schema?.properties?.[key]) return SPEC_CLASSES[spec?.properties[key]?.causesReplacement ?? 'no']
  if (dotted(schema.createOnlyProperties).includes(key)) return 'create-only'
  return dotted(schema.conditionalCreateOnlyProperties).includes(key) ? 'conditional' : 'mutable'
}

function conditional(guide: Effect | undefined, source: Fact['source']): Fact {
  return guide === 'some-interruption'
    ? { change: 'conditional-interruption', source: source === 'registry' ? 'both' : source }
    : { change: 'conditional', source }
}

/** The schema is newer, and decides on replacement where handlers enforce it. The guide alone knows of interruptions. */
function topLevelFact(sources: TypeSources, key: string): Fact {
  const { type, schema } = sources
  const guide = sources.guide[type]?.[key]
  const stated = schemaClass(sources, key)
  const source = schema?.properties?.[key] ? 'registry' : 'spec'
  const agreed = (change: Effect): Fact => ({
    change,
    source: guide === change && source === 'registry' ? 'both' : source,
  })
  if (stated !== 'create-only' && isImmutable(sources)) return { change: 'replacement', source: 'immutable' }
  if (!schema?.handlers && guide) {
    if (guide === 'not-supported' || (guide === 'replacement' && stated !== 'create-only'))
      return { change: guide, source: 'guide' }
    if (stated === 'create-only' && guide !== 'replacement') return { change: 'disputed', source: 'both' }
  }
  if (stated === 'create-only') return agreed('replacement')
  if (stated === 'conditional') return conditional(guide, source)
  const tagsNowUpdate = key === 'Tags' && schema?.tagging?.tagUpdatable
  if (guide === 'some-interruption' || (guide === 'not-supported' && !tagsNowUpdate))
    return { change: guide, source: 'guide' }
  return agreed('no-interruption')
}

/** Each nested path that the guide gives a class, with that class. */
function nestedInGuide(sources: TypeSources, root: Struct): Map<string, Effect> {
  const found = new Map<string, Effect>()
  const { type, guide } = sources
  const graver = (effect: Effect) => effect !== 'no-interruption'
  const hasAny = Object.keys(guide).some(
    (key) => key.startsWith(`${type}.`) && Object.values(guide[key] ?? {}).some(graver),
  )
  function visit(field: Field, path: string, inList: boolean, above: readonly Struct[]): void {
    const struct = structIn(field.node)
    if (!struct || above.includes(struct)) return
    const repeats = inList || field.node !== struct
    for (const [key, inner] of struct.fields) {
      const effect = guide[`${type}.${struct.name}`]?.[key]
      // An item that cannot be edited can still be added or removed, which a fact about one field cannot say.
      if (effect && graver(effect) && !(effect === 'not-supported' && repeats)) found.set(`${path}.${key}`, effect)
      visit(inner, `${path}.${key}`, repeats, [...above, struct])
    }
  }
  if (hasAny) for (const [key, field] of root.fields) visit(field, key, false, [])
  return found
}

function nestedFacts(sources: TypeSources, root: Struct): [string, Fact][] {
  const { schema } = sources
  const inGuide = nestedInGuide(sources, root)
  const facts = new Map<string, Fact>()
  const set = (path: string, fact: (plain: string) => Fact) => {
    const plain = path.replaceAll('.*', '')
    if (path.includes('.')) facts.set(plain, fact(plain))
  }
  for (const [path, change] of inGuide) {
    if (change !== 'replacement' || !schema?.handlers) set(path, () => ({ change, source: 'guide' }))
  }
  for (const path of dotted(schema?.conditionalCreateOnlyProperties))
    set(path, (plain) => conditional(inGuide.get(plain), 'registry'))
  for (const path of createOnlyPaths(sources))
    set(path, () => ({ change: 'replacement', source: schema ? 'registry' : 'spec' }))
  return [...facts].sort(([a], [b]) => (a < b ? -1 : 1))
}

function inheritedFact(fields: readonly Field[]): Fact | undefined {
  return fields.findLast((field) => field.fact)?.fact
}

/** A nested fact can only make its parent's graver. */
function withNestedFact(root: Struct, path: string, fact: Fact): Struct {
  const steps = path.split('.')
  const fields = fieldsAlong(root, steps)
  const inherited = inheritedFact(fields)?.change ?? 'replacement'
  if (inherited === 'replacement' || MILDEST_FIRST.indexOf(fact.change) <= MILDEST_FIRST.indexOf(inherited)) return root
  if (fields.length === steps.length) return editField(root, steps, (field) => ({ ...field, fact })) as Struct
  // The path leads into a value of no fixed shape, where the part that replaces cannot be told from the rest.
  if (fields.at(-1)?.node.kind !== 'any' || fact.source === 'guide') return root
  const doubt = conditional(inherited === 'some-interruption' ? inherited : undefined, fact.source)
  return editField(root, steps.slice(0, fields.length), (field) => ({ ...field, fact: doubt })) as Struct
}

function caselessPaths({ schema }: TypeSources): string[][] {
  return Object.entries(schema?.propertyTransform ?? {}).flatMap(([pointer, transform]) => {
    const steps = String(dotted([pointer])).split('.')
    const subject = /^\$(?:lower|upper)case\(([\w.]+)\)$/.exec(transform.trim())?.[1]
    return subject && subject.split('.').at(-1) === steps.at(-1) ? [steps] : []
  })
}

/** The shape, with what a change to each property does. */
export function withChanges(sources: TypeSources, shape: Struct): Struct {
  const fields = new Map([...shape.fields].map(([key, field]) => [key, { ...field, fact: topLevelFact(sources, key) }]))
  let root: Struct = { ...shape, fields }
  for (const [path, fact] of nestedFacts(sources, root)) root = withNestedFact(root, path, fact)
  for (const steps of caselessPaths(sources)) {
    const fact = inheritedFact(fieldsAlong(root, steps))
    const mark = (field: Field) => (field.node.kind === 'text' ? { ...field, fact, caseless: true } : field)
    root = editField(root, steps, mark) as Struct
  }
  return root
}

export function disagreementsOf(sources: TypeSources, root: Struct): Disagreement[] {
  return [...root.fields.keys()].flatMap((key): Disagreement[] => {
    const guide = sources.guide[sources.type]?.[key]
    const stated = isImmutable(sources) ? 'create-only' : schemaClass(sources, key)
    const fits = {
      'create-only': guide === 'replacement',
      conditional: guide === 'some-interruption',
      mutable: guide === 'no-interruption' || guide === 'some-interruption',
    }
    return !guide || fits[stated] ? [] : [[sources.type, key, guide, stated]]
  })
}
