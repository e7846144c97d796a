import type { Cloud } from '../client/cloud.ts'
import { networks, securityGroups, subnets } from '../client/collections.ts'
import { idOf, idsOf } from '../shared/references.ts'

/** The network that is named, or else the subnet's. */
export async function networkOf(
  cloud: Cloud,
  network: string | undefined,
  subnet: string | undefined,
): Promise<string> {
  if (network !== undefined) return idOf(cloud, networks, network)
  return (await cloud.get(subnets, await idOf(cloud, subnets, subnet ?? ''))).network_id
}

/** A port made before its network's subnet would have no address, and templates need not order the two. */
export async function requireSubnet(cloud: Cloud, network: string): Promise<void> {
  if ((await cloud.get(networks, network)).subnets.length === 0)
    throw cloud.failure(`Network ${network} has no subnet to take an address from`, { retry: true })
}

/** Without a list, the group that Neutron gives a new port. */
export function groupIds(cloud: Cloud, groups: readonly string[] | undefined): Promise<string[]> {
  return idsOf(cloud, securityGroups, groups ?? ['default'])
}
