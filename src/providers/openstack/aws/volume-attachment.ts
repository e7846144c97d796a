import { type AttachmentProps, handlers as attachment } from '../cinder/volume-attachment.ts'
import { defineAwsType } from './facts.ts'
import { translate } from './translate.ts'

type Attachment = { readonly InstanceId: string; readonly VolumeId: string; readonly Device?: string }

export default defineAwsType(
  { type: 'AWS::EC2::VolumeAttachment', properties: ['InstanceId', 'VolumeId', 'Device'] },
  translate<Attachment, AttachmentProps>(attachment, {
    to: ({ props }) => ({ instance_uuid: props.InstanceId, volume_id: props.VolumeId, mountpoint: props.Device }),
  }),
)
