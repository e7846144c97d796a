import type { JsonMap } from '../../../model/value.ts'
import { compare } from '../../../plan/compare.ts'
import { anything, byValue, defineResource, dictionary, integer, type PropsOf, text } from '../../../resource/define.ts'
import { type Call, done, type Handlers, type UpdateCall, type Wait } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { images, snapshots, type Volume, volumes, volumeTypes } from '../client/collections.ts'
import { asGiven, asText, mergeMetadata } from '../shared/labels.ts'
import { defaultName, givenName } from '../shared/marks.ts'
import { optionalId, resolve, spelled } from '../shared/references.ts'
import { createOnce, poll, stageOf, start } from '../shared/steps.ts'
import { echo, FIXED, IN_PLACE, ifGiven, metadata, name } from '../shared/tables.ts'

const origin = {
  availability_zone: text(),
  image: text(),
  snapshot_id: text(),
  source_volid: text(),
  scheduler_hints: dictionary(anything()),
}

const growsOnly = byValue(
  'not-supported',
  'a volume grows in place but cannot shrink',
  ({ before, after, previous, next }) => {
    if (!(Number(after) < Number(before))) return 'no-interruption'
    // A volume that is replaced anyway may have any size.
    const replaced = Object.keys(origin).some((key) => compare(previous[key], next[key]) === 'different')
    return replaced ? 'replacement' : { effect: 'not-supported', note: 'Shrinking volume is not supported.' }
  },
)

const properties = {
  size: integer({ change: growsOnly, check: (size) => (size > 0 ? undefined : 'must be at least 1') }),
  name,
  description: text(IN_PLACE),
  metadata,
  volume_type: text(IN_PLACE),
  ...origin,
}

export type VolumeProps = PropsOf<typeof properties>

const attributes = {
  size: { from: ['size'] },
  display_name: echo('name'),
  display_description: echo('description'),
  volume_type: { from: ['volume_type'] },
  metadata: { from: ['metadata'] },
  metadata_values: { from: ['metadata'] },
  encrypted: { from: ['volume_type'] },
  multiattach: { from: ['volume_type'] },
  availability_zone: FIXED,
  snapshot_id: FIXED,
  source_volid: FIXED,
  created_at: FIXED,
  bootable: FIXED,
  status: {},
  attachments_list: {},
  show: {},
}

const MARK_KEY = 'anneal:instance'
const COPY_KEY = 'anneal:snapshot-of'
const HOLDS = ['reserved', 'awaiting-transfer']
const SERVICE_KEYS = [MARK_KEY, COPY_KEY, 'readonly', 'attached_mode']

export function isSettled({ status }: Volume): boolean {
  return status === 'available' || status === 'in-use' || status.startsWith('error')
}

/** Waits while Cinder works on the volume. A hold may last for ever, so it gets only the patience of a retry. */
function awaitSettled(cloud: Cloud, call: Call<unknown>, { id, status }: Volume): Wait {
  if (HOLDS.includes(status)) throw cloud.failure(`Volume ${id} is in status ${status}`, { retry: true })
  return poll(call)
}

type Mark = { readonly [key: string]: string }

const markOf = (call: Call<unknown>): Mark => ({ [MARK_KEY]: call.instanceId })

function usersMetadata(volume: Volume) {
  return Object.fromEntries(Object.entries(volume.metadata).filter(([key]) => !SERVICE_KEYS.includes(key)))
}

/** Heat gives most of these as text. */
function attributesOf(volume: Volume): JsonMap {
  const { size, availability_zone, volume_type, snapshot_id, source_volid, created_at, bootable, status } = volume
  return {
    availability_zone,
    volume_type,
    snapshot_id,
    source_volid,
    created_at,
    bootable,
    status,
    size: String(size),
    display_name: volume.name,
    display_description: volume.description,
    metadata: JSON.stringify(usersMetadata(volume)),
    metadata_values: usersMetadata(volume),
    encrypted: volume.encrypted ? 'True' : 'False',
    multiattach: volume.multiattach ? 'True' : 'False',
    attachments_list: volume.attachments,
    show: volume,
  }
}

/** Makes a volume that bears the mark, and sees it through to its first settled state. */
async function provision(
  cloud: Cloud,
  call: Call<unknown>,
  mark: Mark,
  request: () => Promise<Volume>,
): Promise<Volume | Wait> {
  const { id } = stageOf(call)
  if (id === undefined) {
    const made = await createOnce(cloud, call, volumes, () => cloud.where(volumes, { metadata: mark }), request)
    return made.kind === 'made' ? poll(call, { id: made.item.id }) : made
  }
  const volume = await cloud.get(volumes, id)
  if (volume.status.startsWith('error')) {
    // No record of the stack names a copy, so nothing else would delete it.
    if (COPY_KEY in mark) await cloud.remove(volumes, id)
    throw cloud.failure(`Cinder could not create volume ${id}: it is in status ${volume.status}`)
  }
  return isSettled(volume) ? volume : poll(call)
}

/** One move towards the wanted size and type; `undefined` once there. */
async function reshape(cloud: Cloud, call: UpdateCall<VolumeProps>, volume: Volume): Promise<Wait | undefined> {
  const { props, changed } = call
  const act = (action: string, request: JsonMap) => {
    if (stageOf(call).sent === action)
      throw cloud.failure(`Cinder could not ${action} volume ${volume.id}: it is in status ${volume.status}`)
    return start(call, action, () => cloud.act(volumes, volume.id, 'POST', '/action', { [`os-${action}`]: request }))
  }
  const size = changed.has('size') ? (props.size ?? volume.size) : volume.size
  if (size < volume.size && !call.rollingBack)
    throw cloud.failure(`Volume ${volume.id} has ${volume.size} GB and cannot shrink`)
  if (changed.has('volume_type')) {
    const type = await (props.volume_type
      ? resolve(cloud, volumeTypes, props.volume_type)
      : cloud.get(volumeTypes, 'default'))
    if (type.name !== volume.volume_type) return act('retype', { new_type: type.id, migration_policy: 'never' })
  }
  // Growing comes last, since it cannot be undone.
  return size > volume.size ? act('extend', { new_size: size }) : undefined
}

export const handlers = {
  async create(call) {
    const cloud = cloudOf(call)
    const { image, scheduler_hints, ...props } = call.props
    const volume = await provision(cloud, call, markOf(call), async () => {
      const fields = {
        ...props,
        name: props.name ?? defaultName(call),
        metadata: { ...asText(props.metadata), ...markOf(call) },
        imageRef: await optionalId(cloud, images, image),
      }
      return cloud.create(volumes, fields, { 'OS-SCH-HNT:scheduler_hints': scheduler_hints })
    })
    if ('kind' in volume) return { ...volume, physicalId: stageOf({ ...call, resume: volume.resume }).id }
    return done({ physicalId: volume.id, attributes: attributesOf(volume) })
  },

  async update(call) {
    const cloud = cloudOf(call)
    const { props, changed } = call
    let volume = await cloud.get(volumes, call.physicalId)
    if (!isSettled(volume) && (changed.has('size') || changed.has('volume_type')))
      return awaitSettled(cloud, call, volume)
    const waiting = await reshape(cloud, call, volume)
    if (waiting) return waiting
    if (['name', 'description', 'metadata'].some((key) => changed.has(key))) {
      await cloud.update(volumes, volume.id, {
        name: changed.has('name') ? (props.name ?? defaultName(call)) : undefined,
        description: changed.has('description') ? (props.description ?? null) : undefined,
        metadata: mergeMetadata(
          volume.metadata,
          call.earlier.map((state) => state.props.metadata),
          props.metadata,
        ),
      })
      volume = await cloud.get(volumes, volume.id)
    }
    const note =
      volume.size > (props.size ?? volume.size)
        ? `The volume stays at ${volume.size} GB, since it cannot shrink`
        : undefined
    return done({ attributes: attributesOf(volume), note })
  },

  async read(call) {
    const cloud = cloudOf(call)
    const given = call.props
    const volume = await cloud.find(volumes, call.physicalId)
    if (!volume) return undefined
    const image = given.image && volume.volume_image_metadata?.image_id
    const type = given.volume_type && (await resolve(cloud, volumeTypes, given.volume_type))
    const props = {
      size: (given.snapshot_id ?? given.source_volid) ? ifGiven(given.size, volume.size) : volume.size,
      name: givenName(call, volume.name ?? undefined),
      description: volume.description ?? undefined,
      metadata: asGiven(usersMetadata(volume), given.metadata),
      volume_type: type && (type.name === volume.volume_type ? given.volume_type : volume.volume_type),
      availability_zone: ifGiven(given.availability_zone, volume.availability_zone),
      snapshot_id: ifGiven(given.snapshot_id, volume.snapshot_id),
      source_volid: ifGiven(given.source_volid, volume.source_volid),
      ...(image && { image: await spelled(cloud, images, image, given.image) }),
    }
    return { props, attributes: attributesOf(volume) }
  },

  find: async (call) => (await cloudOf(call).where(volumes, { metadata: markOf(call) }))[0]?.id,

  async delete(call) {
    const cloud = cloudOf(call)
    const volume = await cloud.find(volumes, call.physicalId)
    const { id: copy, sent } = stageOf(call)
    if (!volume) return done({ note: copy && `Its data is kept in volume ${copy}` })
    if (!isSettled(volume)) return awaitSettled(cloud, call, volume)
    if (sent) throw cloud.failure(`Cinder could not delete volume ${volume.id}: it is in status ${volume.status}`)
    if (volume.status === 'in-use')
      throw cloud.failure(`Volume ${volume.id} is still attached to server ${volume.attachments[0]?.server_id}`, {
        retry: true,
      })
    const [snapshot] = copy ? [] : await cloud.where(snapshots, { volume_id: volume.id })
    if (snapshot?.status === 'deleting') return poll(call)
    if (snapshot) throw cloud.failure(`Volume ${volume.id} still has snapshot ${snapshot.id}`)
    // Only a volume that was never made has no data to keep.
    if (call.snapshot && (volume.status !== 'error' || Object.keys(call.attributes).length > 0)) {
      // A Cinder snapshot cannot outlive its volume, so the data is kept in a copy.
      const fields = {
        source_volid: volume.id,
        name: `${volume.name?.slice(0, 240) ?? volume.id}-snapshot`,
        // A copy from an earlier delete that failed would hold older data.
        metadata: { [COPY_KEY]: `${volume.id} ${call.token}` },
      }
      const kept = await provision(cloud, call, fields.metadata, () => cloud.create(volumes, fields))
      if ('kind' in kept) return kept
    }
    return start(call, 'delete', () => cloud.remove(volumes, volume.id))
  },
} satisfies Handlers<VolumeProps>

export default defineResource({
  type: 'OS::Cinder::Volume',
  properties,
  attributes,
  stateful: true,
  snapshots: true,
  validate({ size, image, snapshot_id, source_volid }) {
    if ([image, snapshot_id, source_volid].filter((source) => source !== undefined).length > 1)
      return ['Give only one of image, snapshot_id and source_volid.']
    return (size ?? snapshot_id ?? source_volid) === undefined
      ? ['size is required, unless snapshot_id or source_volid is given.']
      : []
  },
  ...handlers,
})
