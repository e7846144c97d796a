import type { Caller } from '../shared/step.ts'

/** Answers `PARAMETER_TYPE=VALUE`. A type that names nothing in the account always passes. */
export async function exists(caller: Caller, key: string): Promise<boolean> {
  const cut = key.indexOf('=')
  const [type, value] = [key.slice(0, cut).replace(/^List<(.*)>$/, '$1'), key.slice(cut + 1)]
  if (type === 'AWS::SSM::Parameter::Name')
    return value !== '' && (await import('./ssm.ts')).hasParameter(caller, value)
  if (type === 'AWS::Route53::HostedZone::Id')
    return value !== '' && (await import('../route53/zones.ts')).hasZone(caller, value)
  if (!type.startsWith('AWS::EC2::')) return true
  const { existsInEc2 } = await import('./ec2.ts')
  return value !== '' && ((await existsInEc2(caller, type.slice('AWS::EC2::'.length), value)) ?? true)
}
