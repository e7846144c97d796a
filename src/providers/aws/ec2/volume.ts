import {
  CreateSnapshotCommand,
  CreateVolumeCommand,
  DeleteVolumeCommand,
  DescribeSnapshotsCommand,
  DescribeVolumesCommand,
  type Volume as Live,
  type Snapshot,
} from '@aws-sdk/client-ec2'
import { done, type ExistingCall, ResourceError } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { initialTags, type TagList, tagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { ec2, everyPage, where } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'
import { modifyVolume, SETTINGS } from './volume-modification.ts'

const FIXED = ['AvailabilityZone', 'Encrypted', 'KmsKeyId', 'SnapshotId'] as const
const SNAPSHOT_TAG = 'anneal:snapshot'

type Volume = Pick<Live, (typeof FIXED)[number] | (typeof SETTINGS)[number]> & { readonly Tags?: TagList }

export const volumes = new Tagged<Live>({
  resourceType: 'volume',
  idempotent: true,
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeVolumesCommand({ VolumeIds: ids, Filters, NextToken }),
      (page) => page.Volumes,
    ),
  idOf: (volume) => volume.VolumeId,
  isGone: ({ State }) => State === 'deleting' || State === 'deleted',
})

async function finalSnapshot(call: ExistingCall<Volume>): Promise<Snapshot> {
  const query = where({ 'volume-id': call.physicalId, [`tag:${SNAPSHOT_TAG}`]: call.token })
  const [taken] = await everyPage(
    call,
    (NextToken) => new DescribeSnapshotsCommand({ ...query, OwnerIds: ['self'], NextToken }),
    (page) => page.Snapshots,
  )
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
    if (!call.resume) await retagEc2(call)
    if (!touches(call, ...SETTINGS)) return done()
    return modifyVolume(call, visible(await volumes.get(call, call.physicalId), call.physicalId))
  },

  async delete(call) {
    const VolumeId = call.physicalId
    if (!(await volumes.get(call, VolumeId))) return done()
    const snapshot = call.snapshot ? await finalSnapshot(call) : undefined
    if (snapshot?.State === 'error')
      throw new ResourceError(`The snapshot failed, so the volume stays: ${snapshot.StateMessage}`)
    if (snapshot && snapshot.State !== 'completed') return poll(call, { resume: 'snapshot' })
    await ec2.remove(call, new DeleteVolumeCommand({ VolumeId }))
    return done(snapshot && { note: `Its data is in the snapshot ${snapshot.SnapshotId}.` })
  },
})
