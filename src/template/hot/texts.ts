import {
  hasSecret,
  hasUnknown,
  isList,
  isMap,
  isScalar,
  type Props,
  put,
  reveal,
  Secret,
  seal,
  someLeaf,
  Unknown,
  unseal,
  type Value,
} from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { type Argument, type Intrinsic, Misuse } from '../expression.ts'
import { concatenate, unknownResult } from '../functions.ts'
import { LIMITS } from '../limits.ts'
import { textOf } from './scalars.ts'

// HOT's functions that make text or take it apart.

/** A value as one piece of a text. */
function pieceOf(value: Argument = null): Value {
  if (value instanceof Unknown) return value
  if (hasUnknown(value)) return unknownResult('json', [value])
  return hasSecret(value) ? new Secret(textOf(reveal(value))) : textOf(reveal(value))
}

/** Longer placeholders go first, and what has been filled in is not searched again. */
function fill(text: string | Secret, values: Props): Value {
  let parts: (string | { readonly filled: Value })[] = [reveal(text)]
  for (const key of Object.keys(values).sort((a, b) => b.length - a.length || (a < b ? -1 : 1))) {
    if (key === '') throw new Misuse('cannot replace an empty text')
    const filling = { filled: pieceOf(values[key]) }
    parts = parts.flatMap((part) =>
      typeof part === 'string' && part.includes(key)
        ? part.split(key).flatMap((rest, n) => (n > 0 ? [filling, rest] : [rest]))
        : [part],
    )
  }
  const whole = concatenate(
    parts.map((part) => (typeof part === 'string' ? part : part.filled)),
    '',
  )
  return text instanceof Secret ? seal(whole) : whole
}

const isText = (value: Argument): value is string | Secret =>
  typeof (value instanceof Secret ? value.reveal() : value) === 'string'

/** Fills placeholders in every text of a value, keys included. */
export function fillThroughout(value: Value, values: Props): Value {
  if (isList(value)) return value.map((item) => fillThroughout(item, values))
  if (isMap(value)) {
    const map: Record<string, Value> = {}
    for (const [key, inner = null] of Object.entries(value)) {
      const filled = fill(key, values)
      if (filled instanceof Secret) throw new Misuse('cannot make a key of a secret, since keys are shown')
      if (typeof filled !== 'string') return unknownResult('fill', [value, values])
      put(map, filled, fillThroughout(inner, values))
    }
    return map
  }
  if (value instanceof Unknown && Object.keys(values).some((key) => value.text.includes(key)))
    return unknownResult('fill', [value, values])
  return isText(value) ? fill(value, values) : value
}

function replacing(name: string, demands: { used?: boolean; filled?: boolean } = {}): Intrinsic {
  return {
    name,
    combine([template, params]) {
      if (template instanceof Unknown || params instanceof Unknown) return unknownResult(name, [template, params])
      if (!isText(template) || !isMap(params)) throw new Misuse('takes a text as template, and a map as params')
      for (const [key, value = null] of Object.entries(params)) {
        if (demands.used && !reveal(template).includes(key)) throw new Misuse(`finds no ${key} in its template`)
        const open = unseal(value)
        if (demands.filled && (open === null || open === '' || /^(\[\]|\{\})$/.test(JSON.stringify(open))))
          throw new Misuse(`has an empty value for ${key}`)
      }
      return fill(template, params)
    },
  }
}

const listJoin: Intrinsic = {
  name: 'list_join',
  combine(args) {
    const [delimiter, ...lists] = args
    if (args.some((arg) => arg instanceof Unknown)) return unknownResult('list_join', args)
    const items = lists.flatMap((list = null): readonly Value[] => {
      if (isList(list)) return list
      if (unseal(list) === null || unseal(list) === '') return []
      throw new Misuse('takes a delimiter and lists')
    })
    if (!isText(delimiter)) throw new Misuse('takes a text as its delimiter')
    const joined = concatenate(
      items.map((item) => pieceOf(item)),
      reveal(delimiter),
    )
    return delimiter instanceof Secret ? seal(joined) : joined
  },
}

const strSplit: Intrinsic = {
  name: 'str_split',
  apply([delimiter, text = null, position]) {
    if (text === null) return null
    if (typeof delimiter !== 'string' || delimiter === '' || !isScalar(text))
      throw new Misuse('takes a delimiter and a text')
    const items = textOf(text).split(delimiter)
    const item = position === undefined ? items : items.at(toNumber(position) ?? Infinity)
    if (item === undefined) throw new Misuse(`takes an index from 0 to ${items.length - 1} here`)
    return item
  },
}

const digest: Intrinsic = {
  name: 'digest',
  apply([algorithm, text]) {
    // Loaded here, so that a plan which needs no digest starts sooner.
    const { createHash, getHashes } = process.getBuiltinModule('node:crypto')
    const name = textOf(algorithm).toLowerCase().replace('_', '-')
    if (typeof text !== 'string' || !getHashes().includes(name))
      throw new Misuse('takes an algorithm such as sha256, and a text')
    return createHash(name)
      .update(text, /[\u0100-\uffff]/.test(text) ? 'utf8' : 'latin1')
      .digest('hex')
  },
}

const quoted = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)

const makeUrl: Intrinsic = {
  name: 'make_url',
  apply([scheme, username, password, host, port, path, query = {}, fragment]) {
    const number = toNumber(port) ?? 0
    if (textOf(port) !== '' && (!Number.isInteger(number) || number < 1 || number > 65_535))
      throw new Misuse('takes a port from 1 to 65535')
    if (textOf(scheme).includes(':') || !isMap(query))
      throw new Misuse('takes a scheme without ":", and a map as query')
    const part = (before: string, text: string, after = '') => text && before + text + after
    const withSlashes = (text: string) => quoted(text).replaceAll('%2F', '/')
    const inQuery = (text: string) => withSlashes(text).replaceAll('%20', '+')
    const name = quoted(textOf(host).replace(/^\[(.*)\]$/, '$1')).replaceAll('%3A', ':')
    const login = quoted(textOf(username)) + part(':', quoted(textOf(password)))
    const place = part('', login, '@') + (name.includes(':') ? `[${name}]` : name) + part(':', textOf(port))
    const pairs = Object.entries(query).map(([key, value]) => `${inQuery(key)}=${inQuery(textOf(value))}`)
    return [
      part('', textOf(scheme), ':'),
      part('//', place),
      withSlashes(textOf(path)).replace(/^(?=[^/])/, place && '/'),
      part('?', pairs.join('&')),
      part('#', withSlashes(textOf(fragment))),
    ].join('')
  },
}

function combinations(lists: readonly (readonly Value[])[], permutations: boolean): Value[][] {
  if (permutations)
    return lists.reduce<Value[][]>((rows, list) => rows.flatMap((row) => list.map((item) => [...row, item])), [[]])
  if (new Set(lists.map(({ length }) => length)).size > 1)
    throw new Misuse('takes lists of one length when permutations is false')
  return (lists[0] ?? []).map((_, n) => lists.map((list) => list[n] ?? null))
}

const repeat: Intrinsic = {
  name: 'repeat',
  combine(args) {
    const [loops, template = null, permutations = true] = args
    if ([loops, permutations, ...(isMap(loops) ? Object.values(loops) : [])].some((arg) => arg instanceof Unknown))
      return unknownResult('repeat', args)
    if (!isMap(loops) || typeof permutations !== 'boolean')
      throw new Misuse('takes a map as for_each, and true or false as permutations')
    const lists = Object.values(loops).map((items = null): readonly Value[] => {
      if (isList(items) || isMap(items)) return isList(items) ? items : Object.keys(items)
      if (items === null || items === '') return []
      throw new Misuse('takes a list or a map for each placeholder')
    })
    let [values, characters] = [1, 0]
    someLeaf(template, (leaf) => {
      values++
      characters += isText(leaf) ? reveal(leaf).length : 0
      return false
    })
    const count = permutations
      ? lists.reduce((product, { length }) => product * Math.max(length, 1), 1)
      : (lists[0]?.length ?? 0)
    if (count * values > LIMITS.expandedValues || count * characters > LIMITS.expandedCharacters)
      throw new Misuse('expands past the limit of a million values or 32 MB of text')
    const keys = Object.keys(loops)
    return combinations(lists, permutations).map((row) =>
      fillThroughout(template, Object.fromEntries(keys.map((key, n) => [key, row[n]]))),
    )
  },
}

export const TEXT_FUNCTIONS = {
  str_replace: replacing('str_replace'),
  str_replace_strict: replacing('str_replace_strict', { used: true }),
  str_replace_vstrict: replacing('str_replace_vstrict', { used: true, filled: true }),
  list_join: listJoin,
  str_split: strSplit,
  digest,
  make_url: makeUrl,
  repeat,
}
