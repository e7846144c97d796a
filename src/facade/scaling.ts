import { InputError, Refusal } from '../model/errors.ts'
import { type Instance, lastDesired, type Stack, statesIn } from '../model/state.ts'
import { reveal } from '../model/value.ts'
import { adjusted, type ScalingPolicy } from '../providers/builtin/heat/scaling-policy.ts'
import { environmentOf } from '../template/hot/environment.ts'
import { allowancesFor, begin } from './apply.ts'
import { loadIdle } from './load.ts'
import { propose } from './propose.ts'
import { shownVersion } from './standing.ts'
import { findStack, type Workspace } from './workspace.ts'

type Group = { readonly min_size: number; readonly max_size: number; readonly cooldown?: number }

/** Resizes a group as one of its scaling policies says, by an update of the root stack. In a cooldown it does nothing. */
export async function scale(workspace: Workspace, stack: Stack, instance: Instance): Promise<void> {
  const policy = reveal(lastDesired(instance).props) as ScalingPolicy
  const { state } = await loadIdle(workspace, await findStack(workspace, stack.rootId))
  const groups = statesIn(state)
    .flatMap(({ instances }) => [...instances.values()])
    .filter(({ type, current }) => current && type === 'OS::Heat::AutoScalingGroup')
  const sizes = new Map(groups.map((one) => [reveal(one.physicalId ?? ''), Number(one.attributes.current_size)]))
  const group = groups.find(({ physicalId }) => physicalId === policy.auto_scaling_group_id)
  if (!group) throw new InputError(`the group of ${instance.logicalId} is not part of the stack ${state.stack.name}`)
  if (state.stack.phase) throw new Refusal('wrong-status', `The stack ${state.stack.name} is ${state.stack.status}.`)

  const id = policy.auto_scaling_group_id
  const { min_size, max_size, cooldown = 0 } = reveal(lastDesired(group).props) as Group
  const size = Math.min(Math.max(adjusted(sizes.get(id) ?? 0, policy), min_size), max_size)
  const cooldowns = workspace.store.records<number>('cooldowns')
  if (size === sizes.get(id) || Date.now() < ((await cooldowns.get(id)) ?? 0)) return

  const { source, answers } = (await shownVersion(workspace, state.stack)) ?? {}
  if (!source) return
  // The other groups stay as large as they are, whatever their desired_capacity.
  const environment = { ...environmentOf(source), scaled: Object.fromEntries(sizes.set(id, size)) }
  const template = { source: { ...source, environment }, folder: undefined, files: undefined }
  const proposal = await propose(workspace, { stack: state.stack.id, template }, answers)
  const stray = proposal.plan.changes.find(({ effect = 'no-interruption' }) => effect !== 'no-interruption')
  if (stray) throw new Refusal('blocked', `Scaling would also disturb ${stray.logicalId}. Update the stack instead.`)
  await begin(workspace, proposal, { rollback: !state.stack.rollbackDisabled, approved: allowancesFor(proposal) })
  await cooldowns.put(id, Date.now() + 1000 * Math.max(policy.cooldown ?? 0, cooldown))
}
