import { isScalar, mapValues, own } from '../model/value.ts'
import { namedBy } from '../resource/define.ts'
import type { Attribute, Facts } from '../resource/facts.ts'
import { typeData } from './files.ts'
import type { AttributeData, NameData, TypeData } from './format.ts'
import { membersOf } from './properties.ts'
import { refusingOnlyInPlace } from './refusals.ts'
import { REFINEMENTS } from './rules/index.ts'

export { awsTypeNames } from './files.ts'

/** What AWS's schema says of a type beyond its update behaviour. Paths are dotted, with `*` for a list's items. */
export interface AwsSchema {
  /** Its parts, joined by `|`, make Cloud Control's identifier. */
  readonly primaryIdentifier: readonly string[]
  /** Its parts, joined by `|`, make the value of `Ref`. */
  readonly refIdentifier: readonly string[]
  readonly readOnly: readonly string[]
  readonly writeOnly: readonly string[]
  readonly createOnly: readonly string[]
  /** Cloud Control can serve it. */
  readonly hasHandlers: boolean
  /** `list` is of Key and Value; `auto-scaling` adds PropagateAtLaunch. */
  readonly tags: TypeData['tags']
  /** Such as `arn:${Partition}:sqs:${Region}:${Account}:${QueueName}`. */
  readonly arnTemplate: string | undefined
  readonly name: NameData | undefined
  readonly attributeKinds: { readonly [name: string]: 'scalar' | 'list' | 'map' }
}

function echoOf(key: string, lowercase = false): Attribute {
  return {
    from: [key],
    predict(props) {
      const value = own(props, key)
      if (!isScalar(value) || value === '' || String(value).includes('{{resolve:')) return undefined
      return lowercase ? String(value).toLowerCase() : String(value)
    },
  }
}

function attributeOf({ from, echo, unique, secret }: AttributeData, name: NameData | undefined): Attribute {
  const key = echo && from?.[0]
  return { from, unique, secret, ...(key && echoOf(key, key === name?.property && name.lowercase)) }
}

function nameOf({ property, scope = [], lowercase }: NameData): NonNullable<Facts['name']> {
  const named = namedBy(property, ...scope)
  return (props) => {
    const name = own(props, property)
    if (name === '') return undefined
    return named(lowercase && typeof name === 'string' ? { ...props, [property]: name.toLowerCase() } : props)
  }
}

function factsOf(type: string, data: TypeData): Facts {
  const { changes, ...traits } = own(REFINEMENTS, type) ?? {}
  const { name } = data
  const refIsName =
    name && String(data.ref ?? data.identifier) === name.property && data.createOnly?.includes(name.property)
  return {
    type,
    ...membersOf(data.tables, changes),
    attributes: mapValues(data.attributes, (attribute) => attributeOf(attribute, name)),
    id: refIsName ? { ...echoOf(name.property, name.lowercase), unique: !name.scope && !data.deleteFirst } : undefined,
    updatable: !data.immutable,
    name: name && nameOf(name),
    stateful: data.stateful,
    deleteFirst: data.deleteFirst,
    taggable: data.tags !== undefined,
    ...traits,
  }
}

const known = new Map<string, Facts>()

/** What AWS does with a resource type; `undefined` for one that is not in the catalog. */
export function awsFacts(type: string): Facts | undefined {
  if (!known.has(type)) {
    const data = typeData(type)
    if (data) known.set(type, refusingOnlyInPlace(factsOf(type, data)))
  }
  return known.get(type)
}

export function awsSchema(type: string): AwsSchema | undefined {
  const data = typeData(type)
  return (
    data && {
      primaryIdentifier: data.identifier,
      refIdentifier: data.ref ?? data.identifier,
      readOnly: data.readOnly ?? [],
      writeOnly: data.writeOnly ?? [],
      createOnly: data.createOnly ?? [],
      hasHandlers: data.handlers ?? false,
      tags: data.tags,
      arnTemplate: data.arn,
      name: data.name,
      attributeKinds: mapValues(data.attributes, ({ kind }) => kind ?? 'scalar'),
    }
  )
}
