import { isList, isMap, type Json, type JsonMap, own } from '../../../model/value.ts'
import type { ExistingCall, Handlers } from '../../../resource/handlers.ts'

/** Handlers that call a service's own API, with what they cover. Effects and attributes are the catalog's. */
export interface DirectHandler<P = JsonMap> extends Handlers<P> {
  /** The top-level properties that it implements. A resource that uses another goes through Cloud Control. */
  readonly properties: readonly (keyof P & string)[]
  /** Paths below those that it does not implement, such as `Targets.*.EcsParameters`. */
  readonly lacks?: readonly string[]
  /** Its delete honours `call.snapshot`, whichever properties the resource uses. */
  readonly snapshots?: boolean
  /** Where it differs from CloudFormation, each a sentence. */
  readonly notes?: readonly string[]
  /** How Cloud Control names the resource, where that is not its physical id. */
  identifier?(call: ExistingCall<P>): string
  /** The reverse of `identifier`. */
  physicalId?(identifier: string): string
}

export function direct<P>(handler: DirectHandler<P>): DirectHandler {
  // The engine checks and converts properties by the catalog's table before it calls a handler.
  return handler as unknown as DirectHandler
}

function uses(value: Json | undefined, [key, ...rest]: readonly string[]): boolean {
  if (value === undefined || key === undefined) return value !== undefined
  if (isList(value)) return value.some((item) => uses(item, rest))
  return isMap(value) && uses(own(value, key), rest)
}

/** The properties in use that a handler does not implement. */
export function uncovered(handler: DirectHandler, props: JsonMap): string[] {
  return [
    ...Object.keys(props).filter((key) => props[key] !== undefined && !handler.properties.includes(key)),
    ...(handler.lacks ?? []).filter((path) => uses(props, path.split('.'))),
  ]
}

export function keysOf<T extends object>(table: T): (keyof T & string)[] {
  return Object.keys(table) as (keyof T & string)[]
}
