import type { StackContext } from '../model/stack-context.ts'
import type { Signal, Tags } from '../model/state.ts'
import type { Json, JsonMap } from '../model/value.ts'
import type { Facts } from './facts.ts'

export type { Signal, Tags }

export interface NameOptions {
  readonly maxLength: number
  readonly lowercase?: boolean
  readonly separator?: string
}

/** What every handler is given. */
export interface Call<P = JsonMap> {
  readonly type: string
  readonly logicalId: string
  /** Fully resolved, checked and converted as the property table says. */
  readonly props: P
  /** The stack's tags, for a taggable type. */
  readonly tags: Tags
  readonly stack: StackContext
  /** A UUID that names this physical object for life. Mark ownership with it. */
  readonly instanceId: string
  /** A UUID that stays the same when this call is repeated, also after a crash. */
  readonly token: string
  /** An earlier try of this step may have reached the service. */
  readonly repeated: boolean
  /** What the last `wait` of this call asked to be given back. */
  readonly resume: Json | undefined
  /** The handler's own notes on this object, kept from call to call. */
  readonly memory: Json | undefined
  /** When the call first began, in milliseconds since the epoch. */
  readonly startedAt: number
  readonly rollingBack: boolean
  readonly updatePolicy: JsonMap
  readonly creationPolicy: JsonMap
  /** Aborted when the call has timed out, or when this process may no longer act for the stack. */
  readonly signal: AbortSignal
  /** `STACK-LOGICALID-SUFFIX`, the same for every call on this object. */
  generateName(options: NameOptions): string
  /** The signals that this resource has received during the operation. */
  signals(): readonly Signal[]
  /** Tells the user how the call is going. */
  report(text: string): void
}

export interface ExistingCall<P = JsonMap> extends Call<P> {
  readonly physicalId: string
  readonly attributes: JsonMap
}

export interface UpdateCall<P = JsonMap> extends ExistingCall<P> {
  /** The properties last sent, whether or not that call succeeded. */
  readonly previous: P
  readonly previousTags: Tags
  /** Every state that the resource may be in, in part or whole: more than one after a failed update. */
  readonly earlier: readonly { readonly props: P; readonly tags: Tags }[]
  /** The top-level properties that differ from any earlier state. */
  readonly changed: ReadonlySet<string>
}

export interface DeleteCall<P = JsonMap> extends ExistingCall<P> {
  /** Keep a snapshot of the data. */
  readonly snapshot: boolean
}

export interface Done {
  readonly kind: 'done'
  /** Required of a create, unless a `wait` gave it. From an update, a different id says that it made a replacement. */
  readonly physicalId?: string
  /** Merged over the earlier ones. */
  readonly attributes?: JsonMap
  readonly secretAttributes?: boolean
  readonly memory?: Json
  /** Shown with the resource's final event. */
  readonly note?: string
}

/** Not finished: all of this is made durable, and the handler is called again after `ms`. With 0 it is a checkpoint. */
export interface Wait {
  readonly kind: 'wait'
  readonly ms: number
  readonly resume?: Json
  readonly physicalId?: string
  readonly memory?: Json
  /** A cancel or another resource's failure may end the call here. Otherwise it is seen through. */
  readonly cancellable?: boolean
}

/** From an update whose effect was uncertain: nothing was changed, and the service wants a replacement. */
export interface NeedsReplacement {
  readonly kind: 'needs-replacement'
}

export type Progress = Done | Wait

/** The live state of a resource. */
export interface Observation {
  /** Each property that can be observed; `undefined` where it is not set. One that cannot be read has no key. */
  readonly props: JsonMap
  readonly attributes?: JsonMap
  readonly memory?: Json
}

type Eventually<T> = T | Promise<T>

/**
 * What a resource type does. Each handler may be called again with the same token, at any point, and must then
 * finish the job without doing it twice.
 */
export interface Handlers<P = JsonMap> {
  create(call: Call<P>): Eventually<Progress>
  /** `undefined` when the resource is gone. */
  read(call: ExistingCall<P>): Eventually<Observation | undefined>
  update?(call: UpdateCall<P>): Eventually<Progress | NeedsReplacement>
  /** A resource that is already gone counts as deleted. */
  delete(call: DeleteCall<P>): Eventually<Progress>
  /** After a create that failed without giving an id: the id of what it made, if anything. */
  find?(call: Call<P>): Eventually<string | undefined>
  /** Frees what a replacement needs, such as an address, while the resource itself stays. */
  release?(call: ExistingCall<P> & { readonly successor: P }): Eventually<Progress>
  /** Takes back what `release` freed. */
  restore?(call: ExistingCall<P>): Eventually<Progress>
  /** `resume` and `memory` hold secrets even when the properties do not. */
  readonly secretMemory?: boolean
  /** The longest that one call may take, waits included. The default is an hour. */
  readonly timeoutSeconds?: number
}

export type ResourceType = Facts & Handlers

/** A nested stack has no handlers: the engine runs its template. */
export type RunnableType = ResourceType | (Facts & Required<Pick<Facts, 'nesting'>>)

export function done(result: Omit<Done, 'kind'> = {}): Done {
  return { kind: 'done', ...result }
}

export function wait(ms: number, state: Omit<Wait, 'kind' | 'ms'> = {}): Wait {
  return { kind: 'wait', ms, ...state }
}

/** A handler's failure, with what the engine should make of it. Any other error fails the call at once. */
export class ResourceError extends Error {
  override name = 'ResourceError'
  /** It may pass: try the step again after a pause. */
  readonly retry: boolean
  /** This try changed nothing, so a rollback has nothing to undo for it. */
  readonly untouched: boolean
  /** No call can succeed until someone acts, as when credentials expire. The operation waits to be resumed. */
  readonly suspend: boolean

  constructor(
    message: string,
    options: { retry?: boolean; untouched?: boolean; suspend?: boolean; cause?: unknown } = {},
  ) {
    super(message, { cause: options.cause })
    this.retry = options.retry ?? false
    this.untouched = options.untouched ?? false
    this.suspend = options.suspend ?? false
  }
}

/** Goes by shape, since a plugin may import its own copy of this class. */
export function isResourceError(error: unknown): error is ResourceError {
  return error instanceof Error && 'retry' in error && 'untouched' in error
}
