import { withLiveAttributes } from '../engine/live.ts'
import { AnnealError } from '../model/errors.ts'
import type { Instance, Stack, Version } from '../model/state.ts'
import type { Value } from '../model/value.ts'
import { readInstance } from '../plan/forecast.ts'
import { evaluatorOf, type Goal, goalOf } from '../plan/goal.ts'
import { contextOf } from '../plan/nested.ts'
import { byLogicalId } from '../plan/removals.ts'
import { readTemplate } from '../template/read.ts'
import { lookupIn } from './propose.ts'
import { accessFor, findStack, type Workspace } from './workspace.ts'

// A stack as it stands at any moment, also half-way through an update: the way in which Heat shows one.

export async function shownVersion({ store }: Workspace, stack: Stack): Promise<Version | undefined> {
  return (await store.stacks.versions(stack.id, [stack.version], true))[0]
}

/** What the stack is going for, or has reached. */
export async function goalOfStack(workspace: Workspace, stack: Stack): Promise<Goal | undefined> {
  const version = await shownVersion(workspace, stack)
  const root = stack.parentId ? await shownVersion(workspace, await findStack(workspace, stack.rootId)) : version
  const context = contextOf(stack, version, accessFor(workspace, version?.settings))
  return version && goalOf(version, context, { read: readTemplate, lookup: lookupIn(root?.answers) })
}

/** For each logical id: a replacement that is being made or has failed, or else the current instance. */
export function standingInstances(stack: Stack, instances: readonly Instance[]): Map<string, Instance> {
  const isAttempt = ({ replacing, applied }: Instance) => stack.phase === 'forward' && replacing && !applied
  const shown = new Map<string, Instance>()
  for (const [logicalId, all] of byLogicalId(instances)) {
    const latest = all.toSorted((a, b) => b.updatedAt - a.updatedAt)
    const current = latest.find((instance) => instance.current)
    const attempt = current?.status.endsWith('_COMPLETE') ? undefined : latest.find(isAttempt)
    shown.set(logicalId, attempt ?? current ?? (latest[0] as Instance))
  }
  return shown
}

export interface StandingOutput {
  readonly name: string
  readonly description?: string
  readonly value: Value
  readonly error?: string
}

/** Works the outputs out from the resources as they are now. One that does not exist yet has its name for an id, and null attributes. */
export async function standingOutputs(workspace: Workspace, stack: Stack, only?: string): Promise<StandingOutput[]> {
  const goal = stack.deletedAt === undefined ? await goalOfStack(workspace, stack) : undefined
  const outputs = goal?.template.outputs.filter(({ name }) => name === (only ?? name)) ?? []
  if (!goal || outputs.length === 0) return []
  const instances = standingInstances(stack, await workspace.store.stacks.instances(stack.id, true))
  const names = new Set(Array.from(instances.values(), ({ type }) => type))
  const load = async (name: string) => [name, await workspace.registry.type(stack.binding.target, name)] as const
  const types = new Map(await Promise.all(Array.from(names, load)))
  const live = await withLiveAttributes(
    { ...goal.template, outputs },
    (logicalId) => instances.get(logicalId),
    (name) => types.get(name),
    goal.inputs.stack,
  )
  for (const instance of live) instances.set(instance.logicalId, instance)
  const evaluator = evaluatorOf(goal, (logicalId, attribute) => {
    const instance = instances.get(logicalId)
    if (attribute === undefined) return instance?.physicalId ?? logicalId
    return instance?.applied ? readInstance(instance, attribute) : null
  })
  return outputs.map(({ name, description, value }) => {
    try {
      return { name, description, value: evaluator.resolve(value) ?? null }
    } catch (error) {
      if (!(error instanceof AnnealError)) throw error
      return { name, description, value: null, error: error.message }
    }
  })
}
