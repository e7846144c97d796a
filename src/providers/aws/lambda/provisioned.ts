import {
  DeleteProvisionedConcurrencyConfigCommand,
  GetProvisionedConcurrencyConfigCommand,
  PutProvisionedConcurrencyConfigCommand,
} from '@aws-sdk/client-lambda'
import { type Call, ResourceError } from '../../../resource/handlers.ts'
import { PENDING } from '../shared/waiting.ts'
import { lambda, qualified } from './service.ts'

/** Provisioned concurrency, which versions and aliases have alike. */
export interface Provisioned {
  readonly ProvisionedConcurrencyConfig?: { readonly ProvisionedConcurrentExecutions: number }
}

export function provision(call: Call<Provisioned>, arn: string): Promise<unknown> {
  const config = call.props.ProvisionedConcurrencyConfig
  return config
    ? lambda.send(call, new PutProvisionedConcurrencyConfigCommand({ ...qualified(arn), ...config }))
    : lambda.remove(call, new DeleteProvisionedConcurrencyConfigCommand(qualified(arn)))
}

export async function provisioned(call: Call<Provisioned>, arn: string): Promise<typeof PENDING | undefined> {
  if (!call.props.ProvisionedConcurrencyConfig) return undefined
  const { Status, StatusReason } = await lambda.get(call, new GetProvisionedConcurrencyConfigCommand(qualified(arn)))
  if (Status === 'FAILED') throw new ResourceError(`Provisioned concurrency failed: ${StatusReason}`)
  return Status === 'READY' ? undefined : PENDING
}

/** Read only where the template declares it: elsewhere Application Auto Scaling may be in charge of it. */
export async function liveProvision(call: Call<Provisioned>, arn: string): Promise<object> {
  if (!call.props.ProvisionedConcurrencyConfig) return {}
  const found = await lambda.find(call, new GetProvisionedConcurrencyConfigCommand(qualified(arn)))
  const ProvisionedConcurrentExecutions = found?.RequestedProvisionedConcurrentExecutions
  return { ProvisionedConcurrencyConfig: { ProvisionedConcurrentExecutions } }
}
