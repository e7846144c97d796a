import {
  DeletePolicyCommand,
  DescribePoliciesCommand,
  PutScalingPolicyCommand,
  type PutScalingPolicyType,
} from '@aws-sdk/client-auto-scaling'
import { toNumber } from '../../../resource/conform.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { autoScaling } from './service.ts'

const PLAIN = [
  'AutoScalingGroupName',
  'AdjustmentType',
  'EstimatedInstanceWarmup',
  'MetricAggregationType',
  'PolicyType',
  'ScalingAdjustment',
  'StepAdjustments',
  'TargetTrackingConfiguration',
] as const

type Policy = Pick<PutScalingPolicyType, (typeof PLAIN)[number] | 'MinAdjustmentMagnitude'> & {
  readonly Cooldown?: string
  /** The old name of `MinAdjustmentMagnitude`. */
  readonly MinAdjustmentStep?: string | number
}

const DEFAULTS = {
  PolicyType: 'SimpleScaling',
  MetricAggregationType: 'Average',
  TargetTrackingConfiguration: { DisableScaleIn: false },
}

const generatedName = (call: Call<Policy>) => call.generateName({ maxLength: 255 })
const nameIn = (arn: string) => arn.split(':policyName/').at(-1) ?? arn

async function lookUp(call: Call<Policy>, name: string) {
  const query = { AutoScalingGroupName: call.props.AutoScalingGroupName, PolicyNames: [name] }
  return (await autoScaling.find(call, new DescribePoliciesCommand(query)))?.ScalingPolicies?.[0]
}

/** The call sets the whole policy, so what it leaves out goes back to its default. */
async function put(call: Call<Policy>, PolicyName: string): Promise<string | undefined> {
  const { props } = call
  const command = new PutScalingPolicyCommand({
    ...pick(props, PLAIN),
    PolicyName,
    Cooldown: toNumber(props.Cooldown),
    MinAdjustmentMagnitude: props.MinAdjustmentMagnitude ?? toNumber(props.MinAdjustmentStep),
  })
  return (await autoScaling.send(call, command)).PolicyARN ?? (await lookUp(call, PolicyName))?.PolicyARN
}

export default direct<Policy>({
  properties: [...PLAIN, 'Cooldown', 'MinAdjustmentMagnitude', 'MinAdjustmentStep'],

  async create(call) {
    const PolicyName = generatedName(call)
    const Arn = await put(call, PolicyName)
    return done({ physicalId: Arn, attributes: { Arn, PolicyName } })
  },

  find: async (call) => (await lookUp(call, generatedName(call)))?.PolicyARN,

  async read(call) {
    const policy = await lookUp(call, nameIn(call.physicalId))
    if (!policy) return undefined
    const magnitude = call.props.MinAdjustmentStep === undefined ? 'MinAdjustmentMagnitude' : 'MinAdjustmentStep'
    const live = {
      ...pick(policy, PLAIN),
      ...whereDeclared(call.props, { Cooldown: policy.Cooldown?.toString() }),
      [magnitude]: policy.MinAdjustmentMagnitude,
    }
    const attributes = { Arn: call.physicalId, PolicyName: policy.PolicyName }
    return { props: observed(call.props, live, DEFAULTS), attributes }
  },

  async update(call) {
    if (call.changed.size > 0) await put(call, nameIn(call.physicalId))
    return done()
  },

  async delete(call) {
    const input = { AutoScalingGroupName: call.props.AutoScalingGroupName, PolicyName: nameIn(call.physicalId) }
    await autoScaling.remove(call, new DeletePolicyCommand(input))
    return done()
  },
})
