import { CloudWatchClient } from '@aws-sdk/client-cloudwatch'
import { Service } from '../shared/service.ts'

export const cloudwatch = new Service('CLOUDWATCH', (config) => new CloudWatchClient(config), {
  missing: /^ResourceNotFound(Exception)?:/,
  passing: /^ConcurrentModificationException:/,
})
