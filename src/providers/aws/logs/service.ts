import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs'
import { Service } from '../shared/service.ts'

export const NOT_FOUND = /^ResourceNotFoundException:/

export const logs = new Service('CLOUDWATCH_LOGS', (config) => new CloudWatchLogsClient(config), {
  missing: NOT_FOUND,
  passing: /^OperationAbortedException:|KMS key does not exist or is not allowed to be used/,
})
