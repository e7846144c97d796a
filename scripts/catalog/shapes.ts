import type { Change, Source } from '../../src/catalog/format.ts'
import { type JsonSchema, resolve, type SpecProperty, type SpecType, type TypeSources } from './sources.ts'

export type ScalarKind = 'text' | 'integer' | 'number' | 'boolean' | 'any'

export type Node =
  { readonly kind: ScalarKind } | { readonly kind: 'list' | 'set' | 'dictionary'; readonly of: Node } | Struct

export interface Struct {
  readonly kind: 'struct'
  /** The property type's name in the user guide. */
  readonly name: string | undefined
  readonly open: boolean
  readonly fields: Map<string, Field>
}

export interface Fact {
  readonly change: Change
  readonly source: Source
}

export interface Field {
  readonly node: Node
  readonly required: boolean
  readonly fact?: Fact
  readonly caseless?: boolean
}

const ANY: Node = { kind: 'any' }
const KINDS: Record<string, ScalarKind | 'list' | 'object' | undefined> = {
  string: 'text',
  'date-time': 'text',
  integer: 'integer',
  number: 'number',
  boolean: 'boolean',
  array: 'list',
  object: 'object',
  map: 'object',
  ref: 'object',
  tag: 'object',
}

const TEXT_PROPERTY: SpecProperty = { type: { type: 'string' } }
const TAG = { name: 'Tag', properties: { Key: TEXT_PROPERTY, Value: TEXT_PROPERTY } }

function alternatives(schema: JsonSchema | undefined): JsonSchema[] {
  return [...(schema?.oneOf ?? []), ...(schema?.anyOf ?? []), ...(schema?.allOf ?? [])]
}

function schemaKind(schema: JsonSchema) {
  // Alternatives that only say which keys go together leave the shape alone.
  if (alternatives(schema).some((one) => one.$ref ?? one.properties ?? one.type ?? one.items)) return 'any'
  const types = [schema.type ?? (schema.properties ? 'object' : 'any')].flat()
  return (types.length === 1 && KINDS[String(types[0])]) || 'any'
}

/** The shape of a type's properties. It takes whatever either the schema or the specification takes. */
export function shapeOf({ schema: root, spec, database }: TypeSources): Struct {
  const structs = new Map<unknown, Map<unknown, Struct>>()

  function struct(
    schema: JsonSchema | undefined,
    definition: { name: string; properties: Record<string, SpecProperty> } | undefined,
  ): Struct {
    const siblings = structs.get(schema) ?? new Map<unknown, Struct>()
    const earlier = siblings.get(definition)
    if (earlier) return earlier
    const isClosed = !schema || schema === root || (schema.additionalProperties === false && !schema.patternProperties)
    const made: Struct = { kind: 'struct', name: definition?.name, open: !isClosed, fields: new Map() }
    structs.set(schema, siblings.set(definition, made))
    for (const key of Object.keys({ ...schema?.properties, ...definition?.properties }).sort()) {
      const property = definition?.properties[key]
      const required = (!schema || !!schema.required?.includes(key)) && (!definition || !!property?.required)
      made.fields.set(key, { required, node: nodeOf(key, schema?.properties?.[key], property?.type) })
    }
    return made
  }

  function objectOf(key: string, schema: JsonSchema | undefined, type: SpecType | undefined): Node {
    const definition =
      type?.type === 'ref'
        ? database.get('typeDefinition', type.reference.$ref)
        : type?.type === 'tag'
          ? TAG
          : undefined
    if (schema ? schema.properties : definition) return struct(schema, definition)
    const values = Object.values(schema?.patternProperties ?? {})
    // An object of no stated shape is a JSON document, which CloudFormation also takes as text.
    if (schema ? values.length !== 1 : type?.type !== 'map') return ANY
    return { kind: 'dictionary', of: nodeOf(key, values[0], type?.type === 'map' ? type.element : undefined) }
  }

  const entered = new Set<JsonSchema>()

  function listOf(key: string, schema: JsonSchema | undefined, type: SpecType | undefined): Node {
    const of = nodeOf(key, schema?.items, type?.type === 'array' ? type.element : undefined)
    return { kind: schema?.insertionOrder === false ? 'set' : 'list', of }
  }

  function nodeOf(key: string, reference: JsonSchema | undefined, type: SpecType | undefined): Node {
    const schema = resolve(root, reference)
    const kinds = new Set([schema && schemaKind(schema), type && (KINDS[type.type] ?? 'any')].filter(Boolean))
    // The specification has no use for integers as such, and calls some structures JSON.
    if (kinds.has('integer')) kinds.delete('number')
    if (schema?.properties && type?.type === 'json' && schemaKind(schema) === 'object') kinds.delete('any')
    const [kind] = kinds
    if (kinds.size !== 1 || !kind) return ANY
    if (kind === 'object' || kind === 'list') {
      if (schema && !schema.properties) {
        if (entered.has(schema) && !type) return ANY
        entered.add(schema)
      }
      const ordered = reference?.insertionOrder === undefined ? schema : { ...schema, ...reference }
      const node = kind === 'list' ? listOf(key, ordered, type) : objectOf(key, schema, type)
      if (schema) entered.delete(schema)
      return node
    }
    const isLongId = /(Ids?|Identifier|SerialNumber)$/.test(key) && (schema?.maximum ?? Infinity) > 2 ** 53
    return isLongId && (kind === 'integer' || kind === 'number') ? ANY : { kind }
  }

  return struct(root, spec)
}

/** A copy of `node` in which the field at `path` is edited. Structures are shared, so each one on the way is copied. */
export function editField(node: Node, path: readonly string[], edit: (field: Field) => Field): Node {
  const [step, ...rest] = path
  if (step === undefined) return node
  if ('of' in node) return { ...node, of: editField(node.of, step === '*' ? rest : path, edit) }
  const field = node.kind === 'struct' ? node.fields.get(step) : undefined
  if (node.kind !== 'struct' || !field) return node
  const isLast = rest.every((next) => next === '*')
  const edited = isLast ? edit(field) : { ...field, node: editField(field.node, rest, edit) }
  return { ...node, fields: new Map(node.fields).set(step, edited) }
}

export function structIn(node: Node): Struct | undefined {
  return 'of' in node ? structIn(node.of) : node.kind === 'struct' ? node : undefined
}

/** The fields along a path, as far as it leads. */
export function fieldsAlong(root: Struct, path: readonly string[]): Field[] {
  const [step = '', ...rest] = path.filter((one) => one !== '*')
  const field = root.fields.get(step)
  const inner = field && structIn(field.node)
  return field ? [field, ...(inner ? fieldsAlong(inner, rest) : [])] : []
}
