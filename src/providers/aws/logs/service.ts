import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs'
import { Service } from '../shared/service.ts'

export const logs = new Service('CLOUDWATCH_LOGS', (config) => new CloudWatchLogsClient(config), {
  missing: /^ResourceNotFoundException:/,
  passing: /^OperationAbortedException:|KMS key does not exist or is not allowed to be used/,
})
