import type { UpdateAutoScalingGroupType } from '@aws-sdk/client-auto-scaling'
import { toNumber } from '../../../resource/conform.ts'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { changedValues, touches } from '../shared/changes.ts'
import { keysOf } from '../shared/handler.ts'
import type { Parts } from './group-parts.ts'

/** The settings that the API takes as they are, each with the value that clears it. */
export const DEFAULTS = {
  CapacityRebalance: false,
  DefaultInstanceWarmup: -1,
  HealthCheckGracePeriod: 0,
  HealthCheckType: 'EC2',
  MaxInstanceLifetime: 0,
  NewInstancesProtectedFromScaleIn: false,
  TerminationPolicies: ['Default'],
}

export const COOLDOWN = '300'
export const LAUNCH = ['LaunchConfigurationName', 'LaunchTemplate'] as const
export const SIZES = ['MinSize', 'MaxSize', 'DesiredCapacity'] as const
export const SETTINGS = [
  ...keysOf(DEFAULTS),
  ...LAUNCH,
  ...SIZES,
  'AvailabilityZones',
  'Cooldown',
  'VPCZoneIdentifier',
] as const

export interface Group
  extends Parts,
    Pick<UpdateAutoScalingGroupType, keyof typeof DEFAULTS | (typeof LAUNCH)[number] | 'AvailabilityZones'> {
  readonly AutoScalingGroupName?: string
  readonly Cooldown?: string
  readonly DesiredCapacity?: string
  readonly MaxSize: string
  readonly MinSize: string
  readonly VPCZoneIdentifier?: string[]
}

export function sizesOf({ MinSize, MaxSize, DesiredCapacity }: Group) {
  return { MinSize: Number(MinSize), MaxSize: Number(MaxSize), DesiredCapacity: toNumber(DesiredCapacity) }
}

export function placeOf({ AvailabilityZones, VPCZoneIdentifier }: Group) {
  return { AvailabilityZones, VPCZoneIdentifier: VPCZoneIdentifier?.join(',') }
}

/** As on AWS, any update of the settings puts the template's sizes back, unless the policy says to keep them. */
export function changedSettings(call: UpdateCall<Group>, keepsSizes: boolean): UpdateAutoScalingGroupType {
  const { props } = call
  const sizes = Object.entries(sizesOf(props)).filter(([key]) => !keepsSizes || call.changed.has(key))
  return {
    AutoScalingGroupName: call.physicalId,
    ...changedValues(call, DEFAULTS),
    ...Object.fromEntries(sizes),
    ...(touches(call, ...LAUNCH) && {
      LaunchConfigurationName: props.LaunchConfigurationName,
      LaunchTemplate: props.LaunchTemplate,
    }),
    ...(touches(call, 'AvailabilityZones', 'VPCZoneIdentifier') && placeOf(props)),
    ...(touches(call, 'Cooldown') && { DefaultCooldown: Number(props.Cooldown ?? COOLDOWN) }),
  }
}
