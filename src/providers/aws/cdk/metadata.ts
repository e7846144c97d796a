import { done } from '../../../resource/handlers.ts'
import { direct } from '../shared/handler.ts'

export default direct<{ readonly Analytics?: string; readonly Modules?: string }>({
  properties: ['Analytics', 'Modules'],
  notes: ['It is a record only: nothing is sent to AWS.'],
  create: (call) => done({ physicalId: call.instanceId }),
  read: () => ({ props: {} }),
  update: () => done(),
  delete: () => done(),
})
