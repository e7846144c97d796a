import {
  CreateAutoScalingGroupCommand,
  DeleteAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling'
import { toNumber } from '../../../resource/conform.ts'
import { type Call, done, type ExistingCall, type Progress } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { retrying } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { OWNER_TAG, tagMap, visibleTags } from '../shared/tags.ts'
import { poll, stages, until, waitingOut } from '../shared/waiting.ts'
import { isAtCapacity } from './fleet.ts'
import { addParts, groupTags, liveHooks, PARTS } from './group-parts.ts'
import { COOLDOWN, DEFAULTS, type Group, LAUNCH, placeOf, SETTINGS, SIZES, sizesOf } from './group-settings.ts'
import { updateGroup } from './group-update.ts'
import { autoScaling, groupNamed, SCALING } from './service.ts'
import { groupPolicy } from './update-policy.ts'

function holder(call: Call<Group>): Holder {
  const name = nameFor(call, call.props.AutoScalingGroupName, { maxLength: 255 })
  return { ...name, tags: () => groupNamed(call, name.name).then((group) => group && tagMap(group.Tags ?? [])) }
}

function createCommand(call: Call<Group>, { name, fixed }: Holder) {
  const { props } = call
  const mark = fixed ? [{ Key: OWNER_TAG, Value: call.instanceId, PropagateAtLaunch: false }] : []
  const Tags = [...groupTags(call), ...mark]
  return new CreateAutoScalingGroupCommand({
    ...pick(props, [
      ...keysOf(DEFAULTS),
      ...LAUNCH,
      'LifecycleHookSpecificationList',
      'LoadBalancerNames',
      'TargetGroupARNs',
    ]),
    ...sizesOf(props),
    ...placeOf(props),
    AutoScalingGroupName: name,
    DefaultCooldown: toNumber(props.Cooldown),

    Tags: Tags.length > 0 ? Tags : undefined,
  })
}

/** Scaling in first lets connections drain and lifecycle hooks run, which a forced delete skips. */
async function deleteGroup(call: ExistingCall<Group>): Promise<Progress> {
  const AutoScalingGroupName = call.physicalId
  const group = await groupNamed(call, AutoScalingGroupName)
  if (!group) return done()
  const { Status, MaxSize, Instances = [], SuspendedProcesses = [] } = group
  if (Status) return poll(call)
  const scalesIn =
    !SuspendedProcesses.some(({ ProcessName }) => ProcessName === 'Terminate') &&
    Instances.some((instance) => !instance.ProtectedFromScaleIn && instance.LifecycleState !== 'Standby')
  if (!scalesIn)
    await autoScaling.remove(call, new DeleteAutoScalingGroupCommand({ AutoScalingGroupName, ForceDelete: true }))
  else if (MaxSize !== 0)
    await autoScaling.send(
      call,
      new UpdateAutoScalingGroupCommand({ AutoScalingGroupName, MinSize: 0, MaxSize: 0, DesiredCapacity: 0 }),
    )
  return poll(call)
}

export default direct<Group>({
  properties: ['AutoScalingGroupName', ...SETTINGS, ...PARTS],
  notes: [
    'A rolling update leaves the instances that already have the new launch settings and subnets.',
    'Drift does not cover MetricsCollection or NotificationConfigurations.',
  ],

  async create(call) {
    groupPolicy(call.updatePolicy, sizesOf(call.props).MaxSize)
    const group = holder(call)
    const physicalId = group.name
    // The name was seen to be free, so the listing lags behind an earlier try.
    const make = () => autoScaling.send(call, createCommand(call, group)).catch(retrying(/^AlreadyExists(Fault)?:/))
    const waiting = await stages(
      call,
      {
        create: () => createOnce(call, group, make),
        parts: () => addParts(call, physicalId),
        launch: until(() => isAtCapacity(call, physicalId)),
      },
      () => ({ physicalId, cancellable: true }),
    )
    if (waiting) return waiting
    const AutoScalingGroupARN = (await groupNamed(call, physicalId))?.AutoScalingGroupARN
    return done({ physicalId, attributes: { AutoScalingGroupARN } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const group = await groupNamed(call, call.physicalId)
    if (!group) return undefined
    const shown = visibleTags(call, group.Tags ?? [])
    const sizes = Object.fromEntries(SIZES.map((key) => [key, group[key]?.toString()]))
    const live = {
      ...pick(group, [...keysOf(DEFAULTS), 'LaunchConfigurationName', 'LoadBalancerNames', 'TargetGroupARNs']),
      ...whereDeclared(call.props, {
        ...sizes,
        ...pick(group, ['AutoScalingGroupName', 'AvailabilityZones', 'HealthCheckGracePeriod', 'LaunchTemplate']),
      }),
      Cooldown: group.DefaultCooldown?.toString(),
      VPCZoneIdentifier: group.VPCZoneIdentifier ? group.VPCZoneIdentifier.split(',') : undefined,
      LifecycleHookSpecificationList: await liveHooks(call),
      Tags: group.Tags?.filter(({ Key = '' }) => Object.hasOwn(shown, Key)).map((tag) =>
        pick(tag, ['Key', 'Value', 'PropagateAtLaunch']),
      ),
    }
    const attributes = pick(group, ['AutoScalingGroupARN'])
    return { props: observed(call.props, live, { ...DEFAULTS, Cooldown: COOLDOWN }), attributes }
  },

  update: (call) => updateGroup(call).catch(waitingOut(call, SCALING)),

  delete: (call) => deleteGroup(call).catch(waitingOut(call, SCALING)),
})
