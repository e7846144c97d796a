import { type Instance, lastDesired, type StackState } from '../model/state.ts'
import { masked } from '../model/value.ts'
import { constructPathOf, keptAs } from './change.ts'
import { type DisposalContext, disposalOf, losesData } from './disposal.ts'
import { pathOf } from './moves.ts'
import type { Change } from './plan.ts'

export function byLogicalId(instances: Iterable<Instance>): Map<string, Instance[]> {
  const groups = new Map<string, Instance[]>()
  for (const instance of instances)
    if (!groups.get(instance.logicalId)?.push(instance)) groups.set(instance.logicalId, [instance])
  return groups
}

/** The removal of one logical id, followed by those of all that is nested in it. */
export function removalsOf(
  instances: readonly Instance[],
  state: StackState,
  prefix: string,
  because: readonly string[],
  context: DisposalContext,
): Change[] {
  const shown = instances.find((instance) => instance.current) ?? instances[0]
  if (!shown) return []
  const disposal = (instance: Instance) =>
    disposalOf(instance, context.factsOf(instance.type), undefined, context.rules)
  const path = pathOf(prefix, shown.logicalId)
  const removal: Change = {
    logicalId: path,
    type: shown.type,
    action: 'remove',
    certain: true,
    dataLoss: instances.some((instance) => losesData(instance, context.factsOf(instance.type), disposal(instance))),
    causes: [{ path: '', effect: 'no-interruption', because }],
    physicalId: shown.physicalId === undefined ? undefined : masked(shown.physicalId),
    kept: keptAs(disposal(shown)),
    constructPath: constructPathOf(lastDesired(shown)),
  }
  const children = instances.flatMap((instance) =>
    disposal(instance) === 'Retain' ? [] : (state.children.get(instance.id) ?? []),
  )
  return [removal, ...children.flatMap((child) => removalsOfAll(child, path, [`${path} is removed`], context))]
}

export function removalsOfAll(
  state: StackState,
  prefix: string,
  because: readonly string[],
  context: DisposalContext,
): Change[] {
  return [...byLogicalId(state.instances.values()).values()].flatMap((instances) =>
    removalsOf(instances, state, prefix, because, context),
  )
}
