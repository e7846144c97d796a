import {
  DescribeAvailabilityZonesCommand,
  DescribeImagesCommand,
  DescribeInstancesCommand,
  DescribeKeyPairsCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  DescribeVolumesCommand,
  DescribeVpcsCommand,
} from '@aws-sdk/client-ec2'
import { own } from '../../../model/value.ts'
import { ec2, where } from '../ec2/service.ts'
import { ignoring } from '../shared/errors.ts'
import { type Command, inRegion } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

/** As `Fn::GetAZs`: the zones that have a default subnet, or all of them if none has. */
export async function zones(caller: Caller, region: string): Promise<string[]> {
  const there = inRegion(caller, region)
  const [{ AvailabilityZones = [] }, { Subnets = [] }] = await Promise.all([
    ec2.get(there, new DescribeAvailabilityZonesCommand(where({ 'zone-type': 'availability-zone' }))),
    ec2.get(there, new DescribeSubnetsCommand(where({ 'default-for-az': 'true' }))),
  ])
  const names = AvailabilityZones.map(({ ZoneName = '' }) => ZoneName).sort()
  const withDefault = names.filter((name) => Subnets.some((subnet) => subnet.AvailabilityZone === name))
  return withDefault.length > 0 ? withDefault : names
}

const QUESTIONS: { readonly [type: string]: (value: string) => Command<object> } = {
  'AvailabilityZone::Name': (name) => new DescribeAvailabilityZonesCommand(where({ 'zone-name': name })),
  'Image::Id': (id) => new DescribeImagesCommand({ ImageIds: [id] }),
  'Instance::Id': (id) => new DescribeInstancesCommand({ InstanceIds: [id] }),
  'KeyPair::KeyName': (name) => new DescribeKeyPairsCommand({ KeyNames: [name] }),
  'SecurityGroup::GroupName': (name) => new DescribeSecurityGroupsCommand(where({ 'group-name': name })),
  'SecurityGroup::Id': (id) => new DescribeSecurityGroupsCommand({ GroupIds: [id] }),
  'Subnet::Id': (id) => new DescribeSubnetsCommand({ SubnetIds: [id] }),
  'Volume::Id': (id) => new DescribeVolumesCommand({ VolumeIds: [id] }),
  'VPC::Id': (id) => new DescribeVpcsCommand({ VpcIds: [id] }),
}

/** `type` is what follows `AWS::EC2::` in a parameter's type. */
export async function existsInEc2(caller: Caller, type: string, value: string): Promise<boolean | undefined> {
  const command = own(QUESTIONS, type)?.(value)
  if (!command) return undefined
  const answer = await ec2
    .find(caller, command)
    .catch(ignoring(/^(Invalid\w+\.(Malformed|Unavailable)|InvalidParameterValue):/))
  return Object.values(answer ?? {}).some((part) => Array.isArray(part) && part.length > 0)
}
