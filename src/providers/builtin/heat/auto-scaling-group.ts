import { hasUnknown, own } from '../../../model/value.ts'
import { integer, object } from '../../../resource/define.ts'
import type { RunnableType } from '../../../resource/handlers.ts'
import { environmentOf } from '../../../template/hot/environment.ts'
import {
  childOfAlike,
  earlierRoster,
  GROUP_FACTS,
  groupAttributes,
  memberDefinition,
  namesIn,
  rollingSettings,
  sizeOf,
} from './groups.ts'
import { atLeast, IN_PLACE } from './shared.ts'

const size = { ...IN_PLACE, check: atLeast(0) }

export default {
  ...GROUP_FACTS,
  type: 'OS::Heat::AutoScalingGroup',
  properties: {
    resource: memberDefinition,
    min_size: integer({ ...size, required: true }),
    max_size: integer({ ...size, required: true }),
    desired_capacity: integer(size),
    cooldown: integer(IN_PLACE),
    rolling_updates: object(rollingSettings, { ...IN_PLACE, default: {} }),
  },
  validate({ min_size: least, max_size: most, desired_capacity: wanted = least }) {
    const isOrdered = (a: unknown, b: unknown) => typeof a !== 'number' || typeof b !== 'number' || a <= b
    return isOrdered(least, wanted) && isOrdered(wanted, most) && isOrdered(least, most)
      ? []
      : ['min_size, desired_capacity and max_size must be in that order.']
  },
  nesting: {
    parametersAt: ['resource', 'properties'],
    child({ resource: definition, min_size, max_size, desired_capacity, rolling_updates: rolling }, context) {
      if (hasUnknown([min_size ?? 0, max_size ?? 0, desired_capacity ?? 0, rolling ?? 0])) return undefined
      const earlier = earlierRoster(context)
      const existing = namesIn(earlier)
      const scaled = own(environmentOf(context.parent).scaled, context.previous?.id ?? '')
      const wanted = scaled ?? sizeOf(desired_capacity) ?? existing.length
      const count = sizeOf(Math.min(Math.max(wanted, sizeOf(min_size) ?? 0), Number(max_size ?? 0))) ?? 0
      const [first, added] = [earlier?.next ?? 0, Math.max(count - existing.length, 0)]
      const numbered = (from: number, length: number) => Array.from({ length }, (_, n) => String(from + n))
      // The oldest go first.
      const names = [...existing.slice(Math.max(existing.length - count, 0)), ...numbered(first, added)]
      const unused = (length: number) => numbered(first + added, length)
      return childOfAlike({ definition, names, unused, rolling, roster: { next: first + added } }, context)
    },
    attributes: groupAttributes,
  },
} satisfies RunnableType
