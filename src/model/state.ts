import type { Source } from './source.ts'
import type { Binding } from './stack-context.ts'
import type { Json, JsonMap, Props, Secret, Value } from './value.ts'

// What is stored. Each record is replaced whole, never changed in place.

export type Dialect = 'cloudformation' | 'hot'
export type Tags = { readonly [key: string]: string }
export type RemovalPolicy = 'Delete' | 'Retain' | 'RetainExceptOnCreate' | 'Snapshot'
export type Disposal = Exclude<RemovalPolicy, 'RetainExceptOnCreate'>

export type Verb = 'CREATE' | 'UPDATE' | 'DELETE' | 'IMPORT'
export type ResourceStatus = `${Verb}_${'IN_PROGRESS' | 'COMPLETE' | 'FAILED'}` | 'DELETE_SKIPPED'
export type Course = Verb | 'ROLLBACK' | `${'UPDATE' | 'IMPORT'}_ROLLBACK`
export type StackStatus =
  | `${Course}_${'IN_PROGRESS' | 'COMPLETE' | 'FAILED'}`
  | `${'UPDATE' | 'UPDATE_ROLLBACK'}_COMPLETE_CLEANUP_IN_PROGRESS`
  | 'REVIEW_IN_PROGRESS'

/** All that a template says of one resource, fully resolved. */
export interface Desired {
  readonly props: Props
  readonly tags?: Tags
  readonly metadata?: Value
  readonly deletionPolicy?: RemovalPolicy
  readonly replacePolicy?: RemovalPolicy
  readonly updatePolicy?: Props
  readonly creationPolicy?: Props
  /** How the template puts it, in a dialect where putting it otherwise counts as an update. */
  readonly wording?: Props
  /** What the secure dynamic references in `props` came to when it was sent. They are compared by their text. */
  readonly secrets?: Props
}

/** A provider call that has been announced and has not ended. */
export interface PendingCall {
  readonly handler: 'create' | 'update' | 'delete' | 'release' | 'restore'
  readonly token: string
  readonly startedAt: number
  readonly resume?: Value
  /** A create that makes a replacement. */
  readonly replacing?: boolean
  readonly interrupts?: boolean
  /** Of a release: the properties of the resource that it makes room for. */
  readonly successor?: Props
}

/** The outcome of a health check, or a mark set by hand. */
export interface Check {
  readonly passed: boolean
  readonly reason: string
}

/** One physical object. A replacement is a second instance under the same logical id. */
export interface Instance {
  readonly id: string
  readonly logicalId: string
  readonly type: string
  /** The logical id points at this instance. */
  readonly current: boolean
  /** Its logical id in the last stable state, if it was part of that. A rollback points back by this. */
  readonly stableId?: string
  readonly physicalId?: string | Secret
  readonly attributes: Props
  readonly memory?: Value
  /** Last confirmed. An instance without it has never been completed. */
  readonly applied?: Desired
  /** Sent since, and not confirmed: each may have happened in part. */
  readonly attempts: readonly Desired[]
  /** Instances, never logical ids. While an update is unconfirmed, both the old and the new. */
  readonly uses: readonly string[]
  /** What `uses` becomes once the update is confirmed. */
  readonly narrowsTo?: readonly string[]
  readonly pending?: PendingCall
  readonly released?: boolean
  /** When an interruption began that a failed update left open. */
  readonly downSince?: number
  /** What cleanup does with it. */
  readonly disposal?: Disposal
  readonly status: ResourceStatus
  readonly reason?: string
  /** Its status is that of its making as a replacement. */
  readonly replacing?: boolean
  /** One that has not passed is replaced by the next update. */
  readonly check?: Check
  readonly updatedAt: number
}

/** What a request may set beside the template, and a later one inherits. */
export interface Settings {
  readonly capabilities?: readonly string[]
  readonly notificationTopics?: readonly string[]
  readonly roleArn?: string
  readonly timeoutMinutes?: number
  /** The change set that was executed. */
  readonly changeSetId?: string
  /** Alarms that roll the operation back when they fire, during it or for `minutes` after. */
  readonly rollbackTriggers?: {
    readonly alarms: readonly { readonly arn: string; readonly type: string }[]
    readonly minutes?: number
  }
}

/** What a stack was asked to become. */
export interface Definition {
  readonly source: Source
  /** Every parameter, before conversion. */
  readonly parameters: Props
  /** The parameters that were given, and not left to their defaults. */
  readonly given: readonly string[]
  readonly tags: Tags
  readonly settings: Settings
}

export interface Version extends Definition {
  readonly number: number
  readonly createdAt: number
  /** What the world outside answered, so that a rollback sees what this version saw. `null`: no such thing. */
  readonly answers: Props
}

export interface Output {
  readonly name: string
  readonly value: Value
  readonly description?: string
  readonly exportName?: string
}

/** The worst that an approved plan said would happen to a resource. */
export interface Allowance {
  /** A `gravity`; a removal and an addition count as a replacement. */
  readonly gravity: number
  readonly dataLoss?: boolean
  /** A nested stack whose template was not known: it covers all that is inside. */
  readonly open?: boolean
}

export interface OperationOptions {
  readonly rollback: boolean
  readonly maxInterruptions?: number
  readonly timeoutMs?: number
  /** By path, as in `Child/Id`. Left out, anything is allowed. */
  readonly approved?: { readonly [path: string]: Allowance }
  /** New path by old path. */
  readonly moves?: { readonly [path: string]: string }
  /** Paths that a rollback leaves as they are, or that a delete retains. */
  readonly skip?: readonly string[]
  /** Binds the root stack for this operation. */
  readonly stackPolicy?: JsonMap
  readonly forbidReplacement?: boolean
  readonly retainExceptOnCreate?: boolean
  /** Update each nested stack even when nothing in it has changed, as AWS does. */
  readonly touchNested?: boolean
  /** Faults that are already known, and that the caller wants reported as failures of the operation. */
  readonly failWith?: readonly Failure[]
  /** On a failure, delete the stack in place of rolling it back. */
  readonly deleteOnFailure?: boolean
}

export interface Operation {
  readonly id: string
  readonly startedAt: number
  readonly options: OperationOptions
  readonly clientToken?: string
  /** Where files that the template names are read from, if they may be. */
  readonly folder?: string
  readonly access: Props
  /** The types that it will need, so that a process which lacks one leaves it to another. */
  readonly types?: readonly string[]
  /** It was asked to roll back. */
  readonly isRollback?: boolean
  /** Of a delete: the status to go back to if it turns out to be refused. */
  readonly deleteFrom?: StackStatus
}

export interface Failure {
  readonly logicalId?: string
  readonly type?: string
  readonly verb: Verb
  readonly reason: string
}

export interface Stack {
  readonly id: string
  readonly name: string
  /** Stacks of different tenants cannot see each other. */
  readonly tenant: string
  readonly rootId: string
  readonly parentId?: string
  readonly dialect: Dialect
  readonly binding: Binding
  readonly directory: string
  readonly description?: string
  readonly status: StackStatus
  readonly reason?: string
  readonly createdAt: number
  readonly updatedAt?: number
  readonly deletedAt?: number
  /** The version that it shows: the goal while it moves. 0 before the first. */
  readonly version: number
  readonly stableVersion?: number
  readonly lastVersion: number
  /** What the shown version was given, secrets masked, so that a stack can be described without reading its template. */
  readonly inputs?: Pick<Definition, 'tags' | 'settings'> & { readonly parameters: JsonMap; readonly resolved: JsonMap }
  readonly outputs: readonly Output[]
  /** What was last asked of it. */
  readonly verb: Verb
  /** Set until the stack has settled, which may be several operations later. */
  readonly phase?: 'forward' | 'rollback' | 'cleanup'
  readonly rolledBack: boolean
  readonly rollbackDisabled?: boolean
  /** Those of the present phase. */
  readonly failures: readonly Failure[]
  /** What set off the last failure or rollback. */
  readonly firstFailure?: string
  /** The last health check, which stands until an operation follows the one that it came `after`. */
  readonly check?: Check & { readonly after?: string }
  /** The last operation that took hold of it. */
  readonly operationId?: string
  /** On a root stack, while an operation is unfinished. */
  readonly operation?: Operation
}

/** What may be changed at any time, without an operation. */
export interface Protection {
  readonly stackPolicy?: string
  readonly terminationProtection?: boolean
}

/** A stack with its instances and nested stacks. */
export interface StackState {
  stack: Stack
  readonly instances: Map<string, Instance>
  /** The shown and the stable version. */
  readonly versions: Map<number, Version>
  readonly stackPolicy?: JsonMap
  /** By the id of the instance that holds each. */
  readonly children: Map<string, StackState>
}

/** Holds no secret, and may be shown as it is. */
export interface StackEvent {
  readonly id: string
  readonly time: number
  readonly stackId: string
  readonly stackName: string
  readonly operationId?: string
  readonly clientToken?: string
  /** Absent on an event of the stack itself. */
  readonly logicalId?: string
  /** From the root, as in `Child/Id`. Empty for the root stack itself. */
  readonly path: string
  readonly type?: string
  readonly physicalId?: string
  readonly status: StackStatus | ResourceStatus
  readonly reason?: string
  readonly properties?: JsonMap
  /** On an event of the stack itself: the version that it then showed. */
  readonly version?: number
  /** It reports a fault that was found before any resource was touched. */
  readonly isEarly?: boolean
  /** On the event that begins a create or an update: the verdict of its plan. */
  readonly summary?: string
  /** On the first event of a change. */
  readonly effect?: 'no-interruption' | 'some-interruption' | 'replacement'
  /** On the first event of a replacement: whether a property asks for it. On the last: `made`. */
  readonly replacing?: 'edited' | 'forced' | 'made'
  /** It reports a change that was refused before it began. */
  readonly isRefusal?: boolean
  /** The status that Heat gives to an event that CloudFormation does not have. */
  readonly heatStatus?: string
  /** On the last event of an interrupting change: how long it took. */
  readonly interruptedMs?: number
}

export interface Export {
  readonly name: string
  readonly value: Value
  readonly stackId: string
  readonly stackName: string
  readonly output: string
}

/** An export as it stands, with the stacks that import it. */
export interface StandingExport extends Export {
  /** It belongs to the stack that is being changed, or to one nested in it. */
  readonly own: boolean
  readonly importers: readonly string[]
}

/** A message to a waiting resource, as sent by SignalResource. */
export interface Signal {
  readonly uniqueId: string
  readonly success: boolean
  readonly data?: Json
}

/** Sent to a running operation. */
export type Message =
  | { readonly kind: 'cancel'; readonly rollback: boolean; readonly thenDelete?: boolean }
  | { readonly kind: 'signal'; readonly stackId: string; readonly logicalId: string; readonly signal: Signal }

export function isInProgress(status: StackStatus | ResourceStatus): boolean {
  return status.endsWith('_IN_PROGRESS')
}

/** To Heat, making a replacement is a create. */
export function heatStatusOf({ status, replacing, check }: Instance): string {
  if (check && !isInProgress(status)) return check.passed ? 'CHECK_COMPLETE' : 'CHECK_FAILED'
  return status.replace('IMPORT', 'ADOPT').replace('UPDATE', replacing ? 'CREATE' : 'UPDATE')
}

export function statesIn(root: StackState): StackState[] {
  return [root, ...[...root.children.values()].flatMap(statesIn)]
}

/** The state that an instance is known or was last meant to be in. */
export function lastDesired(instance: Instance): Desired {
  return instance.applied ?? instance.attempts.at(-1) ?? { props: {} }
}
