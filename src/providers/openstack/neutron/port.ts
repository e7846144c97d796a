import { boolean, byValue, defineResource, list, object, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import { done, type Handlers } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { networks, type Port, ports, securityGroups, subnets } from '../client/collections.ts'
import { allSpelled, optionalId, spelled } from '../shared/references.ts'
import { adminStateUp, echo, FIXED, fieldsOf, IN_PLACE, ifGiven, isAddress, name, tags } from '../shared/tables.ts'
import { lendAddresses, NOTHING_LENT, reclaimAddresses } from './addresses.ts'
import { type Labels, neutronHandlers } from './handlers.ts'
import { groupIds, networkOf, requireSubnet } from './placement.ts'

const properties = {
  network: text({ required: true }),
  mac_address: text(),
  name,
  fixed_ips: list(object({ subnet: text(), ip_address: text({ check: isAddress }) }), { change: 'some-interruption' }),
  security_groups: list(text(), { ...IN_PLACE, unordered: true }),
  allowed_address_pairs: list(object({ ip_address: text({ required: true }), mac_address: text() }), {
    ...IN_PLACE,
    unordered: true,
    default: [],
  }),
  admin_state_up: adminStateUp,
  port_security_enabled: boolean(IN_PLACE),
  replacement_policy: text({
    default: 'AUTO',
    check: oneOf('AUTO', 'REPLACE_ALWAYS'),
    change: byValue('replacement', 'with REPLACE_ALWAYS every update replaces the port', ({ after }) =>
      after === 'REPLACE_ALWAYS' ? 'replacement' : 'no-interruption',
    ),
  }),
  tags,
}

const attributes = {
  name: echo('name'),
  admin_state_up: echo('admin_state_up'),
  port_security_enabled: echo('port_security_enabled'),
  fixed_ips: { from: ['fixed_ips'] },
  security_groups: { from: ['security_groups', 'port_security_enabled'] },
  allowed_address_pairs: { from: ['allowed_address_pairs'] },
  mac_address: FIXED,
  network_id: FIXED,
  tenant_id: FIXED,
  status: {},
  device_id: {},
  device_owner: {},
  show: {},
}

/** Without `network`, the port goes on the network of its first subnet. */
export type PortProps = Omit<PropsOf<typeof properties>, 'network'> & Labels & { readonly network?: string }

const networkOfPort = (cloud: Cloud, props: PortProps) => networkOf(cloud, props.network, props.fixed_ips?.[0]?.subnet)

/** Neutron orders addresses its own way, so each one that the template asks for is looked up. */
async function observeAddresses(cloud: Cloud, given: NonNullable<PortProps['fixed_ips']>, live: Port) {
  const spare = [...live.fixed_ips]
  const met = new Set<(typeof given)[number]>()
  for (const entry of given.toSorted((a, b) => Number(!a.ip_address) - Number(!b.ip_address))) {
    const subnet = await optionalId(cloud, subnets, entry.subnet)
    const n = spare.findIndex(
      ({ subnet_id, ip_address }) =>
        (subnet ?? subnet_id) === subnet_id && (entry.ip_address ?? ip_address) === ip_address,
    )
    if (n >= 0 && spare.splice(n, 1)) met.add(entry)
  }
  return [
    ...given.filter((entry) => met.has(entry)),
    ...spare.map(({ subnet_id, ip_address }) => ({ subnet: subnet_id, ip_address })),
  ]
}

export const handlers = {
  ...neutronHandlers<PortProps, Port>({
    collection: ports,
    properties,
    attributes,
    sends: { port_security_enabled: ['port_security_enabled', 'security_groups'] },
    async body(cloud, props, live) {
      const network = live?.network_id ?? (await networkOfPort(cloud, props))
      if (!live && !props.fixed_ips) await requireSubnet(cloud, network)
      const secured =
        props.port_security_enabled ?? (live && (await cloud.get(networks, network)).port_security_enabled)
      const groups = props.security_groups ?? (secured === false ? [] : undefined)
      const addresses = props.fixed_ips?.map(async ({ subnet, ip_address }) => ({
        subnet_id: await optionalId(cloud, subnets, subnet),
        ip_address,
      }))
      return {
        network_id: network,
        mac_address: props.mac_address,
        admin_state_up: props.admin_state_up,
        port_security_enabled: secured,
        fixed_ips: addresses && (await Promise.all(addresses)),
        security_groups: (groups ?? live) && (await groupIds(cloud, groups)),
        allowed_address_pairs: live || props.allowed_address_pairs.length > 0 ? props.allowed_address_pairs : undefined,
      }
    },
    observe: async (cloud, { props }, live) => ({
      network: await spelled(cloud, networks, live.network_id, props.network),
      mac_address:
        props.mac_address?.toLowerCase() === live.mac_address
          ? props.mac_address
          : ifGiven(props.mac_address, live.mac_address),
      admin_state_up: live.admin_state_up,
      port_security_enabled: ifGiven(props.port_security_enabled, live.port_security_enabled),
      fixed_ips: props.fixed_ips && (await observeAddresses(cloud, props.fixed_ips, live)),
      security_groups:
        props.security_groups && (await allSpelled(cloud, securityGroups, live.security_groups, props.security_groups)),
      allowed_address_pairs: (live.allowed_address_pairs ?? []).map((pair) => {
        const given = props.allowed_address_pairs?.find(({ ip_address }) => ip_address === pair.ip_address)
        return pair.mac_address === live.mac_address && !given?.mac_address ? { ip_address: pair.ip_address } : pair
      }),
    }),
    async beforeDelete(cloud, _, id) {
      // Neutron would pull it out of the running server.
      const live = await cloud.find(ports, id)
      if (live?.device_id && live.device_owner.startsWith('compute:'))
        throw cloud.failure(`Port ${id} is still attached to server ${live.device_id}`, { retry: true })
    },
  }),

  async release(call) {
    const addresses = (call.successor.fixed_ips ?? []).flatMap(({ ip_address }) => ip_address ?? [])
    if (addresses.length === 0) return done()
    const cloud = cloudOf(call)
    const [live, network] = await Promise.all([
      cloud.find(ports, call.physicalId),
      networkOfPort(cloud, call.successor),
    ])
    const wanted = addresses.map((address) => ({ network, address }))
    return (await lendAddresses(cloud, call, live ? [live] : [], wanted)) ?? done()
  },

  async restore(call) {
    const cloud = cloudOf(call)
    await reclaimAddresses(cloud, call)
    return done({ memory: NOTHING_LENT, attributes: fieldsOf(await cloud.get(ports, call.physicalId), attributes) })
  },
} satisfies Handlers<PortProps>

export default defineResource({
  type: 'OS::Neutron::Port',
  properties,
  attributes,
  alwaysReplaced: ({ replacement_policy }) =>
    replacement_policy === 'REPLACE_ALWAYS' && 'its replacement_policy is REPLACE_ALWAYS',
  ...handlers,
})
