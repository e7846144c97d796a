import { fingerprint } from '../../../model/value.ts'
import { defineResource } from '../../../resource/define.ts'
import { type Call, type Done, done, type Handlers, type UpdateCall } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { flavors, images, ports, type Server, securityGroups, servers } from '../client/collections.ts'
import { NOTHING_LENT, reclaimAddresses } from '../neutron/addresses.ts'
import { groupIds } from '../neutron/placement.ts'
import { asText, mergeMetadata, mergeTags } from '../shared/labels.ts'
import { defaultName, markOf } from '../shared/marks.ts'
import { idsOf, optionalId, resolve } from '../shared/references.ts'
import { createOnce, poll, stageOf } from '../shared/steps.ts'
import {
  attachedPorts,
  convergeInterfaces,
  governedPorts,
  matchPorts,
  ownPorts,
  providePorts,
  releaseInterfaces,
} from './interfaces.ts'
import { destroy, type Goal, goalOf, imageOf, isBusy, reshape, userDataDigest, userDataOf } from './server-actions.ts'
import { attributes, type Disk, properties, type ServerProps, validate } from './server-facts.ts'
import { attributesOf, observe, portsInOrder } from './server-state.ts'

const mine = (cloud: Cloud, call: Call<unknown>) => cloud.where(servers, { tags: markOf(call) })

/** A cloud may keep a deleted server for a while. */
async function findServer(cloud: Cloud, id: string): Promise<Server | undefined> {
  const server = await cloud.find(servers, id)
  return server?.status.endsWith('DELETED') ? undefined : server
}

async function diskRequest(cloud: Cloud, { volume_id, snapshot_id, image, boot_index = 0, ...rest }: Disk) {
  const uuid = volume_id ?? snapshot_id ?? (await optionalId(cloud, images, image))
  const source_type = volume_id ? 'volume' : snapshot_id ? 'snapshot' : 'image'
  return { ...rest, uuid, source_type, destination_type: 'volume', boot_index }
}

async function boot(cloud: Cloud, call: Call<ServerProps>): Promise<Server> {
  const { props } = call
  const automatic = props.networks.length === 0
  const [flavor, imageRef, disks, groups, own] = await Promise.all([
    resolve(cloud, flavors, props.flavor),
    optionalId(cloud, images, props.image),
    props.block_device_mapping_v2 && Promise.all(props.block_device_mapping_v2.map((disk) => diskRequest(cloud, disk))),
    automatic ? idsOf(cloud, securityGroups, props.security_groups) : [],
    props.networks.some(({ port }) => port === undefined) ? ownPorts(cloud, call) : [],
  ])
  const portIds = await providePorts(cloud, call, await matchPorts(cloud, props.networks, own))
  const request = {
    name: props.name ?? defaultName(call),
    description: userDataDigest(call),
    tags: [...props.tags, markOf(call)],
    metadata: asText(props.metadata),
    flavorRef: flavor.id,
    imageRef,
    user_data: userDataOf(props) || undefined,
    networks: automatic ? 'auto' : portIds.map((port) => ({ port })),
    security_groups: groups.length > 0 ? groups.map((name) => ({ name })) : undefined,
    key_name: props.key_name,
    availability_zone: props.availability_zone,
    config_drive: props.config_drive,
    block_device_mapping_v2: disks,
  }
  return cloud.create(servers, request, { 'os:scheduler_hints': props.scheduler_hints })
}

async function finished(cloud: Cloud, call: Call<ServerProps>, server: Server): Promise<Done> {
  const attached = await attachedPorts(cloud, server.id)
  const order = await portsInOrder(cloud, call, attached)
  return done({ physicalId: server.id, attributes: await attributesOf(cloud, server, attached, order) })
}

function needsReplacement({ props, rollingBack }: UpdateCall<ServerProps>, server: Server, goal: Goal): boolean {
  const newFlavor = goal.flavor !== undefined && goal.flavor.name !== server.flavor.original_name
  const newImage = goal.image !== undefined && goal.image !== imageOf(server)
  return (
    !rollingBack &&
    ((newFlavor && props.flavor_update_policy === 'REPLACE') || (newImage && props.image_update_policy === 'REPLACE'))
  )
}

/** Sends only what differs, since a server that refused a change, as a shelved one does, would refuse its rollback. */
async function relabel(cloud: Cloud, call: UpdateCall<ServerProps>, server: Server): Promise<void> {
  const { props, changed } = call
  const earlier = call.earlier.map((state) => state.props)
  const name = props.name ?? defaultName(call)
  if (changed.has('name') && name !== server.name) await cloud.update(servers, server.id, { name })
  if (changed.has('metadata')) {
    const metadata = mergeMetadata(
      server.metadata,
      earlier.map((state) => state.metadata),
      props.metadata,
    )
    if (fingerprint(metadata) !== fingerprint(server.metadata))
      await cloud.act(servers, server.id, 'PUT', '/metadata', { metadata })
  }
  if (changed.has('tags')) {
    const tags = mergeTags(
      server.tags,
      earlier.map((state) => state.tags),
      props.tags,
    )
    if (fingerprint(tags.toSorted()) !== fingerprint(server.tags.toSorted()))
      await cloud.act(servers, server.id, 'PUT', '/tags', { tags })
  }
  if (changed.has('security_groups')) {
    const security_groups = await groupIds(cloud, props.security_groups.length > 0 ? props.security_groups : undefined)
    for (const { id } of await governedPorts(cloud, call, await attachedPorts(cloud, server.id)))
      await cloud.update(ports, id, { security_groups })
  }
}

export const handlers = {
  async create(call) {
    const cloud = cloudOf(call)
    const { id } = stageOf(call)
    if (id === undefined) {
      const made = await createOnce(
        cloud,
        call,
        servers,
        () => mine(cloud, call),
        () => boot(cloud, call),
      )
      return made.kind === 'made' ? poll(call, { id: made.item.id }, { physicalId: made.item.id }) : made
    }
    const server = await cloud.get(servers, id)
    if (server.status === 'ERROR') throw cloud.failure(`Server ${id} failed to boot: ${server.fault?.message}`)
    return isBusy(server) ? { ...poll(call), cancellable: true } : finished(cloud, call, server)
  },

  // Each step starts from what Nova reports, so it goes on from wherever an earlier try stopped.
  async update(call) {
    const cloud = cloudOf(call)
    const server = await cloud.get(servers, call.physicalId)
    if (isBusy(server)) return poll(call)
    const goal = await goalOf(cloud, call)
    if (needsReplacement(call, server, goal)) return { kind: 'needs-replacement' }
    const earlier = call.earlier.map(({ props }) => props)
    const waiting =
      (await reshape(cloud, call, server, goal)) ??
      (call.changed.has('networks') ? await convergeInterfaces(cloud, call, earlier) : undefined)
    if (waiting) return waiting
    await relabel(cloud, call, server)
    const note = stageOf(call).irreversible
      ? `The server keeps flavor ${server.flavor.original_name}, since Nova cannot shrink its root disk`
      : undefined
    return { ...(await finished(cloud, call, await cloud.get(servers, server.id))), note }
  },

  async read(call) {
    const cloud = cloudOf(call)
    const [server, attached] = await Promise.all([
      findServer(cloud, call.physicalId),
      attachedPorts(cloud, call.physicalId),
    ])
    if (!server) return undefined
    const order = await portsInOrder(cloud, call, attached)
    return {
      props: await observe(cloud, call, server, attached, order),
      attributes: await attributesOf(cloud, server, attached, order),
    }
  },

  // With ports but no server, any id will do: the delete that follows finds the ports by their mark.
  async find(call) {
    const cloud = cloudOf(call)
    const [[server], own] = await Promise.all([mine(cloud, call), ownPorts(cloud, call)])
    return server?.id ?? (own.length > 0 ? call.instanceId : undefined)
  },

  async delete(call) {
    const cloud = cloudOf(call)
    const server = await cloud.find(servers, call.physicalId)
    // Nova reports DELETED a moment before it gives back the server's quota and forgets it.
    if (server?.status === 'DELETED') return poll(call)
    const { sent } = stageOf(call)
    if (server && sent && isBusy(server)) return poll(call)
    if (server?.status === 'ERROR' && sent)
      throw cloud.failure(`Nova could not delete server ${server.id}: ${server.fault?.message}`)
    // It stays soft-deleted only where the cloud forbids more. In any other state Nova has dropped the request.
    if (server && !(sent && server.status === 'SOFT_DELETED')) {
      await destroy(cloud, server.id)
      return poll(call, { sent: 'delete' })
    }
    for (const { id } of await ownPorts(cloud, call)) await cloud.remove(ports, id)
    return done({ note: server && 'The cloud keeps the server soft-deleted for a while, and forbids forcing it' })
  },

  async release(call) {
    const cloud = cloudOf(call)
    // A server that is still booting is about to take its ports.
    const server = await findServer(cloud, call.physicalId)
    if (server && isBusy(server)) return poll(call)
    return (await releaseInterfaces(cloud, call, call.successor)) ?? done()
  },

  async restore(call) {
    const cloud = cloudOf(call)
    await reclaimAddresses(cloud, call)
    const waiting = await convergeInterfaces(cloud, call, [])
    return (
      waiting ?? { ...(await finished(cloud, call, await cloud.get(servers, call.physicalId))), memory: NOTHING_LENT }
    )
  },
} satisfies Handlers<ServerProps>

export default defineResource({ type: 'OS::Nova::Server', properties, attributes, validate, ...handlers })
