import { boolean, defineResource, integer, list, object, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { networks, type Subnet, subnets } from '../client/collections.ts'
import { idOf, spelled } from '../shared/references.ts'
import { echo, FIXED, IN_PLACE, ifGiven, isAddress, isCidr, name, tags } from '../shared/tables.ts'
import { blockKey, defaultGateway, defaultPools } from './cidr.ts'
import { neutronHandlers } from './handlers.ts'

const address = text({ required: true, check: isAddress })
const ipv6Mode = text({ check: oneOf('dhcpv6-stateful', 'dhcpv6-stateless', 'slaac') })

const properties = {
  network: text({ required: true }),
  cidr: text({ required: true, check: isCidr }),
  ip_version: integer({ default: 4, check: (value) => (value === 4 || value === 6 ? undefined : 'must be 4 or 6') }),
  ipv6_ra_mode: ipv6Mode,
  ipv6_address_mode: ipv6Mode,
  name,
  // Empty text means no gateway.
  gateway_ip: text({ ...IN_PLACE, check: (value) => (value === '' ? undefined : isAddress(value)) }),
  enable_dhcp: boolean({ ...IN_PLACE, default: true }),
  dns_nameservers: list(text({ check: isAddress }), { ...IN_PLACE, default: [] }),
  allocation_pools: list(object({ start: address, end: address }), { ...IN_PLACE, unordered: true }),
  host_routes: list(object({ destination: text({ required: true, check: isCidr }), nexthop: address }), {
    ...IN_PLACE,
    unordered: true,
    default: [],
  }),
  tags,
}

const attributes = {
  name: echo('name'),
  enable_dhcp: echo('enable_dhcp'),
  dns_nameservers: { from: ['dns_nameservers'] },
  host_routes: { from: ['host_routes'] },
  gateway_ip: { from: ['gateway_ip'] },
  allocation_pools: { from: ['allocation_pools', 'gateway_ip'] },
  cidr: FIXED,
  ip_version: FIXED,
  network_id: FIXED,
  tenant_id: FIXED,
  show: {},
}

export type SubnetProps = PropsOf<typeof properties>

export const handlers = neutronHandlers<SubnetProps, Subnet>({
  collection: subnets,
  properties,
  attributes,
  sends: { gateway_ip: ['gateway_ip', 'allocation_pools'] },
  async body(cloud, props, live) {
    const gateway = props.gateway_ip === '' ? null : (props.gateway_ip ?? (live && defaultGateway(live.cidr)))
    return {
      network_id: live?.network_id ?? (await idOf(cloud, networks, props.network)),
      cidr: props.cidr,
      ip_version: props.ip_version,
      ipv6_ra_mode: props.ipv6_ra_mode,
      ipv6_address_mode: props.ipv6_address_mode,
      gateway_ip: gateway,
      allocation_pools: props.allocation_pools ?? (live && defaultPools(live.cidr, gateway ?? null)),
      enable_dhcp: props.enable_dhcp,
      dns_nameservers: props.dns_nameservers,
      host_routes: props.host_routes,
    }
  },
  observe: async (cloud, { props }, live) => ({
    network: await spelled(cloud, networks, live.network_id, props.network),
    cidr: props.cidr && blockKey(props.cidr) === blockKey(live.cidr) ? props.cidr : live.cidr,
    ip_version: live.ip_version,
    ipv6_ra_mode: live.ipv6_ra_mode ?? undefined,
    ipv6_address_mode: live.ipv6_address_mode ?? undefined,
    gateway_ip:
      live.gateway_ip === defaultGateway(live.cidr)
        ? ifGiven(props.gateway_ip, live.gateway_ip)
        : (live.gateway_ip ?? ''),
    allocation_pools: ifGiven(props.allocation_pools, live.allocation_pools),
    enable_dhcp: live.enable_dhcp,
    dns_nameservers: live.dns_nameservers,
    host_routes: live.host_routes,
  }),
})

export default defineResource({ type: 'OS::Neutron::Subnet', properties, attributes, ...handlers })
