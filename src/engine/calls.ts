import { randomUUID } from 'node:crypto'
import { type Desired, type Instance, lastDesired, type PendingCall, type Verb } from '../model/state.ts'
import { masked, type Props, reveal } from '../model/value.ts'
import { compare, EXACT } from '../plan/compare.ts'
import { DIALECTS } from '../plan/dialects.ts'
import { physicalKey } from '../plan/disposal.ts'
import { type Done, isResourceError, type ResourceType, type Wait } from '../resource/handlers.ts'
import { Cancelled, drive } from './drive.ts'
import { invoke, Sealer, subjectOf } from './invoke.ts'
import { type EventDetails, type Ledger, newInstance } from './ledger.ts'
import type { Run } from './run.ts'

export type Outcome =
  | { readonly kind: 'done' | 'needs-replacement' }
  | { readonly kind: 'failed'; readonly reason: string; readonly mayPass?: boolean }

const DEFAULT_TIMEOUT_SECONDS = 3600

export function pendingCall(handler: PendingCall['handler'], more?: Partial<PendingCall>): PendingCall {
  return { handler, token: randomUUID(), startedAt: Date.now(), ...more }
}

export function shown(desired: Desired): Pick<EventDetails, 'properties'> {
  return { properties: masked(desired.props) }
}

/** Carries an instance's pending call to its end and records the result. It needs nothing but the stored instance. */
class ProviderCall {
  readonly #run: Run
  readonly #ledger: Ledger
  readonly #type: ResourceType
  readonly #pending: PendingCall
  readonly #desired: Desired
  readonly #verb: Verb
  readonly #sealer: Sealer
  readonly #start: Instance

  constructor(run: Run, ledger: Ledger, instance: Instance, pending: PendingCall) {
    const type = run.typeOf(instance.type)
    if (!('create' in type)) throw new Error(`${type.type} is a nested stack, and has no handlers`)
    this.#run = run
    this.#ledger = ledger
    this.#type = type
    this.#start = instance
    this.#pending = pending
    this.#desired = subjectOf(instance, pending)
    this.#verb =
      pending.handler === 'delete' ? 'DELETE' : pending.handler === 'create' && !pending.replacing ? 'CREATE' : 'UPDATE'
    this.#sealer = new Sealer(type, [lastDesired(instance), ...instance.attempts], run.redactor)
  }

  get #instance(): Instance {
    return this.#ledger.fresh(this.#start)
  }

  async perform(resumed: boolean): Promise<Outcome> {
    const run = this.#run
    const abort = new AbortController()
    run.calls.add(abort)
    try {
      await run.journal.durable()
      const stack = run.contextOf(this.#ledger)
      const { token, startedAt } = this.#pending
      const result = await drive({
        step: async (repeated) => {
          await run.journal.held()
          const instance = this.#instance
          return invoke(this.#type, instance, instance.pending ?? this.#pending, {
            stack,
            token,
            startedAt,
            repeated,
            rollingBack: run.rollingBack,
            signal: abort.signal,
            signals: () => run.signalsFor(this.#ledger, instance.logicalId),
            report: (text) => this.#report(text),
          })
        },
        checkpoint: (progress) => this.#checkpoint(progress),
        resumed,
        retry: run.services.retry,
        deadline: Date.now() + 1000 * (this.#type.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS),
        onTimeout: () => abort.abort(),
        cancelled: run.stopping,
        halted: run.halted,
      })
      run.halted.throwIfAborted()
      if (result.kind === 'done') this.#succeed(result)
      else this.#ledger.put(this.#instance, { pending: undefined, attempts: this.#instance.attempts.slice(0, -1) })
      return { kind: result.kind }
    } catch (error) {
      return this.#fail(error)
    } finally {
      run.calls.delete(abort)
    }
  }

  get #replacing(): EventDetails['replacing'] {
    return this.#pending.replacing ? 'made' : undefined
  }

  #clean(text: string): string {
    return this.#run.redactor.redact(this.#sealer.text(text))
  }

  #report(text: string): void {
    if (this.#instance.pending && !this.#run.halted.aborted)
      this.#ledger.announce(this.#instance, `${this.#verb}_IN_PROGRESS`, { reason: this.#clean(text) })
  }

  /** Takes note of the id that a create gives, the first time that it does. */
  #learnId(physicalId: string | undefined): void {
    const known = this.#instance.physicalId
    if (
      physicalId === undefined ||
      this.#pending.handler === 'update' ||
      (known !== undefined && reveal(known) === physicalId)
    )
      return
    const instance = this.#ledger.put(this.#instance, { physicalId: this.#sealer.id(physicalId) })
    if (this.#pending.handler !== 'create') return
    if (DIALECTS[this.#ledger.stack.dialect].announcesIds)
      this.#ledger.announce(instance, `${this.#verb}_IN_PROGRESS`, {
        reason: 'Resource creation Initiated',
        ...shown(this.#desired),
      })
    // The create has landed on the very resource that it was to replace, so a rollback must change that one back.
    for (const other of this.#ledger.instancesOf(instance.logicalId)) {
      const isSame =
        other.id !== instance.id &&
        !other.released &&
        physicalKey(other, this.#type) === physicalKey(instance, this.#type)
      if (isSame) this.#ledger.put(other, { attempts: [...other.attempts, this.#desired] })
    }
  }

  async #checkpoint({ physicalId, resume, memory }: Wait): Promise<void> {
    this.#run.halted.throwIfAborted()
    this.#learnId(physicalId)
    const instance = this.#instance
    const next = { resume: this.#sealer.whole(resume), memory: this.#sealer.whole(memory) ?? instance.memory }
    if (
      compare(
        [instance.pending?.resume ?? null, instance.memory ?? null],
        [next.resume ?? null, next.memory ?? null],
        EXACT,
      ) !== 'same'
    ) {
      this.#ledger.put(instance, { pending: { ...this.#pending, resume: next.resume }, memory: next.memory })
    }
    await this.#run.journal.durable()
  }

  #succeed(result: Done): void {
    const ledger = this.#ledger
    const { handler, interrupts, startedAt } = this.#pending
    const reason = result.note === undefined ? undefined : this.#clean(result.note)
    this.#learnId(result.physicalId)
    const instance = this.#instance
    if (handler === 'delete') {
      ledger.announce(instance, 'DELETE_COMPLETE', { reason })
      ledger.drop(instance)
      return
    }
    if (instance.physicalId === undefined) throw new Error(`The create handler of ${instance.type} gave no physicalId`)

    const attributes: Props = this.#sealer.attributes(result)
    this.#run.redactor.learn(result.secretAttributes ? attributes : undefined)
    const memory = this.#sealer.whole(result.memory) ?? instance.memory
    const kept = { pending: undefined, memory, attributes: { ...instance.attributes, ...attributes } }
    if (handler === 'release' || handler === 'restore') {
      ledger.put(instance, { ...kept, released: handler === 'release' || undefined })
      return
    }

    const confirmed = {
      ...kept,
      applied: this.#desired,
      attempts: [],
      uses: instance.narrowsTo ?? instance.uses,
      narrowsTo: undefined,
      downSince: undefined,
      current: true,
    }
    const details = {
      reason,
      replacing: this.#replacing,
      ...shown(this.#desired),
      interruptedMs: interrupts ? Date.now() - (instance.downSince ?? startedAt) : undefined,
    }
    const { physicalId } = result
    const madeAnother = handler === 'update' && physicalId !== undefined && physicalId !== reveal(instance.physicalId)
    const successor = madeAnother
      ? { ...newInstance(instance.logicalId, instance.type, true), physicalId: this.#sealer.id(physicalId) }
      : instance
    if (madeAnother)
      ledger.put(instance, { pending: undefined, narrowsTo: undefined, attempts: instance.attempts.slice(0, -1) })
    const predecessor = ledger.current(instance.logicalId)
    if (predecessor && predecessor.id !== successor.id) ledger.put(predecessor, { current: false })
    ledger.mark(successor, `${this.#verb}_COMPLETE`, madeAnother ? { ...confirmed, attributes } : confirmed, details)
  }

  #fail(error: unknown): Outcome {
    const ledger = this.#ledger
    const { handler, interrupts, startedAt } = this.#pending
    const cancelled = `Resource ${this.#verb === 'CREATE' ? 'creation' : 'update'} cancelled`
    const reason = this.#run.reasonFor(error instanceof Cancelled ? cancelled : error, (text) =>
      this.#sealer.text(text),
    )
    const instance = this.#instance
    const sends = handler === 'create' || handler === 'update'
    const isUntouched = isResourceError(error) && error.untouched
    const change = {
      pending: undefined,
      attempts: sends && isUntouched ? instance.attempts.slice(0, -1) : instance.attempts,
      released: handler === 'release' && isUntouched ? undefined : instance.released,
      downSince: instance.downSince ?? (interrupts && !isUntouched ? startedAt : undefined),
    }
    ledger.mark(instance, `${this.#verb}_FAILED`, change, {
      reason,
      replacing: this.#replacing,
      ...(sends && shown(this.#desired)),
    })
    const current = ledger.current(instance.logicalId)
    if (current && current.id !== instance.id && handler !== 'delete')
      ledger.put(current, { status: 'UPDATE_FAILED', reason })
    // A cleanup decides for itself what a failed delete means.
    if (ledger.stack.phase !== 'cleanup')
      this.#run.fail(ledger, { logicalId: instance.logicalId, verb: this.#verb, reason })
    return { kind: 'failed', reason, mayPass: isResourceError(error) && error.retry }
  }
}

/** `resumed` says that another process announced the call, and may have made it. */
export function perform(run: Run, ledger: Ledger, instance: Instance, resumed = false): Promise<Outcome> {
  if (!instance.pending) throw new Error(`${instance.logicalId} has no pending call`)
  return new ProviderCall(run, ledger, instance, instance.pending).perform(resumed)
}

/** Deletes an instance, or goes on with a delete that was begun. */
export function performDelete(run: Run, ledger: Ledger, instance: Instance): Promise<Outcome> {
  if (instance.pending) return perform(run, ledger, instance, true)
  return perform(run, ledger, ledger.mark(instance, 'DELETE_IN_PROGRESS', { pending: pendingCall('delete') }))
}
