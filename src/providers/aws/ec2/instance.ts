import { type Instance as Live, RunInstancesCommand, TerminateInstancesCommand } from '@aws-sdk/client-ec2'
import { done, type ExistingCall, ResourceError } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { vanished, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { initialTagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import {
  attribute,
  DEFAULTS,
  type Instance,
  launchRequest,
  modifyNetwork,
  PLAIN,
  pendingWhileStopped,
  setWhileRunning,
  setWhileStopped,
  WHILE_STOPPED,
} from './instance-settings.ts'
import { hasEnded, instances, whyDown } from './instances.ts'
import { beginRestart, owesStart, restart } from './restart.ts'
import { ec2 } from './service.ts'
import { liveTags, retagEc2, updateTags } from './tagged.ts'

const attributesOf = (live: Live) => ({
  ...pick(live, ['InstanceId', 'PrivateDnsName', 'VpcId']),
  AvailabilityZone: live.Placement?.AvailabilityZone,
  PrivateIp: live.PrivateIpAddress,
  PublicDnsName: live.PublicDnsName ?? '',
  PublicIp: live.PublicIpAddress ?? '',
  State: { Code: String(live.State?.Code), Name: live.State?.Name },
})

async function propsOf(call: ExistingCall<Instance>, live: Live) {
  const { props } = call
  const [data, termination, shutdown] = await Promise.all([
    attribute(call, 'userData'),
    attribute(call, 'disableApiTermination'),
    attribute(call, 'instanceInitiatedShutdownBehavior'),
  ])
  const profile = live.IamInstanceProfile?.Arn
  const own = {
    ...pick(live, ['ImageId', 'InstanceType', 'KeyName', 'SourceDestCheck']),
    UserData: data.UserData?.Value,
    DisableApiTermination: termination.DisableApiTermination?.Value,
    InstanceInitiatedShutdownBehavior: shutdown.InstanceInitiatedShutdownBehavior?.Value,
    IamInstanceProfile: props.IamInstanceProfile?.startsWith('arn:') ? profile : profile?.split('/').at(-1),
    Monitoring: live.Monitoring?.State === 'enabled' || live.Monitoring?.State === 'pending',
  }
  const chosen = {
    ...pick(live, ['EbsOptimized', 'MetadataOptions', 'PrivateIpAddress', 'SubnetId']),
    AvailabilityZone: live.Placement?.AvailabilityZone,
    SecurityGroupIds: live.SecurityGroups?.map(({ GroupId }) => GroupId),
  }
  return {
    ...(props.LaunchTemplate ? whereDeclared(props, own) : own),
    ...whereDeclared(props, chosen),
    Tags: liveTags(call, live),
  }
}

export default direct<Instance>({
  properties: [
    ...PLAIN,
    'AvailabilityZone',
    'BlockDeviceMappings',
    'IamInstanceProfile',
    'Monitoring',
    'NetworkInterfaces',
    'PropagateTagsToVolumeOnCreation',
    'SourceDestCheck',
    'Tags',
  ],
  notes: [
    'An instance that was stopped before an update stays stopped.',
    'Drift does not cover BlockDeviceMappings, NetworkInterfaces, LaunchTemplate or SecurityGroups.',
  ],

  create: (call) =>
    instances.create(
      call,
      async ({ TagSpecifications }) => {
        const Tags = call.props.PropagateTagsToVolumeOnCreation ? initialTagList(call, false) : undefined
        if (Tags) TagSpecifications.push({ ResourceType: 'volume', Tags })
        const { Instances } = await ec2.send(
          call,
          new RunInstancesCommand({ ...launchRequest(call), TagSpecifications }),
        )
        return Instances?.[0]?.InstanceId
      },
      async (physicalId) => {
        const live = visible(await instances.get(call, physicalId), physicalId)
        if (live.State?.Name === 'pending') return poll(call, { physicalId, cancellable: true })
        if (live.State?.Name !== 'running') throw new ResourceError(whyDown(live))
        if (call.props.SourceDestCheck === false) await modifyNetwork(call, live, { SourceDestCheck: { Value: false } })
        return done({ physicalId, attributes: attributesOf(live) })
      },
    ),

  find: (call) => instances.find(call),

  async read(call) {
    const live = await instances.get(call, call.physicalId)
    if (!live || hasEnded(live)) return undefined
    const props = observed(call.props, await propsOf(call, live), { ...DEFAULTS, InstanceType: 'm1.small' })
    return { props, attributes: attributesOf(live) }
  },

  async update(call) {
    const current = async () => visible(await instances.get(call, call.physicalId), call.physicalId)
    if (call.resume) {
      const waiting = await restart(call, {
        apply: () => setWhileStopped(call, call.props),
        revert: () => setWhileStopped(call, call.earlier[0]?.props ?? call.previous),
      })
      return waiting ?? done({ attributes: attributesOf(await current()) })
    }

    if (!owesStart(call) && [...call.changed].every((key) => key === 'Tags')) return updateTags(call)
    const live = await current()
    if (hasEnded(live)) throw vanished(call.physicalId)
    const mustStop = (await pendingWhileStopped(call, live)).length > 0
    if (mustStop && live.RootDeviceType === 'instance-store') return { kind: 'needs-replacement' }
    const status = live.State?.Name
    if (status === 'pending' || status === 'stopping') return poll(call)
    await setWhileRunning(call, live)
    await retagEc2(call)
    if (owesStart(call) || (mustStop && status === 'running')) return beginRestart(call, mustStop ? 'stop' : 'check')
    if (mustStop) await setWhileStopped(call, call.props)
    return done(touches(call, ...WHILE_STOPPED) ? { attributes: attributesOf(live) } : {})
  },

  // Its groups, subnet and volumes are held until it has gone.
  async delete(call) {
    const live = await instances.get(call, call.physicalId)
    if (live?.State?.Name === 'terminated' || (!live && call.resume)) return done()
    // Sent until it shows, since EC2 may not have known a new instance the first time.
    if (!live || !hasEnded(live))
      await ec2.remove(call, new TerminateInstancesCommand({ InstanceIds: [call.physicalId] }))
    return poll(call, { resume: 'terminating' })
  },
})
