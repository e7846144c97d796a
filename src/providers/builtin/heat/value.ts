import { hasUnknown, isList, type JsonMap, reveal } from '../../../model/value.ts'
import { anything, defineResource, oneOf, text } from '../../../resource/define.ts'
import { done, ResourceError } from '../../../resource/handlers.ts'
import { CONVERSIONS } from '../../../template/hot/parameters.ts'
import { IN_PLACE, nameFor, RECORD_ONLY } from './shared.ts'

const MISFIT = 'value is not of the given type.'

function valueOf({ type, value = null }: JsonMap) {
  if (type === 'comma_delimited_list' && isList(value)) return value
  return typeof type === 'string' && value !== null ? CONVERSIONS[type]?.(value) : value
}

function attributesOf(props: JsonMap): JsonMap {
  const value = valueOf(props)
  if (value === undefined) throw new ResourceError(MISFIT, { untouched: true })
  return { value }
}

export default defineResource({
  type: 'OS::Heat::Value',
  properties: {
    value: anything({ ...IN_PLACE, exact: true }),
    type: text({ ...IN_PLACE, check: oneOf(...Object.keys(CONVERSIONS)) }),
  },
  attributes: { value: { from: ['value', 'type'], predict: valueOf } },
  validate(props) {
    if (props.value === undefined) return ['value is required.']
    return hasUnknown(props) || valueOf(reveal(props)) !== undefined ? [] : [MISFIT]
  },
  create: (call) => done({ physicalId: nameFor(call), attributes: attributesOf(call.props) }),
  update: ({ props }) => done({ attributes: attributesOf(props) }),
  ...RECORD_ONLY,
})
