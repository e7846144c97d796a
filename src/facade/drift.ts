import { drive } from '../engine/drive.ts'
import { callFor, Sealer } from '../engine/invoke.ts'
import type { Services } from '../engine/run.ts'
import { propsToSend } from '../engine/secure-references.ts'
import { messageOf, Refusal } from '../model/errors.ts'
import { Redactor } from '../model/redactor.ts'
import type { StackContext } from '../model/stack-context.ts'
import { type Desired, type Instance, type StackState, statesIn } from '../model/state.ts'
import { hasSecret, type Json, type JsonMap, masked, own, type Props, seal, type Value } from '../model/value.ts'
import { childOf, compare } from '../plan/compare.ts'
import { decide } from '../plan/decide.ts'
import { pathOf } from '../plan/moves.ts'
import { contextOf } from '../plan/nested.ts'
import { conform, type Path, pathText } from '../resource/conform.ts'
import { done, type Observation, type ResourceType } from '../resource/handlers.ts'
import { accessFor, checkBinding, findStack, notesOn, servicesFor, type Workspace } from './workspace.ts'

export interface DriftDifference {
  readonly path: string
  readonly steps: Path
  readonly expected?: Json
  readonly actual?: Json
}

export interface ResourceDrift {
  readonly logicalId: string
  readonly type: string
  readonly physicalId?: string
  /** `unknown`: it could not be read, for `reason`. */
  readonly status: 'in-sync' | 'modified' | 'deleted' | 'unknown'
  readonly reason?: string
  readonly differences: readonly DriftDifference[]
}

export interface DriftReport {
  readonly stack: string
  readonly drifted: boolean
  readonly resources: readonly ResourceDrift[]
  readonly notes: readonly string[]
}

/** What reading one resource showed. */
export interface Sighting {
  readonly drift: ResourceDrift
  readonly state: StackState
  readonly instance: Instance
  /** The stack did not have it until now. */
  readonly adopted?: boolean
  /** The instance as the resource really is. */
  readonly live?: Instance & { readonly applied: Desired }
}

const READ_TIMEOUT_MS = 120_000

async function read(
  type: ResourceType,
  instance: Instance,
  applied: Desired,
  stack: StackContext,
  { retry }: Services,
): Promise<Observation | undefined> {
  const abort = new AbortController()
  const occasion = {
    stack,
    token: instance.id,
    repeated: false,
    startedAt: Date.now(),
    rollingBack: false,
    signal: abort.signal,
    signals: () => [],
    report: () => {},
  }
  let observation: Observation | undefined
  const step = async () => {
    observation = await type.read(callFor(type, instance, applied, occasion))
    return done()
  }
  const never = new AbortController().signal
  await drive({
    step,
    checkpoint: async () => {},
    resumed: false,
    retry,
    deadline: Date.now() + READ_TIMEOUT_MS,
    onTimeout: () => abort.abort(),
    cancelled: never,
    halted: never,
  })
  return observation
}

/** The properties that differ from what was sent, as they really are. What stands in a secret's place is secret too. */
function strayed(type: ResourceType, sent: Props, observed: JsonMap): Props {
  const { props } = conform(type, { ...sent, ...observed })
  const keys = Object.keys(observed).filter(
    (key) => compare(own(sent, key), own(props, key), childOf(type, key)) !== 'same',
  )
  const guarded = (key: string, value: Value | undefined) =>
    value !== undefined && hasSecret(own(sent, key)) ? seal(value) : value
  return Object.fromEntries(keys.map((key) => [key, guarded(key, own(props, key))]))
}

/** Reads one resource, and compares it with what was applied to it. It never throws for a failed read. */
export async function sight(
  state: StackState,
  prefix: string,
  instance: Instance & { readonly applied: Desired },
  type: ResourceType,
  services: Services,
  access: JsonMap,
): Promise<Sighting> {
  const { applied, physicalId } = instance
  const version = state.versions.get(state.stack.version)
  const known = new Redactor()
  known.learn(version?.parameters)
  const sealer = new Sealer(type, [applied], known)
  const found = (status: ResourceDrift['status'], more?: Partial<ResourceDrift>): Sighting => ({
    state,
    instance,
    drift: {
      logicalId: pathOf(prefix, instance.logicalId),
      type: instance.type,
      physicalId: physicalId && masked(physicalId),
      status,
      differences: [],
      ...more,
    },
  })
  try {
    const observation = await read(type, instance, applied, contextOf(state.stack, version, access), services)
    if (!observation) return found('deleted')
    const sent = propsToSend(type, applied)
    const actual = strayed(type, sent, observation.props)
    const differences = (decide(type, sent, { ...sent, ...actual })?.differences ?? []).map(
      ({ path, before, after }) => ({
        path: pathText(path),
        steps: path,
        expected: before === undefined ? before : masked(before),
        actual: after === undefined ? after : masked(after),
      }),
    )
    const changed = Object.entries({ ...applied.props, ...(differences.length > 0 && actual) }).filter(
      ([, value]) => value !== undefined,
    )
    const attributes = { ...instance.attributes, ...sealer.attributes(observation) }
    const live = {
      ...instance,
      applied: { ...applied, props: Object.fromEntries(changed) },
      attributes,
      memory: sealer.whole(observation.memory) ?? instance.memory,
    }
    return { ...found(differences.length > 0 ? 'modified' : 'in-sync', { differences }), live }
  } catch (error) {
    return found('unknown', { reason: known.redact(sealer.text(messageOf(error))) })
  }
}

/** Reads every resource of a stack and of its nested stacks, all at once. With `only`, just those logical ids. */
export async function observe(
  state: StackState,
  services: Services,
  access: JsonMap,
  only?: readonly string[],
  prefix = '',
): Promise<Sighting[]> {
  const chosen = [...state.instances.values()].filter(
    ({ current, logicalId }) => current && only?.includes(logicalId) !== false,
  )
  const sightings = chosen.map(async (instance): Promise<Sighting[]> => {
    const { id, logicalId, applied } = instance
    const child = state.children.get(id)
    if (child) return observe(child, services, access, undefined, pathOf(prefix, logicalId))
    const type = await services.type(instance.type)
    if (!type)
      throw new Refusal(
        'blocked',
        `${instance.type} is not loaded, so ${logicalId} cannot be read. Name its module with --plugin.`,
      )
    return applied && 'read' in type
      ? [await sight(state, prefix, { ...instance, applied }, type, services, access)]
      : []
  })
  return (await Promise.all(sightings)).flat().sort((a, b) => (a.drift.logicalId < b.drift.logicalId ? -1 : 1))
}

export function hasDrifted({ status }: ResourceDrift): boolean {
  return status === 'modified' || status === 'deleted'
}

/** Reads a stack's resources as they are now. It writes nothing. */
export async function observeStack(workspace: Workspace, name: string, only?: readonly string[]): Promise<Sighting[]> {
  const stack = await findStack(workspace, name)
  const root = await workspace.store.stacks.tree(stack.rootId)
  const state = root && statesIn(root).find((inner) => inner.stack.id === stack.id)
  if (!state || root.stack.operation)
    throw new Refusal('wrong-status', `The stack ${stack.name} is ${stack.status}, so its drift cannot be told.`)
  const access = accessFor(workspace, stack.inputs?.settings)
  await checkBinding(workspace, stack, access)
  return observe(state, await servicesFor(workspace, stack.binding.target), access, only)
}

export async function detectDrift(workspace: Workspace, name: string): Promise<DriftReport> {
  const stack = await findStack(workspace, name)
  const resources = (await observeStack(workspace, stack.id)).map(({ drift }) => drift)
  return { stack: stack.name, drifted: resources.some(hasDrifted), resources, notes: notesOn(stack.binding.target) }
}
