import { GetHostedZoneCommand, type HostedZone, ListHostedZonesByNameCommand } from '@aws-sdk/client-route-53'
import type { Caller } from '../shared/step.ts'
import { absoluteName, canonicalName, route53 } from './service.ts'

/** Several zones may have one name. The listing starts at the name and goes on past it. */
export function zonesNamed(caller: Caller, name: string): Promise<HostedZone[]> {
  const DNSName = absoluteName(name)
  const matches = (other = '') => canonicalName(other) === canonicalName(name)
  return route53.list(
    caller,
    (HostedZoneId) => new ListHostedZonesByNameCommand({ DNSName, HostedZoneId }),
    (page) => [
      page.HostedZones?.filter((zone) => matches(zone.Name)),
      matches(page.NextDNSName) ? page.NextHostedZoneId : undefined,
    ],
  )
}

export async function hasZone(caller: Caller, Id: string): Promise<boolean> {
  return (await route53.find(caller, new GetHostedZoneCommand({ Id }))) !== undefined
}
