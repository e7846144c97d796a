import { setTimeout as sleep } from 'node:timers/promises'
import { launch } from '../engine/launch.ts'
import { enterRollback, USER_INITIATED } from '../engine/phases.ts'
import type { Run } from '../engine/run.ts'
import { InputError, Refusal, Suspended } from '../model/errors.ts'
import { type Instance, type Operation, type Signal, type StackState, statesIn } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { type JsonMap, reveal, Secret } from '../model/value.ts'
import { DIALECTS } from '../plan/dialects.ts'
import { exportObstacles } from '../plan/exports.ts'
import { pathOf } from '../plan/moves.ts'
import type { Plan } from '../plan/plan.ts'
import { inertFacts } from '../plan/planner.ts'
import { removalsOfAll } from '../plan/removals.ts'
import { finishPlan } from '../plan/view.ts'
import { wasOvertaken } from '../store/leases.ts'
import { newOperation, type RunOptions } from './apply.ts'
import { type Loaded, loadFree, loadIdle } from './load.ts'
import { type StackOperation, track } from './operation.ts'
import { accessFor, checkBinding, findStack, notesOn, servicesFor, type Workspace } from './workspace.ts'

async function start(
  workspace: Workspace,
  { state, epoch }: Loaded,
  operation: Operation,
  options: RunOptions,
  begin?: (run: Run) => void,
): Promise<StackOperation> {
  const { stack } = state
  await checkBinding(workspace, stack, reveal(operation.access))
  const services = await servicesFor(workspace, stack.binding.target)
  const lease = await workspace.store.leases.acquire(stack.id, stack.name, epoch)
  return track(workspace, await launch(services, lease, state, operation, begin), options.signal)
}

function accessOf(workspace: Workspace, { stack, versions }: StackState, roleArn?: string): JsonMap {
  return accessFor(workspace, roleArn === undefined ? versions.get(stack.version)?.settings : { roleArn })
}

/** Goes on with an operation whose process has died. `undefined` when there is none. */
export async function resume(
  workspace: Workspace,
  name: string,
  options: RunOptions = {},
): Promise<StackOperation | undefined> {
  const stored = await workspace.store.stacks.find(workspace.tenant, name)
  if (!stored?.operation) return undefined
  const loaded = await loadFree(workspace, stored)
  const { operation } = loaded.state.stack
  if (!operation) return undefined
  // An operation that acts with its caller's token goes on with the token of whoever resumes it, if they have one.
  const { token } = workspace.access
  const isRenewed = token !== undefined && operation.access.token !== undefined
  const access = isRenewed ? { ...operation.access, token: new Secret(token) } : operation.access
  return start(workspace, loaded, { ...operation, access }, options)
}

/** Asks a running operation to stop. If its process has died, the request waits for whoever resumes it. */
export async function cancel(
  workspace: Workspace,
  name: string,
  how: { rollback: boolean; thenDelete?: boolean } = { rollback: true },
): Promise<void> {
  const { id, operation, phase, status, parentId } = await findStack(workspace, name)
  if (!operation || phase !== 'forward' || operation.deleteFrom) {
    const why = parentId
      ? 'Cancel its root stack'
      : phase === 'cleanup' && operation
        ? 'Its cleanup has begun, so there is no way back'
        : 'Only a create or an update can be cancelled'
    throw new Refusal('wrong-status', `The stack ${name} is ${status}. ${why}.`)
  }
  await workspace.store.messages.send(id, operation.id, { kind: 'cancel', ...how })
}

/** Waits until a stack has no unfinished operation, and takes the operation over if its process dies. */
export async function waitUntilIdle(workspace: Workspace, name: string): Promise<void> {
  for (let stack = await findStack(workspace, name); stack.operation; stack = await findStack(workspace, stack.id)) {
    const { holder } = await workspace.store.leases.state(stack.id)
    try {
      await (holder ? sleep(50) : (await resume(workspace, stack.id))?.result)
    } catch (error) {
      if (error instanceof Suspended || !wasOvertaken(error)) throw error
    }
  }
}

export async function signal(workspace: Workspace, name: string, logicalId: string, sent: Signal): Promise<void> {
  const stack = await findStack(workspace, name)
  const { operation } = await findStack(workspace, stack.rootId)
  if (!operation || !stack.status.endsWith('_IN_PROGRESS'))
    throw new Refusal('wrong-status', `The stack ${stack.name} is ${stack.status}, and waits for no signal.`)
  await workspace.store.messages.send(stack.rootId, operation.id, {
    kind: 'signal',
    stackId: stack.id,
    logicalId,
    signal: sent,
  })
}

export function instancesByPath(
  state: StackState,
  prefix = '',
): [path: string, instance: Instance, child: StackState | undefined][] {
  return [...state.instances.values()].flatMap((instance) => {
    const [path, child] = [pathOf(prefix, instance.logicalId), state.children.get(instance.id)]
    return [[path, instance, child], ...(child ? instancesByPath(child, path) : [])]
  })
}

export interface RollbackOptions extends RunOptions {
  /** Resources that failed to go back, and are to be left as they are. */
  readonly skip?: readonly string[]
  readonly roleArn?: string
  readonly retainExceptOnCreate?: boolean
}

/** Takes a stack that stopped on a failure back to its last stable state, or goes on with a rollback that failed. */
export async function rollback(
  workspace: Workspace,
  name: string,
  options: RollbackOptions = {},
): Promise<StackOperation> {
  const loaded = await loadIdle(workspace, await findStack(workspace, name))
  const { stack } = loaded.state
  const { skip = [], clientToken, retainExceptOnCreate } = options
  if (stack.phase !== 'forward' && stack.phase !== 'rollback')
    throw new Refusal(
      'wrong-status',
      `The stack ${stack.name} is ${stack.status}, and has no failed update to roll back.`,
    )
  const failed =
    stack.phase === 'rollback'
      ? instancesByPath(loaded.state)
          .filter(([, { current, status }, child]) => current && !child && status.endsWith('_FAILED'))
          .map(([path]) => path)
      : []
  const stranger = skip.find((path) => !failed.includes(path))
  if (stranger !== undefined) {
    const official = `Resource ${stranger} cannot be skipped: only resources that failed during the rollback can be.`
    throw new InputError(
      `cannot skip ${stranger}: only a resource that failed to roll back can be skipped.${didYouMean(stranger, failed)}`,
      undefined,
      official,
    )
  }
  const operation = newOperation(
    { rollback: true, skip, retainExceptOnCreate },
    accessOf(workspace, loaded.state, options.roleArn),
    { clientToken, isRollback: true },
  )
  return start(workspace, loaded, operation, options, ({ root }) => {
    root.update({ firstFailure: undefined })
    enterRollback(root, operation.id, USER_INITIATED)
  })
}

export interface DeleteOptions extends RunOptions {
  /** Resources that leave the stack without being deleted. */
  readonly retain?: readonly string[]
  readonly roleArn?: string
}

/** What deleting a stack would do. */
export async function planDelete(
  workspace: Workspace,
  name: string,
  { retain = [] }: DeleteOptions = {},
): Promise<Plan> {
  const { state } = await loadFree(workspace, await findStack(workspace, name))
  const { stack } = state
  const { target } = stack.binding
  const names = new Set(statesIn(state).flatMap(({ instances }) => Array.from(instances.values(), ({ type }) => type)))
  const types = new Map(
    await Promise.all(Array.from(names, async (type) => [type, await workspace.registry.type(target, type)] as const)),
  )
  const removals = removalsOfAll(state, '', [], {
    rules: DIALECTS[stack.dialect],
    factsOf: (type) => types.get(type) ?? inertFacts(type),
  })
  const changes = removals
    .filter(({ logicalId }) => !retain.some((path) => logicalId.startsWith(`${path}/`)))
    .map((change) =>
      retain.includes(change.logicalId) ? { ...change, dataLoss: false, kept: 'retained' as const } : change,
    )
  const blockers = exportObstacles([], await workspace.store.exports.standing(stack, []))
  return finishPlan({
    stack: stack.name,
    target,
    action: 'delete',
    changes,
    blockers,
    outputs: [],
    renames: [],
    unchanged: 0,
    notes: notesOn(target),
  })
}

export async function deleteStack(
  workspace: Workspace,
  name: string,
  options: DeleteOptions = {},
): Promise<StackOperation> {
  const stored = await findStack(workspace, name)
  if (stored.protection.terminationProtection)
    throw new Refusal('protected', `The stack ${stored.name} has termination protection. Turn that off first.`)
  if (stored.operation) {
    await loadFree(workspace, stored)
    // The calls that a dead process left open have to end before anything can be deleted, but nothing new need start.
    if (stored.phase === 'forward' && !stored.operation.deleteFrom) await cancel(workspace, name, { rollback: false })
    const resumed = await resume(workspace, name, options)
    if (resumed && stored.operation.deleteFrom) return resumed
    await resumed?.result
  }
  const loaded = await loadIdle(workspace, stored)
  const { retain = [], clientToken } = options
  const paths = instancesByPath(loaded.state).map(([path]) => path)
  const stranger = retain.find((path) => !paths.includes(path))
  if (stranger !== undefined)
    throw new InputError(`cannot retain ${stranger}: the stack has no such resource.${didYouMean(stranger, paths)}`)
  const operation = newOperation(
    { rollback: false, skip: retain },
    accessOf(workspace, loaded.state, options.roleArn),
    { clientToken, deleteFrom: loaded.state.stack.status },
  )
  return start(workspace, loaded, operation, options, ({ root }) => {
    root.update({ firstFailure: undefined })
    root.setStatus('DELETE_IN_PROGRESS', USER_INITIATED)
  })
}
