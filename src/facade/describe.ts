import type { Export, Instance, ResourceStatus, StackStatus, Tags } from '../model/state.ts'
import { type Json, type JsonMap, masked, reveal } from '../model/value.ts'
import { pathOf } from '../plan/moves.ts'
import { outputValues } from '../plan/nested.ts'
import { byLogicalId } from '../plan/removals.ts'
import type { Listed, StoredEvent } from '../store/stacks.ts'
import { findStack, notesOn, type Workspace } from './workspace.ts'

// What can be read of a stack. None of it holds a secret.

export interface StackSummary {
  readonly name: string
  readonly id: string
  readonly status: StackStatus
  readonly target: string
  readonly description?: string
  readonly createdAt: string
  readonly updatedAt?: string
}

export interface ResourceSummary {
  readonly logicalId: string
  readonly type: string
  readonly physicalId?: string
  readonly status: ResourceStatus
  readonly reason?: string
}

export interface StackDescription extends StackSummary {
  /** The first failure of the last operation. */
  readonly reason?: string
  /** Its operation is unfinished, and the process that ran it has died. */
  readonly interrupted: boolean
  readonly parameters: JsonMap
  readonly outputs: JsonMap
  readonly tags: Tags
  readonly resources: readonly ResourceSummary[]
  readonly notes: readonly string[]
}

export interface HistoryEntry {
  readonly operationId: string
  readonly action: 'create' | 'update' | 'delete' | 'import' | 'rollback'
  /** The version that it went for. */
  readonly version: number
  readonly startedAt: string
  readonly endedAt?: string
  readonly status: StackStatus
  /** The verdict of its plan. */
  readonly summary?: string
  readonly reason?: string
}

const iso = (time: number) => new Date(time).toISOString()

function summaryOf({ name, id, status, binding, description, createdAt, updatedAt }: Listed): StackSummary {
  return {
    name,
    id,
    status,
    target: binding.target,
    description,
    createdAt: iso(createdAt),
    updatedAt: updatedAt === undefined ? undefined : iso(updatedAt),
  }
}

export async function list({ store, tenant }: Workspace): Promise<StackSummary[]> {
  return (await store.stacks.roots(tenant)).map(summaryOf)
}

/** One instance for each logical id: the current one, or else one that is on its way out. */
export async function shownInstances({ store }: Workspace, stackId: string, only?: string): Promise<Instance[]> {
  const groups = byLogicalId(await store.stacks.instances(stackId, false, only))
  return [...groups.keys()]
    .sort()
    .flatMap(
      (logicalId) => groups.get(logicalId)?.find(({ current }) => current) ?? groups.get(logicalId)?.slice(0, 1) ?? [],
    )
}

async function resourcesOf(
  workspace: Workspace,
  stackId: string,
  prefix: string,
  nestedIds: ReadonlySet<string>,
): Promise<ResourceSummary[]> {
  const resources: ResourceSummary[] = []
  for (const { logicalId, type, status, reason, ...instance } of await shownInstances(workspace, stackId)) {
    const [path, physicalId] = [pathOf(prefix, logicalId), instance.physicalId && reveal(instance.physicalId)]
    resources.push({ logicalId: path, type, physicalId, status, reason })
    if (physicalId && nestedIds.has(physicalId))
      for (const inner of await resourcesOf(workspace, physicalId, path, nestedIds)) resources.push(inner)
  }
  return resources
}

export async function describe(workspace: Workspace, name: string): Promise<StackDescription> {
  const { store } = workspace
  const stack = await findStack(workspace, name)
  const lease = stack.operation && (await store.leases.state(stack.id))
  return {
    ...summaryOf(stack),
    reason: stack.firstFailure,
    interrupted: lease !== undefined && lease.holder === undefined && !lease.isHandedOver,
    parameters: stack.inputs?.parameters ?? {},
    outputs: masked(outputValues(stack.outputs)),
    tags: stack.inputs?.tags ?? {},
    notes: notesOn(stack.binding.target),
    resources: await resourcesOf(workspace, stack.id, '', new Set(await store.stacks.nestedIds(stack.rootId))),
  }
}

export async function outputs(workspace: Workspace, name: string): Promise<JsonMap> {
  return masked(outputValues((await findStack(workspace, name)).outputs))
}

export interface ExportSummary {
  readonly name: string
  readonly value: Json
  readonly stack: string
  readonly importers: readonly string[]
}

export async function exportsOf({ store, tenant }: Workspace): Promise<ExportSummary[]> {
  const summary = async ({ name, value, stackName }: Export) => ({
    name,
    value: masked(value),
    stack: stackName,
    importers: await store.exports.importersIn(tenant, name),
  })
  return Promise.all((await store.exports.list(tenant)).map(summary))
}

export interface EventOptions {
  /** Go on until the stack has no unfinished operation. */
  readonly follow?: boolean
  /** Stop following when no process is running the operation, even though a worker could take it. */
  readonly whileHeld?: boolean
  readonly operationId?: string
  readonly signal?: AbortSignal
}

const PAGE = 1000
const FOLLOW_POLL_MS = 50

/** A stack's events, oldest first, with those of its nested stacks. */
export async function* events(
  workspace: Workspace,
  name: string,
  { follow, whileHeld, operationId, signal }: EventOptions = {},
): AsyncGenerator<StoredEvent> {
  const { store } = workspace
  const { id, rootId } = await findStack(workspace, name)
  const isRunning = async () =>
    store.isShared && !whileHeld
      ? (await findStack(workspace, rootId)).operation !== undefined
      : (await store.leases.state(rootId)).holder !== undefined
  let wake = () => {}
  const unwatch = follow ? store.backend.watch(rootId, () => wake(), FOLLOW_POLL_MS) : undefined
  const onAbort = () => wake()
  signal?.addEventListener('abort', onAbort)
  try {
    for (let after = 0; ; ) {
      const news = new Promise<void>((resolve) => {
        wake = resolve
      })
      // Asked before the events are, so that none written at the very end is missed.
      const isLive = follow && (await isRunning())
      const page = await store.stacks.events(id, { nested: id === rootId, operationId, after, limit: PAGE })
      yield* page
      after = page.at(-1)?.seq ?? after
      if (page.length === PAGE) continue
      if (!isLive) return
      await news
      signal?.throwIfAborted()
    }
  } finally {
    unwatch?.()
    signal?.removeEventListener('abort', onAbort)
  }
}

/** A stack's operations, oldest first. */
export async function history(workspace: Workspace, name: string): Promise<HistoryEntry[]> {
  const { id } = await findStack(workspace, name)
  const entries = new Map<string, HistoryEntry>()
  for (const { operationId, status, time, reason, version = 0, summary } of await workspace.store.stacks.events(id, {
    ownOnly: true,
  })) {
    if (operationId === undefined) continue
    const action = status.includes('ROLLBACK')
      ? 'rollback'
      : (status.split('_')[0]?.toLowerCase() as HistoryEntry['action'])
    const entry = entries.get(operationId)
    entries.set(operationId, {
      ...(entry ?? { operationId, action, version, startedAt: iso(time), summary }),
      status: status as StackStatus,
      endedAt: status.endsWith('_IN_PROGRESS') ? undefined : iso(time),
      reason: entry && (entry.reason ?? reason?.trim()),
    })
  }
  return [...entries.values()]
}
