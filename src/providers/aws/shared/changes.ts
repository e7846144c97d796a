import { fingerprint, type Json } from '../../../model/value.ts'
import { ResourceError, type UpdateCall } from '../../../resource/handlers.ts'

export function touches<P>(call: UpdateCall<P>, ...keys: readonly (keyof P & string)[]): boolean {
  return keys.some((key) => call.changed.has(key))
}

export function same(a: unknown, b: unknown): boolean {
  return fingerprint(a as Json) === fingerprint(b as Json)
}

export function pick<T extends object, K extends keyof T>(source: T, keys: readonly K[]): NoInfer<Pick<T, K>> {
  return Object.fromEntries(keys.map((key) => [key, source[key]])) as Pick<T, K>
}

/** Those keys of `defaults` that changed, each with its new value or else its default; `undefined` for none. */
export function changedValues<P, K extends keyof P & string>(
  call: UpdateCall<P>,
  defaults: { readonly [Key in K]: P[Key] },
): Partial<Pick<P, K>> | undefined {
  const keys = (Object.keys(defaults) as K[]).filter((key) => call.changed.has(key))
  const values = keys.map((key) => [key, call.props[key] ?? defaults[key]])
  return keys.length > 0 ? (Object.fromEntries(values) as Partial<Pick<P, K>>) : undefined
}

/**
 * How a list of members changes. `put` has those that are new or differ in any earlier state, and `drop` those whose
 * key is no longer there.
 */
export function memberChange<P, T>(
  call: UpdateCall<P>,
  members: (props: P) => readonly T[] | undefined,
  keyOf: (member: T) => unknown = (member) => member,
): { put: T[]; drop: T[] } {
  const key = (member: T) => fingerprint(keyOf(member) as Json)
  const next = members(call.props) ?? []
  const earlier = call.earlier.map(({ props }) => members(props) ?? [])
  const gone = new Map(earlier.flat().map((member) => [key(member), member]))
  for (const member of next) gone.delete(key(member))
  return {
    put: next.filter((member) => earlier.some((list) => !list.some((old) => same(old, member)))),
    drop: [...gone.values()],
  }
}

/** For properties that CloudFormation neither updates nor replaces for. Going back after such a refusal is fine. */
export function refuseChanges<P>(call: UpdateCall<P>, defaults: Partial<P>): void {
  for (const key of Object.keys(defaults) as (keyof P & string)[]) {
    const value = (props: P) => props[key] ?? defaults[key]
    if (call.earlier.every(({ props }) => !same(value(props), value(call.props)))) {
      throw new ResourceError(`${key} cannot be changed once the resource exists.`)
    }
  }
}
