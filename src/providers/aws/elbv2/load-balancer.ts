import {
  CreateLoadBalancerCommand,
  type CreateLoadBalancerInput,
  DeleteLoadBalancerCommand,
  DescribeLoadBalancerAttributesCommand,
  DescribeLoadBalancersCommand,
  type DescribeLoadBalancersInput,
  type LoadBalancer as Live,
  ModifyLoadBalancerAttributesCommand,
  SetIpAddressTypeCommand,
  SetSecurityGroupsCommand,
  SetSubnetsCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2'
import { type Call, done, ResourceError, type UpdateCall, wait } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recall, remember } from '../shared/memory.ts'
import { nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { initialTagList, type TagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { type Attributes, attributeChange, declaredAttributes } from './attributes.ts'
import { createAt, elb, liveTags, ownArn, type Place, retagElb } from './service.ts'

const PLAIN = ['IpAddressType', 'Scheme', 'SecurityGroups', 'Subnets', 'Type'] as const
const DEFAULTS = { IpAddressType: 'ipv4', Scheme: 'internet-facing', Type: 'application' } as const

interface LoadBalancer extends Pick<CreateLoadBalancerInput, (typeof PLAIN)[number]> {
  readonly Name?: string
  readonly LoadBalancerAttributes?: Attributes
  readonly Tags?: TagList
}

async function lookUp(call: Call<LoadBalancer>, query: DescribeLoadBalancersInput): Promise<Live | undefined> {
  return (await elb.find(call, new DescribeLoadBalancersCommand(query)))?.LoadBalancers?.[0]
}

const current = async (call: Call<LoadBalancer>, arn: string) =>
  visible(await lookUp(call, { LoadBalancerArns: [arn] }), arn)

function placeOf(call: Call<LoadBalancer>): Place {
  const name = nameFor(call, call.props.Name, { maxLength: 32 })
  return { ...name, arn: async () => (await lookUp(call, { Names: [name.name] }))?.LoadBalancerArn }
}

async function liveAttributes(call: Call<LoadBalancer>, LoadBalancerArn: string) {
  const { Attributes = [] } = await elb.get(call, new DescribeLoadBalancerAttributesCommand({ LoadBalancerArn }))
  return Attributes.map(({ Key, Value }) => ({ Key, Value }))
}

async function setAttributes(call: Call<LoadBalancer>, LoadBalancerArn: string, list: Attributes = []) {
  if (list.length > 0)
    await elb.send(call, new ModifyLoadBalancerAttributesCommand({ LoadBalancerArn, Attributes: [...list] }))
}

async function groupsOf(call: UpdateCall<LoadBalancer>): Promise<string[]> {
  const { SecurityGroups = [], Type = DEFAULTS.Type } = call.props
  if (SecurityGroups.length > 0 || Type !== 'application') return SecurityGroups
  const { defaultGroupOf } = await import('../ec2/security-group.ts')
  return [await defaultGroupOf(call, (await current(call, call.physicalId)).VpcId ?? '')]
}

const attributesOf = (live: Live) => ({
  ...pick(live, ['DNSName', 'LoadBalancerArn', 'LoadBalancerName']),
  CanonicalHostedZoneID: live.CanonicalHostedZoneId,
  LoadBalancerFullName: live.LoadBalancerArn?.split(':loadbalancer/')[1],
  SecurityGroups: live.SecurityGroups ?? [],
})

export default direct<LoadBalancer>({
  properties: ['Name', ...PLAIN, 'LoadBalancerAttributes', 'Tags'],

  async create(call) {
    const place = placeOf(call)
    const input = { ...pick(call.props, PLAIN), Name: place.name, Tags: initialTagList(call, place.fixed) }
    const make = async () =>
      (await elb.send(call, new CreateLoadBalancerCommand(input))).LoadBalancers?.[0]?.LoadBalancerArn
    const physicalId = await createAt(call, place, make)
    if (!recall(call, 'born'))
      return wait(0, {
        physicalId,
        memory: remember(call, { arn: physicalId, born: await liveAttributes(call, physicalId) }),
      })
    const live = await current(call, physicalId)
    if (live.State?.Code === 'provisioning') return poll(call, { cancellable: true })
    if (live.State?.Code === 'failed') throw new ResourceError(`${place.name} failed: ${live.State.Reason}`)
    await setAttributes(call, physicalId, call.props.LoadBalancerAttributes)
    return done({ physicalId, attributes: attributesOf(live) })
  },

  find: (call) => ownArn(call, placeOf(call)),

  async read(call) {
    const arn = call.physicalId
    const found = await lookUp(call, { LoadBalancerArns: [arn] })
    if (!found) return undefined
    const [attributes, Tags] = await Promise.all([liveAttributes(call, arn), liveTags(call, arn)])
    const live = {
      ...pick(found, ['IpAddressType', 'Scheme', 'Type']),
      ...whereDeclared(call.props, { Name: found.LoadBalancerName, SecurityGroups: found.SecurityGroups }),
      Subnets: found.AvailabilityZones?.map(({ SubnetId }) => SubnetId),
      LoadBalancerAttributes: declaredAttributes(call.props.LoadBalancerAttributes, attributes),
      Tags,
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: attributesOf(found) }
  },

  async update(call) {
    const [LoadBalancerArn, { Subnets, IpAddressType = DEFAULTS.IpAddressType }] = [call.physicalId, call.props]
    const SecurityGroups = touches(call, 'SecurityGroups') ? await groupsOf(call) : undefined
    if (SecurityGroups) await elb.send(call, new SetSecurityGroupsCommand({ LoadBalancerArn, SecurityGroups }))
    if (touches(call, 'Subnets')) await elb.send(call, new SetSubnetsCommand({ LoadBalancerArn, Subnets }))
    if (touches(call, 'IpAddressType'))
      await elb.send(call, new SetIpAddressTypeCommand({ LoadBalancerArn, IpAddressType }))
    const { Attributes, note } = attributeChange(call, (props) => props.LoadBalancerAttributes)
    await setAttributes(call, LoadBalancerArn, Attributes)
    await retagElb(call)
    return done({ attributes: SecurityGroups && { SecurityGroups }, note })
  },

  async delete(call) {
    await elb.remove(call, new DeleteLoadBalancerCommand({ LoadBalancerArn: call.physicalId }))
    return done()
  },
})
