import type { AwsSchema } from '../../../catalog/index.ts'
import { isList, isMap, isScalar, type Json, type JsonMap, mapValues, own } from '../../../model/value.ts'
import type { Facts } from '../../../resource/facts.ts'
import { type Call, type ExistingCall, ResourceError, type Tags } from '../../../resource/handlers.ts'
import type { DirectHandler } from '../shared/handler.ts'
import { recallText } from '../shared/memory.ts'
import { observed } from '../shared/observe.ts'
import { type DeclaredTags, initialTags, tagList, tagMap, visibleTags } from '../shared/tags.ts'

/** A type as Cloud Control serves it. A model is what Cloud Control calls the properties and attributes together. */
export interface Kind {
  readonly facts: Facts
  readonly schema: AwsSchema
  /** The type's own handler, which serves it when it covers the properties in use. */
  readonly direct: DirectHandler | undefined
}

function valueAt(model: Json | undefined, path: string): Json | undefined {
  return path.split('.').reduce((value, key) => (isMap(value) ? own(value, key) : undefined), model)
}

export function without(value: Json | undefined, [key = '', ...rest]: readonly string[]): Json | undefined {
  if (isList(value)) return value.map((item) => without(item, rest) ?? null)
  if (!isMap(value)) return value
  return mapValues(value, (part: Json, name) =>
    name !== key ? part : rest.length > 0 ? without(part, rest) : undefined,
  )
}

export function tagsIn({ schema }: Kind, model: JsonMap): Tags {
  return tagMap(schema.tags && (model[schema.tags.property] as DeclaredTags | undefined))
}

/** Tags in the type's own shape. An item that has more than a key and a value takes the rest from `sources`. */
export function shapeTags({ schema }: Kind, tags: Tags, sources: readonly JsonMap[]): Json {
  if (schema.tags?.shape === 'map') return tags
  const items = sources.flatMap((model) => model[schema.tags?.property ?? ''] ?? []).filter((item) => isMap(item))
  const extras = schema.tags?.shape === 'auto-scaling' ? { PropagateAtLaunch: true } : {}
  return tagList(tags).map((tag) => ({ ...extras, ...items.find((item) => item.Key === tag.Key), ...tag }))
}

export function desiredState(kind: Kind, call: Call): JsonMap {
  const property = kind.schema.tags?.property
  const tags = property && initialTags(call, true, property)
  return tags ? { ...call.props, [property]: shapeTags(kind, tags, [call.props]) } : call.props
}

/** What `Ref` gives. */
export function physicalIdOf({ schema, direct }: Kind, identifier: string, model: JsonMap): string {
  if (direct) return direct.physicalId?.(identifier) ?? identifier
  const known = identifier.split('|')
  if (String(schema.refIdentifier) === String(schema.primaryIdentifier)) return identifier
  const parts = schema.refIdentifier.map(
    (path) => valueAt(model, path) ?? known[schema.primaryIdentifier.indexOf(path)],
  )
  return parts.every(isScalar) ? parts.join('|') : identifier
}

/** For a resource that Cloud Control has not named yet, as in an import, the properties fill in what `Ref` leaves out. */
export function identifierOf({ schema, direct }: Kind, call: ExistingCall): string {
  const known = recallText(call, 'identifier') ?? (direct && (direct.identifier?.(call) ?? call.physicalId))
  if (known) return known
  const ref = call.physicalId.split('|')
  if (ref.length === schema.primaryIdentifier.length && ref.length > 1) return call.physicalId
  const parts = schema.primaryIdentifier.map((path) =>
    String(schema.refIdentifier) === path
      ? call.physicalId
      : (ref[schema.refIdentifier.indexOf(path)] ?? valueAt(call.props, path)),
  )
  if (parts.every(isScalar)) return parts.join('|')
  if (parts.length === 1) return call.physicalId
  throw new ResourceError(`${call.type} is identified by ${schema.primaryIdentifier.join('|')}.`)
}

export function attributesOf({ facts }: Kind, model: JsonMap, props: JsonMap): JsonMap {
  return mapValues(facts.attributes, (_, name) => valueAt(model, name) ?? valueAt(props, name))
}

function onlyDeclared(live: Json | undefined, declared: Json | undefined): Json | undefined {
  if (isMap(live) && isMap(declared))
    return mapValues(declared, (part: Json, key) => onlyDeclared(own(live, key), part))
  if (!isList(live) || !isList(declared) || !declared.every((item) => isMap(item))) return live
  const anyItem = Object.assign({}, ...declared) as JsonMap
  return live.map((item) => onlyDeclared(item, anyItem) ?? null)
}

/** A schema does not give the service's defaults, so, as in CloudFormation, only what the template sets can drift. */
export function liveProps(kind: Kind, call: Call, model: JsonMap): JsonMap {
  const { tags, writeOnly } = kind.schema
  const hidden = new Set(
    writeOnly
      .filter((path) => valueAt(call.props, path.split('.*')[0] ?? '') !== undefined)
      .map((path) => path.split('.')[0]),
  )
  const keys = Object.keys(call.props).filter((key) => !hidden.has(key))
  const live = Object.fromEntries(keys.map((key) => [key, onlyDeclared(own(model, key), call.props[key])]))
  if (tags && !hidden.has(tags.property)) {
    live[tags.property] = shapeTags(kind, visibleTags(call, tagsIn(kind, model), tags.property), [model])
  }
  return observed(call.props, live)
}
