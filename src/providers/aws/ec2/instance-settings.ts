import {
  AssociateIamInstanceProfileCommand,
  DescribeIamInstanceProfileAssociationsCommand,
  DescribeInstanceAttributeCommand,
  DescribeLaunchTemplateVersionsCommand,
  DisassociateIamInstanceProfileCommand,
  type EbsBlockDevice,
  type InstanceAttributeName,
  type InstanceNetworkInterfaceSpecification,
  type Instance as Live,
  ModifyInstanceAttributeCommand,
  type ModifyInstanceAttributeRequest,
  ModifyInstanceMetadataOptionsCommand,
  ModifyNetworkInterfaceAttributeCommand,
  MonitorInstancesCommand,
  ReplaceIamInstanceProfileAssociationCommand,
  type RunInstancesRequest,
  UnmonitorInstancesCommand,
} from '@aws-sdk/client-ec2'
import { type Call, type ExistingCall, type UpdateCall } from '../../../resource/handlers.ts'
import { memberChange, pick, touches } from '../shared/changes.ts'
import type { TagList } from '../shared/tags.ts'
import { defaultGroupOf } from './security-group.ts'
import { ec2, everyPage, where } from './service.ts'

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

const FROM_TEMPLATE = [
  ...WHILE_STOPPED,
  'DisableApiTermination',
  'IamInstanceProfile',
  'InstanceInitiatedShutdownBehavior',
  'MetadataOptions',
  'Monitoring',
  'SecurityGroupIds',
] as const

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
function modify(call: Call<Instance>, InstanceId: string, change: Omit<ModifyInstanceAttributeRequest, 'InstanceId'>) {
  return ec2.send(call, new ModifyInstanceAttributeCommand({ InstanceId, ...change }))
}

export function attribute(call: ExistingCall<Instance>, Attribute: InstanceAttributeName) {
  return ec2.get(call, new DescribeInstanceAttributeCommand({ InstanceId: call.physicalId, Attribute }))
}

function stoppedSettings({ InstanceType = 'm1.small', EbsOptimized = false, UserData = '' }: Instance) {
  return { InstanceType, EbsOptimized, UserData }
}

/** The properties, with what the launch template gives for a changed one that they leave out. */
async function withTemplate(call: UpdateCall<Instance>, props: Instance): Promise<Instance> {
  if (!props.LaunchTemplate || FROM_TEMPLATE.every((key) => !touches(call, key) || props[key] !== undefined))
    return props
  const { Version = '$Default', ...template } = props.LaunchTemplate
  const command = new DescribeLaunchTemplateVersionsCommand({ ...template, Versions: [Version] })
  const data = (await ec2.get(call, command)).LaunchTemplateVersions?.[0]?.LaunchTemplateData ?? {}
  const given = {
    ...pick(data, FROM_TEMPLATE),
    IamInstanceProfile: data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    Monitoring: data.Monitoring?.Enabled,
  }
  return { ...props, ...Object.fromEntries(FROM_TEMPLATE.map((key) => [key, props[key] ?? given[key]])) }
}

/** Those changes that the instance does not have yet, so that none costs a needless restart. */
export async function pendingWhileStopped(call: UpdateCall<Instance>, live: Live): Promise<StoppedSetting[]> {
  const UserData = touches(call, 'UserData') ? (await attribute(call, 'userData')).UserData?.Value : undefined
  const [has, wants] = [
    stoppedSettings({ ...pick(live, ['InstanceType', 'EbsOptimized']), UserData }),
    stoppedSettings(await withTemplate(call, call.props)),
  ]
  return WHILE_STOPPED.filter((key) => touches(call, key) && has[key] !== wants[key])
}

export async function setWhileStopped(call: UpdateCall<Instance>, props: Instance): Promise<void> {
  const values = stoppedSettings(await withTemplate(call, props))
  for (const key of WHILE_STOPPED.filter((name) => touches(call, name))) {
    const Value = key === 'UserData' ? Buffer.from(values.UserData, 'base64') : values[key]
    await modify(call, call.physicalId, { [key]: { Value } })
  }
}

/** EC2 takes these for the instance as a whole only while it has a single network interface. */
export function modifyNetwork(
  call: Call<Instance>,
  { InstanceId = '', NetworkInterfaces = [] }: Live,
  change: Pick<ModifyInstanceAttributeRequest, 'Groups' | 'SourceDestCheck'>,
): Promise<unknown> {
  if (NetworkInterfaces.length <= 1) return modify(call, InstanceId, change)
  const { NetworkInterfaceId } = NetworkInterfaces.find(({ Attachment }) => Attachment?.DeviceIndex === 0) ?? {}
  return ec2.send(call, new ModifyNetworkInterfaceAttributeCommand({ NetworkInterfaceId, ...change }))
}

async function setProfile(call: UpdateCall<Instance>, live: Live, name: string | undefined): Promise<unknown> {
  const InstanceId = call.physicalId
  const listed = await everyPage(
    call,
    (NextToken) =>
      new DescribeIamInstanceProfileAssociationsCommand({ ...where({ 'instance-id': InstanceId }), NextToken }),
    (page) => page.IamInstanceProfileAssociations,
  )
  const { AssociationId } =
    listed.find((one) => one.InstanceId === InstanceId && one.State?.startsWith('associat')) ?? {}
  const IamInstanceProfile = name ? profileOf(name) : undefined
  // Only a running instance can have one profile put in the place of another.
  if (AssociationId && IamInstanceProfile && live.State?.Name === 'running')
    return ec2.send(call, new ReplaceIamInstanceProfileAssociationCommand({ AssociationId, IamInstanceProfile }))
  if (AssociationId) await ec2.remove(call, new DisassociateIamInstanceProfileCommand({ AssociationId }))
  return name && ec2.send(call, new AssociateIamInstanceProfileCommand({ InstanceId, IamInstanceProfile }))
}

/** Only the disks whose flag changes: one that never had it may be kept on termination because its image says so. */
function changedDisks(call: UpdateCall<Instance>) {
  const flags = ({ BlockDeviceMappings = [] }: Instance) =>
    BlockDeviceMappings.flatMap(({ DeviceName, Ebs }) => (Ebs ? [{ DeviceName, flag: Ebs.DeleteOnTermination }] : []))
  return memberChange(call, flags).put.map(({ DeviceName, flag = true }) => ({
    DeviceName,
    Ebs: { DeleteOnTermination: flag },
  }))
}

export async function setWhileRunning(call: UpdateCall<Instance>, live: Live): Promise<void> {
  const [InstanceId, props] = [call.physicalId, await withTemplate(call, call.props)]
  for (const key of ['DisableApiTermination', 'InstanceInitiatedShutdownBehavior'] as const)
    if (touches(call, key)) await modify(call, InstanceId, { [key]: { Value: props[key] ?? DEFAULTS[key] } })
  if (touches(call, 'SourceDestCheck'))
    await modifyNetwork(call, live, { SourceDestCheck: { Value: props.SourceDestCheck ?? DEFAULTS.SourceDestCheck } })
  if (touches(call, 'SecurityGroupIds')) {
    const { SecurityGroupIds: ids = [] } = props
    await modifyNetwork(call, live, { Groups: ids.length > 0 ? ids : [await defaultGroupOf(call, live.VpcId ?? '')] })
  }
  if (touches(call, 'IamInstanceProfile')) await setProfile(call, live, props.IamInstanceProfile)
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
  const BlockDeviceMappings = changedDisks(call)
  if (BlockDeviceMappings.length > 0) await modify(call, InstanceId, { BlockDeviceMappings })
}
