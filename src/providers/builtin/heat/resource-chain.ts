import { isList, isMap } from '../../../model/value.ts'
import { anything, boolean, dictionary, list, text } from '../../../resource/define.ts'
import type { RunnableType } from '../../../resource/handlers.ts'
import { childOf, GROUP_FACTS, groupAttributes, parametersOf, sizeOf } from './groups.ts'
import { IN_PLACE } from './shared.ts'

export default {
  ...GROUP_FACTS,
  type: 'OS::Heat::ResourceChain',
  properties: {
    resources: list(text(), { ...IN_PLACE, required: true }),
    concurrent: boolean({ ...IN_PLACE, default: false }),
    resource_properties: dictionary(anything(), IN_PLACE),
  },
  nesting: {
    parametersAt: ['resource_properties'],
    child({ resources: types, concurrent, resource_properties: properties = {} }, context) {
      const isKnown = isList(types) && sizeOf(types.length) !== undefined && typeof concurrent === 'boolean'
      if (!isKnown || !types.every((type) => typeof type === 'string') || !isMap(properties)) return undefined
      const members = types.map((type, n) => ({
        name: String(n),
        type,
        dependsOn: concurrent || n === 0 ? undefined : String(n - 1),
      }))
      return childOf({ members }, parametersOf(properties), context)
    },
    attributes: groupAttributes,
  },
} satisfies RunnableType
