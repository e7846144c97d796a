import type { JsonMap } from '../../model/value.ts'
import { conform } from '../../resource/conform.ts'
import { defineResource, text } from '../../resource/define.ts'
import { type Call, done, ResourceError, type ResourceType } from '../../resource/handlers.ts'
import { EXTERNAL } from '../../template/hot/references.ts'

/** A resource that a template names by `external_id`. It is only ever read. */
export function external(real: ResourceType): ResourceType {
  const props = conform(real, {}).props as JsonMap
  const attributesOf = async (call: Call<{ external_id: string }>) =>
    (await real.read({ ...call, props, physicalId: call.props.external_id, attributes: {} }))?.attributes

  return defineResource({
    type: EXTERNAL + real.type,
    properties: { external_id: text({ required: true, change: 'not-supported' }) },
    attributes: Object.fromEntries(Object.entries(real.attributes).map(([name, { from }]) => [name, { from }])),
    async create(call) {
      const [attributes, physicalId] = [await attributesOf(call), call.props.external_id]
      if (!attributes) throw new ResourceError(`There is no ${real.type} ${physicalId}`, { untouched: true })
      return done({ physicalId, attributes })
    },
    async read(call) {
      const attributes = await attributesOf(call)
      return attributes && { props: {}, attributes }
    },
    delete: () => done(),
  })
}
