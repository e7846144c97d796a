import { messageOf, Suspended } from '../model/errors.ts'
import { Redactor } from '../model/redactor.ts'
import type { Source } from '../model/source.ts'
import type { LookupKind, StackContext } from '../model/stack-context.ts'
import {
  type Failure,
  type Message,
  type Operation,
  type Signal,
  type StackEvent,
  type StackState,
  statesIn,
} from '../model/state.ts'
import { type Json, type Props, reveal, type Value } from '../model/value.ts'
import { contextOf } from '../plan/nested.ts'
import type { RunnableType } from '../resource/handlers.ts'
import type { Target } from '../resource/target.ts'
import type { Lease } from '../store/leases.ts'
import type { Store } from '../store/store.ts'
import type { Document } from '../template/template.ts'
import { LONGEST_TIMER_MS, type RetryPolicy, sharedController } from './drive.ts'
import { Journal } from './journal.ts'
import { Ledger } from './ledger.ts'
import { Outages } from './outages.ts'
import { Outside } from './outside.ts'

/** What the engine is given to work with. */
export interface Services extends Pick<Target, 'firingAlarm' | 'notify'> {
  readonly store: Store
  readonly retry: RetryPolicy
  type(name: string): Promise<RunnableType | undefined>
  /** `folder` is where documents may be read from, if anywhere. */
  lookup(
    kind: LookupKind,
    key: string,
    stack: StackContext,
    folder: string | undefined,
  ): Promise<Value | Json | undefined>
  read(source: Source): Document
}

/** What all the work of one operation shares, across its nested stacks. */
export class Run {
  readonly services: Services
  readonly lease: Lease
  readonly operation: Operation
  readonly journal: Journal
  readonly root: Ledger
  readonly redactor = new Redactor()
  /** Calls that an earlier process left unfinished, by instance. */
  readonly recoveries = new Map<string, Promise<unknown>>()
  /** The provider calls that are under way. */
  readonly calls = new Set<AbortController>()
  /** The exports of the nested stacks that have converged, for their siblings. */
  readonly exports = new Map<string, Value>()
  world: Outside
  outages = new Outages()
  cancel: Extract<Message, { kind: 'cancel' }> | undefined
  readonly #halted = sharedController()
  #stopping = sharedController()
  readonly #signals = new Map<string, Map<string, Signal>>()

  constructor(
    services: Services,
    lease: Lease,
    state: StackState,
    operation: Operation,
    onEvents: (events: readonly StackEvent[]) => void,
  ) {
    this.services = services
    this.lease = lease
    this.operation = operation
    this.journal = new Journal(services.store, lease, onEvents, (error) => this.halt(error))
    this.root = new Ledger(state, '', this.journal, { operationId: operation.id, clientToken: operation.clientToken })
    this.world = this.#outside({})
  }

  /** Aborted when this process must write nothing more and call nothing more. */
  get halted(): AbortSignal {
    return this.#halted.signal
  }

  /** Aborted when the forward phase is to start nothing new. */
  get stopping(): AbortSignal {
    return this.#stopping.signal
  }

  get rollingBack(): boolean {
    return this.root.stack.rolledBack
  }

  halt(reason: unknown): void {
    this.#halted.abort(reason)
    for (const call of this.calls) call.abort(reason)
  }

  stop(): void {
    const { phase, operation } = this.root.stack
    if (phase === 'forward' && !operation?.deleteFrom) this.#stopping.abort()
  }

  /** Sets up for the phase that the root stack is in. */
  async beginPhase(): Promise<void> {
    const states = statesIn(this.root.state)
    this.#stopping = sharedController()
    this.outages = new Outages(this.operation.options.maxInterruptions)
    this.exports.clear()
    this.world = this.#outside(this.root.version?.answers ?? {})
    for (const { versions } of states)
      for (const { parameters, answers } of versions.values()) this.redactor.learn([parameters, answers])
    const hasFailed = states.some(({ stack }) => stack.operationId === this.operation.id && stack.failures.length > 0)
    if (this.cancel || (hasFailed && this.operation.options.rollback)) this.stop()
    await this.world.loadTypes(states.flatMap(({ instances }) => Array.from(instances.values(), ({ type }) => type)))
  }

  contextOf(ledger: Ledger): StackContext {
    return contextOf(ledger.stack, ledger.version, reveal(this.operation.access))
  }

  typeOf(name: string): RunnableType {
    const type = this.world.type(name)
    if (!type) throw new Error(`The ${this.root.stack.binding.target} target has no type ${name}`)
    return type
  }

  /** The words of a failure, fit to be stored. It throws when the failure is that of this process, and not of a resource. */
  reasonFor(error: unknown, seal = (text: string) => text): string {
    const reason = seal(this.redactor.redact(messageOf(error)))
    if (error instanceof Error && 'suspend' in error && error.suspend) this.halt(new Suspended(reason))
    this.halted.throwIfAborted()
    return reason
  }

  fail(ledger: Ledger, failure: Failure): false {
    ledger.update({ failures: [...ledger.stack.failures, failure] })
    const subject = failure.logicalId === undefined ? ledger.prefix : ledger.pathOf(failure.logicalId)
    if (!this.root.stack.firstFailure)
      this.root.update({ firstFailure: subject ? `${subject}: ${failure.reason}` : failure.reason })
    if (this.operation.options.rollback) this.stop()
    return false
  }

  /** Fails a stack that is still going forward when its time is up. */
  limitTime(ledger: Ledger, since: number, timeoutMs: number | undefined): NodeJS.Timeout | undefined {
    const expire = () => {
      if (this.root.stack.phase !== 'forward' || ledger.stack.failures.length > 0) return
      this.fail(ledger, { verb: ledger.stack.verb, reason: 'The stack operation timed out' })
      this.stop()
    }
    return timeoutMs === undefined
      ? undefined
      : setTimeout(expire, Math.min(since + timeoutMs - Date.now(), LONGEST_TIMER_MS))
  }

  receive(message: Message): void {
    if (message.kind === 'cancel') {
      this.cancel = message
      this.stop()
      return
    }
    const key = `${message.stackId} ${message.logicalId}`
    const signals = this.#signals.get(key) ?? new Map<string, Signal>()
    this.#signals.set(key, signals.set(message.signal.uniqueId, message.signal))
  }

  signalsFor(ledger: Ledger, logicalId: string): Signal[] {
    return [...(this.#signals.get(`${ledger.stack.id} ${logicalId}`)?.values() ?? [])]
  }

  #outside(answers: Props): Outside {
    const { services } = this
    const lookup = async (kind: LookupKind, key: string) => {
      const locked =
        kind === 'export' ? await services.store.exports.import(this.lease, this.root.stack, key) : undefined
      const value = locked
        ? locked.value
        : await services.lookup(kind, key, this.contextOf(this.root), this.operation.folder)
      this.redactor.learn(value)
      return value
    }
    return new Outside(
      { lookup, type: (name) => services.type(name), read: (source) => services.read(source) },
      answers,
    )
  }
}
