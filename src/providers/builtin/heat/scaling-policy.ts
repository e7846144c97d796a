import { defineResource, integer, number, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { done } from '../../../resource/handlers.ts'
import { serverUrlOf } from '../wait-handle.ts'
import { atLeast, IN_PLACE, nameFor, RECORD_ONLY } from './shared.ts'

/** Whoever knows a policy's URL may set it off, as with the presigned one that Heat gives. */
export const ALARM_PATH = '/v1/alarms/'

const properties = {
  auto_scaling_group_id: text({ required: true }),
  scaling_adjustment: number({ ...IN_PLACE, required: true }),
  adjustment_type: text({
    ...IN_PLACE,
    required: true,
    check: oneOf('change_in_capacity', 'exact_capacity', 'percent_change_in_capacity'),
  }),
  cooldown: number(IN_PLACE),
  min_adjustment_step: integer({ ...IN_PLACE, check: atLeast(0) }),
}

export type ScalingPolicy = PropsOf<typeof properties>

/** The size that a policy asks for, before the group's bounds. A percentage moves it by at least one. */
export function adjusted(size: number, policy: ScalingPolicy): number {
  const { scaling_adjustment: amount, adjustment_type: kind, min_adjustment_step: step = 0 } = policy
  if (kind !== 'percent_change_in_capacity') return Math.trunc(kind === 'exact_capacity' ? amount : size + amount)
  const change = Math.abs((size * amount) / 100)
  return size + Math.sign(amount) * Math.max(change < 1 ? Math.ceil(change) : Math.floor(change), step)
}

const FIXED = { from: [], unique: true }

export default defineResource({
  type: 'OS::Heat::ScalingPolicy',
  properties,
  attributes: { alarm_url: FIXED, signal_url: FIXED },
  validate: ({ min_adjustment_step: step, adjustment_type: kind }) =>
    step !== undefined && typeof kind === 'string' && kind !== 'percent_change_in_capacity'
      ? ['min_adjustment_step goes only with percent_change_in_capacity.']
      : [],
  create(call) {
    const { stack, instanceId } = call
    const tenant = typeof stack.access.tenant === 'string' && stack.access.tenant ? stack.access.tenant : '-'
    const url = `${serverUrlOf(stack)}${ALARM_PATH}${tenant}/${stack.id}/${instanceId}`
    return done({ physicalId: nameFor(call), attributes: { alarm_url: url, signal_url: url } })
  },
  update: () => done(),
  ...RECORD_ONLY,
})
