import { anything, defineResource } from '../../../resource/define.ts'
import { ANY_ATTRIBUTE } from '../../../resource/facts.ts'
import { done } from '../../../resource/handlers.ts'
import { RECORD_ONLY } from './shared.ts'

export default defineResource({
  type: 'OS::Heat::None',
  properties: {},
  otherProperties: anything({
    change: { worst: 'no-interruption', summary: 'nothing changes', decide: () => 'unchanged' },
  }),
  otherAttributes: { from: [], predict: () => null },
  policies: ['*'],
  create: ({ instanceId }) => done({ physicalId: instanceId, attributes: { [ANY_ATTRIBUTE]: null } }),
  update: () => done(),
  ...RECORD_ONLY,
})
