import type { JsonMap } from '../../../model/value.ts'
import { defineResource } from '../../../resource/define.ts'
import type { PropertyTable } from '../../../resource/facts.ts'
import { done, type ResourceType } from '../../../resource/handlers.ts'
import { RECORD_ONLY } from './shared.ts'

/** A type that only makes a text of its properties, and is replaced when they change. */
export function defineConfig(
  type: string,
  properties: PropertyTable,
  render: (props: JsonMap) => string,
): ResourceType {
  return defineResource({
    type,
    properties,
    attributes: { config: { from: Object.keys(properties), predict: render } },
    create: ({ instanceId, props }) =>
      done({ physicalId: instanceId, attributes: { config: render(props as JsonMap) } }),
    ...RECORD_ONLY,
  })
}
