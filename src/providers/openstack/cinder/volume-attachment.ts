import { defineResource, type PropsOf, text } from '../../../resource/define.ts'
import { segment } from '../client/cloud.ts'
import { servers, volumes } from '../client/collections.ts'
import { unless } from '../client/faults.ts'
import { linkHandlers } from '../shared/link.ts'
import { idOf } from '../shared/references.ts'
import { isSettled } from './volume.ts'

const properties = {
  instance_uuid: text({ required: true, change: 'some-interruption' }),
  volume_id: text({ required: true, change: 'some-interruption' }),
  mountpoint: text({ change: 'some-interruption' }),
}

export type AttachmentProps = PropsOf<typeof properties>

type Ends = { readonly server: string; readonly volume: string; readonly device?: string }

const ATTACHMENTS = '/os-volume_attachments'

export const handlers = linkHandlers<AttachmentProps, Ends>({
  ends: async (cloud, props) => ({
    server: await idOf(cloud, servers, props.instance_uuid),
    volume: await idOf(cloud, volumes, props.volume_id),
    device: props.mountpoint,
  }),
  describe: ({ server, volume }) => `volume ${volume} to server ${server}`,

  // Nova records an attachment before Cinder does, and forgets it after.
  async state(cloud, { server, volume }) {
    const [inNova, live] = await Promise.all([
      unless([404], cloud.act(servers, server, 'GET', `${ATTACHMENTS}/${segment(volume)}`)),
      cloud.find(volumes, volume),
    ])
    if (!inNova || !live) return 'absent'
    // A server that is shelved away has no host, so its volumes are only reserved for it.
    if (live.status === 'reserved')
      return (await cloud.find(servers, server))?.status === 'SHELVED_OFFLOADED' ? 'linked' : 'busy'
    return isSettled(live) && live.attachments.some(({ server_id }) => server_id === server) ? 'linked' : 'busy'
  },

  async attach(cloud, { server, volume, device }) {
    const live = await cloud.get(volumes, volume)
    if (!isSettled(live)) throw cloud.failure(`Volume ${volume} is ${live.status}`, { retry: true })
    await cloud.act(servers, server, 'POST', ATTACHMENTS, { volumeAttachment: { volumeId: volume, device } })
  },
  detach: (cloud, { server, volume }) =>
    unless([404], cloud.act(servers, server, 'DELETE', `${ATTACHMENTS}/${segment(volume)}`)),
  clash: (a, b) => a.volume === b.volume || (a.server === b.server && a.device !== undefined && a.device === b.device),
})

export default defineResource({ type: 'OS::Cinder::VolumeAttachment', properties, ...handlers })
