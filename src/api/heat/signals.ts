import { hookAddress, pausedReason } from '../../engine/hooks.ts'
import { markHealth } from '../../facade/health.ts'
import { signal } from '../../facade/operate.ts'
import { scale } from '../../facade/scaling.ts'
import { findStack, type Workspace } from '../../facade/workspace.ts'
import type { Stack } from '../../model/state.ts'
import { receiveSignal } from '../../providers/builtin/wait-handle.ts'
import { HOOKS } from '../../template/hot/environment.ts'
import { type Answer, type Call, flagOf, stackNamed } from './call.ts'
import { badRequest, HeatError, notFound, notSupported } from './errors.ts'
import { resourceNamed } from './resources.ts'

const SCALING_POLICY = 'OS::Heat::ScalingPolicy'

async function clearHook({ workspace, body }: Call, stack: Stack, name: string): Promise<void> {
  const hook = HOOKS.find((known) => known === body.unset_hook)
  if (!hook) throw new HeatError(400, 'InvalidBreakPointHook', `unset_hook takes ${HOOKS.join(', ')}.`)
  const operationId = (await findStack(workspace, stack.rootId)).operation?.id
  const events = operationId ? await workspace.store.stacks.events(stack.id, { operationId }) : []
  if (events.findLast(({ logicalId }) => logicalId === name)?.reason !== pausedReason(hook))
    throw new HeatError(400, 'InvalidBreakPointHook', `The "${hook}" hook is not defined on ${name}.`)
  await signal(workspace, stack.id, hookAddress(name, hook), { uniqueId: hook, success: true })
}

/** An alarm also reports that it is quiet again, which is no reason to scale. */
function isAlarming({ body }: Pick<Call, 'body'>): boolean {
  const state = body.current ?? body.state ?? 'alarm'
  return typeof state === 'string' && state.toLowerCase() === 'alarm'
}

export async function signalResource(call: Call, stack: Stack, name: string): Promise<Answer> {
  const { workspace, body } = call
  if (body.unset_hook !== undefined) {
    await clearHook(call, stack, name)
    return [200]
  }
  const { instance, type } = await resourceNamed(call, stack, name)
  if (instance?.type === SCALING_POLICY) {
    if (isAlarming(call)) await scale(workspace, stack, instance)
  } else if (instance?.type.endsWith('::WaitConditionHandle')) {
    if ((await receiveSignal(workspace.store.records('providers'), instance.id, body)) !== 200)
      throw badRequest('The handle does not take this signal.')
  } else throw notSupported(`A signal to ${name} (${type})`)
  return [200]
}

/** Sets off a scaling policy for a caller who knows its URL. */
export async function raiseAlarm(
  workspace: Workspace,
  body: Call['body'],
  stackId: string,
  key: string,
): Promise<Answer> {
  const stack = await stackNamed({ workspace }, stackId).catch(() => undefined)
  const instances = stack ? await workspace.store.stacks.instances(stack.id, true) : []
  const policy = instances.find(({ id, type, current }) => id === key && type === SCALING_POLICY && current)
  if (!stack || !policy) throw notFound('Scaling policy', stackId)
  if (isAlarming({ body })) await scale(workspace, stack, policy)
  return [200]
}

export async function markUnhealthy(call: Call, stack: Stack, name: string): Promise<Answer> {
  const { mark_unhealthy, resource_status_reason: given, ...rest } = call.body
  const isUnhealthy = flagOf('mark_unhealthy', mark_unhealthy)
  if (isUnhealthy === undefined || Object.keys(rest).length > 0)
    throw badRequest('Give mark_unhealthy, and at most resource_status_reason beside it.')
  const reason = typeof given === 'string' && given ? given : 'state changed by resource_mark_unhealthy api'
  await markHealth(call.workspace, stack, (await resourceNamed(call, stack, name)).name, {
    passed: !isUnhealthy,
    reason,
  })
  return [200]
}
