import type { Source } from '../model/source.ts'
import type { Lookup, StackContext } from '../model/stack-context.ts'
import type { Definition, Desired, RemovalPolicy, Tags } from '../model/state.ts'
import type { Json, JsonMap, Props, Value } from '../model/value.ts'

export type { RemovalPolicy }

/** What a change does to a running resource, mildest first. */
export const EFFECTS = ['no-interruption', 'some-interruption', 'replacement', 'not-supported'] as const
export type Effect = (typeof EFFECTS)[number]

export function gravity(effect: Effect): number {
  return EFFECTS.indexOf(effect)
}

export interface Verdict {
  /** With a `condition`, the worst that can happen. */
  readonly effect: Effect
  /** What the effect depends on, in words, when that cannot be known beforehand. */
  readonly condition?: string
  /** Why the effect is what it is, or how it is carried out. */
  readonly note?: string
  /** An `exists` lookup that is false when the two values name the same thing. */
  readonly differs?: string
  /** The change destroys data although the resource stays. */
  readonly losesData?: boolean
}

/** One changed property, as a rule sees it. Secrets are opened; any part may be Unknown. */
export interface PropertyChange {
  readonly before: Value | undefined
  readonly after: Value | undefined
  readonly previous: Props
  readonly next: Props
  readonly updatePolicy: Props
}

/** An effect that depends on the values. */
export interface Rule {
  /** The rule in words, for `anneal explain` and the docs. */
  readonly summary: string
  readonly worst: Effect
  /** `unchanged` says that the two values mean the same. */
  decide(change: PropertyChange): Effect | Verdict | 'unchanged'
}

export type PropertyKind = 'text' | 'integer' | 'number' | 'boolean' | 'list' | 'map' | 'any'
export type PropertyTable = { readonly [name: string]: Property }

export interface Property<T = unknown, Present extends boolean = boolean> {
  readonly kind: PropertyKind
  /** What changing it does. A nested property that has none takes its parent's; at the top the default is replacement. */
  readonly change?: Effect | Rule
  readonly required?: boolean
  /** Stands in when the property is left out, so that spelling it out is no change. */
  readonly default?: Json
  /** Stands in for `default` when another property beside it holds a secret. */
  readonly secretDefault?: Json
  /** Of a list: the order of its items means nothing. */
  readonly unordered?: boolean
  /** 30 and "30" differ. */
  readonly exact?: boolean
  readonly items?: Property
  /** Of a map: its known keys. Any other is refused, unless `otherProperties` describes them. */
  readonly properties?: PropertyTable
  readonly otherProperties?: Property
  /** What is wrong with a known value, as the rest of a sentence: "must be positive". It must not quote the value. */
  check?(value: Json): string | undefined
  /** Where the fact about `change` comes from. */
  readonly source?: string
  /** Never set: it carries the property's type to the handlers. */
  readonly typed?: { readonly value: T; readonly present: Present }
}

/** Among a resource's attributes: the value of every one that is not listed. */
export const ANY_ATTRIBUTE = '*'

/** As the name of an attribute: all of them, in a map. */
export const ALL_ATTRIBUTES = '(all)'

export interface Attribute {
  /** The properties whose change in place can move it. Left out, any update can. */
  readonly from?: readonly string[]
  /** Its value, worked out from the properties in `from` once they are known. */
  predict?(props: JsonMap, stack: StackContext): Json | undefined
  /** A replacement is sure to have another value, as with an ARN that holds the id. */
  readonly unique?: boolean
  readonly secret?: boolean
}

export interface NestingContext {
  readonly parent: Source
  readonly lookup: Lookup
  readonly logicalId: string
  /** Of the resource, in the parent's file. */
  readonly line: number
  readonly desired: Desired
  /** The child as it last stood, with the resource's attributes. */
  readonly previous?: Definition & { readonly id: string; readonly attributes: Props }
}

/** What makes a resource a stack of its own. */
export interface Nesting {
  /** `undefined` while its template is not known. It throws InputError for a template that does not exist. */
  child(props: Props, context: NestingContext): Child | undefined
  /** The property that holds the child's parameters, if that is not `Parameters`. */
  readonly parametersAt?: readonly string[]
  /** The longest that the child's creation may take. */
  timeoutMs?(props: Props): number | undefined
  /** The resource's attributes, from the child's outputs. */
  attributes(outputs: Props): Props
}

export interface Child {
  readonly source: Source
  readonly parameters: Props
  readonly tags?: Tags
  readonly notificationTopics?: readonly string[]
}

/** All that the planner knows of a resource type. Pure data and pure functions. */
export interface Facts {
  readonly type: string
  readonly properties: PropertyTable
  readonly otherProperties?: Property
  readonly attributes: { readonly [name: string]: Attribute }
  readonly otherAttributes?: Attribute
  /** By type, the attributes that move when a resource of that type, which refers to this one, is made or changed. */
  readonly movedBy?: { readonly [type: string]: readonly string[] }
  /** The physical id, which is what `Ref` gives, when the properties alone decide it. */
  readonly id?: Attribute
  /** False when the type has no update of its own, so that any change replaces. */
  readonly updatable: boolean
  /** The name that the user fixed, if any. Two resources of a type cannot share one. */
  name?(props: Props): Value | undefined
  /** Deleting it destroys data that the template cannot bring back. */
  readonly stateful?: boolean | ((props: Props) => boolean)
  /** It honours the `Snapshot` policy. */
  readonly snapshots?: boolean
  defaultDeletionPolicy?(props: Props): RemovalPolicy
  /** Only one can exist at a time, so a replacement deletes the old one first. */
  readonly deleteFirst?: boolean
  /** After an update of it has failed, the next one replaces it. A rollback still changes it back in place. */
  readonly replacedAfterFailure?: boolean
  /** Why every update replaces it, if that is so. */
  alwaysReplaced?(props: Props): string | false
  /** The stack's tags spread to it. */
  readonly taggable?: boolean
  /** The keys of `UpdatePolicy` and `CreationPolicy` that it honours. Any other is refused. */
  readonly policies?: readonly string[]
  /** Why an `UpdatePolicy` cannot be carried out. It is asked once the whole policy is known. */
  checkUpdatePolicy?(policy: JsonMap, props: Props): string | undefined
  readonly nesting?: Nesting
  /** Faults in the properties as a whole, each a sentence. Any value may be Unknown. */
  validate?(props: Props): readonly string[]
}
