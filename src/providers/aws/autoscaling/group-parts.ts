import {
  AttachLoadBalancersCommand,
  AttachLoadBalancerTargetGroupsCommand,
  CreateOrUpdateTagsCommand,
  DeleteLifecycleHookCommand,
  DeleteNotificationConfigurationCommand,
  DeleteTagsCommand,
  DescribeLifecycleHooksCommand,
  DetachLoadBalancersCommand,
  DetachLoadBalancerTargetGroupsCommand,
  DisableMetricsCollectionCommand,
  EnableMetricsCollectionCommand,
  type LifecycleHookSpecification,
  PutLifecycleHookCommand,
  PutNotificationConfigurationCommand,
  type Tag,
} from '@aws-sdk/client-auto-scaling'
import type { Call, ExistingCall, Tags, UpdateCall } from '../../../resource/handlers.ts'
import { memberChange, touches } from '../shared/changes.ts'
import { whereDeclared } from '../shared/observe.ts'
import type { Command } from '../shared/service.ts'
import { tagList } from '../shared/tags.ts'
import { autoScaling, groupNamed } from './service.ts'

/** The properties of a group that have calls of their own. */
export interface Parts {
  readonly LifecycleHookSpecificationList?: LifecycleHookSpecification[]
  readonly LoadBalancerNames?: string[]
  readonly MetricsCollection?: readonly { readonly Granularity: string; readonly Metrics?: string[] }[]
  readonly NotificationConfigurations?: readonly { readonly TopicARN: string; readonly NotificationTypes?: string[] }[]
  readonly Tags?: Tag[]
  readonly TargetGroupARNs?: string[]
}

export const PARTS = [
  'LifecycleHookSpecificationList',
  'LoadBalancerNames',
  'MetricsCollection',
  'NotificationConfigurations',
  'Tags',
  'TargetGroupARNs',
] as const

const MOST_ATTACHED_A_CALL = 10
const HOOK_DEFAULTS = { DefaultResult: 'ABANDON', HeartbeatTimeout: 3600 }

/** The stack's tags reach the instances too. */
export function groupTags({ props, tags }: { readonly props: Parts; readonly tags: Tags }): Tag[] {
  const { Tags: declared = [] } = props
  const inherited = tagList(tags).filter(({ Key }) => !declared.some((tag) => tag.Key === Key))
  return [...inherited.map((tag) => ({ ...tag, PropagateAtLaunch: true })), ...declared]
}

async function enableMetrics(call: Call<Parts>, AutoScalingGroupName: string): Promise<void> {
  for (const metrics of call.props.MetricsCollection ?? [])
    await autoScaling.send(call, new EnableMetricsCollectionCommand({ AutoScalingGroupName, ...metrics }))
}

async function notify(
  call: Call<Parts>,
  AutoScalingGroupName: string,
  topics: Parts['NotificationConfigurations'] = [],
) {
  for (const { TopicARN, NotificationTypes } of topics)
    await autoScaling.send(
      call,
      new PutNotificationConfigurationCommand({ AutoScalingGroupName, TopicARN, NotificationTypes }),
    )
}

/** What the create call does not take. */
export async function addParts(call: Call<Parts>, name: string): Promise<void> {
  await enableMetrics(call, name)
  await notify(call, name, call.props.NotificationConfigurations)
}

async function updateTags(call: UpdateCall<Parts>): Promise<void> {
  const flattened = (state: Parameters<typeof groupTags>[0]) => ({ ...state, props: { Tags: groupTags(state) } })
  const all = { ...call, ...flattened(call), earlier: call.earlier.map(flattened) }
  const { put, drop } = memberChange<Parts, Tag>(
    all,
    ({ Tags }) => Tags,
    ({ Key }) => Key,
  )
  const on = (tag: Tag) => ({ ...tag, ResourceId: call.physicalId, ResourceType: 'auto-scaling-group' })
  if (drop.length > 0) await autoScaling.send(call, new DeleteTagsCommand({ Tags: drop.map(({ Key }) => on({ Key })) }))
  if (put.length > 0) await autoScaling.send(call, new CreateOrUpdateTagsCommand({ Tags: put.map(on) }))
}

/** New load balancers are attached before the old ones are detached. */
async function updateTraffic(call: UpdateCall<Parts>): Promise<void> {
  const AutoScalingGroupName = call.physicalId
  const targets = memberChange(call, (props) => props.TargetGroupARNs)
  const classic = memberChange(call, (props) => props.LoadBalancerNames)
  async function each(names: string[], command: (some: string[]) => Command<unknown>) {
    for (let n = 0; n < names.length; n += MOST_ATTACHED_A_CALL)
      await autoScaling.send(call, command(names.slice(n, n + MOST_ATTACHED_A_CALL)))
  }
  await each(
    targets.put,
    (TargetGroupARNs) => new AttachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs }),
  )
  await each(
    classic.put,
    (LoadBalancerNames) => new AttachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames }),
  )
  if (targets.drop.length + classic.drop.length === 0) return
  // Detaching what is not attached is an error, and an earlier try may have done it.
  const live = await groupNamed(call, AutoScalingGroupName)
  await each(
    targets.drop.filter((arn) => live?.TargetGroupARNs?.includes(arn)),
    (TargetGroupARNs) => new DetachLoadBalancerTargetGroupsCommand({ AutoScalingGroupName, TargetGroupARNs }),
  )
  await each(
    classic.drop.filter((name) => live?.LoadBalancerNames?.includes(name)),
    (LoadBalancerNames) => new DetachLoadBalancersCommand({ AutoScalingGroupName, LoadBalancerNames }),
  )
}

export async function updateParts(call: UpdateCall<Parts>): Promise<void> {
  const AutoScalingGroupName = call.physicalId
  await updateTags(call)
  await updateTraffic(call)
  if (touches(call, 'MetricsCollection')) {
    if (call.earlier.some(({ props }) => props.MetricsCollection?.length))
      await autoScaling.send(call, new DisableMetricsCollectionCommand({ AutoScalingGroupName }))
    await enableMetrics(call, AutoScalingGroupName)
  }

  const topics = memberChange(
    call,
    (props) => props.NotificationConfigurations,
    (topic) => topic.TopicARN,
  )
  await notify(call, AutoScalingGroupName, topics.put)
  for (const { TopicARN } of topics.drop)
    await autoScaling.remove(call, new DeleteNotificationConfigurationCommand({ AutoScalingGroupName, TopicARN }))

  const hooks = memberChange(
    call,
    (props) => props.LifecycleHookSpecificationList,
    (hook) => hook.LifecycleHookName,
  )
  for (const hook of hooks.put)
    await autoScaling.send(call, new PutLifecycleHookCommand({ AutoScalingGroupName, ...HOOK_DEFAULTS, ...hook }))
  for (const { LifecycleHookName } of hooks.drop)
    await autoScaling.remove(call, new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName }))
}

/** Only the hooks that the template names, since others may be resources of their own. */
export async function liveHooks(call: ExistingCall<Parts>) {
  const { LifecycleHookSpecificationList: declared = [] } = call.props
  if (declared.length === 0) return []
  const query = { AutoScalingGroupName: call.physicalId }
  const { LifecycleHooks = [] } = await autoScaling.get(call, new DescribeLifecycleHooksCommand(query))
  return declared.flatMap((hook) => {
    const live = LifecycleHooks.find(({ LifecycleHookName }) => LifecycleHookName === hook.LifecycleHookName)
    return live ? [whereDeclared(hook, live)] : []
  })
}
