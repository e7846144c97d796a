import type { Binding, LookupKind, StackContext } from '../model/stack-context.ts'
import type { StackEvent } from '../model/state.ts'
import type { Json, JsonMap, Value } from '../model/value.ts'
import type { Facts } from './facts.ts'
import type { ResourceType } from './handlers.ts'

/** Durable storage, encrypted, for a target that has no service behind it. */
export interface Records {
  get(key: string): Promise<Json | undefined>
  /** Stores the value unless the key is taken, and returns what the key holds afterwards. */
  claim(key: string, value: Json): Promise<Json>
  put(key: string, value: Json): Promise<void>
  delete(key: string): Promise<void>
  /** The records whose key starts with `prefix`. */
  list(prefix: string): Promise<Json[]>
}

export interface TargetServices {
  readonly records: Records
  /** A private folder on this machine. */
  readonly folder: string
}

/** A place where resources live. */
export interface Target {
  /** Where this run points, from its settings and credentials. */
  bind(access: JsonMap): Promise<Binding>
  /** `undefined` for a type that it cannot serve. */
  type(name: string): Promise<ResourceType | undefined>
  /** `undefined` when there is no such thing. Exports and stack outputs are asked of it only when no stack here has them. */
  lookup?(kind: LookupKind, key: string, stack: StackContext): Promise<Value | undefined>
  /** Why the operation must roll back, if one of these alarms is firing or missing. */
  firingAlarm?(alarms: readonly string[], stack: StackContext): Promise<string | undefined>
  /** Puts an object in a bucket, by default the staging bucket, unless the key is there already. */
  upload?(object: { bytes: Uint8Array; key: string; bucket?: string }, stack: StackContext): Promise<unknown>
  /** Sends an event to the stack's notification topics. */
  notify?(event: StackEvent, stack: StackContext): Promise<void>
}

/** What a target says of its own handler for one type. The parity page is made from these. */
export interface Support {
  readonly type: string
  /** The top-level properties that the handler implements. */
  readonly properties: readonly string[]
  readonly testedAgainst: string
  /** Of a type that is not AWS's. */
  readonly facts?: Facts
  /** Where it differs from the original, each a sentence. */
  readonly notes?: readonly string[]
}
