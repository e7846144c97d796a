import {
  CreateOrUpdateTagsCommand,
  DeleteLifecycleHookCommand,
  DeleteNotificationConfigurationCommand,
  DeleteTagsCommand,
  DescribeLifecycleHooksCommand,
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
import { tagList } from '../shared/tags.ts'
import { autoScaling } from './service.ts'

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

export async function updateParts(call: UpdateCall<Parts>): Promise<void> {
  const AutoScalingGroupName = call.physicalId
  await updateTags(call)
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
  const earlierHooks = call.earlier.flatMap(({ props }) => props.LifecycleHookSpecificationList ?? [])
  for (const hook of hooks.put) {
    // A target that is left out stays. An empty one clears it.
    const hadTarget = earlierHooks.some(
      (old) => old.LifecycleHookName === hook.LifecycleHookName && old.NotificationTargetARN,
    )
    const reset = { ...HOOK_DEFAULTS, ...(hadTarget && { NotificationTargetARN: '' }) }
    await autoScaling.send(call, new PutLifecycleHookCommand({ AutoScalingGroupName, ...reset, ...hook }))
  }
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
