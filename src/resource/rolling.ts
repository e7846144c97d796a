import { type Call, ResourceError } from './handlers.ts'

/** How a group's members are replaced, whatever cloud they are in. */
export interface RollingPolicy {
  readonly maxBatchSize: number
  readonly minInService: number
  /** The pause between batches or, with `waitOnSignals`, how long a batch has to signal. */
  readonly pauseMs: number
  /** Each new member signals under its own id. */
  readonly waitOnSignals?: boolean
  /** Of the new members, the share that must signal success. The default is 100. */
  readonly minSuccessfulPercent?: number
  /** The share of the group that must be ready when the time for that is up. The default is 100. */
  readonly minReadyPercent?: number
}

export interface GroupSize {
  /** How many members it has before and after. */
  readonly size: number
  /** The most that it may have meanwhile, which must be above `minInService`. */
  readonly maxSize?: number
}

export interface BatchPlan {
  /** How many members each batch takes away. */
  readonly batches: readonly number[]
  /** How many members are added first, so that a batch leaves enough in service. */
  readonly spare: number
  readonly inService: number
}

export function planBatches(
  { size, maxSize = Infinity }: GroupSize,
  outdated: number,
  policy: Pick<RollingPolicy, 'maxBatchSize' | 'minInService'>,
): BatchPlan {
  const inService = Math.min(policy.minInService, size)
  const most = Math.max(Math.min(policy.maxBatchSize, maxSize - inService, outdated), 1)
  const batches = Array.from({ length: Math.ceil(outdated / most) }, (_, n) => Math.min(most, outdated - n * most))
  return { batches, spare: outdated > 0 ? Math.max(inService + most - size, 0) : 0, inService }
}

/** Such as `3 batches (2, 2, 1), with at least 1 in service`. */
export function describeBatches({ batches, spare, inService }: BatchPlan): string {
  const sizes = batches.length > 6 ? [...batches.slice(0, 3), '...', batches.at(-1)] : batches
  const count = `${batches.length} ${batches.length === 1 ? 'batch' : 'batches'} (${sizes.join(', ')})`
  return `${count}, with at least ${inService} in service${spare > 0 ? ` and ${spare} added first` : ''}`
}

export interface Member {
  readonly id: string
  readonly outdated: boolean
  /** It is in service. */
  readonly ready: boolean
}

/** A group, as a rolling update needs it. Any of these may be repeated after a crash. */
export interface Fleet {
  /** Its members, without those on their way out. It throws if a new one has failed for good. */
  list(): Promise<readonly Member[]>
  /** Starts new members until there are `capacity`. */
  add(capacity: number): Promise<unknown>
  /** Takes members away, after which the group is to have `capacity`. */
  remove(ids: readonly string[], capacity: number): Promise<unknown>
}

/** Where a rolling update stands. It is plain JSON, for a `wait` to keep. */
export type Rolling = {
  readonly stage: 'change' | 'start' | 'confirm' | 'choose'
  /** When the stage began. */
  readonly since: number
  readonly plan: { readonly batches: number[]; readonly spare: number; readonly inService: number }
  /** Counted from 1. Adding the spare members is batch 0. */
  readonly batch: number
  readonly capacity: number
  readonly leaving: string[]
  /** The members from before this batch, which owe no signal. */
  readonly known: string[]
  readonly failures: number
}

/** Make `state` durable, and call `roll` with it after `ms`. */
export interface RollingStep {
  readonly state: Rolling
  readonly ms: number
}

export interface Roll {
  readonly call: Pick<Call, 'signals' | 'report'>
  readonly fleet: Fleet
  readonly group: GroupSize
  readonly policy: RollingPolicy
}

const READY_WITHIN_MS = 3_600_000

const idsOf = (members: readonly Member[]) => members.map(({ id }) => id)
const elapsed = (state: Rolling) => Date.now() - state.since
const again = (state: Rolling): RollingStep => ({ state, ms: Math.min(Math.max(elapsed(state) / 5, 200), 5000) })
const enter = (stage: Rolling['stage'], state: Omit<Rolling, 'stage' | 'since'>): RollingStep => ({
  state: { ...state, stage, since: Date.now() },
  ms: 0,
})

function signalled({ call }: Roll, success: boolean): Set<string> {
  return new Set(call.signals().flatMap((signal) => (signal.success === success ? [signal.uniqueId] : [])))
}

function begin({ call, group, policy }: Roll, members: readonly Member[]): RollingStep | undefined {
  const outdated = members.filter((member) => member.outdated).length
  if (outdated === 0) return undefined
  const plan = planBatches(group, outdated, policy)
  call.report(`Rolling update: replacing ${outdated} in ${describeBatches(plan)}`)
  return enter(plan.spare > 0 ? 'change' : 'choose', {
    plan: { ...plan, batches: [...plan.batches] },
    batch: 0,
    capacity: group.size + plan.spare,
    leaving: [],
    known: idsOf(members),
    failures: 0,
  })
}

function choose(job: Roll, state: Rolling, members: readonly Member[]): RollingStep | undefined {
  const { batches, spare, inService } = state.plan
  // The least trusted go first: in a rollback, those are the ones that failed.
  const confirmed = signalled(job, true)
  const trust = ({ id, ready }: Member) => Number(ready) * 2 + Number(confirmed.has(id))
  const outdated = members.filter((member) => member.outdated).sort((a, b) => trust(a) - trust(b))
  if (outdated.length === 0) return undefined
  let surplus = members.filter(({ ready }) => ready).length - inService
  const leaving = idsOf(outdated.slice(0, batches[0]).filter(({ ready }) => !ready || surplus-- > 0))
  if (leaving.length === 0) {
    if (elapsed(state) < READY_WITHIN_MS) return again(state)
    throw new ResourceError(`No member can be replaced with ${inService} left in service.`)
  }
  const batch = state.batch + 1
  job.call.report(`Batch ${batch} of ${Math.max(batches.length, batch)}: replacing ${leaving.join(', ')}`)
  // The spare members take the place of the last ones to go.
  const capacity = job.group.size + Math.min(spare, outdated.length - leaving.length)
  return enter('change', { ...state, batch, capacity, leaving, known: idsOf(members) })
}

function awaitStart({ policy }: Roll, state: Rolling, members: readonly Member[]): RollingStep {
  // A listing that lags may still show those that were taken away.
  const staying = members.filter(({ id }) => !state.leaving.includes(id))
  const up = staying.filter(({ ready, outdated }) => ready || outdated).length
  if (staying.length < members.length || up < state.capacity) {
    if (elapsed(state) < READY_WITHIN_MS) return again(state)
    if (up * 100 < state.capacity * (policy.minReadyPercent ?? 100))
      throw new ResourceError(`Only ${up} of ${state.capacity} members came into service within an hour.`)
  }
  return enter('confirm', state)
}

function confirm(job: Roll, state: Rolling, members: readonly Member[]): RollingStep {
  const { pauseMs, waitOnSignals, minSuccessfulPercent = 100 } = job.policy
  const left = pauseMs - elapsed(state)
  if (!waitOnSignals)
    return left > 0 && members.some(({ outdated }) => outdated) ? { state, ms: left } : enter('choose', state)

  const [succeeded, failed] = [signalled(job, true), signalled(job, false)]
  const owing = idsOf(members).filter((id) => !state.known.includes(id) && !succeeded.has(id))
  const lost = left > 0 ? owing.filter((id) => failed.has(id)) : owing
  const failures = state.failures + lost.length
  const total = state.plan.batches.reduce((sum, size) => sum + size, 0)
  if (lost.length > 0 && failures > total - Math.round((total * minSuccessfulPercent) / 100)) {
    const causes = lost.map((id) => `${id} ${failed.has(id) ? 'signalled failure' : 'did not signal in time'}`)
    throw new ResourceError(`${causes.join(', ')}, and ${minSuccessfulPercent}% of ${total} must succeed.`)
  }
  return lost.length < owing.length ? again(state) : enter('choose', { ...state, failures })
}

/**
 * One step of a rolling update; `undefined` when no member is outdated any more. Each batch is on record before it
 * is touched, so a repeated step never takes away more. A failure leaves the spare members in place.
 */
export async function roll(job: Roll, state: Rolling | undefined): Promise<RollingStep | undefined> {
  const members = await job.fleet.list()
  switch (state?.stage) {
    case undefined:
      return begin(job, members)
    case 'choose':
      return choose(job, state, members)
    case 'change': {
      const leaving = idsOf(members).filter((id) => state.leaving.includes(id))
      if (leaving.length > 0) await job.fleet.remove(leaving, state.capacity)
      await job.fleet.add(state.capacity)
      return enter('start', state)
    }
    case 'start':
      return awaitStart(job, state, members)
    case 'confirm':
      return confirm(job, state, members)
  }
}
