import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts'
import { AnnealError } from '../../model/errors.ts'
import type { Binding } from '../../model/stack-context.ts'
import type { JsonMap } from '../../model/value.ts'
import { present } from './shared/errors.ts'
import { parseArn } from './shared/naming.ts'
import { Service } from './shared/service.ts'
import { persistently } from './shared/step.ts'

const sts = new Service('STS', (config) => new STSClient(config), { missing: /^NoSuchEntity:/ })

export async function configuredRegion(): Promise<string> {
  const fromEnvironment = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION
  if (fromEnvironment) return fromEnvironment
  return new STSClient().config.region().catch((cause: unknown) => {
    throw new AnnealError('No AWS region is set. Set AWS_REGION, or a region in your AWS profile.', { cause })
  })
}

export async function bind(access: JsonMap): Promise<Binding> {
  const endpoint = process.env.AWS_ENDPOINT_URL?.replace(/\/+$/, '') || undefined
  const place = {
    target: 'aws',
    region: typeof access.region === 'string' ? access.region : await configuredRegion(),
    ...(endpoint && { endpoint }),
  }
  const stack = { binding: { ...place, account: '', partition: '' }, access }
  return persistently('learn which AWS account this is', async () => {
    const { Account, Arn = '' } = await sts.get({ stack }, new GetCallerIdentityCommand({}))
    return { ...place, account: present(Account, 'an account'), partition: parseArn(Arn)?.partition ?? 'aws' }
  })
}
