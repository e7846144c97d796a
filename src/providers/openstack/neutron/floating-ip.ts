import { byValue, defineResource, type PropsOf, text } from '../../../resource/define.ts'
import { done, type Handlers } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { type FloatingIp, floatingIps, networks, ports, subnets } from '../client/collections.ts'
import { externalNetwork, optionalId, spelled } from '../shared/references.ts'
import { FIXED, ifGiven, isAddress } from '../shared/tables.ts'
import { type Labels, neutronHandlers } from './handlers.ts'

const moving = byValue(
  'some-interruption',
  'moving an address that is in use breaks its connections',
  ({ previous }) => (previous.port_id ? 'some-interruption' : 'no-interruption'),
)

const properties = {
  floating_network: text({ required: true }),
  floating_subnet: text(),
  floating_ip_address: text({ check: isAddress }),
  port_id: text({ change: moving }),
  fixed_ip_address: text({ change: moving, check: isAddress }),
}

const attributes = {
  floating_ip_address: FIXED,
  floating_network_id: FIXED,
  tenant_id: FIXED,
  port_id: { from: ['port_id'] },
  router_id: { from: ['port_id'] },
  fixed_ip_address: { from: ['port_id', 'fixed_ip_address'] },
  show: {},
}

/** Where a floating IP leads: a port, or the one port of a server. */
export type Destination = { readonly port_id?: string; readonly server_id?: string; readonly fixed_ip_address?: string }

/** Without `floating_network`, the address comes from the cloud's external network. */
export type FloatingIpProps = Partial<PropsOf<typeof properties>> & Destination & Labels

export async function portOf(cloud: Cloud, { port_id, server_id }: Destination): Promise<string | undefined> {
  if (!server_id) return optionalId(cloud, ports, port_id)
  const [port, ...others] = await cloud.where(ports, { device_id: server_id })
  if (!port || others.length > 0) throw cloud.failure(`Server ${server_id} must have exactly one network interface`)
  return port.id
}

const DESTINATION = ['port_id', 'fixed_ip_address']

export const handlers = {
  ...neutronHandlers<FloatingIpProps, FloatingIp>({
    collection: floatingIps,
    properties,
    attributes,
    nameless: true,
    sends: { port_id: DESTINATION, server_id: DESTINATION, fixed_ip_address: DESTINATION },
    together: DESTINATION,
    body: async (cloud, props, live) => ({
      floating_network_id:
        live?.floating_network_id ??
        (await optionalId(cloud, networks, props.floating_network)) ??
        (await externalNetwork(cloud)),
      subnet_id: await optionalId(cloud, subnets, props.floating_subnet),
      floating_ip_address: props.floating_ip_address,
      port_id: (await portOf(cloud, props)) ?? null,
      fixed_ip_address: props.fixed_ip_address,
    }),
    // Where the template sets no destination, an association may.
    observe: async (cloud, { props }, live) => ({
      floating_network: await spelled(cloud, networks, live.floating_network_id, props.floating_network),
      floating_ip_address: ifGiven(props.floating_ip_address, live.floating_ip_address),
      port_id: props.port_id && live.port_id ? await spelled(cloud, ports, live.port_id, props.port_id) : undefined,
      fixed_ip_address: ifGiven(props.fixed_ip_address, live.fixed_ip_address),
      ...(props.server_id && live.port_id && { server_id: (await cloud.get(ports, live.port_id)).device_id }),
    }),
  }),

  // A port's address takes one floating IP from each external network.
  async release(call) {
    const cloud = cloudOf(call)
    const [wanted, live] = await Promise.all([portOf(cloud, call.successor), cloud.find(floatingIps, call.physicalId)])
    const isOwn = Boolean(call.props.port_id ?? call.props.server_id)
    if (isOwn && wanted && live?.port_id === wanted) await cloud.update(floatingIps, live.id, { port_id: null })
    return done()
  },

  async restore(call) {
    const cloud = cloudOf(call)
    const port_id = await portOf(cloud, call.props)
    if (port_id)
      await cloud.update(floatingIps, call.physicalId, { port_id, fixed_ip_address: call.props.fixed_ip_address })
    return done()
  },
} satisfies Handlers<FloatingIpProps>

export default defineResource({
  type: 'OS::Neutron::FloatingIP',
  properties,
  attributes,
  validate: (props) =>
    props.fixed_ip_address !== undefined && props.port_id === undefined ? ['fixed_ip_address needs port_id.'] : [],
  ...handlers,
})
