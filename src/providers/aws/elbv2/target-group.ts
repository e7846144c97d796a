import {
  CreateTargetGroupCommand,
  type CreateTargetGroupInput,
  DeleteTargetGroupCommand,
  DeregisterTargetsCommand,
  DescribeTargetGroupAttributesCommand,
  DescribeTargetGroupsCommand,
  type DescribeTargetGroupsInput,
  DescribeTargetHealthCommand,
  type TargetGroup as Live,
  ModifyTargetGroupAttributesCommand,
  ModifyTargetGroupCommand,
  RegisterTargetsCommand,
  type TargetDescription,
} from '@aws-sdk/client-elastic-load-balancing-v2'
import { type Call, done, type ExistingCall, wait } from '../../../resource/handlers.ts'
import { changedValues, memberChange, pick } from '../shared/changes.ts'
import { ignoring, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recall, remember } from '../shared/memory.ts'
import { nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { together } from '../shared/step.ts'
import { initialTagList, type TagList } from '../shared/tags.ts'
import { waitingOut } from '../shared/waiting.ts'
import { type Attributes, attributeChange, declaredAttributes } from './attributes.ts'
import { createAt, elb, liveTags, ownArn, type Place, retagElb } from './service.ts'

const FIXED = ['IpAddressType', 'Port', 'Protocol', 'ProtocolVersion', 'TargetType', 'VpcId'] as const
const HEALTH = [
  'HealthCheckEnabled',
  'HealthCheckIntervalSeconds',
  'HealthCheckPath',
  'HealthCheckPort',
  'HealthCheckProtocol',
  'HealthCheckTimeoutSeconds',
  'HealthyThresholdCount',
  'Matcher',
  'UnhealthyThresholdCount',
] as const

/** A deleted load balancer's listeners keep their target groups for a while. */
const LISTENERS_GO_WITHIN_MS = 2 * 60_000

type Health = Pick<CreateTargetGroupInput, (typeof HEALTH)[number]>

interface TargetGroup extends Health, Pick<CreateTargetGroupInput, (typeof FIXED)[number]> {
  readonly Name?: string
  readonly Tags?: TagList
  readonly TargetGroupAttributes?: Attributes
  readonly Targets?: TargetDescription[]
}

/** They depend on the protocol and the kind of target. */
function healthDefaults({ Protocol, ProtocolVersion, TargetType, HealthCheckProtocol }: TargetGroup): {
  [Key in keyof Required<Health>]: Health[Key]
} {
  const [isLambda, isWeb, isGrpc, isGeneve] = [
    TargetType === 'lambda',
    Protocol?.startsWith('HTTP'),
    ProtocolVersion === 'GRPC',
    Protocol === 'GENEVE',
  ]
  const asksByHttp = isLambda || isWeb || HealthCheckProtocol?.startsWith('HTTP')
  const networkTimeout = HealthCheckProtocol === 'HTTP' ? 6 : 10
  return {
    HealthCheckEnabled: !isLambda,
    HealthCheckIntervalSeconds: isLambda ? 35 : isGeneve ? 10 : 30,
    HealthCheckPath: isGrpc ? '/AWS.ALB/healthcheck' : asksByHttp ? '/' : undefined,
    HealthCheckPort: isLambda ? undefined : isGeneve ? '80' : 'traffic-port',
    HealthCheckProtocol: isLambda ? undefined : isWeb ? 'HTTP' : 'TCP',
    HealthCheckTimeoutSeconds: isLambda ? 30 : isWeb || isGeneve ? 5 : networkTimeout,
    HealthyThresholdCount: 5,
    Matcher: isGrpc ? { GrpcCode: '12' } : asksByHttp ? { HttpCode: isWeb || isLambda ? '200' : '200-399' } : undefined,
    UnhealthyThresholdCount: 2,
  }
}

async function lookUp(call: Call<TargetGroup>, query: DescribeTargetGroupsInput): Promise<Live | undefined> {
  return (await elb.find(call, new DescribeTargetGroupsCommand(query)))?.TargetGroups?.[0]
}

function placeOf(call: Call<TargetGroup>): Place {
  const name = nameFor(call, call.props.Name, { maxLength: 32 })
  return { ...name, arn: async () => (await lookUp(call, { Names: [name.name] }))?.TargetGroupArn }
}

async function liveAttributes(call: Call<TargetGroup>, TargetGroupArn: string) {
  const { Attributes = [] } = await elb.get(call, new DescribeTargetGroupAttributesCommand({ TargetGroupArn }))
  return Attributes.map(({ Key, Value }) => ({ Key, Value }))
}

async function configure(
  call: Call<TargetGroup>,
  TargetGroupArn: string,
  list: Attributes = [],
  Targets: TargetDescription[] = [],
) {
  if (list.length > 0)
    await elb.send(call, new ModifyTargetGroupAttributesCommand({ TargetGroupArn, Attributes: [...list] }))
  if (Targets.length > 0) await elb.send(call, new RegisterTargetsCommand({ TargetGroupArn, Targets }))
}

/** Only those that the template names, since a group or a service registers targets of its own. */
async function liveTargets(call: ExistingCall<TargetGroup>): Promise<TargetDescription[]> {
  const { Targets = [], Port } = call.props
  if (Targets.length === 0) return []
  const listed = await elb.get(call, new DescribeTargetHealthCommand({ TargetGroupArn: call.physicalId }))
  return Targets.filter((target) =>
    listed.TargetHealthDescriptions?.some(
      ({ Target, TargetHealth }) =>
        Target?.Id === target.Id &&
        (Target?.Port ?? Port) === (target.Port ?? Port) &&
        TargetHealth?.State !== 'draining',
    ),
  )
}

const attributesOf = (live: Live) => ({
  ...pick(live, ['TargetGroupArn', 'TargetGroupName']),
  TargetGroupFullName: live.TargetGroupArn?.split(':').at(-1),
  LoadBalancerArns: live.LoadBalancerArns ?? [],
})

export default direct<TargetGroup>({
  properties: ['Name', ...FIXED, ...HEALTH, 'Tags', 'TargetGroupAttributes', 'Targets'],

  async create(call) {
    const place = placeOf(call)
    const input = {
      ...pick(call.props, [...FIXED, ...HEALTH]),
      Name: place.name,
      Tags: initialTagList(call, place.fixed),
    }
    const make = async () =>
      (await elb.send(call, new CreateTargetGroupCommand(input))).TargetGroups?.[0]?.TargetGroupArn
    const physicalId = await createAt(call, place, make)
    if (!recall(call, 'born'))
      return wait(0, {
        physicalId,
        memory: remember(call, { arn: physicalId, born: await liveAttributes(call, physicalId) }),
      })
    await configure(call, physicalId, call.props.TargetGroupAttributes, call.props.Targets)
    const live = visible(await lookUp(call, { TargetGroupArns: [physicalId] }), physicalId)
    return done({ physicalId, attributes: attributesOf(live) })
  },

  find: (call) => ownArn(call, placeOf(call)),

  async read(call) {
    const { physicalId: arn, props } = call
    const found = await lookUp(call, { TargetGroupArns: [arn] })
    if (!found) return undefined
    const [attributes, Targets, Tags] = await Promise.all([
      liveAttributes(call, arn),
      liveTargets(call),
      liveTags(call, arn),
    ])
    const live = {
      ...whereDeclared(props, { ...pick(found, [...FIXED, ...HEALTH]), Name: found.TargetGroupName }),
      TargetGroupAttributes: declaredAttributes(props.TargetGroupAttributes, attributes),
      Targets,
      Tags,
    }
    return { props: observed(props, live), attributes: attributesOf(found) }
  },

  async update(call) {
    const TargetGroupArn = call.physicalId
    const health = changedValues(call, healthDefaults(call.props))
    if (health) await elb.send(call, new ModifyTargetGroupCommand({ TargetGroupArn, ...health }))
    const { Attributes, note } = attributeChange(call, (props) => props.TargetGroupAttributes)
    const { put, drop } = memberChange(
      call,
      (props) => props.Targets,
      ({ Id, Port }) => [Id, Port ?? call.props.Port],
    )
    await configure(call, TargetGroupArn, Attributes, put)
    // One by one, since a target that is gone fails the whole call.
    const deregister = (target: TargetDescription) =>
      elb
        .send(call, new DeregisterTargetsCommand({ TargetGroupArn, Targets: [target] }))
        .catch(ignoring(/^InvalidTarget/))
    await together(drop.map(deregister))
    await retagElb(call)
    return done({ note })
  },

  delete: (call) =>
    elb
      .remove(call, new DeleteTargetGroupCommand({ TargetGroupArn: call.physicalId }))
      .then(() => done(), waitingOut(call, /^ResourceInUse/, LISTENERS_GO_WITHIN_MS)),
})
