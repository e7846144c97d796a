import { SQSClient } from '@aws-sdk/client-sqs'
import { Service } from '../shared/service.ts'

export const NO_QUEUE = /^(QueueDoesNotExist|AWS\.SimpleQueueService\.NonExistentQueue):/

export const sqs = new Service('SQS', (config) => new SQSClient(config), {
  missing: NO_QUEUE,
  // A new dead-letter queue, or a new principal in a policy, takes a moment to be known.
  passing: /Dead letter target does not exist|^InvalidAttributeValue: Invalid value for the parameter Policy/,
})
