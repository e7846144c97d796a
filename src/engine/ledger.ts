import { randomUUID } from 'node:crypto'
import type { Instance, ResourceStatus, Stack, StackEvent, StackState, StackStatus, Version } from '../model/state.ts'
import { masked } from '../model/value.ts'
import { pathOf } from '../plan/moves.ts'
import type { Journal } from './journal.ts'

export type EventDetails = Pick<
  StackEvent,
  | 'reason'
  | 'properties'
  | 'effect'
  | 'interruptedMs'
  | 'physicalId'
  | 'isEarly'
  | 'isRefusal'
  | 'replacing'
  | 'heatStatus'
>
type Stamp = Pick<StackEvent, 'operationId' | 'clientToken'>

/** One stack's state during an operation. Each change to it goes to the journal as well. */
export class Ledger {
  readonly state: StackState
  /** The path of the resource that nests this stack; empty for the root. */
  readonly prefix: string
  readonly #journal: Journal
  readonly #stamp: Stamp
  readonly #byLogicalId = new Map<string, Map<string, Instance>>()
  readonly #children = new Map<string, Ledger>()

  constructor(state: StackState, prefix: string, journal: Journal, stamp: Stamp) {
    this.state = state
    this.prefix = prefix
    this.#journal = journal
    this.#stamp = stamp
    for (const instance of state.instances.values()) this.#index(instance)
  }

  get stack(): Stack {
    return this.state.stack
  }

  get version(): Version | undefined {
    return this.state.versions.get(this.stack.version)
  }

  get all(): Instance[] {
    return [...this.state.instances.values()]
  }

  instancesOf(logicalId: string): Instance[] {
    return [...(this.#byLogicalId.get(logicalId)?.values() ?? [])]
  }

  current(logicalId: string): Instance | undefined {
    for (const instance of this.#byLogicalId.get(logicalId)?.values() ?? []) if (instance.current) return instance
    return undefined
  }

  /** The latest record of an instance. */
  fresh(instance: Instance): Instance {
    return this.state.instances.get(instance.id) ?? instance
  }

  pathOf(logicalId: string): string {
    return pathOf(this.prefix, logicalId)
  }

  child(holder: Instance): Ledger | undefined {
    const state = this.state.children.get(holder.id)
    let child = this.#children.get(holder.id)
    const prefix = this.pathOf(holder.logicalId)
    if (state && child?.prefix !== prefix) {
      child = new Ledger(state, prefix, this.#journal, this.#stamp)
      this.#children.set(holder.id, child)
    }
    return state && child
  }

  /** This ledger and those of all the stacks nested in it. */
  tree(): Ledger[] {
    const holders = [...this.state.children.keys()].flatMap((id) => this.state.instances.get(id) ?? [])
    return [this, ...holders.flatMap((holder) => this.child(holder)?.tree() ?? [])]
  }

  put(instance: Instance, change?: Partial<Instance>): Instance {
    const old = this.state.instances.get(instance.id)
    const next = { ...(old ?? instance), ...change }
    if (old && old.logicalId !== next.logicalId) this.#byLogicalId.get(old.logicalId)?.delete(old.id)
    this.state.instances.set(next.id, next)
    this.#index(next)
    this.#journal.batch.instances.set(next.id, { stackId: this.stack.id, instance: next })
    return next
  }

  drop({ id, logicalId }: Instance): void {
    this.state.instances.delete(id)
    this.state.children.delete(id)
    this.#byLogicalId.get(logicalId)?.delete(id)
    this.#journal.batch.instances.set(id, undefined)
  }

  /** Gives an instance a status, with the event that says so. */
  mark(instance: Instance, status: ResourceStatus, change?: Partial<Instance>, details?: EventDetails): Instance {
    const { check } = this.fresh(instance)
    const next = this.put(instance, {
      ...change,
      status,
      reason: details?.reason,
      replacing: details?.replacing === 'made' || undefined,
      check: check?.passed ? undefined : check,
      updatedAt: Date.now(),
    })
    this.announce(next, status, details)
    return next
  }

  announce({ logicalId, type, physicalId }: Instance, status: ResourceStatus, details?: EventDetails): void {
    this.#emit({
      logicalId,
      path: this.pathOf(logicalId),
      type,
      physicalId: physicalId && masked(physicalId),
      status,
      ...details,
    })
  }

  update(change: Partial<Stack>): void {
    this.state.stack = { ...this.stack, ...change }
    this.#journal.batch.stacks.set(this.stack.id, this.stack)
  }

  setStatus(status: StackStatus, reason?: string, summary?: string): void {
    this.update({ status, reason })
    this.#emit({ path: this.prefix, physicalId: this.stack.id, status, reason, version: this.stack.version, summary })
  }

  /** An event of the stack that leaves its status as it is. */
  remark(heatStatus: string, reason: string): void {
    this.#emit({ path: this.prefix, physicalId: this.stack.id, status: this.stack.status, heatStatus, reason })
  }

  putVersion(version: Version): void {
    this.state.versions.set(version.number, version)
    this.#journal.batch.versions.set(`${this.stack.id} ${version.number}`, { stackId: this.stack.id, version })
  }

  #index(instance: Instance): void {
    const { id, logicalId } = instance
    if (!this.#byLogicalId.get(logicalId)?.set(id, instance))
      this.#byLogicalId.set(logicalId, new Map([[id, instance]]))
  }

  #emit(event: Omit<StackEvent, 'id' | 'time' | 'stackId' | 'stackName'>): void {
    const { id: stackId, name: stackName } = this.stack
    this.#journal.batch.events.push({
      id: randomUUID(),
      time: Date.now(),
      stackId,
      stackName,
      ...this.#stamp,
      ...event,
    })
  }
}

export function newInstance(logicalId: string, type: string, current: boolean): Instance {
  return {
    id: randomUUID(),
    logicalId,
    type,
    current,
    attributes: {},
    attempts: [],
    uses: [],
    status: 'CREATE_IN_PROGRESS',
    updatedAt: Date.now(),
  }
}
