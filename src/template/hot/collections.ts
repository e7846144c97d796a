import { isDeepStrictEqual } from 'node:util'
import {
  hasUnknown,
  isList,
  isMap,
  isScalar,
  type Json,
  own,
  put,
  Unknown,
  unseal,
  type Value,
} from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { type Argument, type Intrinsic, Misuse } from '../expression.ts'
import { equality, unknownResult } from '../functions.ts'
import { jsonText, textOf } from './scalars.ts'

// HOT's functions of lists and maps.

/** The part of a value that a path leads to, or `missing`. */
export function partOf(whole: Argument, path: readonly Argument[], missing: Value): Value {
  let value = whole
  for (const [n, step = null] of path.entries()) {
    const key = unseal(step)
    if (value instanceof Unknown || key instanceof Unknown) return unknownResult('part', [value, ...path.slice(n)])
    if (!isScalar(key)) throw new Misuse('takes a path of keys and indexes')
    value = isList(value) ? value.at(toNumber(key) ?? Infinity) : isMap(value) ? own(value, String(key)) : undefined
  }
  return value === undefined ? missing : value
}

export function selecting(name: string, missing: Value): Intrinsic {
  return { name, combine: ([whole, ...path]) => partOf(whole, path, missing) }
}

/** A function of a list of lists or maps that does not look at what they hold, so that what is known stays known. */
function gathering(name: string, gather: (parts: readonly Value[]) => Value): Intrinsic {
  return {
    name,
    combine([parts]) {
      if (parts instanceof Unknown || (isList(parts) && parts.some((part) => part instanceof Unknown)))
        return unknownResult(name, [parts])
      if (!isList(parts)) throw new Misuse('takes a list')
      return gather(parts.filter((part) => unseal(part) !== null))
    },
  }
}

function concatenated<T extends Value>(lists: readonly T[]): T[] {
  if (!lists.every((list) => isList(list))) throw new Misuse('takes a list of lists')
  return lists.flat() as T[]
}

const mapMerge = gathering('map_merge', (maps) => {
  if (!maps.every((map) => isMap(map))) throw new Misuse('takes a list of maps')
  return Object.fromEntries(maps.flatMap((map) => Object.entries(map)))
})

const listConcatUnique: Intrinsic = {
  name: 'list_concat_unique',
  apply([lists]) {
    if (!isList(lists)) throw new Misuse('takes a list of lists')
    const items = concatenated(lists.filter((list) => list !== null))
    return [...new Map(items.map((item) => [jsonText(item), item])).values()]
  },
}

const mapReplace: Intrinsic = {
  name: 'map_replace',
  apply([given, changes]) {
    const [map, { keys: newKeys, values: newValues, ...rest }] = [given ?? {}, isMap(changes) ? changes : {}]
    const [keys, values] = [newKeys ?? {}, newValues ?? {}]
    if (!isMap(map) || !isMap(changes) || !isMap(keys) || !isMap(values) || Object.keys(rest).length > 0)
      throw new Misuse('takes a map, and a map of keys and values')
    const result: Record<string, Json | undefined> = {}
    for (const [key, value] of Object.entries(map)) {
      const name = textOf(own(keys, key) ?? key)
      if (name !== key && (Object.hasOwn(map, name) || Object.hasOwn(result, name)))
        throw new Misuse(`would give two entries the key ${name}`)
      put(result, name, isScalar(value) && Object.hasOwn(values, String(value)) ? values[String(value)] : value)
    }
    return result
  },
}

const filter: Intrinsic = {
  name: 'filter',
  apply([unwanted, items = null]) {
    if (items === null) return null
    if (!isList(unwanted) || !isList(items)) throw new Misuse('takes two lists')
    const texts = new Set(unwanted.map(jsonText))
    return items.filter((item) => !texts.has(jsonText(item)))
  },
}

const contains: Intrinsic = {
  name: 'contains',
  apply([item, items]) {
    if (typeof items === 'string' && typeof item === 'string') return items.includes(item)
    if (!isList(items)) throw new Misuse('takes a value and a list')
    return items.some((one) => isDeepStrictEqual(one, item))
  },
}

const undecided = equality('equals')

/** Unlike in CloudFormation, 1 and "1" differ. */
const equals: Intrinsic = {
  name: 'equals',
  combine(args) {
    const [a = null, b = null] = args
    return hasUnknown([a, b]) && 'combine' in undecided
      ? undecided.combine(args)
      : isDeepStrictEqual(unseal(a), unseal(b))
  },
}

const select: Intrinsic = {
  name: 'Fn::Select',
  combine([key, whole]) {
    try {
      return partOf(typeof whole === 'string' && whole !== '' ? JSON.parse(whole) : whole, [key], '')
    } catch {
      throw new Misuse('takes an index and a list, or a key and a map')
    }
  },
}

const memberListToMap: Intrinsic = {
  name: 'Fn::MemberListToMap',
  apply([keyName, valueName, items]) {
    if (!isList(items)) throw new Misuse('takes the names of the key and the value, and a list')
    const fields = new Map(
      items.map((item) => /^\.member\.(\d+\.[^=]*)=(.*)$/s.exec(textOf(item)) ?? []).map(([, at, text]) => [at, text]),
    )
    const pairs = [...fields].flatMap(([at, key]) => {
      const [index, name] = at?.split(/\.(.*)/s) ?? []
      return name === keyName ? [[key, fields.get(`${index}.${textOf(valueName)}`)]] : []
    })
    return Object.fromEntries(pairs)
  },
}

export const COLLECTION_FUNCTIONS = {
  map_merge: mapMerge,
  map_replace: mapReplace,
  list_concat: gathering('list_concat', concatenated),
  list_concat_unique: listConcatUnique,
  filter,
  contains,
  equals,
  'Fn::Select': select,
  'Fn::MemberListToMap': memberListToMap,
}
