import { createHash } from 'node:crypto'
import { fingerprint } from '../../../model/value.ts'
import type { Call, ExistingCall, Wait } from '../../../resource/handlers.ts'
import { type Cloud, segment } from '../client/cloud.ts'
import { type Port, ports, servers, subnets } from '../client/collections.ts'
import { unless } from '../client/faults.ts'
import { lendAddresses } from '../neutron/addresses.ts'
import { groupIds, networkOf, requireSubnet } from '../neutron/placement.ts'
import { markOf } from '../shared/marks.ts'
import { candidates, idOf, isUuid, optionalId } from '../shared/references.ts'
import { poll, stageOf } from '../shared/steps.ts'
import { actionsOf } from './server-actions.ts'
import type { Nic, ServerProps } from './server-facts.ts'

type ServerCall = ExistingCall<ServerProps>

const MOST_RESENDS = 3

/** The ports made for the server's entries that name none. They bear its mark. */
export function ownPorts(cloud: Cloud, call: Call<unknown>): Promise<Port[]> {
  return cloud.where(ports, { description: markOf(call) })
}

export function attachedPorts(cloud: Cloud, server: string): Promise<Port[]> {
  return cloud.where(ports, { device_id: server })
}

/** An own port is named after its entry, so that it is found wherever the entry moves in the list. */
function portName(nics: readonly Nic[], n: number): string {
  const key = fingerprint(nics[n])
  const twins = nics.slice(0, n).filter((other) => fingerprint(other) === key).length
  return `port-${createHash('sha256').update(key).digest('hex').slice(0, 12)}-${twins}`
}

/** The id of each entry's port, if it has one yet. An imported server's ports are known by where they are. */
export async function matchPorts(
  cloud: Cloud,
  nics: readonly Nic[],
  own: readonly Port[],
  attached: readonly Port[] = [],
): Promise<(string | undefined)[]> {
  const ids = await Promise.all(
    nics.map(async ({ port }, n) => {
      if (port === undefined) return own.find(({ name }) => name === portName(nics, n))?.id
      return isUuid(port)
        ? port
        : (await candidates(cloud, ports, port)).find(
            (named, _, all) => all.length === 1 || attached.some(({ id }) => id === named.id),
          )?.id
    }),
  )
  for (const [n, nic] of nics.entries()) {
    // Nova leaves the description of the ports it makes empty.
    const spare = attached.filter((port) => !port.description && !ids.includes(port.id))
    if (ids[n] !== undefined || nic.port !== undefined || spare.length === 0) continue
    const [network, subnet] = await Promise.all([
      networkOf(cloud, nic.network, nic.subnet),
      optionalId(cloud, subnets, nic.subnet),
    ])
    const fits = ({ network_id, fixed_ips }: Port) =>
      network_id === network &&
      fixed_ips.some(
        ({ subnet_id, ip_address }) =>
          (subnet ?? subnet_id) === subnet_id && (nic.fixed_ip ?? ip_address) === ip_address,
      )
    ids[n] = spare.find(fits)?.id
  }
  return ids
}

/** The id of each entry's port, with the missing ones made. */
export async function providePorts(
  cloud: Cloud,
  call: Call<ServerProps>,
  matched: readonly (string | undefined)[],
): Promise<string[]> {
  const { networks: nics, security_groups: groups } = call.props
  const ids: string[] = []
  for (const [n, nic] of nics.entries()) {
    const known = matched[n] ?? (nic.port && (await idOf(cloud, ports, nic.port)))
    if (known) {
      ids.push(known)
      continue
    }
    const [network_id, subnet_id] = await Promise.all([
      networkOf(cloud, nic.network, nic.subnet),
      optionalId(cloud, subnets, nic.subnet),
    ])
    if (!subnet_id) await requireSubnet(cloud, network_id)
    const made = await cloud.create(ports, {
      name: portName(nics, n),
      description: markOf(call),
      network_id,
      fixed_ips: (subnet_id ?? nic.fixed_ip) ? [{ subnet_id, ip_address: nic.fixed_ip }] : undefined,
      security_groups: groups.length > 0 ? await groupIds(cloud, groups) : undefined,
    })
    ids.push(made.id)
  }
  return ids
}

/** A guest may not let go of an interface at the first request. Only the server's log tells of that. */
async function detach(cloud: Cloud, call: ServerCall, port: string): Promise<Wait> {
  const { sent, resent = 0 } = stageOf(call)
  const action = `detach ${port}`
  if (sent === action) {
    const latest = (await actionsOf(cloud, call.physicalId)).find((one) => one.action === 'detach_interface')
    if (!latest?.message || (await cloud.find(ports, port))?.device_id !== call.physicalId) return poll(call)
    if (resent === MOST_RESENDS)
      throw cloud.failure(`Nova could not detach port ${port} from server ${call.physicalId}`)
  }
  await unless([404], cloud.act(servers, call.physicalId, 'DELETE', `/os-interface/${segment(port)}`))
  return poll(call, { sent: action, resent: sent === action ? resent + 1 : 0 })
}

/** One move towards the wanted interfaces; `undefined` once there. One that no earlier state lists is left alone. */
export async function convergeInterfaces(
  cloud: Cloud,
  call: ServerCall,
  earlier: readonly ServerProps[],
): Promise<Wait | undefined> {
  const [own, attached] = await Promise.all([ownPorts(cloud, call), attachedPorts(cloud, call.physicalId)])
  const wanted = await matchPorts(cloud, call.props.networks, own, attached)
  const before = (await Promise.all(earlier.map(({ networks }) => matchPorts(cloud, networks, own, attached)))).flat()
  const unwanted = own.filter(({ id }) => !wanted.includes(id)).map(({ id }) => id)
  const leaving = attached.find(({ id }) => unwanted.includes(id) || (before.includes(id) && !wanted.includes(id)))
  if (leaving) return detach(cloud, call, leaving.id)
  for (const id of unwanted) await cloud.remove(ports, id)
  for (const port_id of await providePorts(cloud, call, wanted)) {
    if (!attached.some(({ id }) => id === port_id))
      await cloud.act(servers, call.physicalId, 'POST', '/os-interface', { interfaceAttachment: { port_id } })
  }
  return undefined
}

/** The attached ports that the server's `security_groups` govern. */
export async function governedPorts(cloud: Cloud, call: ServerCall, attached: readonly Port[]): Promise<Port[]> {
  const { networks: nics } = call.props
  if (nics.length === 0) return [...attached]
  const ids = await matchPorts(
    cloud,
    nics,
    attached.filter(({ description }) => description === markOf(call)),
    attached,
  )
  return attached.filter(({ id }) => ids.includes(id) && nics[ids.indexOf(id)]?.port === undefined)
}

/** Frees the ports and addresses that the successor asks for. `undefined` when that is done. */
export async function releaseInterfaces(
  cloud: Cloud,
  call: ServerCall,
  successor: ServerProps,
): Promise<Wait | undefined> {
  const attached = await attachedPorts(cloud, call.physicalId)
  const named = successor.networks.filter(({ port }) => port !== undefined)
  const needed = await matchPorts(cloud, named, [], attached)
  const shared = attached.find(({ id }) => needed.includes(id))
  if (shared) return detach(cloud, call, shared.id)
  const wanted = successor.networks.flatMap(({ network, subnet, fixed_ip: address }) =>
    address ? [networkOf(cloud, network, subnet).then((id) => ({ network: id, address }))] : [],
  )
  // A server that failed to boot holds its own ports without being attached to them.
  const [addresses, own, governed] = await Promise.all([
    Promise.all(wanted),
    ownPorts(cloud, call),
    governedPorts(cloud, call, attached),
  ])
  return lendAddresses(
    cloud,
    call,
    [...new Map([...own, ...governed].map((port) => [port.id, port])).values()],
    addresses,
  )
}
