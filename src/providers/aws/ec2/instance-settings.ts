import {
  AssociateIamInstanceProfileCommand,
  DescribeIamInstanceProfileAssociationsCommand,
  DescribeInstanceAttributeCommand,
  DisassociateIamInstanceProfileCommand,
  type EbsBlockDevice,
  type InstanceAttributeName,
  type InstanceNetworkInterfaceSpecification,
  type Instance as Live,
  ModifyInstanceAttributeCommand,
  type ModifyInstanceAttributeRequest,
  ModifyInstanceMetadataOptionsCommand,
  MonitorInstancesCommand,
  ReplaceIamInstanceProfileAssociationCommand,
  type RunInstancesRequest,
  UnmonitorInstancesCommand,
} from '@aws-sdk/client-ec2'
import { type Call, type ExistingCall, ResourceError, type UpdateCall } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import type { TagList } from '../shared/tags.ts'
import { instances } from './instances.ts'
import { defaultGroupOf } from './security-group.ts'
import { ec2, where } from './service.ts'

/** The properties that RunInstances takes as they are. */
export const PLAIN = [
  'DisableApiTermination',
  'EbsOptimized',
  'ImageId',
  'InstanceInitiatedShutdownBehavior',
  'InstanceType',
  'KeyName',
  'LaunchTemplate',
  'MetadataOptions',
  'PrivateIpAddress',
  'SecurityGroupIds',
  'SecurityGroups',
  'SubnetId',
  'UserData',
] as const

export interface Instance extends Pick<RunInstancesRequest, (typeof PLAIN)[number]> {
  readonly AvailabilityZone?: string
  readonly BlockDeviceMappings?: readonly {
    DeviceName: string
    Ebs?: EbsBlockDevice
    NoDevice?: object
    VirtualName?: string
  }[]
  readonly IamInstanceProfile?: string
  readonly Monitoring?: boolean
  readonly NetworkInterfaces?: readonly (Omit<InstanceNetworkInterfaceSpecification, 'DeviceIndex'> & {
    DeviceIndex: string
    GroupSet?: string[]
  })[]
  readonly PropagateTagsToVolumeOnCreation?: boolean
  readonly SourceDestCheck?: boolean
  readonly Tags?: TagList
}

export const DEFAULTS = {
  DisableApiTermination: false,
  InstanceInitiatedShutdownBehavior: 'stop',
  SourceDestCheck: true,
  Monitoring: false,
} as const

const METADATA_DEFAULTS = {
  HttpEndpoint: 'enabled',
  HttpProtocolIpv6: 'disabled',
  HttpPutResponseHopLimit: 1,
  HttpTokens: 'optional',
  InstanceMetadataTags: 'disabled',
} as const

/** What can change only while the instance is stopped. */
export const WHILE_STOPPED = ['InstanceType', 'EbsOptimized', 'UserData'] as const
export type StoppedSetting = (typeof WHILE_STOPPED)[number]

const profileOf = (name: string) => (name.startsWith('arn:') ? { Arn: name } : { Name: name })

export function launchRequest({ props, token }: Call<Instance>): RunInstancesRequest {
  const { AvailabilityZone, IamInstanceProfile, Monitoring } = props
  return {
    ...pick(props, PLAIN),
    MinCount: 1,
    MaxCount: 1,
    ClientToken: token,
    ...(AvailabilityZone && { Placement: { AvailabilityZone } }),
    ...(IamInstanceProfile && { IamInstanceProfile: profileOf(IamInstanceProfile) }),
    ...(Monitoring !== undefined && { Monitoring: { Enabled: Monitoring } }),
    BlockDeviceMappings: props.BlockDeviceMappings?.map((one) => ({ ...one, NoDevice: one.NoDevice && '' })),
    NetworkInterfaces: props.NetworkInterfaces?.map(({ GroupSet, DeviceIndex, ...rest }) => ({
      ...rest,
      Groups: GroupSet,
      DeviceIndex: Number(DeviceIndex),
    })),
  }
}

/** The API takes one attribute a call. */
export function modify(
  call: Call<Instance>,
  InstanceId: string,
  change: Omit<ModifyInstanceAttributeRequest, 'InstanceId'>,
) {
  return ec2.send(call, new ModifyInstanceAttributeCommand({ InstanceId, ...change }))
}

export function attribute(call: ExistingCall<Instance>, Attribute: InstanceAttributeName) {
  return ec2.get(call, new DescribeInstanceAttributeCommand({ InstanceId: call.physicalId, Attribute }))
}

function stoppedSettings({ InstanceType = 'm1.small', EbsOptimized = false, UserData = '' }: Instance) {
  return { InstanceType, EbsOptimized, UserData }
}

/** Those changes that the instance does not have yet, so that none costs a needless restart. */
export async function pendingWhileStopped(call: UpdateCall<Instance>, live: Live): Promise<StoppedSetting[]> {
  const UserData = touches(call, 'UserData') ? (await attribute(call, 'userData')).UserData?.Value : undefined
  const [has, wants] = [
    stoppedSettings({ ...pick(live, ['InstanceType', 'EbsOptimized']), UserData }),
    stoppedSettings(call.props),
  ]
  return WHILE_STOPPED.filter((key) => touches(call, key) && has[key] !== wants[key])
}

export async function setWhileStopped(call: UpdateCall<Instance>, props: Instance): Promise<void> {
  const values = stoppedSettings(props)
  for (const key of WHILE_STOPPED.filter((name) => touches(call, name))) {
    const Value = key === 'UserData' ? Buffer.from(values.UserData, 'base64') : values[key]
    await modify(call, call.physicalId, { [key]: { Value } })
  }
}

async function setProfile(call: UpdateCall<Instance>): Promise<unknown> {
  const [InstanceId, name] = [call.physicalId, call.props.IamInstanceProfile]
  const listed = await ec2.get(
    call,
    new DescribeIamInstanceProfileAssociationsCommand(where({ 'instance-id': InstanceId })),
  )
  const { AssociationId } =
    listed.IamInstanceProfileAssociations?.find(
      (one) => one.InstanceId === InstanceId && one.State?.startsWith('associat'),
    ) ?? {}
  if (!name) return AssociationId && ec2.remove(call, new DisassociateIamInstanceProfileCommand({ AssociationId }))
  const IamInstanceProfile = profileOf(name)
  return AssociationId
    ? ec2.send(call, new ReplaceIamInstanceProfileAssociationCommand({ AssociationId, IamInstanceProfile }))
    : ec2.send(call, new AssociateIamInstanceProfileCommand({ InstanceId, IamInstanceProfile }))
}

async function groupsOf(call: UpdateCall<Instance>): Promise<string[]> {
  if (call.props.SecurityGroupIds?.length) return call.props.SecurityGroupIds
  const { VpcId = '' } = visible(await instances.get(call, call.physicalId), call.physicalId)
  return [await defaultGroupOf(call, VpcId)]
}

/** A launch template may have set the value that a removed property would go back to. */
export function refuseUnknownDefaults(call: UpdateCall<Instance>): void {
  const removed = PLAIN.find((key) => touches(call, key) && call.props[key] === undefined)
  if (removed && call.props.LaunchTemplate && !call.rollingBack)
    throw new ResourceError(
      `${removed} cannot be removed from an instance that has a launch template. Give it a value.`,
    )
}

export async function setWhileRunning(call: UpdateCall<Instance>): Promise<void> {
  const { physicalId: InstanceId, props } = call
  for (const key of ['DisableApiTermination', 'InstanceInitiatedShutdownBehavior', 'SourceDestCheck'] as const)
    if (touches(call, key)) await modify(call, InstanceId, { [key]: { Value: props[key] ?? DEFAULTS[key] } })
  if (touches(call, 'SecurityGroupIds')) await modify(call, InstanceId, { Groups: await groupsOf(call) })
  if (touches(call, 'IamInstanceProfile')) await setProfile(call)
  if (touches(call, 'Monitoring')) {
    const Command = props.Monitoring ? MonitorInstancesCommand : UnmonitorInstancesCommand
    await ec2.send(call, new Command({ InstanceIds: [InstanceId] }))
  }
  if (touches(call, 'MetadataOptions')) {
    // An option that no template ever set is left as the image and the account chose it.
    const once = call.earlier.flatMap((state) => Object.keys(state.props.MetadataOptions ?? {}))
    const reset = pick(METADATA_DEFAULTS, once as (keyof typeof METADATA_DEFAULTS)[])
    await ec2.send(call, new ModifyInstanceMetadataOptionsCommand({ InstanceId, ...reset, ...props.MetadataOptions }))
  }
  if (touches(call, 'BlockDeviceMappings')) {
    const BlockDeviceMappings = props.BlockDeviceMappings?.flatMap(({ DeviceName, Ebs }) =>
      Ebs ? [{ DeviceName, Ebs: { DeleteOnTermination: Ebs.DeleteOnTermination ?? true } }] : [],
    )
    if (BlockDeviceMappings?.length) await modify(call, InstanceId, { BlockDeviceMappings })
  }
}
