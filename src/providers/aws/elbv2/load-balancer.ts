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
import { poll, stages, until } from '../shared/waiting.ts'
import { type Attributes, attributeChange, declaredAttributes } from './attributes.ts'
import { createAt, elb, liveTags, ownArn, type Place, retagElb } from './service.ts'

const PLAIN = ['IpAddressType', 'Scheme', 'SecurityGroups', 'Subnets', 'Type'] as const
const DEFAULTS = { IpAddressType: 'ipv4', Scheme: 'internet-facing', Type: 'application' } as const
const MOST_ATTRIBUTES_A_CALL = 20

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
  const { name: given, fixed } = nameFor(call, call.props.Name, { maxLength: 32 })
  // The service keeps this prefix for itself, and a stack's name may have it.
  const name = fixed ? given : given.replace(/^(internal)-/i, '$1')
  return { name, fixed, arn: async () => (await lookUp(call, { Names: [name] }))?.LoadBalancerArn }
}

async function liveAttributes(call: Call<LoadBalancer>, LoadBalancerArn: string) {
  const { Attributes = [] } = await elb.get(call, new DescribeLoadBalancerAttributesCommand({ LoadBalancerArn }))
  return Attributes.map(({ Key, Value }) => ({ Key, Value }))
}

async function setAttributes(call: Call<LoadBalancer>, LoadBalancerArn: string, list: Attributes = []) {
  // In order, so that those of one log, which are checked together, stay side by side.
  const sorted = list.toSorted((a, b) => String(a.Key).localeCompare(String(b.Key)))
  while (sorted.length > 0) {
    const Attributes = sorted.splice(0, MOST_ATTRIBUTES_A_CALL)
    await elb.send(call, new ModifyLoadBalancerAttributesCommand({ LoadBalancerArn, Attributes }))
  }
}

function isProvisioned({ LoadBalancerName, State }: Live): boolean {
  if (State?.Code === 'failed') throw new ResourceError(`${LoadBalancerName} failed: ${State.Reason}`)
  return State?.Code !== 'provisioning'
}

async function groupsOf(call: UpdateCall<LoadBalancer>): Promise<string[]> {
  const { SecurityGroups = [], Type = DEFAULTS.Type } = call.props
  if (SecurityGroups.length > 0 || Type !== 'application') return SecurityGroups
  const { defaultGroupOf } = await import('../ec2/security-group.ts')
  return [await defaultGroupOf(call, (await current(call, call.physicalId)).VpcId ?? '')]
}

/** Every subnet of a dual-stack load balancer needs an IPv6 range, which decides the order. */
async function move(call: UpdateCall<LoadBalancer>): Promise<void> {
  const [LoadBalancerArn, { Subnets, IpAddressType = DEFAULTS.IpAddressType }] = [call.physicalId, call.props]
  const commands = [
    touches(call, 'Subnets') && new SetSubnetsCommand({ LoadBalancerArn, Subnets }),
    touches(call, 'IpAddressType') && new SetIpAddressTypeCommand({ LoadBalancerArn, IpAddressType }),
  ]
  for (const command of IpAddressType === 'ipv4' ? commands.toReversed() : commands)
    if (command) await elb.send<unknown>(call, command)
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
    if (!isProvisioned(live)) return poll(call, { cancellable: true })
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
    const LoadBalancerArn = call.physicalId
    if (touches(call, 'Subnets', 'IpAddressType')) {
      const waiting = await stages(call, {
        move: () => move(call),
        settle: until(async () => isProvisioned(await current(call, LoadBalancerArn))),
      })
      if (waiting) return waiting
    }
    const SecurityGroups = touches(call, 'SecurityGroups') ? await groupsOf(call) : undefined
    if (SecurityGroups) await elb.send(call, new SetSecurityGroupsCommand({ LoadBalancerArn, SecurityGroups }))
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
