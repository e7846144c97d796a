import { isIP } from 'node:net'
import type { Json, JsonMap } from '../../../model/value.ts'
import { anything, boolean, byValue, dictionary, list, text } from '../../../resource/define.ts'
import type { Attribute } from '../../../resource/facts.ts'

export const IN_PLACE = { change: 'no-interruption' } as const

export const name = text(IN_PLACE)
export const tags = list(text(), { ...IN_PLACE, unordered: true, default: [] })
export const metadata = dictionary(anything(), { ...IN_PLACE, default: {} })
export const adminStateUp = boolean({
  default: true,
  change: byValue('some-interruption', 'turning it off stops its traffic', ({ after }) =>
    after ? 'no-interruption' : 'some-interruption',
  ),
})

export function isAddress(value: string): string | undefined {
  return isIP(value) ? undefined : 'must be an IP address'
}

export function isCidr(value: string): string | undefined {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(value) ?? []
  const version = isIP(address)
  return version && Number(bits) <= (version === 4 ? 32 : 128) ? undefined : 'must be a CIDR block, such as 10.0.0.0/24'
}

/** An attribute that no update in place can move. */
export const FIXED: Attribute = { from: [] }

/** An attribute that repeats a property. */
export function echo(property: string): Attribute {
  return { from: [property], predict: (props) => props[property] }
}

/** The attributes that are fields of the service's own record, and `show`, which is all of it. */
export function fieldsOf(item: JsonMap, attributes: object): JsonMap {
  return Object.fromEntries(Object.keys(attributes).map((key) => [key, key === 'show' ? item : (item[key] ?? null)]))
}

/** For a property that the service chooses when the template does not: its choice is no drift. */
export function ifGiven(given: unknown, live: Json | undefined): Json | undefined {
  return given === undefined ? undefined : (live ?? undefined)
}
