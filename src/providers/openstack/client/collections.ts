import type { Service } from './catalog.ts'
import type { Collection } from './cloud.ts'

type Strings = { readonly [key: string]: string }

export type Named = { readonly id: string; readonly name: string }

export type NeutronItem = Named & {
  readonly status?: string
  readonly description: string
  readonly tags?: readonly string[]
}

export type Network = NeutronItem & {
  readonly admin_state_up: boolean
  readonly shared: boolean
  readonly port_security_enabled?: boolean
  readonly is_default?: boolean
  readonly subnets: readonly string[]
}

export type Subnet = NeutronItem & {
  readonly network_id: string
  readonly cidr: string
  readonly ip_version: number
  readonly gateway_ip: string | null
  readonly enable_dhcp: boolean
  readonly dns_nameservers: readonly string[]
  readonly allocation_pools: readonly { readonly start: string; readonly end: string }[]
  readonly host_routes: readonly Strings[]
  readonly ipv6_ra_mode: string | null
  readonly ipv6_address_mode: string | null
}

export type FixedIp = { readonly subnet_id: string; readonly ip_address: string }

export type Port = NeutronItem & {
  readonly network_id: string
  readonly device_id: string
  readonly device_owner: string
  readonly mac_address: string
  readonly admin_state_up: boolean
  readonly port_security_enabled?: boolean
  readonly fixed_ips: readonly FixedIp[]
  readonly security_groups: readonly string[]
  readonly allowed_address_pairs?: readonly { readonly ip_address: string; readonly mac_address: string }[]
}

export type Router = NeutronItem & {
  readonly admin_state_up: boolean
  readonly external_gateway_info: { readonly network_id: string; readonly enable_snat?: boolean } | null
}

export type FloatingIp = NeutronItem & {
  readonly floating_network_id: string
  readonly floating_ip_address: string
  readonly port_id: string | null
  readonly fixed_ip_address: string | null
}

export type RuleFields = {
  readonly direction: string
  readonly ethertype: string
  readonly protocol?: string | null
  readonly port_range_min?: number | null
  readonly port_range_max?: number | null
  readonly remote_ip_prefix?: string | null
  readonly remote_group_id?: string | null
  readonly remote_address_group_id?: string | null
  readonly description?: string | null
}

export type SecurityRule = NeutronItem & RuleFields & { readonly security_group_id: string }

export type SecurityGroup = NeutronItem & { readonly security_group_rules: readonly SecurityRule[] }

export type Server = Named & {
  readonly status: string
  readonly description: string | null
  readonly 'OS-EXT-STS:task_state': string | null
  readonly 'OS-EXT-AZ:availability_zone': string
  readonly flavor: { readonly original_name: string; readonly disk: number }
  /** Empty when it boots from a volume. */
  readonly image: { readonly id: string } | ''
  readonly key_name: string | null
  readonly metadata: Strings
  readonly tags: readonly string[]
  readonly accessIPv4: string
  readonly accessIPv6: string
  readonly addresses: { readonly [network: string]: readonly Strings[] }
  readonly fault?: { readonly message: string }
}

export type Flavor = Named & { readonly disk: number }

export type KeyPair = { readonly name: string; readonly public_key: string }

export type ServerGroup = Named & { readonly policy: string; readonly rules: { readonly max_server_per_host?: number } }

export type Volume = Named & {
  readonly status: string
  readonly size: number
  readonly description: string | null
  readonly availability_zone: string
  readonly volume_type: string
  readonly snapshot_id: string | null
  readonly source_volid: string | null
  readonly metadata: Strings
  readonly created_at: string
  readonly bootable: string
  readonly encrypted: boolean
  readonly multiattach: boolean
  readonly attachments: readonly { readonly server_id: string }[]
  readonly volume_image_metadata?: { readonly image_id?: string }
}

export type Snapshot = Named & { readonly status: string; readonly volume_id: string }

function collection<T>(service: Service, one: string, path = `/${one.replaceAll('_', '-')}s`): Collection<T> {
  return { service, one, many: `${one}s`, path }
}

export const networks = collection<Network>('Neutron', 'network')
export const subnets = collection<Subnet>('Neutron', 'subnet')
export const ports = collection<Port>('Neutron', 'port')
export const routers = collection<Router>('Neutron', 'router')
export const floatingIps = collection<FloatingIp>('Neutron', 'floatingip')
export const securityGroups = collection<SecurityGroup>('Neutron', 'security_group')
export const securityRules = collection<SecurityRule>('Neutron', 'security_group_rule')
export const servers = { ...collection<Server>('Nova', 'server'), isBrief: true }
export const flavors = collection<Flavor>('Nova', 'flavor')
export const keyPairs = collection<KeyPair>('Nova', 'keypair', '/os-keypairs')
export const serverGroups = collection<ServerGroup>('Nova', 'server_group', '/os-server-groups')
export const volumes = { ...collection<Volume>('Cinder', 'volume'), isBrief: true }
export const volumeTypes = collection<Named>('Cinder', 'volume_type', '/types')
export const snapshots = { ...collection<Snapshot>('Cinder', 'snapshot'), isBrief: true }
export const images: Collection<Named> = { service: 'Glance', one: '', many: 'images', path: '/images' }
