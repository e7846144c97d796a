import type { ResourceType } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'

/** An AWS type keeps AWS's whole property table, so it says which part of that it honours. */
export type ServedType = ResourceType & { readonly honoured?: readonly string[]; readonly notes?: readonly string[] }

/** Without `records` a type serves only for its facts. */
export const TYPES: { readonly [type: string]: (records?: Records) => Promise<{ readonly default: ServedType }> } = {
  'OS::Nova::Server': () => import('./nova/server.ts'),
  'OS::Nova::KeyPair': () => import('./nova/key-pair.ts'),
  'OS::Nova::ServerGroup': () => import('./nova/server-group.ts'),
  'OS::Neutron::Net': () => import('./neutron/net.ts'),
  'OS::Neutron::Subnet': () => import('./neutron/subnet.ts'),
  'OS::Neutron::Port': () => import('./neutron/port.ts'),
  'OS::Neutron::Router': () => import('./neutron/router.ts'),
  'OS::Neutron::RouterInterface': () => import('./neutron/router-interface.ts'),
  'OS::Neutron::FloatingIP': () => import('./neutron/floating-ip.ts'),
  'OS::Neutron::FloatingIPAssociation': () => import('./neutron/floating-ip-association.ts'),
  'OS::Neutron::SecurityGroup': () => import('./neutron/security-group.ts'),
  'OS::Neutron::SecurityGroupRule': () => import('./neutron/security-group-rule.ts'),
  'OS::Cinder::Volume': () => import('./cinder/volume.ts'),
  'OS::Cinder::VolumeAttachment': () => import('./cinder/volume-attachment.ts'),
  'OS::Swift::Container': () => import('./swift/container.ts'),
  'AWS::EC2::Instance': () => import('./aws/instance.ts'),
  'AWS::EC2::Volume': () => import('./aws/volume.ts'),
  'AWS::EC2::VolumeAttachment': () => import('./aws/volume-attachment.ts'),
  'AWS::EC2::VPC': () => import('./aws/vpc.ts'),
  'AWS::EC2::Subnet': () => import('./aws/subnet.ts'),
  'AWS::EC2::InternetGateway': () => import('./aws/internet-gateway.ts'),
  'AWS::EC2::VPCGatewayAttachment': () => import('./aws/vpc-gateway-attachment.ts'),
  'AWS::EC2::RouteTable': () => import('./aws/route-table.ts'),
  'AWS::EC2::SubnetRouteTableAssociation': () => import('./aws/subnet-route-table-association.ts'),
  'AWS::EC2::SecurityGroup': () => import('./aws/security-group.ts'),
  'AWS::EC2::NetworkInterface': () => import('./aws/network-interface.ts'),
  'AWS::EC2::EIP': () => import('./aws/eip.ts'),
  'AWS::EC2::EIPAssociation': () => import('./aws/eip-association.ts'),
  'AWS::AutoScaling::AutoScalingGroup': async (records) => ({
    default: (await import('./aws/auto-scaling-group.ts')).autoScalingGroup(records),
  }),
  'AWS::AutoScaling::LaunchConfiguration': async (records) => ({
    default: (await import('./aws/launch-configuration.ts')).launchConfiguration(records),
  }),
  'AWS::S3::Bucket': () => import('./aws/bucket.ts'),
}
