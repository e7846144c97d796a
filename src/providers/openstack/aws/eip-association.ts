import type { Props } from '../../../model/value.ts'
import { type AssociationProps, handlers as association } from '../neutron/floating-ip-association.ts'
import { defineAwsType } from './facts.ts'
import { translate } from './translate.ts'

type Association = {
  readonly AllocationId?: string
  readonly EIP?: string
  readonly InstanceId?: string
  readonly NetworkInterfaceId?: string
  readonly PrivateIpAddress?: string
}

function oneOfTwo(props: Props, a: string, b: string): string[] {
  return (props[a] === undefined) === (props[b] === undefined) ? [`Give either ${a} or ${b}.`] : []
}

export default defineAwsType(
  {
    type: 'AWS::EC2::EIPAssociation',
    properties: ['AllocationId', 'EIP', 'InstanceId', 'NetworkInterfaceId', 'PrivateIpAddress'],
    validate: (props) => [
      ...oneOfTwo(props, 'AllocationId', 'EIP'),
      ...oneOfTwo(props, 'InstanceId', 'NetworkInterfaceId'),
    ],
  },
  translate<Association, AssociationProps>(association, {
    to: ({ props }) => ({
      floatingip_id: props.AllocationId ?? props.EIP ?? '',
      server_id: props.InstanceId,
      port_id: props.NetworkInterfaceId,
      fixed_ip_address: props.PrivateIpAddress,
    }),
  }),
)
