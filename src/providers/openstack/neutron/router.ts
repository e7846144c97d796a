import { boolean, byValue, defineResource, object, type PropsOf, text } from '../../../resource/define.ts'
import { networks, type Router, routers } from '../client/collections.ts'
import { idOf, spelled } from '../shared/references.ts'
import { adminStateUp, echo, FIXED, ifGiven, name, tags } from '../shared/tables.ts'
import { neutronHandlers } from './handlers.ts'

const properties = {
  name,
  admin_state_up: adminStateUp,
  external_gateway_info: object(
    { network: text({ required: true }), enable_snat: boolean() },
    {
      change: byValue('some-interruption', 'changing or removing a gateway breaks its connections', ({ before }) =>
        before ? 'some-interruption' : 'no-interruption',
      ),
    },
  ),
  tags,
}

const attributes = {
  name: echo('name'),
  admin_state_up: echo('admin_state_up'),
  external_gateway_info: { from: ['external_gateway_info'] },
  status: { from: ['admin_state_up'] },
  tenant_id: FIXED,
  show: {},
}

export type RouterProps = PropsOf<typeof properties>

export const handlers = neutronHandlers<RouterProps, Router>({
  collection: routers,
  properties,
  attributes,
  body: async (cloud, { admin_state_up, external_gateway_info: gateway }, live) => ({
    admin_state_up,
    external_gateway_info: gateway
      ? { network_id: await idOf(cloud, networks, gateway.network), enable_snat: gateway.enable_snat }
      : live && {},
  }),
  observe: async (cloud, { props }, { admin_state_up, external_gateway_info: gateway }) => ({
    admin_state_up,
    external_gateway_info: gateway
      ? {
          network: await spelled(cloud, networks, gateway.network_id, props.external_gateway_info?.network),
          enable_snat: ifGiven(props.external_gateway_info?.enable_snat, gateway.enable_snat),
        }
      : undefined,
  }),
})

export default defineResource({ type: 'OS::Neutron::Router', properties, attributes, ...handlers })
