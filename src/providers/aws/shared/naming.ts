import type { Call, NameOptions } from '../../../resource/handlers.ts'
import type { Caller } from './step.ts'

export interface Name {
  readonly name: string
  /** The user chose it, so something else may hold it. A generated name is itself the proof of ownership. */
  readonly fixed: boolean
}

export function nameFor(call: Call<unknown>, given: string | undefined, options: NameOptions, suffix = ''): Name {
  if (given !== undefined) return { name: given, fixed: true }
  return {
    name: call.generateName({ ...options, maxLength: options.maxLength - suffix.length }) + suffix,
    fixed: false,
  }
}

export function arnOf({ stack: { binding } }: Caller, service: string, resource: string): string {
  return `arn:${binding.partition}:${service}:${service === 'iam' ? '' : binding.region}:${binding.account}:${resource}`
}

/** The parts of an ARN; `undefined` for any other text. */
export function parseArn(
  arn: string,
): { partition: string; service: string; region: string; account: string; resource: string } | undefined {
  const [prefix, partition = '', service = '', region = '', account = '', ...rest] = arn.split(':')
  return prefix === 'arn' && rest.length > 0
    ? { partition, service, region, account, resource: rest.join(':') }
    : undefined
}

export function urlSuffix({ stack: { binding } }: Caller): string {
  return binding.partition === 'aws-cn' ? 'amazonaws.com.cn' : 'amazonaws.com'
}
