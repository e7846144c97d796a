import { isList, isMap, mapValues, type Props, Unknown, type Value } from '../../model/value.ts'
import { ALL_ATTRIBUTES } from '../../resource/facts.ts'
import { type Expression, type Intrinsic, literal, Misuse } from '../expression.ts'
import { unknownResult } from '../functions.ts'
import { partOf, selecting } from './collections.ts'

// What get_resource and get_attr mean, which depends on the resource's type.

/** The type of a resource whose type is a template. */
export const TEMPLATE_TYPE = 'OS::Heat::TemplateResource'
/** Leads the type of a resource that has an `external_id`. */
export const EXTERNAL = 'OS::External::'
/** An output that lists a nested stack's resources for its parent, each with its name, ref and attributes. */
export const MEMBERS = '(members)'
/** An attribute of a nested stack: what it wants a reference to it to give, or null. */
export const STAND_IN = '(reference)'

export function isInternal(name: string): boolean {
  return name === MEMBERS || name === STAND_IN
}

/** There is no service that holds software configs, so a reference to one is its text. */
const REFERENCE_ATTRIBUTES = new Map([
  ['OS::Heat::RandomString', 'value'],
  ['OS::Heat::SoftwareConfig', 'config'],
  ['OS::Heat::CloudConfig', 'config'],
  ['OS::Heat::MultipartMime', 'config'],
])
const GROUP_TYPES = ['OS::Heat::ResourceGroup', 'OS::Heat::ResourceChain', 'OS::Heat::AutoScalingGroup']

export interface Referent {
  readonly logicalId: string
  readonly type: string
}

const getAttr = selecting('get_attr', null)
const either: Intrinsic = { name: 'get_resource', combine: ([standIn, id]) => standIn ?? id }
const allAttributes: Intrinsic = {
  name: 'get_attr',
  combine: ([all]) =>
    isMap(all)
      ? mapValues(all, (value: Value, name) => (name === 'show' || isInternal(name) ? undefined : value))
      : all,
}

function attributeIn({ name, attributes }: Props, path: readonly (Value | undefined)[]): Value {
  const [key] = path
  const isAbsent = isMap(attributes) && typeof key === 'string' && !(key in attributes) && !('*' in attributes)
  if (isAbsent) throw new Misuse(`finds no attribute ${key} in the member ${name as string}`)
  return partOf(attributes, path, null)
}

const ofMembers: Intrinsic = {
  name: 'get_attr',
  combine(args) {
    const [listed, key, ...path] = args
    if (!isList(listed) || key instanceof Unknown) return unknownResult('get_attr', args)
    if (typeof key !== 'string') throw new Misuse('takes the name of an attribute')
    const members = listed.filter((member) => isMap(member))
    const byName = (pick: (member: Props) => Value | undefined) =>
      Object.fromEntries(members.map((member) => [member.name as string, pick(member)]))
    if (key.startsWith('resource.')) {
      const [name, attribute] = key.slice('resource.'.length).split(/\.(.*)/s)
      const member = members.find((one) => one.name === name)
      if (!member) throw new Misuse(`finds no member ${name}`)
      const steps = attribute === undefined ? path : [attribute, ...path]
      return steps.length > 0 ? attributeIn(member, steps) : member.ref
    }
    if (key === 'attributes' || key === 'outputs') return byName((member) => attributeIn(member, path))
    return members.map((member) => attributeIn(member, key === 'outputs_list' ? path : [key, ...path]))
  },
}

/** The attributes that a group has of its own. Any other is that of each member. */
export const GROUP_ATTRIBUTES = ['refs', 'refs_map', 'removed_rsrc_list', 'current_size']

const read = (logicalId: string, attribute: string | undefined, at: number): Expression => ({
  kind: 'resource',
  logicalId,
  attribute: attribute === undefined ? attribute : literal(attribute, at),
  at,
})

export function referenceTo({ logicalId, type }: Referent, at: number): Expression {
  const plain = read(logicalId, REFERENCE_ATTRIBUTES.get(type), at)
  return type === TEMPLATE_TYPE ? { kind: 'call', fn: either, args: [read(logicalId, STAND_IN, at), plain], at } : plain
}

export function attributeOf({ logicalId, type }: Referent, steps: readonly Expression[], at: number): Expression {
  const [attribute, ...path] = steps
  if (!attribute) return { kind: 'call', fn: allAttributes, args: [read(logicalId, ALL_ATTRIBUTES, at)], at }
  const name = attribute.kind === 'literal' && typeof attribute.value === 'string' ? attribute.value : ''
  const isOfMembers = GROUP_TYPES.includes(type)
    ? !GROUP_ATTRIBUTES.includes(name)
    : type === TEMPLATE_TYPE && name.startsWith('resource.')
  if (isOfMembers) return { kind: 'call', fn: ofMembers, args: [read(logicalId, MEMBERS, at), ...steps], at }
  const whole: Expression = { kind: 'resource', logicalId, attribute, at }
  return path.length > 0 ? { kind: 'call', fn: getAttr, args: [whole, ...path], at } : whole
}

/** The value of the output MEMBERS. */
export function membersOf(resources: readonly Referent[]): Expression {
  const entriesOf = (resource: Referent) =>
    new Map([
      ['name', literal(resource.logicalId, 0)],
      ['ref', referenceTo(resource, 0)],
      ['attributes', read(resource.logicalId, ALL_ATTRIBUTES, 0)],
    ])
  return { kind: 'list', items: resources.map((one) => ({ kind: 'map', entries: entriesOf(one), at: 0 })), at: 0 }
}
