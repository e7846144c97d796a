import {
  AssociateSubnetCidrBlockCommand,
  CreateSubnetCommand,
  DeleteSubnetCommand,
  DescribeSubnetsCommand,
  DisassociateSubnetCidrBlockCommand,
  type Subnet as Live,
  ModifySubnetAttributeCommand,
} from '@aws-sdk/client-ec2'
import { type Call, done, ResourceError, wait } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { rangeAs, sameRange } from './cidr.ts'
import { deleteOnceFree } from './interfaces.ts'
import { aclAssociationOf } from './network-acl.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

const FIXED = ['VpcId', 'CidrBlock', 'AvailabilityZone', 'AvailabilityZoneId'] as const
const FLAGS = { MapPublicIpOnLaunch: false, AssignIpv6AddressOnCreation: false }

type Subnet = Pick<Live, (typeof FIXED)[number] | keyof typeof FLAGS> & {
  readonly VpcId: string
  readonly Ipv6CidrBlock?: string
  readonly Tags?: TagList
}

export const subnets = new Tagged<Live>({
  resourceType: 'subnet',
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeSubnetsCommand({ SubnetIds: ids, Filters, NextToken }),
      (page) => page.Subnets,
    ),
  idOf: (subnet) => subnet.SubnetId,
})

const ipv6Of = (subnet: Live) =>
  subnet.Ipv6CidrBlockAssociationSet?.find(
    ({ Ipv6CidrBlockState }) => !/disassociat|fail/.test(Ipv6CidrBlockState?.State ?? ''),
  )

const isMoving = (subnet: Live) =>
  subnet.Ipv6CidrBlockAssociationSet?.some(({ Ipv6CidrBlockState }) => Ipv6CidrBlockState?.State?.endsWith('ing'))

/** Whether a range that was asked for is in force yet. It throws if that has failed. */
function hasRange(subnet: Live, range: string): boolean {
  if (isMoving(subnet)) return false
  if (ipv6Of(subnet)) return true
  const failed = subnet.Ipv6CidrBlockAssociationSet?.find(
    (one) => sameRange(one.Ipv6CidrBlock, range) && one.Ipv6CidrBlockState?.State === 'failed',
  )
  if (failed) throw new ResourceError(`${range} could not be associated: ${failed.Ipv6CidrBlockState?.StatusMessage}`)
  return false
}

/** The API takes one attribute a call. */
async function setFlags(call: Call<Subnet>, SubnetId: string, applies: (key: keyof typeof FLAGS) => unknown) {
  for (const key of keysOf(FLAGS).filter(applies))
    await ec2.send(call, new ModifySubnetAttributeCommand({ SubnetId, [key]: { Value: call.props[key] ?? false } }))
}

async function attributesOf(call: Call<Subnet>, subnet: Live) {
  const range = ipv6Of(subnet)?.Ipv6CidrBlock
  return {
    ...pick(subnet, [...FIXED, 'SubnetId']),
    Ipv6CidrBlocks: range ? [range] : [],
    NetworkAclAssociationId: (await aclAssociationOf(call, subnet.SubnetId ?? '')).NetworkAclAssociationId,
  }
}

export default direct<Subnet>({
  properties: [...FIXED, ...keysOf(FLAGS), 'Ipv6CidrBlock', 'Tags'],

  create: (call) =>
    subnets.create(
      call,
      async (tags) => {
        const input = { ...pick(call.props, [...FIXED, 'Ipv6CidrBlock']), ...tags }
        return (await ec2.send(call, new CreateSubnetCommand(input))).Subnet?.SubnetId
      },
      async (physicalId) => {
        const subnet = visible(await subnets.get(call, physicalId), physicalId)
        if (subnet.State === 'pending') return poll(call, { physicalId })
        if (subnet.State !== 'available') throw new ResourceError(`${physicalId} is ${subnet.State}.`)
        if (call.props.Ipv6CidrBlock && !hasRange(subnet, call.props.Ipv6CidrBlock)) return poll(call, { physicalId })
        await setFlags(call, physicalId, (key) => call.props[key])
        return done({ physicalId, attributes: await attributesOf(call, subnet) })
      },
    ),

  find: (call) => subnets.find(call),

  async read(call) {
    const subnet = await subnets.get(call, call.physicalId)
    if (!subnet) return undefined
    const live = {
      ...pick(subnet, ['VpcId', ...keysOf(FLAGS)]),
      ...whereDeclared(call.props, {
        ...pick(subnet, ['AvailabilityZone', 'AvailabilityZoneId']),
        // A SubnetCidrBlock resource may have added it.
        Ipv6CidrBlock: rangeAs(call.props.Ipv6CidrBlock, ipv6Of(subnet)?.Ipv6CidrBlock),
      }),
      CidrBlock: rangeAs(call.props.CidrBlock, subnet.CidrBlock),
      Tags: liveTags(call, subnet),
    }
    return { props: observed(call.props, live, FLAGS), attributes: await attributesOf(call, subnet) }
  },

  async update(call) {
    const [SubnetId, { Ipv6CidrBlock }] = [call.physicalId, call.props]
    const movesRange = touches(call, 'Ipv6CidrBlock')
    const live = movesRange ? visible(await subnets.get(call, SubnetId), SubnetId) : undefined
    if (live && isMoving(live)) return poll(call)
    const held = live && ipv6Of(live)
    if (held && Ipv6CidrBlock && !sameRange(held.Ipv6CidrBlock, Ipv6CidrBlock)) return { kind: 'needs-replacement' }
    if (live && Ipv6CidrBlock && !held && !call.resume) {
      await ec2.send(call, new AssociateSubnetCidrBlockCommand({ SubnetId, Ipv6CidrBlock }))
      return wait(0, { resume: 'associating' })
    }
    if (live && Ipv6CidrBlock && !hasRange(live, Ipv6CidrBlock)) return poll(call)
    await setFlags(call, SubnetId, (key) => touches(call, key))
    if (held && !Ipv6CidrBlock)
      await ec2.remove(call, new DisassociateSubnetCidrBlockCommand({ AssociationId: held.AssociationId }))
    await retagEc2(call)
    return done(movesRange ? { attributes: { Ipv6CidrBlocks: Ipv6CidrBlock ? [Ipv6CidrBlock] : [] } } : {})
  },

  delete: (call) =>
    deleteOnceFree(call, new DeleteSubnetCommand({ SubnetId: call.physicalId }), { 'subnet-id': call.physicalId }),
})
