import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { DEFAULT_RETRY, type RetryPolicy } from '../engine/drive.ts'
import { InputError } from '../model/errors.ts'
import type { Protection, Signal, StackEvent } from '../model/state.ts'
import type { JsonMap } from '../model/value.ts'
import type { Plan } from '../plan/plan.ts'
import { Registry } from '../providers/registry.ts'
import type { ResourceType } from '../resource/handlers.ts'
import { isDatabaseUrl, shownLocation } from '../store/location.ts'
import { openDatabase, openFolder } from '../store/open.ts'
import type { Store } from '../store/store.ts'
import { type ApplyOptions, apply, checkApplicable, detach, hasWork, type RunOptions } from './apply.ts'
import { audited, osUser } from './audit.ts'
import * as read from './describe.ts'
import { type DriftReport, detectDrift } from './drift.ts'
import * as operate from './operate.ts'
import type { StackOperation } from './operation.ts'
import { type Proposal, propose, type StackRequest } from './propose.ts'
import { protect } from './protect.ts'
import type { Rehearsal, RehearsalOptions } from './rehearse.ts'
import type { Workspace } from './workspace.ts'

export interface AnnealOptions {
  /** A folder or a `postgres://` URL. The default is ANNEAL_STATE, or else the user's state folder. */
  readonly state?: string
  /** 32 bytes in base64. The default is ANNEAL_KEY, or else a key file in the state folder. */
  readonly key?: string
  /** Your own resource types. */
  readonly plugins?: readonly ResourceType[]
  /** A folder confines the `Local::` types to it, and false refuses them. */
  readonly local?: string | false
  /** How a failure that may pass is retried. */
  readonly retry?: Partial<RetryPolicy>
}

function stateFolder(state?: string): string {
  if (state && /^[a-z+]+:\/\//i.test(state)) throw new InputError('the state must be a folder or a postgres:// URL')
  return resolve(state || join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'anneal'))
}

export function workspaceOn(
  store: Store,
  folder: string,
  { plugins = [], retry, ...options }: AnnealOptions,
): Workspace {
  const local = options.local && resolve(options.local)
  const registry = new Registry({ records: store.records('providers'), folder }, { plugins, local })
  return {
    store,
    location: folder,
    folder,
    registry,
    retry: { ...DEFAULT_RETRY, ...retry },
    running: new Set(),
    tenant: '',
    access: {},
    directory: local || process.cwd(),
  }
}

export async function openWorkspace(options: AnnealOptions, { checksKey = true } = {}): Promise<Workspace> {
  const [state = '', key] = [options.state || process.env.ANNEAL_STATE, options.key ?? process.env.ANNEAL_KEY]
  if (!isDatabaseUrl(state)) {
    const folder = stateFolder(state)
    return workspaceOn(await openFolder(folder, key), folder, options)
  }
  const store = await openDatabase(state, key, checksKey)
  return { ...workspaceOn(store, stateFolder(), options), location: shownLocation(state) }
}

/** Suspends what is still running, so that it can be resumed, and closes the state. */
export async function closeWorkspace({ running, store }: Workspace): Promise<void> {
  for (const operation of running) operation.suspend()
  await Promise.allSettled(Array.from(running, ({ ended }) => ended))
  await store.close()
}

/** Plans, changes and reads the stacks of one state. */
export class Anneal {
  readonly #workspace: Workspace
  readonly #proposals = new WeakMap<Plan, Proposal>()

  /** @internal */
  constructor(workspace: Workspace) {
    this.#workspace = workspace
  }

  static async open(options: AnnealOptions = {}): Promise<Anneal> {
    return new Anneal(await openWorkspace(options))
  }

  /** What creating or updating a stack would do. It changes nothing. */
  async plan(request: StackRequest): Promise<Plan> {
    const proposal = await propose(this.#workspace, request)
    const [fault] = proposal.lateFaults
    if (fault) throw fault
    this.#proposals.set(proposal.plan, proposal)
    return proposal.plan
  }

  /** Plays an update on a copy of the stack in a sandbox. Nothing real is called, and the state is only read. */
  async rehearse(request: StackRequest & RehearsalOptions): Promise<Rehearsal> {
    return (await import('./rehearse.ts')).rehearseStack(this.#workspace, request)
  }

  /** Throws the refusal that `apply` would. False when there is nothing to do. */
  check(plan: Plan, options: ApplyOptions = {}): boolean {
    const proposal = this.#proposalOf(plan)
    checkApplicable(proposal, options)
    return hasWork(proposal)
  }

  /** Carries out a plan, and never anything worse. It is refused if the stack has changed since. */
  async apply(plan: Plan, options: ApplyOptions = {}): Promise<StackOperation> {
    const proposal = this.#proposalOf(plan)
    return this.#begin(plan.action, plan.stack, async () => {
      if (this.check(plan, options)) await proposal.upload()
      return apply(this.#workspace, proposal, options)
    })
  }

  /** Hands a plan to the workers of a PostgreSQL state. It gives the operation's id, unless there is nothing to do. */
  async detach(plan: Plan, options: Omit<ApplyOptions, 'signal'> = {}): Promise<{ readonly id?: string }> {
    const proposal = this.#proposalOf(plan)
    if (!this.#workspace.store.isShared)
      throw new InputError('only a PostgreSQL state has workers to detach to: set ANNEAL_STATE to a postgres:// URL')
    return this.#begin(plan.action, plan.stack, async () => {
      if (!this.check(plan, options)) return {}
      await proposal.upload()
      return { id: await detach(this.#workspace, proposal, options) }
    })
  }

  /** Finishes an interrupted operation, if there is one, then plans and applies. */
  async deploy(request: StackRequest & ApplyOptions): Promise<StackOperation> {
    await (await this.resume(request.stack, { signal: request.signal }))?.result
    return this.apply(await this.plan(request), request)
  }

  /** Goes on with an operation whose process has died. `undefined` when there is none. */
  async resume(stack: string, options?: RunOptions): Promise<StackOperation | undefined> {
    const { store, tenant } = this.#workspace
    if (!(await store.stacks.find(tenant, stack))?.operation) return undefined
    return this.#begin('resume', stack, () => operate.resume(this.#workspace, stack, options))
  }

  /** Has a running create or update roll back, whichever process runs it. */
  cancel(stack: string): Promise<void> {
    return this.#ask('cancel', stack, () => operate.cancel(this.#workspace, stack))
  }

  /** Goes back after a failure that did not roll back, or goes on with a rollback that failed. */
  rollback(stack: string, options?: operate.RollbackOptions): Promise<StackOperation> {
    return this.#begin('rollback', stack, () => operate.rollback(this.#workspace, stack, options))
  }

  planDelete(stack: string, options?: operate.DeleteOptions): Promise<Plan> {
    return operate.planDelete(this.#workspace, stack, options)
  }

  delete(stack: string, options?: operate.DeleteOptions): Promise<StackOperation> {
    return this.#begin('delete', stack, () => operate.deleteStack(this.#workspace, stack, options))
  }

  /** Sends a signal to a resource that waits for one. */
  signal(stack: string, logicalId: string, signal: Signal): Promise<void> {
    return this.#ask('signal', stack, () => operate.signal(this.#workspace, stack, logicalId, signal))
  }

  /** Sets a stack's policy or its termination protection, and gives both as they then stand. */
  protect(stack: string, change: Protection = {}): Promise<Protection> {
    const work = () => protect(this.#workspace, stack, change)
    return Object.values(change).some((value) => value !== undefined) ? this.#ask('protect', stack, work) : work()
  }

  /** Reads a stack's resources as they are now, and says how they differ from what was applied. */
  drift(stack: string): Promise<DriftReport> {
    return detectDrift(this.#workspace, stack)
  }

  /** What the stacks export, and who imports each. */
  exports(): Promise<read.ExportSummary[]> {
    return read.exportsOf(this.#workspace)
  }

  list(): Promise<read.StackSummary[]> {
    return read.list(this.#workspace)
  }

  status(stack: string): Promise<read.StackDescription> {
    return read.describe(this.#workspace, stack)
  }

  outputs(stack: string): Promise<JsonMap> {
    return read.outputs(this.#workspace, stack)
  }

  events(stack: string, options?: read.EventOptions): AsyncIterable<StackEvent> {
    return read.events(this.#workspace, stack, options)
  }

  history(stack: string): Promise<read.HistoryEntry[]> {
    return read.history(this.#workspace, stack)
  }

  /** An operation that is still running is suspended, and can be resumed later. */
  close(): Promise<void> {
    return closeWorkspace(this.#workspace)
  }

  #ask<T>(
    action: string,
    stack: string | undefined,
    work: () => Promise<T>,
    idOf?: (result: T) => string | undefined,
  ): Promise<T> {
    return audited(this.#workspace, { actor: osUser(), action, stack }, work, idOf)
  }

  #begin<T extends { readonly id?: string } | undefined>(
    action: string,
    stack: string | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    return this.#ask(action, stack, work, (operation) => operation?.id)
  }

  #proposalOf(plan: Plan): Proposal {
    const proposal = this.#proposals.get(plan)
    if (!proposal) throw new InputError('only a plan that this instance made with plan() can be applied')
    return proposal
  }
}
