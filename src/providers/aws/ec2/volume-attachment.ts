import { AttachVolumeCommand, DetachVolumeCommand, type VolumeAttachment } from '@aws-sdk/client-ec2'
import { type Call, done, ResourceError } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { poll, stages, until } from '../shared/waiting.ts'
import { ec2 } from './service.ts'
import { volumes } from './volume.ts'

const PROPERTIES = ['VolumeId', 'InstanceId', 'Device'] as const
const LISTING_LAG_MS = 2 * 60_000

type Attachment = Record<(typeof PROPERTIES)[number], string>

const idOf = ({ props }: Call<Attachment>) => `${props.VolumeId}|${props.InstanceId}`

async function lookUp(call: Call<Attachment>, id = idOf(call)): Promise<VolumeAttachment | undefined> {
  const [volumeId = '', instanceId] = id.split('|')
  const volume = await volumes.get(call, volumeId)
  return volume?.Attachments?.find(({ InstanceId, State }) => InstanceId === instanceId && State !== 'detached')
}

/** EC2 gives no reason for an attachment that fails: it only leaves the listing. */
async function isAttached(call: Call<Attachment>): Promise<boolean> {
  const attachment = await lookUp(call)
  if (!attachment && Date.now() - call.startedAt > LISTING_LAG_MS)
    throw new ResourceError(`EC2 did not attach ${call.props.VolumeId} to ${call.props.InstanceId}.`)
  return attachment?.State === 'attached'
}

export default direct<Attachment>({
  properties: PROPERTIES,

  async create(call) {
    const physicalId = idOf(call)
    const attach = () => ec2.send(call, new AttachVolumeCommand(call.props))
    return (
      (await claim(call, `The attachment ${physicalId}`, () => lookUp(call))) ??
      (await stages(call, {
        attach: () => createClaimed(call, () => lookUp(call), attach),
        settle: until(() => isAttached(call)),
      })) ??
      done({ physicalId })
    )
  },

  find: async (call) => (hasClaimed(call) && (await lookUp(call)) ? idOf(call) : undefined),

  async read(call) {
    const attachment = await lookUp(call, call.physicalId)
    return attachment && { props: pick(attachment, PROPERTIES) }
  },

  // Never by force, which can lose what the instance has not written yet.
  async delete(call) {
    const attachment = await lookUp(call)
    if (!attachment) return done()
    const { State } = attachment
    if (State === 'attached') await ec2.remove(call, new DetachVolumeCommand(call.props))
    if (State === 'busy' && call.resume !== State) call.report('Waiting for the instance to unmount the volume')
    return poll(call, { resume: State })
  },
})
