import { InputError } from '../../../model/errors.ts'
import { isMap, mapValues, unseal, type Value } from '../../../model/value.ts'
import { anything, dictionary, text } from '../../../resource/define.ts'
import type { RunnableType } from '../../../resource/handlers.ts'
import { environmentWithin } from '../../../template/hot/environment.ts'
import { STAND_IN, TEMPLATE_TYPE } from '../../../template/hot/references.ts'
import { sourceAt } from '../stack.ts'
import { IN_PLACE } from './shared.ts'

/** A resource whose type is a template. Its properties are that template's parameters. */
export default {
  type: TEMPLATE_TYPE,
  properties: { TemplateURL: text({ ...IN_PLACE, required: true }), Parameters: dictionary(anything(), IN_PLACE) },
  attributes: {},
  otherAttributes: {},
  updatable: true,
  policies: ['*'],
  nesting: {
    child({ TemplateURL: location, Parameters: given = {} }, { parent, lookup, logicalId, desired }) {
      if (typeof location !== 'string' || !isMap(given)) return undefined
      const body = lookup('document', location)
      if (body === undefined) throw new InputError(`there is no template at ${location}`)
      if (typeof body !== 'string') return undefined
      const within = environmentWithin(parent, logicalId, location)
      const facade = {
        metadata: desired.metadata ?? {},
        deletion_policy: desired.deletionPolicy ?? 'Delete',
        update_policy: desired.updatePolicy ?? {},
      }
      const environment = {
        ...within,
        facade: /resource_?facade/i.test(body) ? facade : undefined,
        // Listing every attribute of every resource costs room, so it is done only for a parent that may ask.
        exposed: /["'\s,[]resource\.[\w-]/.test(parent.text) || undefined,
      }
      const source = within.fileNames ? { file: location, text: body } : sourceAt(location, body, parent)
      const parameters = mapValues(given, (value: Value) => (unseal(value) === null ? undefined : value))
      return { source: { ...source, environment }, parameters }
    },
    attributes: (outputs) => ({ ...outputs, [STAND_IN]: outputs['OS::stack_id'] ?? null }),
  },
} satisfies RunnableType
