import { createHmac } from 'node:crypto'
import type { Json } from '../../../model/value.ts'
import type { Call, UpdateCall, Wait } from '../../../resource/handlers.ts'
import { type Cloud, segment } from '../client/cloud.ts'
import { type Flavor, flavors, images, type Server, servers } from '../client/collections.ts'
import { unless } from '../client/faults.ts'
import { idOf, resolve } from '../shared/references.ts'
import { poll, stageOf, start } from '../shared/steps.ts'
import type { ServerProps } from './server-facts.ts'

export function userDataOf(props: ServerProps): string {
  return props.user_data_base64 ?? Buffer.from(props.user_data).toString('base64')
}

/**
 * Nova shows user data only to administrators, so the description holds a keyed digest of it. Nova stores the two
 * together, which tells a rollback whether a failed update got as far as the rebuild.
 */
export function userDataDigest(call: Call<ServerProps>): string {
  const digest = createHmac('sha256', call.stack.id + call.instanceId).update(userDataOf(call.props))
  return `anneal user data ${digest.digest('hex').slice(0, 16)}`
}

export function isBusy(server: Server): boolean {
  return Boolean(server['OS-EXT-STS:task_state']) || server.status === 'BUILD'
}

export function imageOf(server: Server): string | undefined {
  return server.image === '' ? undefined : server.image.id
}

/** The flavor and the image that an update asks for, where it changes them. */
export interface Goal {
  readonly flavor?: Flavor
  readonly image?: string
}

export async function goalOf(cloud: Cloud, { props, changed }: UpdateCall<ServerProps>): Promise<Goal> {
  const [flavor, image] = await Promise.all([
    changed.has('flavor') ? resolve(cloud, flavors, props.flavor).then(({ id }) => cloud.get(flavors, id)) : undefined,
    changed.has('image') && props.image ? idOf(cloud, images, props.image) : undefined,
  ])
  return { flavor, image }
}

function act(cloud: Cloud, server: Server, body: Json): Promise<unknown> {
  return cloud.act(servers, server.id, 'POST', '/action', body)
}

/**
 * A cloud may keep a server that is merely deleted for days, and with it its ports, volumes and quota. Heat too
 * forces the delete.
 */
export async function destroy(cloud: Cloud, id: string): Promise<void> {
  const forced = await unless([403, 404], cloud.act(servers, id, 'POST', '/action', { forceDelete: null }))
  if (!forced) await cloud.remove(servers, id)
}

type Action = { readonly action: string; readonly message: string | null }

/** Newest first. One that has failed has a message. */
export async function actionsOf(cloud: Cloud, id: string): Promise<Action[]> {
  const path = `${servers.path}/${segment(id)}/os-instance-actions`
  return (await cloud.json<{ instanceActions: Action[] }>('Nova', 'GET', path)).instanceActions
}

async function failed(cloud: Cloud, server: Server, action: string): Promise<Error> {
  const reason = server.fault?.message ?? (await actionsOf(cloud, server.id))[0]?.message ?? `it is ${server.status}`
  return cloud.failure(`Nova could not ${action} server ${server.id}: ${reason}`)
}

/** One move of a resize; `undefined` once the server has the flavor and waits for nothing. */
async function resize(
  cloud: Cloud,
  call: UpdateCall<ServerProps>,
  server: Server,
  flavor: Flavor,
): Promise<Wait | undefined> {
  const { sent, irreversible } = stageOf(call)
  const fits = server.flavor.original_name === flavor.name
  if (server.status === 'VERIFY_RESIZE') {
    // The status stays the same while a confirm is under way, and a second one is refused. The cloud may send its own.
    const action = fits ? 'confirmResize' : 'revertResize'
    if (sent === action) return poll(call)
    const accepted = await unless([400], act(cloud, server, { [action]: null }))
    return poll(call, accepted ? { sent: action } : {})
  }
  if (server.status === 'ERROR') {
    if (sent === 'rebuild' || (!sent && call.changed.has('image'))) return undefined
    if (sent) throw await failed(cloud, server, sent === 'reboot' ? 'recover' : 'resize')
    return start(call, 'reboot', () => act(cloud, server, { reboot: { type: 'HARD' } }))
  }
  if (fits || irreversible) return undefined
  // Most hypervisors cannot shrink a root disk. That must not leave the rest of a rollback stuck.
  const mayBeRefused = call.rollingBack && flavor.disk < server.flavor.disk
  if (sent === 'resize' && !mayBeRefused) throw await failed(cloud, server, 'resize')
  const request = () => act(cloud, server, { resize: { flavorRef: flavor.id } })
  const accepted = sent !== 'resize' && (await unless(mayBeRefused ? [400] : [], request()))
  return poll(call, accepted ? { sent: 'resize' } : { irreversible: true })
}

/** One move of a rebuild; `undefined` once the server has the image and the user data. */
async function rebuild(
  cloud: Cloud,
  call: UpdateCall<ServerProps>,
  server: Server,
  image: string | undefined,
): Promise<Wait | undefined> {
  const { props, changed } = call
  // A rollback undoes a rebuild whatever the old template's policy says.
  const rebuildsForData = (state: ServerProps) => state.user_data_update_policy === 'REBUILD'
  const follows =
    rebuildsForData(props) || (call.rollingBack && call.earlier.some((state) => rebuildsForData(state.props)))
  const newData = follows && (changed.has('user_data') || changed.has('user_data_base64'))
  const differs =
    (image !== undefined && image !== imageOf(server)) || (newData && server.description !== userDataDigest(call))
  const broken = server.status === 'ERROR' && (image !== undefined || newData)
  if (!differs && !broken) return undefined
  if (stageOf(call).sent === 'rebuild') throw await failed(cloud, server, 'rebuild')
  const request = {
    imageRef: image ?? imageOf(server),
    preserve_ephemeral: props.image_update_policy === 'REBUILD_PRESERVE_EPHEMERAL',
    ...(newData && { user_data: userDataOf(props) || null, description: userDataDigest(call) }),
  }
  return start(call, 'rebuild', () => act(cloud, server, { rebuild: request }))
}

/** One move towards the goal; `undefined` once there. */
export async function reshape(
  cloud: Cloud,
  call: UpdateCall<ServerProps>,
  server: Server,
  { flavor, image }: Goal,
): Promise<Wait | undefined> {
  // After a rebuild Nova refuses any disk smaller than the one at the time. So the rebuild comes before a resize
  // that grows the disk, unless the new image needs the room.
  const grows = flavor !== undefined && flavor.disk > server.flavor.disk && !stageOf(call).sent?.match(/resize|reboot/i)
  const early =
    grows && server.status !== 'VERIFY_RESIZE' ? await unless([400], rebuild(cloud, call, server, image)) : undefined
  return early ?? (flavor && (await resize(cloud, call, server, flavor))) ?? rebuild(cloud, call, server, image)
}
