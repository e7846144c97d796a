import { defineResource, type PropsOf, text } from '../../../resource/define.ts'
import type { Cloud } from '../client/cloud.ts'
import { ports, routers, subnets } from '../client/collections.ts'
import { unless } from '../client/faults.ts'
import { linkHandlers } from '../shared/link.ts'
import { idOf } from '../shared/references.ts'

const properties = { router: text({ required: true }), subnet: text({ required: true }) }

export type Interface = PropsOf<typeof properties>

const INTERFACE_OWNER = /^network:(router_interface|ha_router_replicated_interface)/

/** The routers that have an interface on a subnet. */
export async function routersOn(cloud: Cloud, subnet: string): Promise<string[]> {
  const onSubnet = await cloud.list(ports, { fixed_ips: `subnet_id=${subnet}` })
  return onSubnet
    .filter(
      (port) => INTERFACE_OWNER.test(port.device_owner) && port.fixed_ips.some(({ subnet_id }) => subnet_id === subnet),
    )
    .map((port) => port.device_id)
}

export function addInterface(cloud: Cloud, { router, subnet }: Interface): Promise<unknown> {
  return cloud.act(routers, router, 'PUT', '/add_router_interface', { subnet_id: subnet })
}

export function removeInterface(cloud: Cloud, { router, subnet }: Interface): Promise<unknown> {
  return unless([404], cloud.act(routers, router, 'PUT', '/remove_router_interface', { subnet_id: subnet }))
}

const handlers = linkHandlers<Interface, Interface>({
  ends: async (cloud, props) => ({
    router: await idOf(cloud, routers, props.router),
    subnet: await idOf(cloud, subnets, props.subnet),
  }),
  describe: ({ router, subnet }) => `subnet ${subnet} to router ${router}`,
  id: ({ router, subnet }) => `${router}:subnet_id=${subnet}`,
  state: async (cloud, { router, subnet }) => ((await routersOn(cloud, subnet)).includes(router) ? 'linked' : 'absent'),
  attach: addInterface,
  detach: removeInterface,
  // The interface takes the subnet's one gateway address.
  clash: (a, b) => a.subnet === b.subnet,
})

export default defineResource({ type: 'OS::Neutron::RouterInterface', properties, ...handlers, update: undefined })
