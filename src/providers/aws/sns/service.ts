import { SNSClient } from '@aws-sdk/client-sns'
import { Service } from '../shared/service.ts'

export const NOT_FOUND = /^(NotFound|ResourceNotFound)(Exception)?:/

export const sns = new Service('SNS', (config) => new SNSClient(config), {
  missing: NOT_FOUND,
  passing: /^(ConcurrentAccess|StaleTag)\w*:|PrincipalNotFound|is not a valid role to allow SNS/,
})
