import { EventBridgeClient } from '@aws-sdk/client-eventbridge'
import { Service } from '../shared/service.ts'

export const events = new Service('EVENTBRIDGE', (config) => new EventBridgeClient(config), {
  missing: /^ResourceNotFoundException:/,
  passing:
    /^ConcurrentModificationException:|cannot be assumed by principal|Rule can't be deleted since it has targets/,
})
