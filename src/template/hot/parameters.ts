import { isDeepStrictEqual } from 'node:util'
import { InputError, messageOf } from '../../model/errors.ts'
import type { Lookup } from '../../model/stack-context.ts'
import { didYouMean } from '../../model/suggest.ts'
import { isList, isMap, isScalar, type Json, type JsonMap, own } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import type { Shape } from '../cloudformation/shape.ts'
import { wholeMatch } from '../pattern.ts'
import type { Parameter } from '../template.ts'
import { isNull, type Node, nameOf } from '../tree.ts'
import { dataOf, textOf, wholeFloatText } from './scalars.ts'

const FIELDS = ['type', 'label', 'description', 'default', 'hidden', 'constraints', 'immutable', 'tags']

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** For each type of parameter, what a value comes to; `undefined` when it is not of that type. */
export const CONVERSIONS: Readonly<Record<string, (given: Json) => Json | undefined>> = {
  string: (given) => (isScalar(given) ? textOf(given) : undefined),
  number: toNumber,
  boolean(given) {
    const word = isScalar(given) ? String(given).trim().toLowerCase() : ''
    return /^(t|true|on|y|yes|1)$/.test(word) || (/^(f|false|off|n|no|0)$/.test(word) ? false : undefined)
  },
  comma_delimited_list(given) {
    if (isList(given)) return given.map(textOf)
    return isScalar(given) ? (given === '' ? [] : textOf(given).split(',')) : undefined
  },
  json(given) {
    const value = typeof given === 'string' && given !== '' ? parsed(given) : given
    return value === '' || typeof value === 'object' ? value : undefined
  },
}

const ipVersion = (text: string) => process.getBuiltinModule('node:net').isIP(text)

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(text) ?? []
  return ipVersion(address) > 0 && Number(bits) <= (ipVersion(address) === 4 ? 32 : 128)
}

const FORMATS: Readonly<Record<string, (text: string) => boolean>> = {
  ip_addr: (text) => ipVersion(text) > 0,
  net_cidr: isCidr,
  ip_or_cidr: (text) => ipVersion(text) > 0 || isCidr(text),
  mac_addr: (text) => /^[\da-f]{2}([:-][\da-f]{2}){5}$/i.test(text),
  iso_8601: (text) => /^\d{4}/.test(text) && !Number.isNaN(Date.parse(text)),
  dns_name: (text) => text.length <= 255 && /^((?!-)[a-z\d-]{1,63}(?<!-)(\.|$))+$/i.test(text),
}

/** The custom constraints that the OpenStack target checks. Other targets have no cloud to ask. */
const IN_THE_CLOUD =
  /^(nova\.(flavor|server|keypair)|glance\.image|neutron\.(network|subnet|port|router|security_group)|cinder\.(volume|snapshot|vtype))$/

/** What a value must be, as the rest of "parameter X ...". */
type Constraint = readonly [holds: (value: Json, lookup: Lookup) => boolean, demand: string]

function bounds(limits: Json, measure: (value: Json) => number, subject: string): Constraint {
  const [min, max] = ['min', 'max'].map((key) => toNumber(isMap(limits) ? limits[key] : undefined))
  if (min === undefined && max === undefined) throw new InputError('needs a min or a max')
  const words = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean)
  return [
    (value) => measure(value) >= (min ?? -Infinity) && measure(value) <= (max ?? Infinity),
    `must ${subject} ${words.join(' and ')}`,
  ]
}

const sizeOf = (value: Json) => (typeof value === 'string' ? Array.from(value) : Object.keys(value ?? {})).length
const itemsOf = (value: Json): readonly Json[] => (isList(value) ? value : [value])

function custom(name: string): Constraint {
  const holds = (text: string, lookup: Lookup) => {
    const format = own(FORMATS, name)
    const answer = format ? format(text) : lookup('exists', `${name}=${text}`)
    if (answer === undefined && !IN_THE_CLOUD.test(name))
      throw new InputError(`has the custom_constraint ${name}, which is not supported`)
    return answer !== false
  }
  return [
    (value, lookup) => itemsOf(value).every((item) => item === '' || holds(textOf(item), lookup)),
    `must be a valid ${name}`,
  ]
}

const CONSTRAINTS: Readonly<Record<string, (setting: Json, type: string) => Constraint>> = {
  length: (limits) => bounds(limits, sizeOf, 'have a length of'),
  range: (limits) => bounds(limits, Number, 'be'),
  modulo(setting) {
    const [step, offset] = ['step', 'offset'].map((key) => toNumber(isMap(setting) ? setting[key] : undefined))
    if (!step || offset === undefined) throw new InputError('needs a step and an offset')
    return [(value) => (Number(value) - offset) % step === 0, `must be ${offset} more than a multiple of ${step}`]
  },
  allowed_values(values, type) {
    if (!isList(values)) throw new InputError('must be a list')
    const allowed = values.map((value) => CONVERSIONS[type === 'comma_delimited_list' ? 'string' : type]?.(value))
    return [
      (value) => itemsOf(value).every((item) => allowed.some((one) => isDeepStrictEqual(one, item))),
      `must be one of ${values.map(textOf).join(', ')}`,
    ]
  },
  allowed_pattern(pattern) {
    const form = wholeMatch(textOf(pattern))
    return [(value) => form.test(textOf(value)), `must match ${textOf(pattern)}`]
  },
  custom_constraint: (name) => custom(textOf(name)),
}

function constraintsOf(node: Node | undefined, type: string, shape: Shape): Constraint[] {
  if (!node || isNull(node)) return []
  if (node.kind !== 'list') throw shape.locator.error(node.at, 'constraints must be a list')
  return node.items.flatMap((item) => {
    const fields = shape.entries(item, 'a constraint', ['description', ...Object.keys(CONSTRAINTS)])
    const description = nameOf(fields.get('description'))?.trim()
    return [...fields].flatMap(([kind, setting]): Constraint[] => {
      try {
        const made = own(CONSTRAINTS, kind)?.(dataOf(setting), type)
        return made ? [[made[0], description ? `${made[1]} (${description})` : made[1]]] : []
      } catch (error) {
        throw shape.locator.error(setting.at, `${kind} ${messageOf(error)}`)
      }
    })
  })
}

/** `override` is the environment's default for it. */
export function readParameter(name: string, node: Node, shape: Shape, override: Json | undefined): Parameter {
  const fields = shape.entries(node, `parameter ${name}`, FIELDS)
  const type = shape.text(fields.get('type'), 'type') ?? ''
  const convert = own(CONVERSIONS, type)
  const refuse = (reason: string) => shape.locator.error(node.at, `parameter ${name} ${reason}`)
  if (!convert)
    throw refuse(type ? `has the unknown type ${type}.${didYouMean(type, Object.keys(CONVERSIONS))}` : 'has no type')
  const flag = (key: string) => {
    const written = fields.get(key)
    const value = written ? CONVERSIONS.boolean?.(dataOf(written)) : false
    if (value === undefined) throw refuse(`must have true or false for ${key}`)
    return value === true
  }
  const constraints = constraintsOf(fields.get('constraints'), type, shape)
  const standard = fields.get('default')
  return {
    name,
    type,
    at: node.at,
    default: override ?? (standard && (wholeFloatText(standard) ?? dataOf(standard))) ?? undefined,
    secret: flag('hidden'),
    immutable: flag('immutable'),
    description: nameOf(fields.get('description')),
    declaration: dataOf(node) as JsonMap,
    resolve(given, lookup) {
      const value = convert(given)
      if (value === undefined) throw refuse(`must be of the type ${type}`)
      let broken: Constraint | undefined
      try {
        broken = constraints.find(([holds]) => !holds(value, lookup))
      } catch (error) {
        throw error instanceof InputError ? refuse(error.reason) : error
      }
      if (broken) throw refuse(broken[1])
      return value
    },
  }
}
