import { SNSClient } from '@aws-sdk/client-sns'
import { Service } from '../shared/service.ts'

export const sns = new Service('SNS', (config) => new SNSClient(config), {
  missing: /^(NotFound|ResourceNotFound)(Exception)?:/,
  passing: /^(ConcurrentAccess|StaleTag)\w*:|PrincipalNotFound|is not a valid role to allow SNS/,
})
