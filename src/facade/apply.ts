import { randomUUID } from 'node:crypto'
import { allowancesOf } from '../engine/approval.ts'
import { handOver, launch } from '../engine/launch.ts'
import type { Ledger } from '../engine/ledger.ts'
import { answerKey } from '../engine/outside.ts'
import { enterForward } from '../engine/phases.ts'
import type { Run } from '../engine/run.ts'
import { InputError, Refusal } from '../model/errors.ts'
import type { Operation, OperationOptions, Protection, Verb } from '../model/state.ts'
import { type JsonMap, mapValues, type Props, Secret, type Value } from '../model/value.ts'
import { movesWithin } from '../plan/moves.ts'
import { isSettled, plansIn } from '../plan/stack-plan.ts'
import { nothingToDo, type StackOperation, track } from './operation.ts'
import type { Proposal } from './propose.ts'
import type { Workspace } from './workspace.ts'

export interface RunOptions {
  /** Aborting it cancels the operation, which then rolls back. */
  readonly signal?: AbortSignal
  /** Stamped on each event of the operation. */
  readonly clientToken?: string
}

export interface ApplyOptions extends RunOptions {
  /** The resources whose data the update may destroy. */
  readonly allowDataLoss?: readonly string[]
  /** With false, a failure stops the stack where it is. */
  readonly rollback?: boolean
  /** How many resources may be down at once. */
  readonly maxInterruptions?: number
  readonly timeoutMs?: number
}

export function newOperation(options: OperationOptions, access: JsonMap, more: Partial<Operation>): Operation {
  const sealed: Props = mapValues(access, (value, key) => (key === 'token' ? new Secret(value) : value))
  return { id: randomUUID(), startedAt: Date.now(), options, access: sealed, ...more }
}

export function allowancesFor({ detail }: Pick<Proposal, 'detail'>): NonNullable<OperationOptions['approved']> {
  const opaque = plansIn(detail).flatMap(({ resources }) =>
    [...resources.values()].flatMap(({ path, opaque: isOpaque }) => (isOpaque ? path : [])),
  )
  return allowancesOf(detail.changes, new Set(opaque))
}

function recordSightings(root: Ledger, { sightings }: Proposal): void {
  const ledgers = new Map(root.tree().map((ledger) => [ledger.state, ledger]))
  for (const { state, instance, adopted } of sightings) {
    const ledger = ledgers.get(state)
    ledger?.put(instance)
    for (const status of adopted ? (['IMPORT_IN_PROGRESS', 'IMPORT_COMPLETE'] as const) : [])
      ledger?.announce(instance, status)
  }
}

type Extra = RunOptions & { readonly protection?: Protection }

/** Takes the lease for a proposal, and gives what its operation starts with. */
async function openingOf(
  workspace: Workspace,
  proposal: Proposal,
  options: OperationOptions,
  extra: Extra,
): Promise<Parameters<typeof handOver>> {
  const { state, plan, services, folder, moves, stackPolicy } = proposal
  extra.signal?.throwIfAborted()
  const types: string[] = []
  for (const type of new Set(plan.changes.map((change) => change.type))) if (await services.type(type)) types.push(type)
  const lease = await workspace.store.leases.acquire(state.stack.id, state.stack.name, proposal.epoch)
  const operation = newOperation({ stackPolicy, moves, ...options }, proposal.access, {
    folder,
    types,
    clientToken: extra.clientToken,
  })
  // The engine reads each import again, as it locks it.
  const answers = mapValues(proposal.answers, (value: Value, key) =>
    key.startsWith(answerKey('export', '')) ? undefined : value,
  )
  const first = ({ root, journal }: Run) => {
    enterForward(root, {
      operationId: operation.id,
      definition: proposal.definition,
      summary: plan.verdict,
      description: proposal.detail.goal.document.description,
      answers,
      moves: movesWithin('', moves, root.all),
      verb: plan.action.toUpperCase() as Verb,
    })
    recordSightings(root, proposal)
    root.update({ rollbackDisabled: !options.rollback })
    journal.batch.protection = extra.protection
  }
  return [services, lease, state, operation, first]
}

/** Begins to carry out a proposal, with no check beyond that the stack is still as it was planned against. */
export async function begin(
  workspace: Workspace,
  proposal: Proposal,
  options: OperationOptions,
  extra: Extra = {},
): Promise<StackOperation> {
  return track(workspace, await launch(...(await openingOf(workspace, proposal, options, extra))), extra.signal)
}

export function hasWork({ plan, detail }: Proposal): boolean {
  return plan.action !== 'update' || plan.changes.length > 0 || !isSettled(detail)
}

/** Throws unless a proposal may be carried out with these options. */
export function checkApplicable(
  { plan }: Pick<Proposal, 'plan'>,
  { allowDataLoss = [], maxInterruptions }: ApplyOptions,
): void {
  if (maxInterruptions !== undefined && (!Number.isInteger(maxInterruptions) || maxInterruptions < 0))
    throw new InputError('the limit on interruptions must be a whole number')
  const [blocker] = plan.blockers
  if (blocker)
    throw new Refusal('blocked', `${blocker.logicalId} blocks this, so nothing was changed. ${blocker.message}`)
  const losses = plan.changes
    .filter(({ dataLoss, logicalId }) => dataLoss && !allowDataLoss.includes(logicalId))
    .map(({ logicalId }) => logicalId)
  if (losses.length > 0) {
    const flags = losses.map((id) => `--allow-data-loss ${id}`).join(' ')
    throw new Refusal(
      'data-loss',
      `This would destroy the data of ${losses.join(', ')}, so nothing was changed. To keep it, use a Retain or Snapshot policy. To go on, add ${flags}`,
    )
  }
  const interrupted = plan.changes.find(({ effect }) => effect === 'some-interruption')
  if (maxInterruptions === 0 && interrupted)
    throw new Refusal(
      'blocked',
      `This would interrupt ${interrupted.logicalId}, and no interruption is allowed, so nothing was changed.`,
    )
}

function limitsOf(
  proposal: Proposal,
  { rollback = true, maxInterruptions, timeoutMs }: ApplyOptions,
): OperationOptions {
  return { rollback, maxInterruptions, timeoutMs, approved: allowancesFor(proposal) }
}

/** Carries out a proposal, and never anything worse. */
export async function apply(workspace: Workspace, proposal: Proposal, options: ApplyOptions): Promise<StackOperation> {
  checkApplicable(proposal, options)
  if (!hasWork(proposal)) return nothingToDo(proposal.state.stack)
  return begin(workspace, proposal, limitsOf(proposal, options), options)
}

/** Leaves a proposal for the workers to carry out, and gives the operation's id. */
export async function detach(workspace: Workspace, proposal: Proposal, options: ApplyOptions): Promise<string> {
  const opening = await openingOf(workspace, proposal, limitsOf(proposal, options), options)
  await handOver(...opening)
  const [, , , operation] = opening
  return operation.id
}
