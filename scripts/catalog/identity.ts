import { type AttributeData, type NameData, splitType } from '../../src/catalog/format.ts'
import { ATTRIBUTES, NAMES } from './curated.ts'
import type { Struct } from './shapes.ts'
import { dotted, resolve, type TypeSources } from './sources.ts'

const CREATION_TIME = /^Creat(ed|ion|e)(At|On|Time|Date|Timestamp|DateTime)$/

export function identifierOf({ schema, spec }: TypeSources): string[] {
  return schema?.primaryIdentifier ? dotted(schema.primaryIdentifier) : dotted(spec?.primaryIdentifier)
}

export function deletesFirst({ schema }: TypeSources): boolean {
  return schema?.replacementStrategy === 'delete_then_create'
}

function replaces(root: Struct, key: string): boolean {
  return root.fields.get(key)?.fact?.change === 'replacement'
}

function arnVariables({ spec }: TypeSources): string[] {
  const names = [...(spec?.arnTemplate ?? '').matchAll(/\$\{(\w+)\}/g)].map((match) => String(match[1]))
  return names.filter((name) => !['Partition', 'Region', 'Account'].includes(name))
}

/** The properties that tell one resource from another, when the user sets them all. */
function namingProperties(sources: TypeSources, root: Struct): string[] {
  const identifier = identifierOf(sources)
  const readOnly = dotted(sources.schema?.readOnlyProperties)
  if (identifier.length > 0 && identifier.every((key) => root.fields.has(key) && !readOnly.includes(key)))
    return identifier
  // An ARN made of nothing but a name shows that the name is unique.
  const [variable, ...others] = arnVariables(sources)
  const ownName = `${splitType(sources.type)[1]}Name`
  if (variable?.toLowerCase() !== ownName.toLowerCase() || others.length > 0) return []
  return [ownName, 'Name'].filter((key) => replaces(root, key)).slice(0, 1)
}

export function nameOf(sources: TypeSources, root: Struct): NameData | undefined {
  const { type, schema } = sources
  if (NAMES[type]) return NAMES[type]
  const parts = namingProperties(sources, root)
  const property =
    parts.find((key) => key === 'Name' || key === `${splitType(type)[1]}Name`) ??
    parts.findLast((key) => key.endsWith('Name')) ??
    parts.at(-1)
  if (property === undefined) return undefined
  const { maxLength, pattern = '' } = resolve(schema, schema?.properties?.[property]) ?? {}
  const keptLower = schema?.propertyTransform?.[`/properties/${property}`] === `$lowercase(${property})`
  const onlyLower = pattern.includes('a-z') && !/A-Z|\\[wpSs]|\(\?i\)|\[\^|\.[*+]|arn:/.test(pattern)
  return {
    property,
    scope: parts.length > 1 ? parts.filter((key) => key !== property) : undefined,
    maxLength,
    lowercase: keptLower || onlyLower || undefined,
  }
}

function attributeKinds({ schema, spec }: TypeSources): Map<string, AttributeData['kind']> {
  const kinds = new Map<string, AttributeData['kind']>()
  const kindOf = (type: unknown) =>
    type === 'array' ? 'list' : type === 'object' || type === 'ref' || type === 'map' ? 'map' : undefined
  for (const path of dotted(schema?.readOnlyProperties)) {
    const part = path.split('.').reduce((at, key) => resolve(schema, at?.properties?.[key]), resolve(schema, schema))
    if (part) kinds.set(path, kindOf(part.type))
  }
  for (const [name, { type }] of Object.entries(spec?.attributes ?? {})) kinds.set(name, kindOf(type.type))
  return kinds
}

/** What can move an attribute, as far as its name and the identifier tell. When in doubt, anything can. */
function inferAttribute(sources: TypeSources, root: Struct, name: NameData | undefined, key: string): AttributeData {
  const resource = splitType(sources.type)[1]
  const isOwn = (suffix: string) => [suffix, resource + suffix].some((one) => one.toLowerCase() === key.toLowerCase())
  const identifier = identifierOf(sources)
  const unique = !deletesFirst(sources) || undefined
  const echoed = root.fields.has(key) ? key : isOwn('Name') && name?.property.endsWith('Name') && name.property
  if (echoed) {
    const isText = root.fields.get(echoed)?.node.kind === 'text'
    const isWholeName = echoed === name?.property && !name.scope
    return { from: [echoed], echo: isText || undefined, unique: isWholeName ? unique : undefined }
  }
  if (identifier.includes(key))
    return { from: [], unique: identifier.length === 1 || isOwn('Arn') ? unique : undefined }
  if (isOwn('Arn')) {
    const variables = arnVariables(sources).join(' ')
    // An ARN that holds a version moves with any update.
    if (/Version|Revision/.test(variables)) return {}
    const mayHoldName = variables === '' || variables.includes('Name')
    const parts = [...arnVariables(sources), ...(mayHoldName ? ['Name', `${resource}Name`, 'Path'] : [])]
    const from = [...new Set(parts)].filter((part) => root.fields.has(part) && !replaces(root, part))
    return { from, unique: identifier.length === 1 ? unique : undefined }
  }
  return isOwn('Id') || CREATION_TIME.test(key) ? { from: [] } : {}
}

export function attributesOf(sources: TypeSources, root: Struct, name: NameData | undefined) {
  const kinds = attributeKinds(sources)
  const curated = ATTRIBUTES[sources.type] ?? {}
  const keys = [...new Set([...kinds.keys(), ...Object.keys(curated)])].sort()
  const described = (key: string) => curated[key] ?? inferAttribute(sources, root, name, key)
  return Object.fromEntries(
    keys.map((key): [string, AttributeData] => [key, { kind: kinds.get(key), ...described(key) }]),
  )
}
