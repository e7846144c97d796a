import type { Call, Wait } from '../../../resource/handlers.ts'
import type { Cloud } from '../client/cloud.ts'
import { type FixedIp, floatingIps, type Port, ports } from '../client/collections.ts'
import { checkpoint } from '../shared/steps.ts'
import { canonicalAddress } from './cidr.ts'

/** What a port held before it gave up addresses to a replacement. */
type Holding = {
  readonly port: string
  readonly fixed_ips: readonly FixedIp[]
  readonly freed: readonly string[]
  readonly floating: readonly { readonly id: string; readonly fixed_ip_address: string | null }[]
}

/** The memory of an object whose addresses are all its own again. */
export const NOTHING_LENT = { lent: [] }

function lentBy(call: Pick<Call, 'memory'>): readonly Holding[] {
  return (call.memory as { readonly lent?: readonly Holding[] } | undefined)?.lent ?? []
}

/** An address that a replacement asks for. */
export interface Wanted {
  readonly network: string
  readonly address: string
}

async function holdingOf(cloud: Cloud, port: Port, wanted: readonly Wanted[]): Promise<Holding[]> {
  const addresses = wanted
    .filter(({ network }) => network === port.network_id)
    .map(({ address }) => canonicalAddress(address))
  const freed = port.fixed_ips.map((fixed) => fixed.ip_address).filter((address) => addresses.includes(address))
  if (freed.length === 0) return []
  const floating = (await cloud.where(floatingIps, { port_id: port.id }))
    .filter(({ fixed_ip_address }) => freed.includes(fixed_ip_address ?? ''))
    .map(({ id, fixed_ip_address }) => ({ id, fixed_ip_address }))
  return [{ port: port.id, fixed_ips: port.fixed_ips, freed, floating }]
}

/** Takes the wanted addresses off these ports, once what they held is on record. `undefined` when that is done. */
export async function lendAddresses(
  cloud: Cloud,
  call: Call<unknown>,
  holders: readonly Port[],
  wanted: readonly Wanted[],
): Promise<Wait | undefined> {
  const lent = lentBy(call)
  const unrecorded = holders.filter((port) => !lent.some((holding) => holding.port === port.id))
  const holdings = (await Promise.all(unrecorded.map((port) => holdingOf(cloud, port, wanted)))).flat()
  if (holdings.length > 0) return checkpoint(call, { memory: { lent: [...lent, ...holdings] } })
  for (const { port, fixed_ips, freed, floating } of lent) {
    if (!holders.some(({ id }) => id === port)) continue
    // Neutron keeps an address while a floating IP leads to it.
    for (const { id } of floating) {
      if ((await cloud.find(floatingIps, id))?.port_id === port) await cloud.update(floatingIps, id, { port_id: null })
    }
    await cloud.update(ports, port, { fixed_ips: fixed_ips.filter((fixed) => !freed.includes(fixed.ip_address)) })
  }
  return undefined
}

export async function reclaimAddresses(cloud: Cloud, call: Call<unknown>): Promise<void> {
  for (const { port, fixed_ips, floating } of lentBy(call)) {
    await cloud.update(ports, port, { fixed_ips })
    for (const { id, fixed_ip_address } of floating) {
      if ((await cloud.find(floatingIps, id))?.port_id === null)
        await cloud.update(floatingIps, id, { port_id: port, fixed_ip_address })
    }
  }
}
