import { type VolumeProps, handlers as volume } from '../cinder/volume.ts'
import { asText } from '../shared/labels.ts'
import { defineAwsType } from './facts.ts'
import { allTags, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type Volume = Tagged & {
  readonly Size?: number
  readonly AvailabilityZone?: string
  readonly SnapshotId?: string
  readonly VolumeType?: string
}

export default defineAwsType(
  {
    type: 'AWS::EC2::Volume',
    properties: ['Size', 'AvailabilityZone', 'SnapshotId', 'VolumeType', 'Tags'],
    attributes: ['VolumeId'],
    validate: ({ Size, SnapshotId }) => ((Size ?? SnapshotId) === undefined ? ['Give Size or SnapshotId.'] : []),
    notes: ['VolumeType names a Cinder volume type.', 'The Snapshot policy keeps a copy of the volume.'],
  },
  translate<Volume, VolumeProps>(volume, {
    to: ({ props, tags }) => ({
      name: allTags({ props, tags }).Name,
      metadata: allTags({ props, tags }),
      size: props.Size,
      availability_zone: props.AvailabilityZone,
      snapshot_id: props.SnapshotId,
      volume_type: props.VolumeType,
    }),
    from: (live, call) => ({
      Size: live.size,
      AvailabilityZone: live.availability_zone,
      SnapshotId: live.snapshot_id,
      VolumeType: live.volume_type,
      Tags: observeTags(asText(live.metadata ?? {}), call),
    }),
    attributes: (_, id) => ({ VolumeId: id }),
  }),
)
