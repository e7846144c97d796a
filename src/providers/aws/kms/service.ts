import { KMSClient } from '@aws-sdk/client-kms'
import { Service } from '../shared/service.ts'

export const NOT_FOUND = /^NotFoundException:/

export const kms = new Service('KMS', (config) => new KMSClient(config), {
  missing: NOT_FOUND,
  passing: /^MalformedPolicyDocumentException:.*invalid principals/,
})
