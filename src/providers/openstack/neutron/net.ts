import { boolean, defineResource, type PropsOf } from '../../../resource/define.ts'
import { type Network, networks } from '../client/collections.ts'
import { adminStateUp, echo, FIXED, IN_PLACE, ifGiven, name, tags } from '../shared/tables.ts'
import { neutronHandlers } from './handlers.ts'

const properties = {
  name,
  admin_state_up: adminStateUp,
  shared: boolean({ ...IN_PLACE, default: false }),
  port_security_enabled: boolean(IN_PLACE),
  tags,
}

const attributes = {
  name: echo('name'),
  admin_state_up: echo('admin_state_up'),
  port_security_enabled: echo('port_security_enabled'),
  status: { from: ['admin_state_up'] },
  tenant_id: FIXED,
  mtu: FIXED,
  subnets: {},
  show: {},
}

export type NetProps = PropsOf<typeof properties>

export const handlers = neutronHandlers<NetProps, Network>({
  collection: networks,
  properties,
  attributes,
  body: (_, props, live) => ({
    admin_state_up: props.admin_state_up,
    shared: props.shared,
    port_security_enabled: props.port_security_enabled ?? (live && true),
  }),
  observe: (_, { props }, live) => ({
    admin_state_up: live.admin_state_up,
    shared: live.shared,
    port_security_enabled: live.port_security_enabled === false ? false : ifGiven(props.port_security_enabled, true),
  }),
  async beforeDelete(cloud, _, id) {
    // Neutron would delete the subnets with it, whoever made them.
    const [subnet] = (await cloud.find(networks, id))?.subnets ?? []
    if (subnet) throw cloud.failure(`Network ${id} still has subnet ${subnet}`, { retry: true })
  },
})

export default defineResource({ type: 'OS::Neutron::Net', properties, attributes, ...handlers })
