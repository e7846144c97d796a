import { didYouMean } from '../model/suggest.ts'
import {
  hasSecret,
  hasUnknown,
  isList,
  isMap,
  isScalar,
  own,
  type Props,
  put,
  reveal,
  Secret,
  seal,
  Unknown,
  type Value,
} from '../model/value.ts'
import type { Facts, Property, PropertyKind, PropertyTable } from './facts.ts'

export type Path = readonly (string | number)[]

export interface Problem {
  readonly path: Path
  readonly message: string
}

export function pathText(path: Path): string {
  return path.map((step, n) => (typeof step === 'number' ? `[${step}]` : n === 0 ? step : `.${step}`)).join('')
}

const KIND_NAMES: Record<PropertyKind, string> = {
  text: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  list: 'a list',
  map: 'a map',
  any: 'a value',
}

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i

export function toNumber(value: Value | undefined): number | undefined {
  if (typeof value === 'number') return value
  return typeof value === 'string' && DECIMAL.test(value.trim()) ? Number(value) : undefined
}

function convertScalar(kind: PropertyKind, value: string | number | boolean): Value | undefined {
  if (kind === 'text') return String(value)
  if (kind === 'boolean') return own({ true: true, false: false }, String(value).toLowerCase())
  if (kind !== 'integer' && kind !== 'number') return undefined
  const number = toNumber(value)
  return kind === 'integer' && !Number.isInteger(number) ? undefined : number
}

const demands = new WeakMap<PropertyTable, [string, Property][]>()

/** The few properties of a table whose absence matters. */
function demandsOf(table: PropertyTable): [string, Property][] {
  const found =
    demands.get(table) ?? Object.entries(table).filter(([, one]) => one.required || one.default !== undefined)
  demands.set(table, found)
  return found
}

function conformMap(
  shape: Pick<Property, 'properties' | 'otherProperties'>,
  map: Props,
  path: Path,
  problems: Problem[],
): Props {
  const { properties, otherProperties } = shape
  if (!properties && !otherProperties) return map
  const result: Record<string, Value> = {}
  for (const key of Object.keys(map)) {
    const value = map[key]
    const property = own(properties, key) ?? otherProperties
    if (!property) {
      const message = `${pathText([...path, key])} is not a known property.${didYouMean(key, Object.keys(properties ?? {}))}`
      problems.push({ path: [...path, key], message })
    }
    if (value === undefined || (value === null && property?.kind !== 'any')) continue
    put(result, key, property ? conformValue(property, value, [...path, key], problems) : value)
  }
  for (const [key, property] of properties ? demandsOf(properties) : []) {
    if ((own(map, key) ?? null) !== null) continue
    if (property.secretDefault !== undefined && hasSecret(map)) put(result, key, property.secretDefault)
    else if (property.default !== undefined) put(result, key, property.default)
    else if (property.required) problems.push({ path, message: `${pathText([...path, key])} is required.` })
  }
  return result
}

function convert(property: Property, value: Value, path: Path, problems: Problem[]): Value | undefined {
  if (property.kind === 'any') return value
  if (isScalar(value)) return convertScalar(property.kind, value)
  if (property.kind === 'map' && isMap(value)) return conformMap(property, value, path, problems)
  if (property.kind !== 'list' || !isList(value)) return undefined
  const { items } = property
  return items ? value.map((item, n) => conformValue(items, item, [...path, n], problems)) : value
}

function conformValue(property: Property, value: Value, path: Path, problems: Problem[]): Value {
  if (value instanceof Secret) return seal(conformValue(property, value.reveal(), path, problems))
  if (value instanceof Unknown) {
    if (!value.choice || value.secret) return value
    const branch = (side: Value | undefined) =>
      side === undefined ? side : conformValue(property, side, path, problems)
    const choice = {
      ...value.choice,
      whenTrue: branch(value.choice.whenTrue),
      whenFalse: branch(value.choice.whenFalse),
    }
    return new Unknown(value.text, { choice })
  }
  // A secure dynamic reference stays text until the moment of the call.
  if (typeof value === 'string' && value.includes('{{resolve:')) return value
  const known = problems.length
  const converted = convert(property, value, path, problems)
  if (converted === undefined)
    problems.push({ path, message: `${pathText(path)} must be ${KIND_NAMES[property.kind]}.` })
  else if (property.check && problems.length === known && !hasUnknown(converted)) {
    const fault = property.check(reveal(converted))
    if (fault) problems.push({ path, message: `${pathText(path)} ${fault}.` })
  }
  return converted ?? value
}

/** Checks properties against a type's table, converts scalars to the declared kinds and fills in defaults. */
export function conform(facts: Facts, given: Props): { props: Props; problems: Problem[] } {
  const problems: Problem[] = []
  const props = conformMap(facts, given, [], problems)
  if (problems.length === 0) for (const message of facts.validate?.(props) ?? []) problems.push({ path: [], message })
  return { props, problems }
}
