import {
  type AutoScalingGroup,
  DescribeScalingActivitiesCommand,
  type Instance,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling'
import { type Call, type ExistingCall, ResourceError, type UpdateCall } from '../../../resource/handlers.ts'
import type { Fleet } from '../../../resource/rolling.ts'
import { touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import type { Group } from './group-settings.ts'
import { autoScaling, groupNamed } from './service.ts'

/** One failed launch may be a zone without capacity, or a role that has not spread yet. */
const FAILURES_IN_A_ROW = 3

const counts = ({ LifecycleState }: Instance) => /^(Pending|InService)/.test(LifecycleState ?? '')
const isReady = (instance: Instance) =>
  instance.LifecycleState === 'InService' && instance.HealthStatus?.toLowerCase() === 'healthy'

/** The group as it is now. It throws if the group is short of instances because it cannot launch any. */
async function watched(call: Call<unknown>, name: string): Promise<AutoScalingGroup> {
  const group = visible(await groupNamed(call, name), name)
  if ((group.Instances ?? []).filter(counts).length >= (group.DesiredCapacity ?? 0)) return group
  const query = { AutoScalingGroupName: name, MaxRecords: 100 }
  const { Activities = [] } = await autoScaling.get(call, new DescribeScalingActivitiesCommand(query))
  // A launch that a lifecycle hook abandons is followed by a termination, which succeeds.
  const launches = Activities.filter(({ Description }) => !Description?.startsWith('Terminating'))
  const failed = launches
    .slice(0, FAILURES_IN_A_ROW)
    .filter(
      ({ StatusCode = '', StartTime }) => /Failed|Cancelled/.test(StatusCode) && Number(StartTime) >= call.startedAt,
    )
  if (failed.length < FAILURES_IN_A_ROW) return group
  throw new ResourceError(`The group cannot launch instances: ${failed[0]?.StatusMessage}`)
}

export async function isAtCapacity(call: Call<unknown>, name: string): Promise<boolean> {
  const { Instances = [], DesiredCapacity = 0, SuspendedProcesses = [] } = await watched(call, name)
  const cannotLaunch = SuspendedProcesses.some(({ ProcessName }) => ProcessName === 'Launch')
  return cannotLaunch || Instances.filter(isReady).length >= DesiredCapacity
}

function isLaunchedAs({ LaunchConfigurationName, LaunchTemplate: wanted }: Group, instance: Instance): boolean {
  if (!wanted) return instance.LaunchConfigurationName === LaunchConfigurationName
  const { LaunchTemplateId, LaunchTemplateName, Version } = instance.LaunchTemplate ?? {}
  const isSame = wanted.LaunchTemplateId
    ? wanted.LaunchTemplateId === LaunchTemplateId
    : wanted.LaunchTemplateName === LaunchTemplateName
  return isSame && wanted.Version === Version
}

/** The instances in a subnet that the group has left. Only EC2 knows where each one is. */
async function strays(call: UpdateCall<Group>): Promise<Set<string | undefined>> {
  const subnets = call.props.VPCZoneIdentifier
  if (!subnets || !touches(call, 'VPCZoneIdentifier')) return new Set()
  const { instancesTagged } = await import('../ec2/instances.ts')
  const all = await instancesTagged(call, 'aws:autoscaling:groupName', call.physicalId)
  return new Set(all.filter(({ SubnetId = '' }) => !subnets.includes(SubnetId)).map(({ InstanceId }) => InstanceId))
}

/** Judged by the template, since a listing may still show the group's old settings. */
export async function outdatedIn(call: UpdateCall<Group>): Promise<string[]> {
  const [group, misplaced] = await Promise.all([groupNamed(call, call.physicalId), strays(call)])
  return (visible(group, call.physicalId).Instances ?? [])
    .filter((instance) => !isLaunchedAs(call.props, instance) || misplaced.has(instance.InstanceId))
    .map(({ InstanceId = '' }) => InstanceId)
}

export function resize(call: ExistingCall<unknown>, DesiredCapacity: number): Promise<unknown> {
  return autoScaling.send(
    call,
    new SetDesiredCapacityCommand({ AutoScalingGroupName: call.physicalId, DesiredCapacity }),
  )
}

export function fleetOf(call: ExistingCall<unknown>, outdated: readonly string[]): Fleet {
  const desired = async () => visible(await groupNamed(call, call.physicalId), call.physicalId).DesiredCapacity ?? 0
  return {
    async list() {
      const group = await watched(call, call.physicalId)

      return (group.Instances ?? []).filter(counts).map((instance) => ({
        id: instance.InstanceId ?? '',
        ready: isReady(instance),
        outdated: outdated.includes(instance.InstanceId ?? ''),
      }))
    },

    add: async (capacity) => (await desired()) < capacity && resize(call, capacity),

    async remove(ids, capacity) {
      const excess = (await desired()) - capacity
      for (const [n, InstanceId] of ids.entries()) {
        const input = { InstanceId, ShouldDecrementDesiredCapacity: n < excess }
        await autoScaling.remove(call, new TerminateInstanceInAutoScalingGroupCommand(input))
      }
    },
  }
}
