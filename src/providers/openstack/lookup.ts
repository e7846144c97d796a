import type { LookupKind, StackContext } from '../../model/stack-context.ts'
import { type Json, own } from '../../model/value.ts'
import { type Cloud, type Collection, cloudOf } from './client/cloud.ts'
import * as all from './client/collections.ts'
import { candidates } from './shared/references.ts'

type Test = (cloud: Cloud, value: string) => Promise<boolean>

async function zones(cloud: Cloud): Promise<string[]> {
  type Answer = { availabilityZoneInfo: { zoneName: string; zoneState: { available: boolean } }[] }
  const { availabilityZoneInfo } = await cloud.json<Answer>('Nova', 'GET', '/os-availability-zone')
  return availabilityZoneInfo
    .filter(({ zoneState }) => zoneState.available)
    .map(({ zoneName }) => zoneName)
    .sort()
}

function among(of: Collection<all.Named>): Test {
  return async (cloud, value) => (await candidates(cloud, of, value)).length > 0
}

/** Of two references, as a JSON list: false when both mean one and the same thing. */
function another(of: Collection<all.Named>): Test {
  return async (cloud, pair) => {
    const found = await Promise.all((JSON.parse(pair) as string[]).map((reference) => candidates(cloud, of, reference)))
    return found.some((items) => items.length !== 1 || items[0]?.id !== found[0]?.[0]?.id)
  }
}

const keyPair: Test = async (cloud, name) => (await cloud.find(all.keyPairs, name)) !== undefined

/** The doubts of a plan, HOT's custom constraints and CloudFormation's parameter types. */
const EXISTS: { readonly [kind: string]: Test } = {
  'another flavor': another(all.flavors),
  'another image': another(all.images),
  'nova.flavor': among(all.flavors),
  'nova.server': among(all.servers),
  'nova.keypair': keyPair,
  'glance.image': among(all.images),
  'neutron.network': among(all.networks),
  'neutron.subnet': among(all.subnets),
  'neutron.port': among(all.ports),
  'neutron.router': among(all.routers),
  'neutron.security_group': among(all.securityGroups),
  'cinder.volume': among(all.volumes),
  'cinder.snapshot': among(all.snapshots),
  'cinder.vtype': among(all.volumeTypes),
  'AWS::EC2::AvailabilityZone::Name': async (cloud, name) => (await zones(cloud)).includes(name),
  'AWS::EC2::Image::Id': among(all.images),
  'AWS::EC2::Instance::Id': among(all.servers),
  'AWS::EC2::KeyPair::KeyName': keyPair,
  'AWS::EC2::SecurityGroup::GroupName': among(all.securityGroups),
  'AWS::EC2::SecurityGroup::Id': among(all.securityGroups),
  'AWS::EC2::Subnet::Id': among(all.subnets),
  'AWS::EC2::Volume::Id': among(all.volumes),
  'AWS::EC2::VPC::Id': among(all.networks),
}

export async function lookup(kind: LookupKind, key: string, stack: StackContext): Promise<Json | undefined> {
  if (kind === 'zones') return key === '' || key === stack.binding.region ? zones(cloudOf({ stack })) : undefined
  if (kind !== 'exists') return undefined
  const [what = '', value = ''] = key.split(/=(.*)/s)
  return own(EXISTS, what)?.(cloudOf({ stack }), value)
}
