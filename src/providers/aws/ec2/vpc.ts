import {
  CreateVpcCommand,
  DeleteVpcCommand,
  DescribeVpcAttributeCommand,
  DescribeVpcsCommand,
  type Vpc as Live,
  ModifyVpcAttributeCommand,
  ModifyVpcTenancyCommand,
  type Tenancy,
} from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { rangeAs } from './cidr.ts'
import { deleteOnceFree } from './interfaces.ts'
import { acls } from './network-acl.ts'
import { defaultGroupOf } from './security-group.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

interface Vpc {
  readonly CidrBlock?: string
  readonly EnableDnsHostnames?: boolean
  readonly EnableDnsSupport?: boolean
  readonly InstanceTenancy?: Tenancy
  readonly Tags?: TagList
}

const DNS = { EnableDnsSupport: true, EnableDnsHostnames: false }

const vpcs = new Tagged<Live>({
  resourceType: 'vpc',
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeVpcsCommand({ VpcIds: ids, Filters, NextToken }),
      (page) => page.Vpcs,
    ),
  idOf: (vpc) => vpc.VpcId,
})

/** One attribute a call. Host names need DNS support, so that goes on first and off last. */
async function setDns(call: Call<Vpc>, VpcId: string, keys: (keyof typeof DNS)[]): Promise<void> {
  for (const key of call.props.EnableDnsSupport === false ? keys.toReversed() : keys)
    await ec2.send(call, new ModifyVpcAttributeCommand({ VpcId, [key]: { Value: call.props[key] ?? DNS[key] } }))
}

async function attributesOf(call: Call<Vpc>, vpc: Live) {
  const { VpcId = '' } = vpc
  const [acl, group] = await Promise.all([
    acls.search(call, { 'vpc-id': VpcId, default: 'true' }),
    defaultGroupOf(call, VpcId),
  ])
  return {
    VpcId,
    CidrBlock: vpc.CidrBlock,
    CidrBlockAssociations: vpc.CidrBlockAssociationSet?.map(({ AssociationId = '' }) => AssociationId) ?? [],
    Ipv6CidrBlocks: vpc.Ipv6CidrBlockAssociationSet?.map(({ Ipv6CidrBlock = '' }) => Ipv6CidrBlock) ?? [],
    DefaultNetworkAcl: visible(acl, `The default network ACL of ${VpcId}`).NetworkAclId,
    DefaultSecurityGroup: group,
  }
}

export default direct<Vpc>({
  properties: ['CidrBlock', 'InstanceTenancy', ...keysOf(DNS), 'Tags'],

  create: (call) =>
    vpcs.create(
      call,
      async (tags) => {
        const input = { ...pick(call.props, ['CidrBlock', 'InstanceTenancy']), ...tags }
        return (await ec2.send(call, new CreateVpcCommand(input))).Vpc?.VpcId
      },
      async (physicalId) => {
        const vpc = visible(await vpcs.get(call, physicalId), physicalId)
        if (vpc.State !== 'available') return poll(call, { physicalId })
        const unusual = keysOf(DNS).filter((key) => call.props[key] === !DNS[key])
        await setDns(call, physicalId, unusual)
        return done({ physicalId, attributes: await attributesOf(call, vpc) })
      },
    ),

  find: (call) => vpcs.find(call),

  async read(call) {
    const VpcId = call.physicalId
    const vpc = await vpcs.get(call, VpcId)
    if (!vpc) return undefined
    const [support, hostnames, attributes] = await Promise.all([
      ec2.get(call, new DescribeVpcAttributeCommand({ VpcId, Attribute: 'enableDnsSupport' })),
      ec2.get(call, new DescribeVpcAttributeCommand({ VpcId, Attribute: 'enableDnsHostnames' })),
      attributesOf(call, vpc),
    ])
    const live = {
      CidrBlock: rangeAs(call.props.CidrBlock, vpc.CidrBlock),
      InstanceTenancy: vpc.InstanceTenancy,
      EnableDnsSupport: support.EnableDnsSupport?.Value,
      EnableDnsHostnames: hostnames.EnableDnsHostnames?.Value,
      Tags: liveTags(call, vpc),
    }
    return { props: observed(call.props, live, { ...DNS, InstanceTenancy: 'default' }), attributes }
  },

  async update(call) {
    const VpcId = call.physicalId
    const { InstanceTenancy = 'default' } = call.props
    const live = touches(call, 'InstanceTenancy') ? visible(await vpcs.get(call, VpcId), VpcId) : undefined
    const differs = live !== undefined && live.InstanceTenancy !== InstanceTenancy
    if (differs && InstanceTenancy === 'default')
      await ec2.send(call, new ModifyVpcTenancyCommand({ VpcId, InstanceTenancy: 'default' }))
    const changed = keysOf(DNS).filter((key) => touches(call, key))
    await setDns(call, VpcId, changed)
    await retagEc2(call)
    const stays = differs && InstanceTenancy !== 'default'
    return done(stays ? { note: 'InstanceTenancy stays default: a VPC cannot become dedicated again.' } : {})
  },

  delete: (call) =>
    deleteOnceFree(call, new DeleteVpcCommand({ VpcId: call.physicalId }), { 'vpc-id': call.physicalId }),
})
