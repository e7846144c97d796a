import { hasUnknown, isList, isMap, isScalar, type Props, unseal } from '../../../model/value.ts'
import { integer, list, object, oneOf, text } from '../../../resource/define.ts'
import type { NestingContext } from '../../../resource/facts.ts'
import type { RunnableType } from '../../../resource/handlers.ts'
import {
  childOfAlike,
  earlierRoster,
  GROUP_FACTS,
  groupAttributes,
  memberDefinition,
  membersIn,
  namesIn,
  sizeOf,
} from './groups.ts'
import { atLeast, IN_PLACE } from './shared.ts'

/** A removal policy names a member, or gives what a reference to it gives. */
function retiredNames(
  { removal_policies: policies = [], removal_policies_mode: mode }: Props,
  context: NestingContext,
) {
  const earlier = earlierRoster(context)
  const [known, before] = [new Set(namesIn(earlier)), earlier?.removed ?? []]
  const byRef = new Map(membersIn(context.previous?.attributes).map(({ name, ref = null }) => [unseal(ref), name]))
  const listed = (isList(policies) ? policies : [])
    .flatMap((policy) => (isMap(policy) && isList(policy.resource_list) ? policy.resource_list : []))
    .map((entry) => byRef.get(unseal(entry)) ?? unseal(entry))
    .filter(isScalar)
    .map(String)
    .filter((name) => !earlier || known.has(name) || before.includes(name))
  return new Set([...(mode === 'append' ? before : []), ...listed])
}

export default {
  ...GROUP_FACTS,
  type: 'OS::Heat::ResourceGroup',
  properties: {
    count: integer({ ...IN_PLACE, default: 1, check: atLeast(0) }),
    index_var: text({
      ...IN_PLACE,
      default: '%index%',
      check: (name) => (name.length < 3 ? 'must be at least 3 characters long' : undefined),
    }),
    resource_def: memberDefinition,
    removal_policies: list(object({ resource_list: list(text()) }), { ...IN_PLACE, default: [] }),
    removal_policies_mode: text({ ...IN_PLACE, default: 'append', check: oneOf('append', 'update') }),
  },
  policies: ['rolling_update', 'batch_create'],
  nesting: {
    parametersAt: ['resource_def', 'properties'],
    child(props, context) {
      const [count, { index_var: indexVar, resource_def: definition }] = [sizeOf(props.count), props]
      const isOpen = hasUnknown(props.removal_policies) || hasUnknown(context.desired.updatePolicy)
      if (count === undefined || typeof indexVar !== 'string' || isOpen) return undefined
      const retired = retiredNames(props, context)
      let next = 0
      const take = (wanted: number, isFree: (name: string) => boolean) => {
        const names: string[] = []
        for (; names.length < wanted; next++) if (isFree(String(next))) names.push(String(next))
        return names
      }
      const names = take(count, (name) => !retired.has(name))
      const { rolling_update: rolling, batch_create: batchCreate } = context.desired.updatePolicy ?? {}
      const unused = (wanted: number) => take(wanted, (name) => !retired.has(name))
      const roster = { indexVar, removed: [...retired].sort() }
      return childOfAlike({ definition, names, unused, rolling, batchCreate, roster }, context)
    },
    attributes: groupAttributes,
  },
} satisfies RunnableType
