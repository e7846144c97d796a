import { isList, isMap, isScalar, type Json, type JsonMap, mapValues, own } from '../../../model/value.ts'
import { same } from './changes.ts'
import { parseDocument } from './documents.ts'

type Maybe = Json | undefined

function isEmpty(value: Maybe): boolean {
  if (isList(value)) return value.length === 0
  return isMap(value) ? Object.values(value).every(isEmpty) : value === undefined || value === null || value === ''
}

function member(value: Maybe, key: string): Maybe {
  return isMap(value) ? own(value, key) : undefined
}

/** Services return lists in an order of their own. Items that match a declared one take its place. */
function alignList(live: readonly Json[], declared: readonly Json[], fallback: Maybe): Json[] {
  const rest = [...live]
  const matched = declared.filter((wanted) => {
    const n = rest.findIndex((item) => same(align(item, wanted, fallback), wanted))
    return n >= 0 && rest.splice(n, 1).length > 0
  })
  return [...matched, ...rest.map((item) => align(item, undefined, fallback) ?? item)]
}

/** The live value, written as the template writes it wherever the two mean the same. */
function align(live: Maybe, declared: Maybe, fallback: Maybe): Maybe {
  if (declared === undefined && same(live, fallback)) return undefined
  if (isList(live) && live.length > 0) {
    if (live.length === 1 && declared !== undefined && !isList(declared)) return align(live[0], declared, fallback)
    return alignList(live, isList(declared) ? declared : [], isList(fallback) ? fallback[0] : undefined)
  }
  if (isMap(live) && typeof declared === 'string') {
    const parsed = parseDocument(declared)
    return isMap(parsed) && same(align(live, parsed, fallback), parsed) ? declared : live
  }
  if (isList(declared) && declared.length === 1 && !isEmpty(live)) {
    // Policies come back with their lists of one unwrapped.
    return [align(live, declared[0], undefined) ?? null]
  }
  if (isMap(live) || (live === undefined && isMap(declared))) {
    const keys = { ...(isMap(declared) && declared), ...live }
    const entries = Object.keys(keys).map((key) => [
      key,
      align(member(live, key), member(declared, key), member(fallback, key)),
    ])
    const map = mapValues(Object.fromEntries(entries) as JsonMap, (value) => value)
    return Object.keys(map).length > 0 || same(map, declared) ? map : undefined
  }
  if (isEmpty(live)) return isEmpty(declared) || same(declared, fallback) ? declared : undefined
  if (declared === undefined) return live
  const isAccountRoot = isScalar(declared) && typeof live === 'string' && live.endsWith(`:iam::${declared}:root`)
  return same(live, declared) || isAccountRoot ? declared : live
}

/**
 * Live properties in the template's form: a value that is only the service's default counts as not set, unless the
 * template spells it out. In `defaults`, a list of one holds the defaults of every item.
 */
export function observed(declared: unknown, live: object, defaults: object = {}): JsonMap {
  return Object.fromEntries(
    Object.entries(live).map(([key, value]) => [
      key,
      align(value as Maybe, member(declared as Json, key), member(defaults as Json, key)),
    ]),
  )
}

export function meansTheSame(live: unknown, declared: unknown, defaults?: object): boolean {
  return same(align(live as Maybe, declared as Maybe, defaults as Maybe), declared)
}

/** For values that the service chooses when the template does not: only the keys that the template sets, at any depth. */
export function whereDeclared(declared: unknown, live: object): JsonMap {
  const narrow = (value: Maybe, wanted: Maybe): Maybe => {
    if (wanted === undefined) return undefined
    if (isList(value) && isList(wanted)) return value.map((item, n) => narrow(item, wanted[n] ?? item) ?? item)
    return isMap(value) && isMap(wanted) ? whereDeclared(wanted, value) : value
  }
  return Object.fromEntries(
    Object.entries(live).map(([key, value]) => [key, narrow(value as Maybe, member(declared as Json, key))]),
  )
}
