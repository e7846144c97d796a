import { isList, isMap, type Json, type JsonMap, own } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { Misuse } from '../expression.ts'
import { LIMITS } from '../limits.ts'
import { jsonText } from './scalars.ts'

/** An argument that is worked out on demand: as it stands, or with `$` bound to an item. */
export type Lazy = (item?: Json) => Json

const nothing: Lazy = () => null
const itself: Lazy = (item) => item ?? null

function list(value: Json): readonly Json[] {
  if (!isList(value)) throw new Misuse('was given something else where it needs a list')
  return value
}

function map(value: Json): JsonMap {
  if (!isMap(value)) throw new Misuse('was given something else where it needs a map')
  return value
}

function text(value: Json): string {
  if (typeof value !== 'string') throw new Misuse('was given something else where it needs a text')
  return value
}

function number(value: Json | undefined): number {
  if (typeof value !== 'number' || !Number.isFinite(value)) throw new Misuse('needs a number, and has none')
  return value
}

export function isTruthy(value: Json): boolean {
  return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value)
}

function order(a: Json, b: Json): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null)
  return typeof a === 'string' ? Number(a > text(b)) - Number(a < text(b)) : number(a) - number(b)
}

function plus(a: Json, b: Json): Json {
  if (isList(a)) return [...a, ...list(b)]
  if (isMap(a)) return { ...a, ...map(b) }
  return typeof a === 'string' ? a + text(b) : number(a) + number(b)
}

function joined(parts: readonly string[], delimiter: string): string {
  if (parts.length * delimiter.length > LIMITS.textCharacters) throw new Misuse('would make a text past the limit')
  return parts.join(delimiter)
}

function present(value: Json | undefined, otherwise?: Lazy): Json {
  if (value === undefined && !otherwise) throw new Misuse('asks for an item that is not there')
  return value === undefined ? (otherwise?.() ?? null) : value
}

const same = (a: Json, b: Json) => jsonText(a) === jsonText(b)
const has = (whole: Json, item: Json) =>
  typeof whole === 'string' ? whole.includes(text(item)) : list(whole).some((one) => same(one, item))
const shown = (value: Json) => (typeof value === 'string' ? value : jsonText(value))
const sorted = (items: Json, key = itself, sign = 1) => list(items).toSorted((a, b) => sign * order(key(a), key(b)))
const flat = (value: Json): Json[] => (isList(value) ? value.flatMap(flat) : [value])

export function member(whole: Json, key: Json): Json {
  if (!isList(whole)) return present(own(map(whole), shown(key)))
  return typeof key === 'number' ? present(whole.at(key)) : whole.map((item) => member(item, key))
}

/** Loosest first. */
export const OPERATORS: readonly Readonly<Record<string, (a: Json, b: Lazy) => Json>>[] = [
  { or: (a, b) => (isTruthy(a) ? a : b()) },
  { and: (a, b) => (isTruthy(a) ? b() : a) },
  {
    '=': (a, b) => same(a, b()),
    '!=': (a, b) => !same(a, b()),
    '<': (a, b) => order(a, b()) < 0,
    '<=': (a, b) => order(a, b()) <= 0,
    '>': (a, b) => order(a, b()) > 0,
    '>=': (a, b) => order(a, b()) >= 0,
    in: (a, b) => has(b(), a),
  },
  { '+': (a, b) => plus(a, b()), '-': (a, b) => number(a) - number(b()) },
  {
    '*': (a, b) => number(number(a) * number(b())),
    '/'(a, b) {
      const [top, bottom] = [number(a), number(b())]
      return number(Number.isInteger(top) && Number.isInteger(bottom) ? Math.floor(top / bottom) : top / bottom)
    },
    mod: (a, b) => number(((number(a) % number(b())) + number(b())) % number(b())),
  },
]

type Method = readonly [most: number, apply: (subject: Json, first?: Lazy, second?: Lazy) => Json]

/** Each is called as `subject.name(...)` or as `name(subject, ...)`, with at most `most` further arguments. */
export const METHODS: Readonly<Record<string, Method>> = {
  where: [1, (items, test = itself) => list(items).filter((item) => isTruthy(test(item)))],
  select: [1, (items, pick = itself) => list(items).map((item) => pick(item))],
  selectMany: [1, (items, pick = itself) => list(items).flatMap((item) => pick(item))],
  orderBy: [1, (items, key) => sorted(items, key)],
  orderByDescending: [1, (items, key) => sorted(items, key, -1)],
  any: [1, (items, test) => list(items).some((item) => !test || isTruthy(test(item)))],
  all: [1, (items, test = itself) => list(items).every((item) => isTruthy(test(item)))],
  distinct: [0, (items) => [...new Map(list(items).map((item) => [jsonText(item), item])).values()]],
  flatten: [0, (items) => flat(list(items))],
  toList: [0, list],
  first: [1, (items, otherwise) => present(list(items)[0], otherwise)],
  last: [1, (items, otherwise) => present(list(items).at(-1), otherwise)],
  take: [1, (items, count = nothing) => list(items).slice(0, number(count()))],
  skip: [1, (items, count = nothing) => list(items).slice(number(count()))],
  len: [0, (value) => (isMap(value) ? Object.keys(value) : isList(value) ? value : Array.from(text(value))).length],
  sum: [
    1,
    (items, start) => {
      const [head, ...rest] = start ? [start(), ...list(items)] : list(items)
      return rest.reduce(plus, present(head))
    },
  ],
  min: [1, (items, other) => present(sorted(isList(items) || !other ? items : [items, other()])[0], other)],
  max: [1, (items, other) => present(sorted(isList(items) || !other ? items : [items, other()]).at(-1), other)],
  contains: [1, (items, item = nothing) => has(items, item())],
  coalesce: [2, (value, second = nothing, third = nothing) => value ?? second() ?? third()],
  get: [2, (whole, key = nothing, otherwise = nothing) => present(own(map(whole), shown(key())), otherwise)],
  keys: [0, (whole) => Object.keys(map(whole))],
  values: [0, (whole) => Object.values(map(whole)).map((value) => value ?? null)],
  join: [1, (a, b = nothing) => (isList(a) ? joined(a.map(shown), text(b())) : joined(list(b()).map(shown), text(a)))],
  split: [1, (whole, by) => (by ? text(whole).split(text(by())) : text(whole).split(/\s+/).filter(Boolean))],
  replace: [2, (whole, old = nothing, next = nothing) => joined(text(whole).split(text(old())), text(next()))],
  startsWith: [1, (whole, part = nothing) => text(whole).startsWith(text(part()))],
  endsWith: [1, (whole, part = nothing) => text(whole).endsWith(text(part()))],
  toUpper: [0, (whole) => text(whole).toUpperCase()],
  toLower: [0, (whole) => text(whole).toLowerCase()],
  trim: [0, (whole) => text(whole).trim()],
  str: [0, shown],
  int: [0, (value) => Math.trunc(number(toNumber(value ?? 0)))],
  bool: [0, isTruthy],
}
