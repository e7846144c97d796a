import { type JsonMap, mapValues } from '../../../model/value.ts'
import type { ExistingCall } from '../../../resource/handlers.ts'
import type { Cloud } from '../client/cloud.ts'
import { flavors, images, networks, type Port, type Server, securityGroups } from '../client/collections.ts'
import { asGiven } from '../shared/labels.ts'
import { givenName, hasMark, markOf } from '../shared/marks.ts'
import { allSpelled, candidates, spelled } from '../shared/references.ts'
import { ifGiven } from '../shared/tables.ts'
import { governedPorts, matchPorts } from './interfaces.ts'
import { imageOf } from './server-actions.ts'
import type { ServerProps } from './server-facts.ts'

const usersTags = (server: Server) => server.tags.filter((tag) => !hasMark(tag))

/** Addresses come from Neutron, since Nova's copy of them lags behind. Heat keys them by network name and by id. */
export async function attributesOf(
  cloud: Cloud,
  server: Server,
  attached: readonly Port[],
  order: readonly (string | undefined)[],
): Promise<JsonMap> {
  const rank = (port: Port) => (order.includes(port.id) ? order.indexOf(port.id) : order.length)
  const ordered = attached.toSorted((a, b) => rank(a) - rank(b))
  const used = await Promise.all(
    [...new Set(ordered.map((port) => port.network_id))].map((id) => cloud.get(networks, id)),
  )
  const addresses = new Map<string, JsonMap[]>()
  for (const network of used) {
    const entries = ordered
      .filter((port) => port.network_id === network.id)
      .flatMap((port) =>
        port.fixed_ips.map(({ ip_address }) => ({
          addr: ip_address,
          version: ip_address.includes(':') ? 6 : 4,
          port: port.id,
          'OS-EXT-IPS:type': 'fixed',
          'OS-EXT-IPS-MAC:mac_addr': port.mac_address,
        })),
      )
    for (const key of [network.name, network.id]) addresses.set(key, [...(addresses.get(key) ?? []), ...entries])
  }
  const byNetwork = Object.fromEntries(addresses)
  return {
    name: server.name,
    tags: usersTags(server),
    addresses: byNetwork,
    networks: mapValues(byNetwork, (entries) => entries.map(({ addr }) => addr ?? null)),
    first_address: ordered[0]?.fixed_ips[0]?.ip_address ?? '',
    accessIPv4: server.accessIPv4,
    accessIPv6: server.accessIPv6,
    show: server,
  }
}

export function portsInOrder(
  cloud: Cloud,
  call: Pick<ExistingCall<ServerProps>, 'props' | 'instanceId'>,
  attached: readonly Port[],
): Promise<(string | undefined)[]> {
  const own = attached.filter(({ description }) => description === markOf(call))
  return matchPorts(cloud, call.props.networks, own, attached)
}

/** The server's properties in template form. User data cannot be read. */
export async function observe(
  cloud: Cloud,
  call: ExistingCall<ServerProps>,
  server: Server,
  attached: readonly Port[],
  order: readonly (string | undefined)[],
): Promise<JsonMap> {
  const { flavor, networks: nics, security_groups: groups, ...props } = call.props
  const [image, liveFlavor] = [imageOf(server), server.flavor.original_name]
  const sameFlavor =
    flavor === liveFlavor || (flavor && (await candidates(cloud, flavors, flavor))[0]?.name === liveFlavor)
  const liveGroups = new Set((await governedPorts(cloud, call, attached)).flatMap((port) => port.security_groups))
  const others = nics.length === 0 ? [] : attached.filter(({ id }) => !order.includes(id))
  return {
    name: givenName(call, server.name),
    metadata: asGiven(server.metadata, props.metadata),
    tags: usersTags(server),
    flavor: sameFlavor ? flavor : liveFlavor,
    image: image && (await spelled(cloud, images, image, props.image)),
    key_name: server.key_name ?? undefined,
    availability_zone: ifGiven(props.availability_zone, server['OS-EXT-AZ:availability_zone']),
    networks: [
      ...nics.filter((_, n) => attached.some(({ id }) => id === order[n])),
      ...others.map(({ id }) => ({ port: id })),
    ],
    security_groups: groups.length === 0 ? [] : await allSpelled(cloud, securityGroups, [...liveGroups], groups),
  }
}
