import { newInstance } from '../engine/ledger.ts'
import type { Services } from '../engine/run.ts'
import { InputError, Refusal } from '../model/errors.ts'
import type { StackState } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { hasUnknown, isScalar, type JsonMap, mapValues, own, unseal, type Value } from '../model/value.ts'
import { foresee } from '../plan/forecast.ts'
import type { Cause, Change } from '../plan/plan.ts'
import type { PlannedResource, StackPlan } from '../plan/stack-plan.ts'
import { hasDrifted, observe, type ResourceDrift, type Sighting, sight } from './drift.ts'

// Amends a stack's state, in memory, with what really exists, so that the one planner can work from that.

export interface RealityRequest {
  /** Plan against the resources as they are now, and not as they were last applied. */
  readonly refresh?: boolean
  /** Existing resources to adopt: the physical id by the logical id. Nothing else may change. */
  readonly imports?: Readonly<Record<string, string>>
  /** Adopt, and do not create, each new resource that has a fixed name, a Retain policy, and already exists. */
  readonly adoptExisting?: boolean
}

interface Setting {
  readonly state: StackState
  readonly services: Services
  readonly access: JsonMap
  plan(): Promise<StackPlan>
}

export interface Reality {
  readonly detail: StackPlan
  /** Of each instance that was amended or adopted. The operation stores these as it begins. */
  readonly sightings: readonly Sighting[]
}

async function refreshed({ state, services, access }: Setting): Promise<Sighting[]> {
  const sightings = await observe(state, services, access)
  const unread = sightings.find(({ drift }) => drift.status === 'unknown')?.drift
  if (unread)
    throw new Refusal('blocked', `${unread.logicalId} could not be read, so nothing was planned: ${unread.reason}`)
  const drifted = sightings.filter(({ drift }) => hasDrifted(drift))
  for (const { state: holder, instance, live } of drifted) {
    // One that is gone is made anew like one whose create failed, after a delete that clears what may be left of it.
    holder.instances.set(
      instance.id,
      live ?? {
        ...instance,
        applied: undefined,
        stableId: undefined,
        attempts: instance.applied ? [instance.applied] : [],
      },
    )
  }
  return drifted
}

/** A name in the template and the identifier that was given have to mean the same resource. */
function physicalIdFor(planned: PlannedResource, given: string, detail: StackPlan): string {
  const named = foresee(planned, undefined, detail.goal.inputs.stack)
  if (!isScalar(named)) return given
  if (given === named || given === planned.facts.name?.(unseal(planned.desired.props))) return String(named)
  throw new InputError(`cannot import ${given} as ${planned.path}: the template names it ${named}`)
}

async function adopt(
  { state, services, access }: Setting,
  planned: PlannedResource,
  physicalId: string,
  mayBeAbsent = false,
): Promise<Sighting> {
  const { path, desired, facts } = planned
  // What rests on a resource that is yet to be made is left out, and so follows as an update.
  const props = mapValues(desired.props, (value: Value) => (hasUnknown(value) ? undefined : value))
  const applied = { ...desired, props, metadata: hasUnknown(desired.metadata) ? undefined : desired.metadata }
  const type = await services.type(facts.type)
  if (!type || !('read' in type))
    throw new InputError(`cannot import ${path}: a resource of type ${facts.type} cannot be imported`)
  const holder = await services.store.stacks.holderOf(state.stack.tenant, physicalId, facts.type)
  const owner = holder && (await services.store.stacks.find(state.stack.tenant, holder))
  const isTaken =
    owner &&
    owner.binding.target === state.stack.binding.target &&
    owner.binding.account === state.stack.binding.account &&
    owner.binding.region === state.stack.binding.region
  if (
    isTaken ||
    [...state.instances.values()].some((other) => other.type === facts.type && other.physicalId === physicalId)
  ) {
    throw new Refusal('blocked', `${physicalId} already exists in stack ${owner ? owner.name : state.stack.name}`)
  }
  // Until the import has succeeded the resource is not ours to delete.
  const instance = {
    ...newInstance(path, facts.type, true),
    physicalId,
    applied,
    disposal: 'Retain',
    status: 'IMPORT_COMPLETE',
  } as const
  state.instances.set(instance.id, instance)
  const sighting = await sight(state, '', instance, type, services, access)
  const { live, drift } = sighting
  if (live) state.instances.set(instance.id, { ...live, applied })
  else state.instances.delete(instance.id)
  if (!live && !(mayBeAbsent && drift.status === 'deleted'))
    throw new Refusal(
      'not-found',
      `Cannot import ${path}: ${drift.reason ?? `there is no ${facts.type} ${physicalId}`}`,
    )
  return { ...sighting, adopted: live !== undefined }
}

/** Adopts in waves, since one resource's properties may rest on another's attributes. */
async function imported(setting: Setting, imports: Readonly<Record<string, string>>): Promise<Reality> {
  const sightings: Sighting[] = []
  const left = new Set(Object.keys(imports))
  let detail = await setting.plan()
  for (const logicalId of left) {
    const planned = detail.resources.get(logicalId)
    if (!planned)
      throw new InputError(
        `cannot import ${logicalId}: the template has no such resource.${didYouMean(logicalId, detail.resources.keys())}`,
      )
    if (planned.step.kind !== 'create') throw new InputError(`cannot import ${logicalId}: the stack already has it`)
  }
  const invalid = detail.obstacles.find(({ logicalId }) => left.has(logicalId))
  if (invalid) throw new Refusal('blocked', `Cannot import ${invalid.logicalId}: ${invalid.message}`)
  for (;;) {
    const now = detail
    const wave = [...left]
      .flatMap((logicalId) => now.resources.get(logicalId) ?? [])
      .filter(({ desired }) => !hasUnknown([desired.props, desired.metadata ?? null]))
    if (wave.length === 0) break
    // Every identifier is checked first, so that a bad one leaves no read under way.
    const named = wave.map(
      (planned) => [planned, physicalIdFor(planned, own(imports, planned.path) ?? '', now)] as const,
    )
    sightings.push(...(await Promise.all(named.map(([planned, physicalId]) => adopt(setting, planned, physicalId)))))
    for (const { path } of wave) left.delete(path)
    detail = await setting.plan()
  }
  const others = detail.changes.map(({ logicalId }) => logicalId).filter((logicalId) => !left.has(logicalId))
  if (detail.changes.length > 0) {
    const ids = (others.length > 0 ? others : [...left]).join(', ')
    const official = `You have modified resources [${ids}] in your template that are not being imported. Update, create or delete operations cannot be executed during import operations.`
    throw new InputError(
      `an import changes nothing else, and this template would change ${ids}. Import that too, or deploy it separately`,
      undefined,
      official,
    )
  }
  return { detail, sightings }
}

async function alreadyThere(setting: Setting, detail: StackPlan): Promise<Sighting[]> {
  const tries = [...detail.resources.values()].flatMap((planned) => {
    const { step, desired, path } = planned
    if (
      step.kind !== 'create' ||
      !desired.deletionPolicy?.startsWith('Retain') ||
      detail.obstacles.some(({ logicalId }) => logicalId === path)
    )
      return []
    const named = foresee(planned, undefined, detail.goal.inputs.stack)
    return typeof named === 'string' ? adopt(setting, planned, named, true) : []
  })
  return (await Promise.all(tries)).filter(({ adopted }) => adopted)
}

export async function planAgainstReality(
  setting: Setting,
  { refresh, imports, adoptExisting }: RealityRequest,
): Promise<Reality> {
  if (imports) return imported(setting, imports)
  const drifted = refresh ? await refreshed(setting) : []
  const detail = await setting.plan()
  const adopted = adoptExisting ? await alreadyThere(setting, detail) : []
  return { sightings: [...drifted, ...adopted], detail: adopted.length > 0 ? await setting.plan() : detail }
}

function importOf({ logicalId, type, physicalId, differences }: ResourceDrift): Change {
  const note = 'it differs from the template and is left so; `anneal drift --repair` changes it'
  const causes = differences.map(
    ({ path, expected, actual }): Cause => ({
      path,
      effect: 'no-interruption',
      before: actual,
      after: expected,
      because: [],
      note,
    }),
  )
  return { logicalId, type, action: 'import', certain: true, dataLoss: false, causes, physicalId }
}

/** A plan's changes, with the imports among them and each drift named as the cause that it is. */
export function changesWith({ detail, sightings }: Reality): readonly Change[] {
  const drifts = new Map(
    sightings.flatMap(({ drift, adopted }) => (adopted ? [] : [[drift.logicalId, drift] as const])),
  )
  const imports = sightings.flatMap(({ drift, adopted }) =>
    adopted && !detail.resources.get(drift.logicalId)?.change ? importOf(drift) : [],
  )
  return [...imports, ...detail.changes].map((change) => {
    const drift = drifts.get(change.logicalId)
    if (!drift || change.action === 'remove') return change
    const isStray = ({ path }: Cause) =>
      drift.status === 'deleted' || drift.differences.some(({ steps }) => steps[0] === path.split(/[.[]/)[0])
    const because = [`it was ${drift.status === 'deleted' ? 'deleted' : 'changed'} outside the stack`]
    return { ...change, causes: change.causes.map((cause) => (isStray(cause) ? { ...cause, because } : cause)) }
  })
}
