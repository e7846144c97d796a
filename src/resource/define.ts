import { hasUnknown, type Json, type JsonMap, own } from '../model/value.ts'
import type { Effect, Facts, Property, PropertyChange, PropertyKind, PropertyTable, Rule } from './facts.ts'
import type { Handlers, ResourceType } from './handlers.ts'

type ValueOf<P> = P extends Property<infer T> ? T : never
type PresentKeys<T> = { [K in keyof T]: T[K] extends Property<unknown, true> ? K : never }[keyof T]

/** The properties that a table describes, as its handlers receive them. */
export type PropsOf<T extends PropertyTable> = { readonly [K in PresentKeys<T>]: ValueOf<T[K]> } & {
  readonly [K in Exclude<keyof T, PresentKeys<T>>]?: ValueOf<T[K]>
}

type Options<T> = Omit<Property, 'kind' | 'check' | 'typed'> & { check?(value: T): string | undefined }
type IsPresent<O> = O extends { required: true } | { default: Json } ? true : false

function property<T>(kind: PropertyKind) {
  return <const O extends Options<T> = Options<T>>(options?: O): Property<T, IsPresent<O>> =>
    ({ kind, ...options }) as Property<T, IsPresent<O>>
}

export const text = property<string>('text')
export const integer = property<number>('integer')
export const number = property<number>('number')
export const boolean = property<boolean>('boolean')
export const anything = property<Json>('any')

export function list<T, const O extends Options<readonly T[]> = Options<readonly T[]>>(
  items: Property<T>,
  options?: O,
): Property<readonly T[], IsPresent<O>> {
  return { ...property<readonly T[]>('list')(options), items }
}

/** A map with any keys. */
export function dictionary<T, const O extends Options<Record<string, T>> = Options<Record<string, T>>>(
  otherProperties: Property<T>,
  options?: O,
): Property<Readonly<Record<string, T>>, IsPresent<O>> {
  return { ...property<Record<string, T>>('map')(options), otherProperties }
}

/** A map with known keys. */
export function object<T extends PropertyTable, const O extends Options<PropsOf<T>> = Options<PropsOf<T>>>(
  properties: T,
  options?: O,
): Property<PropsOf<T>, IsPresent<O>> {
  return { ...property<PropsOf<T>>('map')(options), properties }
}

export function oneOf(...allowed: readonly string[]): (value: string) => string | undefined {
  return (value) => (allowed.includes(value) ? undefined : `must be one of ${allowed.join(', ')}`)
}

type KnownChange = PropertyChange & { readonly before: Json | undefined; readonly after: Json | undefined }

/** A rule that needs both values. Until they are known it answers with its worst case. */
export function byValue(
  worst: Effect,
  summary: string,
  decide: (change: KnownChange) => ReturnType<Rule['decide']>,
): Rule {
  return {
    worst,
    summary,
    decide: (change) =>
      hasUnknown(change.before) || hasUnknown(change.after)
        ? { effect: worst, condition: summary }
        : decide(change as KnownChange),
  }
}

/** For `name`: the resource is custom-named when `key` is set, and that name is unique among equal `scope` properties. */
export function namedBy(key: string, ...scope: readonly string[]): NonNullable<Facts['name']> {
  return (props) => {
    const name = own(props, key)
    return name === undefined || scope.length === 0 ? name : [...scope.map((other) => own(props, other) ?? null), name]
  }
}

export type ResourceDefinition<T extends PropertyTable> = Omit<Facts, 'properties' | 'attributes' | 'updatable'> &
  Partial<Pick<Facts, 'attributes'>> &
  Handlers<PropsOf<T>> & { readonly properties: T }

/** Makes a resource type from its property table and handlers. Without `update`, any change replaces. */
export function defineResource<T extends PropertyTable>(definition: ResourceDefinition<T>): ResourceType {
  // Plugins may be plain JavaScript, which no compiler has checked.
  for (const part of ['type', 'properties', 'create', 'read', 'delete'] as const) {
    if (definition[part] === undefined) throw new TypeError(`${definition.type ?? 'A resource type'} has no "${part}"`)
  }
  // The engine converts properties by this very table before it calls a handler.
  const handlers = definition as Handlers<unknown> as Handlers<JsonMap>
  return {
    attributes: {},
    ...(definition as Omit<Facts, 'attributes' | 'updatable'>),
    ...handlers,
    updatable: definition.update !== undefined,
  }
}
