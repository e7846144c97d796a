import { Refusal } from '../model/errors.ts'
import { isInProgress, type Stack, type StackEvent } from '../model/state.ts'
import { goalOf } from '../plan/goal.ts'
import { contextOf } from '../plan/nested.ts'
import type { StoredEvent } from '../store/stacks.ts'
import { criticalPath, type Needs } from './critical-path.ts'
import { type HistoryEntry, history } from './describe.ts'
import { documentReader } from './documents.ts'
import { lookupIn } from './propose.ts'
import { Recent } from './recent.ts'
import { type TimelineStep, timelineOf } from './timeline.ts'
import { findStack, type Workspace } from './workspace.ts'

/** Times are in milliseconds from the start of the operation. There is no `end` while it lasts. */
export interface Period {
  readonly start: number
  readonly end?: number
}

export interface TimedStep extends Omit<TimelineStep, 'wave'>, Period {
  readonly critical: boolean
}

export interface Outage extends Period {
  readonly logicalId: string
}

/** An operation on a time axis, as far as it has come. */
export interface OperationProgress extends HistoryEntry {
  readonly elapsed: number
  readonly steps: readonly TimedStep[]
  readonly outages: readonly Outage[]
  readonly firstFailure?: { readonly logicalId?: string; readonly reason: string }
}

/** The events of each step, behind the event of the stack that opened its phase. */
function stepEvents(events: readonly StoredEvent[]): StoredEvent[][] {
  const groups: StoredEvent[][] = []
  const open = new Map<string, StoredEvent[]>()
  let phase: StoredEvent[] = []
  for (const event of events) {
    if (event.path === '') phase = [event]
    if (event.logicalId === undefined) continue
    const key = `${phase[0]?.seq} ${event.status.split('_')[0]} ${event.path}`
    const group = open.get(key) ?? [...phase]
    if (!open.has(key)) groups.push(group)
    group.push(event)
    if (isInProgress(event.status)) open.set(key, group)
    else open.delete(key)
  }
  return groups
}

/** A resource whose interrupting step failed is down until a later step brings it back. */
function outagesOf(steps: readonly TimedStep[]): Outage[] {
  const outages: Outage[] = []
  const down = new Map<string, number>()
  for (const { logicalId, interrupts, start, end, failure, action } of steps) {
    const since = down.get(logicalId) ?? (interrupts ? start : undefined)
    if (since === undefined || action === 'delete') continue
    if (failure !== undefined || end === undefined) down.set(logicalId, since)
    else {
      down.delete(logicalId)
      outages.push({ logicalId, start: since, end })
    }
  }
  return [...outages, ...Array.from(down, ([logicalId, start]) => ({ logicalId, start }))]
}

/** A running operation is asked for again and again, and a version never changes. */
const knownNeeds = new Recent<Needs>(16)

async function needsOf({ store, access }: Workspace, stack: Stack, number: number): Promise<Needs> {
  const key = `${stack.id} ${number}`
  const [version] = knownNeeds.has(key) ? [] : await store.stacks.versions(stack.id, [number], true)
  if (version) {
    const world = { read: documentReader(), lookup: lookupIn(version.answers) }
    const { graph } = goalOf(version, contextOf(stack, version, access), world)
    knownNeeds.set(key, new Map(Array.from(graph, ([logicalId, { needs }]) => [logicalId, needs])))
  }
  return knownNeeds.get(key) ?? new Map()
}

function firstFailureIn(events: readonly StackEvent[], { reason }: HistoryEntry): OperationProgress['firstFailure'] {
  const failed = events.find(({ status }) => status.endsWith('_FAILED'))
  if (failed) return { logicalId: failed.path || undefined, reason: failed.reason ?? failed.status }
  return reason === undefined ? undefined : { reason }
}

export async function progressOf(workspace: Workspace, name: string, operationId: string): Promise<OperationProgress> {
  const { stacks } = workspace.store
  const stack = await findStack(workspace, name)
  // Read before the events, so that an operation that shows as ended has all of its steps.
  const entry = (await history(workspace, stack.id)).find((candidate) => candidate.operationId === operationId)
  if (!entry) throw new Refusal('not-found', `The stack ${stack.name} has no such operation.`)
  const events = await stacks.events(stack.id, { nested: true, operationId })
  const origin = Date.parse(entry.startedAt)

  const steps = stepEvents(events).flatMap((group) => {
    const own = group.filter(({ logicalId }) => logicalId !== undefined)
    const [first, last] = [own[0], own.at(-1)] as [StoredEvent, StoredEvent]
    const isOpen = isInProgress(last.status)
    return timelineOf(group.map((event) => ({ ...event, tick: 0 }))).map((step) => ({
      ...step,
      start: first.time - origin,
      end: isOpen ? undefined : last.time - origin,
      first: first.seq,
      last: isOpen ? Number.POSITIVE_INFINITY : last.seq,
      isOwn: first.stackId === stack.id,
    }))
  })

  const before = await stacks.events(stack.id, { ownOnly: true, after: events[0]?.seq, newestFirst: true, limit: 1 })
  const versions = new Set([...before, ...events].flatMap(({ path, version }) => (path === '' && version) || []))
  const critical = criticalPath(
    steps.filter(({ isOwn }) => isOwn),
    await Promise.all(Array.from(versions, (number) => needsOf(workspace, stack, number))),
  )
  const timed = steps.map((step): TimedStep => {
    const { wave: _wave, first: _first, last: _last, isOwn: _isOwn, ...shown } = step
    return { ...shown, critical: critical.has(step) }
  })
  return {
    ...entry,
    elapsed: (entry.endedAt === undefined ? Date.now() : Date.parse(entry.endedAt)) - origin,
    steps: timed,
    outages: outagesOf(timed),
    firstFailure: firstFailureIn(events, entry),
  }
}
