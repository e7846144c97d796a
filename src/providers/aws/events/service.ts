import { EventBridgeClient } from '@aws-sdk/client-eventbridge'
import { Service } from '../shared/service.ts'

export const NOT_FOUND = /^ResourceNotFoundException:/

export const events = new Service('EVENTBRIDGE', (config) => new EventBridgeClient(config), {
  missing: NOT_FOUND,
  passing:
    /^ConcurrentModificationException:|cannot be assumed by principal|Rule can't be deleted since it has targets/,
})
