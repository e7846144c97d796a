import { SSMClient } from '@aws-sdk/client-ssm'
import { Service } from '../shared/service.ts'

export const ssm = new Service('SSM', (config) => new SSMClient(config), {
  missing: /^(ParameterNotFound|ParameterVersionNotFound|InvalidResourceId):/,
  passing: /^TooManyUpdates:/,
})
