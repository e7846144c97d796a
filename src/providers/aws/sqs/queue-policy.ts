import { GetQueueAttributesCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs'
import type { Json } from '../../../model/value.ts'
import { parseDocument } from '../shared/documents.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { placedPolicy } from '../shared/placed-policy.ts'
import { NO_QUEUE, sqs } from './service.ts'

interface QueuePolicy {
  readonly Queues: readonly string[]
  readonly PolicyDocument: Json
}

export default direct<QueuePolicy>({
  properties: ['Queues', 'PolicyDocument'],
  notes: ['A queue that already has a policy is refused, where CloudFormation overwrites the policy.'],
  ...placedPolicy<QueuePolicy>({
    places: (props) => props.Queues,
    naming: (Queues) => ({ Queues }),
    describe: (url) => `The policy of ${url}`,
    physicalId: (call) => call.generateName({ maxLength: 128 }),
    async get(call, QueueUrl) {
      const queue = await sqs.find(call, new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['Policy'] }))
      return parseDocument(queue?.Attributes?.Policy)
    },
    // A queue may be unknown for a second after its creation.
    put: (call, QueueUrl, Policy) =>
      sqs.send(call, new SetQueueAttributesCommand({ QueueUrl, Attributes: { Policy } })).catch(retrying(NO_QUEUE)),
    clear: (call, QueueUrl) =>
      sqs.remove(call, new SetQueueAttributesCommand({ QueueUrl, Attributes: { Policy: '' } })),
  }),
})
