import {
  CreateSnapshotCommand,
  CreateVolumeCommand,
  DeleteVolumeCommand,
  DescribeSnapshotsCommand,
  DescribeVolumesCommand,
  DescribeVolumesModificationsCommand,
  type Volume as Live,
  ModifyVolumeCommand,
  type Snapshot,
} from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall, ResourceError } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { retrying, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { initialTags, type TagList, tagList } from '../shared/tags.ts'
import { poll, stages, until } from '../shared/waiting.ts'
import { ec2, where } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

const FIXED = ['AvailabilityZone', 'Encrypted', 'KmsKeyId', 'SnapshotId'] as const
const SETTINGS = ['Size', 'VolumeType', 'Iops', 'Throughput'] as const
const GP3_BASELINE = { Iops: 3000, Throughput: 125 }
const SNAPSHOT_TAG = 'anneal:snapshot'

type Volume = Pick<Live, (typeof FIXED)[number] | (typeof SETTINGS)[number]> & { readonly Tags?: TagList }

export const volumes = new Tagged<Live>({
  resourceType: 'volume',
  idempotent: true,
  list: async (caller, { ids, Filters }) =>
    (await ec2.find(caller, new DescribeVolumesCommand({ VolumeIds: ids, Filters })))?.Volumes,
  idOf: (volume) => volume.VolumeId,
  isGone: ({ State }) => State === 'deleting' || State === 'deleted',
})

/** EBS allows few modifications a day, so none is spent on a value that the volume has already. */
function modification({ props }: Call<Volume>, live: Live): Volume {
  const VolumeType = props.VolumeType ?? 'gp2'
  const wanted = { ...(VolumeType === 'gp3' && GP3_BASELINE), ...props, VolumeType }
  const differs = (key: (typeof SETTINGS)[number]) =>
    key === 'Size' ? (props.Size ?? 0) > (live.Size ?? 0) : wanted[key] !== undefined && wanted[key] !== live[key]
  const keys = SETTINGS.filter(differs)
  // A change of type resets what it does not repeat.
  return pick(wanted, keys.includes('VolumeType') ? [...keys, 'Iops', 'Throughput'] : keys)
}

/** The new settings are in force once it is optimizing, which can go on for hours. */
async function isModified(call: ExistingCall<Volume>): Promise<boolean> {
  const found = await ec2.find(call, new DescribeVolumesModificationsCommand({ VolumeIds: [call.physicalId] }))
  const { ModificationState, StatusMessage } = found?.VolumesModifications?.at(-1) ?? {}
  if (ModificationState === 'failed') throw new ResourceError(`The modification failed: ${StatusMessage}`)
  return ModificationState !== 'modifying'
}

async function finalSnapshot(call: ExistingCall<Volume>): Promise<Snapshot> {
  const query = where({ 'volume-id': call.physicalId, [`tag:${SNAPSHOT_TAG}`]: call.token })
  const [taken] = (await ec2.get(call, new DescribeSnapshotsCommand(query))).Snapshots ?? []
  if (taken || call.resume) return visible(taken, `The snapshot of ${call.physicalId}`)
  const Tags = tagList({ ...initialTags(call, false), [SNAPSHOT_TAG]: call.token })
  const command = new CreateSnapshotCommand({
    VolumeId: call.physicalId,
    Description: `Final snapshot of ${call.logicalId} in ${call.stack.name}`,
    TagSpecifications: [{ ResourceType: 'snapshot', Tags }],
  })
  return ec2.send(call, command)
}

export default direct<Volume>({
  properties: [...FIXED, ...SETTINGS, 'Tags'],
  snapshots: true,

  create: (call) =>
    volumes.create(
      call,
      async (tags) => {
        const input = { ...pick(call.props, [...FIXED, ...SETTINGS]), ClientToken: call.token, ...tags }
        return (await ec2.send(call, new CreateVolumeCommand(input))).VolumeId
      },
      async (physicalId) => {
        const { State } = visible(await volumes.get(call, physicalId), physicalId)
        if (State === 'error') throw new ResourceError(`${physicalId} could not be made.`)
        return State === 'creating'
          ? poll(call, { physicalId })
          : done({ physicalId, attributes: { VolumeId: physicalId } })
      },
    ),

  find: (call) => volumes.find(call),

  async read(call) {
    const volume = await volumes.get(call, call.physicalId)
    if (!volume) return undefined
    const live = {
      ...pick(volume, ['AvailabilityZone', 'SnapshotId', 'VolumeType']),
      ...whereDeclared(call.props, pick(volume, ['Size', 'Iops', 'Throughput', 'Encrypted'])),
      // EC2 gives the key's ARN, however the template names it.
      ...(call.props.KmsKeyId?.includes(':key/') && { KmsKeyId: volume.KmsKeyId }),
      Tags: liveTags(call, volume),
    }
    return { props: observed(call.props, live, { VolumeType: 'gp2' }), attributes: { VolumeId: call.physicalId } }
  },

  async update(call) {
    const VolumeId = call.physicalId
    if (!call.resume) await retagEc2(call)
    if (!touches(call, ...SETTINGS)) return done()
    const live = visible(await volumes.get(call, VolumeId), VolumeId)
    const change = modification(call, live)
    const waiting = await stages(call, {
      modify: () => Object.keys(change).length > 0 && ec2.send(call, new ModifyVolumeCommand({ VolumeId, ...change })),
      settle: until(() => isModified(call)),
    })
    const staysLarger = (call.props.Size ?? Infinity) < (live.Size ?? 0)
    return waiting ?? done(staysLarger ? { note: `Size stays ${live.Size}: a volume cannot shrink.` } : {})
  },

  async delete(call) {
    const VolumeId = call.physicalId
    if (!(await volumes.get(call, VolumeId))) return done()
    const snapshot = call.snapshot ? await finalSnapshot(call) : undefined
    if (snapshot?.State === 'error')
      throw new ResourceError(`The snapshot failed, so the volume stays: ${snapshot.StateMessage}`)
    if (snapshot && snapshot.State !== 'completed') return poll(call, { resume: 'snapshot' })
    await ec2.remove(call, new DeleteVolumeCommand({ VolumeId })).catch(retrying(/^VolumeInUse:/))
    return done(snapshot && { note: `Its data is in the snapshot ${snapshot.SnapshotId}.` })
  },
})
