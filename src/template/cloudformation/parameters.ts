import { messageOf } from '../../model/errors.ts'
import type { Lookup } from '../../model/stack-context.ts'
import { didYouMean } from '../../model/suggest.ts'
import { hasUnknown, isList, isScalar, type Json, type JsonMap, MASK, reveal, type Value } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { wholeMatch } from '../pattern.ts'
import type { Parameter } from '../template.ts'
import { type Node, nameOf, toJson } from '../tree.ts'
import { FORMAT_ERROR, type Shape } from './shape.ts'

const FIELDS = [
  'Type',
  'Default',
  'Description',
  'NoEcho',
  'AllowedValues',
  'AllowedPattern',
  'ConstraintDescription',
  'MinLength',
  'MaxLength',
  'MinValue',
  'MaxValue',
]
const PLAIN_TYPES = ['String', 'Number', 'CommaDelimitedList', 'List<Number>', 'List<String>']
const AWS_TYPE = /^AWS::\w+::\w+::\w+$/
const STORED_TYPE = /^AWS::SSM::Parameter::Value<(.+)>$/

/** What a value must be, as the rest of "Parameter 'X' ...". */
type Constraint = readonly [holds: (item: string) => boolean, demand: string]

function constraintsOf(name: string, fields: ReadonlyMap<string, Node>, shape: Shape): Constraint[] {
  const constraints: Constraint[] = []
  const bound = (key: string, holds: (item: string, limit: number) => boolean, demand: (limit: number) => string) => {
    const node = fields.get(key)
    if (!node) return
    const limit = toNumber(nameOf(node))
    if (limit === undefined) throw shape.locator.error(node.at, `${key} of parameter ${name} must be a number`)
    constraints.push([(item) => holds(item, limit), demand(limit)])
  }
  bound(
    'MinLength',
    (item, limit) => item.length >= limit,
    (limit) => `must contain at least ${limit} characters`,
  )
  bound(
    'MaxLength',
    (item, limit) => item.length <= limit,
    (limit) => `must contain at most ${limit} characters`,
  )
  bound(
    'MinValue',
    (item, limit) => Number(item) >= limit,
    (limit) => `must be a number not less than ${limit}`,
  )
  bound(
    'MaxValue',
    (item, limit) => Number(item) <= limit,
    (limit) => `must be a number not greater than ${limit}`,
  )

  const patternNode = fields.get('AllowedPattern')
  const pattern = shape.text(patternNode, 'AllowedPattern')
  if (patternNode && pattern !== undefined) {
    const matches = (item: string) => {
      try {
        return wholeMatch(pattern).test(item)
      } catch (error) {
        throw shape.locator.error(
          patternNode.at,
          `AllowedPattern of parameter ${name} cannot be read: ${messageOf(error)}`,
        )
      }
    }
    constraints.push([matches, `must match pattern ${pattern}`])
  }
  return constraints
}

function isSecret(noEcho: Node | undefined, shape: Shape): boolean {
  if (!noEcho) return false
  const flag = noEcho.kind === 'scalar' ? String(noEcho.value).toLowerCase() : ''
  if (flag !== 'true' && flag !== 'false') throw shape.locator.error(noEcho.at, 'NoEcho must be true or false')
  return flag === 'true'
}

export function readParameter(name: string, node: Node, shape: Shape): Parameter {
  const { locator } = shape
  const fields = shape.entries(
    node,
    `parameter ${name}`,
    FIELDS,
    (key) => `Invalid template parameter property '${key}'`,
  )
  const type = shape.text(fields.get('Type'), 'Type')
  if (type === undefined)
    throw locator.error(
      node.at,
      `parameter ${name} has no Type`,
      `${FORMAT_ERROR}Every Parameters object must contain a Type member.`,
    )
  const storedType = STORED_TYPE.exec(type)?.[1]
  const valueType = storedType ?? type
  const itemType = valueType === 'CommaDelimitedList' ? 'String' : (/^List<(.+)>$/.exec(valueType)?.[1] ?? valueType)
  if (!PLAIN_TYPES.includes(valueType) && !AWS_TYPE.test(itemType)) {
    const reason = `parameter ${name} has the unknown type ${type}.${didYouMean(type, PLAIN_TYPES)}`
    throw locator.error(
      fields.get('Type')?.at ?? node.at,
      reason,
      `${FORMAT_ERROR}Unrecognized parameter type: ${type}`,
    )
  }

  const defaultNode = fields.get('Default')
  if (defaultNode && defaultNode.kind !== 'scalar') {
    throw locator.error(
      defaultNode.at,
      `the Default of parameter ${name} must be text; write a list as "a,b"`,
      `${FORMAT_ERROR}Every Default member must be a string.`,
    )
  }
  const allowedNode = fields.get('AllowedValues')
  if (allowedNode && allowedNode.kind !== 'list')
    throw locator.error(allowedNode.at, `AllowedValues of parameter ${name} must be a list`)
  const allowed = allowedNode?.items.filter((item) => item.kind === 'scalar')
  const constraints = constraintsOf(name, fields, shape)
  const explanation = shape.text(fields.get('ConstraintDescription'), 'ConstraintDescription')

  const secret = isSecret(fields.get('NoEcho'), shape)
  const quoted = (text: string) => (secret ? MASK : text)
  const refuse = (demand: string, official = demand) =>
    locator.error(
      node.at,
      `parameter ${name} ${demand}${explanation ? ` (${explanation})` : ''}`,
      explanation
        ? `Parameter ${name} failed to satisfy constraint: ${explanation}`
        : `Parameter '${name}' ${official}`,
    )

  function checked(item: string): string {
    if (itemType === 'Number' && !storedType && toNumber(item) === undefined)
      throw refuse('must be a number', 'must be a number.')
    for (const [holds, demand] of constraints) if (!holds(item)) throw refuse(demand)
    if (!allowed) return item
    // `yes` among the allowed values is the boolean, as it is wherever the template compares with it.
    const match = allowed.find(
      ({ value, text }) =>
        String(value) === item || text === item || (itemType === 'Number' && Number(text) === Number(item)),
    )
    if (!match)
      throw refuse(`must be one of ${allowed.map(({ text }) => text).join(', ')}`, 'must be one of AllowedValues')
    return typeof match.value === 'boolean' ? String(match.value) : item
  }

  function resolve(given: Json, lookup: Lookup): Value {
    const isListed = itemType !== valueType
    const parts = isList(given) && isListed ? given : [given]
    if (!parts.every(isScalar)) throw refuse('must be text')
    let text = parts.join(',')
    if (storedType) {
      const stored = lookup('ssm', checked(text))
      if (stored === undefined) {
        throw locator.error(
          node.at,
          `parameter ${name} names an SSM parameter that does not exist`,
          `Unable to fetch parameters [${quoted(text)}] from parameter store for this account.`,
        )
      }
      if (hasUnknown(stored)) return stored
      text = [reveal(stored)].flat().filter(isScalar).join(',')
    }
    const items = (isListed ? text.split(',').map((item) => item.trim()) : [text]).map((item) =>
      storedType ? item : checked(item),
    )
    if (AWS_TYPE.test(itemType) && items.some((item) => lookup('exists', `${itemType}=${item}`) === false)) {
      throw locator.error(
        node.at,
        `parameter ${name} names an ${itemType} that does not exist`,
        `Parameter validation failed: parameter value ${quoted(text)} for parameter name ${name} does not exist`,
      )
    }
    return isListed ? items : (items[0] ?? '')
  }

  return {
    name,
    type,
    at: node.at,
    default: defaultNode && String(defaultNode.value),
    secret,
    description: shape.text(fields.get('Description'), 'Description'),
    declaration: toJson(node) as JsonMap,
    resolve,
  }
}
