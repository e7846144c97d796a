import { LambdaClient } from '@aws-sdk/client-lambda'
import { anyOf } from '../shared/errors.ts'
import { Service } from '../shared/service.ts'

/** A function, its policy and a mapping each take one change at a time. With a VPC or a stream, one takes minutes. */
export const BUSY =
  /^ResourceConflictException:.*(in progress|concurrent update|currently in the following state)|^ResourceInUseException:/i

const PASSING = [
  // A new role, or a new grant to it, takes some seconds to reach Lambda.
  /cannot be assumed by Lambda/,
  /execution role (does not|doesn't) have permission/,
  /reading from provided stream. The security token/,
  /Cannot access stream|ensure the role can perform/,
  /KMS key is invalid for CreateGrant|Lambda was unable to configure access to your environment variables/,
  /The provided principal was invalid/,
  /^ResourceNotReadyException:/,
  BUSY,
]

export const lambda = new Service('LAMBDA', (config) => new LambdaClient(config), {
  missing: /^(ResourceNotFoundException|ProvisionedConcurrencyConfigNotFoundException):/,
  throttled: /throttled by EC2/,
  passing: anyOf(PASSING, 'i'),
})

/** `FUNCTION_ARN:QUALIFIER`, taken apart. */
export function qualified(arn: string): { FunctionName: string; Qualifier: string } {
  const cut = arn.lastIndexOf(':')
  return { FunctionName: arn.slice(0, cut), Qualifier: arn.slice(cut + 1) }
}
