import type { FixedIp } from '../client/collections.ts'
import { type PortProps, handlers as port } from '../neutron/port.ts'
import { defineAwsType } from './facts.ts'
import { fromNeutronTags, neutronLabels, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type NetworkInterface = Tagged & {
  readonly SubnetId: string
  readonly PrivateIpAddress?: string
  readonly GroupSet?: readonly string[]
  readonly Description?: string
}

export default defineAwsType(
  {
    type: 'AWS::EC2::NetworkInterface',
    properties: ['SubnetId', 'PrivateIpAddress', 'GroupSet', 'Description', 'Tags'],
    only: { SourceDestCheck: [true] },
    attributes: ['Id', 'PrimaryPrivateIpAddress', 'VpcId'],
  },
  translate<NetworkInterface, PortProps>(port, {
    to: ({ props, tags }) => ({
      ...neutronLabels({ props, tags }),
      description: props.Description,
      fixed_ips: [{ subnet: props.SubnetId, ip_address: props.PrivateIpAddress }],
      security_groups: props.GroupSet?.length ? props.GroupSet : undefined,
      allowed_address_pairs: [],
      admin_state_up: true,
      replacement_policy: 'AUTO',
    }),
    from: (live, call) => ({
      SubnetId: live.fixed_ips?.[0]?.subnet,
      PrivateIpAddress: live.fixed_ips?.[0]?.ip_address,
      GroupSet: live.security_groups ?? call.props.GroupSet,
      Description: live.description,
      Tags: observeTags(fromNeutronTags(live.tags), call),
    }),
    attributes: ({ fixed_ips, network_id }, id) => ({
      Id: id,
      VpcId: network_id,
      PrimaryPrivateIpAddress: (fixed_ips as readonly FixedIp[])[0]?.ip_address,
    }),
  }),
)
