import { mapsIn } from '../../../catalog/rules/patterns.ts'
import { isMap, type Props } from '../../../model/value.ts'
import type { Call } from '../../../resource/handlers.ts'
import { cloudOf } from '../client/cloud.ts'
import { subnets } from '../client/collections.ts'
import { handlers as server } from '../nova/server.ts'
import type { ServerProps } from '../nova/server-facts.ts'
import { asText } from '../shared/labels.ts'
import { stageOf } from '../shared/steps.ts'
import { defineAwsType, otherKeys } from './facts.ts'
import { allTags, noteIn, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type Instance = Tagged & {
  readonly ImageId: string
  readonly InstanceType: string
  readonly KeyName?: string
  readonly UserData?: string
  readonly AvailabilityZone?: string
  readonly SubnetId?: string
  readonly PrivateIpAddress?: string
  readonly SecurityGroupIds?: readonly string[]
  readonly SecurityGroups?: readonly string[]
  readonly NetworkInterfaces?: readonly { readonly NetworkInterfaceId: string; readonly DeviceIndex: string }[]
}

function networksOf({ SubnetId, PrivateIpAddress, NetworkInterfaces = [] }: Instance): ServerProps['networks'] {
  if (SubnetId) return [{ subnet: SubnetId, fixed_ip: PrivateIpAddress }]
  const inOrder = NetworkInterfaces.toSorted((a, b) => Number(a.DeviceIndex) - Number(b.DeviceIndex))
  return inOrder.map(({ NetworkInterfaceId }) => ({ port: NetworkInterfaceId }))
}

/** As on AWS, an instance starts in its subnet's zone. */
async function placed(call: Call<ServerProps>): Promise<Call<ServerProps>> {
  const subnet = call.props.networks[0]?.subnet
  if (!subnet || call.props.availability_zone || stageOf(call).id) return call
  const availability_zone = noteIn((await cloudOf(call).find(subnets, subnet))?.tags, 'zone')
  return { ...call, props: { ...call.props, availability_zone } }
}

function validate(props: Props): string[] {
  const interfaces = mapsIn(props.NetworkInterfaces)
  const has = (key: string) => props[key] !== undefined
  const problems = otherKeys('NetworkInterfaces', interfaces, ['NetworkInterfaceId', 'DeviceIndex'])
  if (interfaces.some((entry) => entry.NetworkInterfaceId === undefined))
    problems.push('Each of NetworkInterfaces needs NetworkInterfaceId on OpenStack.')
  if (interfaces.length > 0 && ['SubnetId', 'SecurityGroupIds', 'SecurityGroups'].some(has))
    problems.push('NetworkInterfaces cannot be given with a subnet or security groups.')
  if (has('PrivateIpAddress') && !has('SubnetId')) problems.push('PrivateIpAddress needs SubnetId on OpenStack.')
  return problems
}

export default defineAwsType(
  {
    type: 'AWS::EC2::Instance',
    properties:
      'ImageId InstanceType KeyName UserData AvailabilityZone SubnetId PrivateIpAddress SecurityGroupIds SecurityGroups NetworkInterfaces Tags'.split(
        ' ',
      ),
    required: ['ImageId', 'InstanceType'],
    only: { SourceDestCheck: [true] },
    changes: {
      InstanceType: 'some-interruption',
      UserData: {
        worst: 'some-interruption',
        summary: 'Nova takes new user data only in a rebuild, which rewrites the root disk',
        // AWS keeps the disk, so the author of the template does not expect to lose it.
        decide: () => ({
          effect: 'some-interruption',
          losesData: true,
          note: 'the server is rebuilt, which rewrites its root disk',
        }),
      },
    },
    attributes: ['InstanceId', 'AvailabilityZone', 'PrivateIp'],
    validate,
    notes: ['New UserData rebuilds the server, which rewrites its root disk.'],
  },
  translate<Instance, ServerProps>(
    { ...server, create: async (call) => server.create(await placed(call)) },
    {
      to: ({ props, tags }) => ({
        name: allTags({ props, tags }).Name,
        metadata: allTags({ props, tags }),
        tags: [],
        image: props.ImageId,
        flavor: props.InstanceType,
        key_name: props.KeyName,
        availability_zone: props.AvailabilityZone,
        user_data: '',
        user_data_base64: props.UserData,
        user_data_format: 'RAW',
        networks: networksOf(props),
        security_groups: [...(props.SecurityGroupIds ?? []), ...(props.SecurityGroups ?? [])],
        flavor_update_policy: 'RESIZE',
        image_update_policy: 'REPLACE',
        user_data_update_policy: 'REBUILD',
      }),
      from: (live, call) => ({
        ImageId: live.image,
        InstanceType: live.flavor,
        KeyName: live.key_name,
        AvailabilityZone: live.availability_zone,
        SecurityGroupIds:
          call.props.SecurityGroupIds &&
          live.security_groups?.filter((group) => !call.props.SecurityGroups?.includes(group)),
        Tags: observeTags(asText(live.metadata ?? {}), call),
      }),
      attributes: ({ first_address, show }, id) => ({
        InstanceId: id,
        PrivateIp: first_address,
        AvailabilityZone: isMap(show) ? show['OS-EXT-AZ:availability_zone'] : undefined,
      }),
    },
  ),
)
