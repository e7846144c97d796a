import { GetParameterCommand } from '@aws-sdk/client-ssm'
import { ResourceError } from '../../../resource/handlers.ts'
import type { Caller } from '../shared/step.ts'
import { ssm } from '../ssm/service.ts'

async function parameter(caller: Caller, Name: string, WithDecryption: boolean) {
  return (await ssm.find(caller, new GetParameterCommand({ Name, WithDecryption })))?.Parameter
}

export async function plainParameter(caller: Caller, name: string): Promise<string | undefined> {
  const found = await parameter(caller, name, false)
  if (found?.Type === 'SecureString') throw new ResourceError('it is a SecureString, which only ssm-secure may read')
  return found?.Value
}

export async function secureParameter(caller: Caller, name: string): Promise<string | undefined> {
  const found = await parameter(caller, name, true)
  if (found && found.Type !== 'SecureString') throw new ResourceError('it is not a SecureString')
  return found?.Value
}

export async function hasParameter(caller: Caller, name: string): Promise<boolean> {
  return (await parameter(caller, name, false)) !== undefined
}
