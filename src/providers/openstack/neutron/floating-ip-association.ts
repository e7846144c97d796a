import { defineResource, text } from '../../../resource/define.ts'
import { floatingIps } from '../client/collections.ts'
import { linkHandlers } from '../shared/link.ts'
import { isUuid } from '../shared/references.ts'
import { isAddress } from '../shared/tables.ts'
import { type Destination, portOf } from './floating-ip.ts'

const properties = {
  floatingip_id: text({ required: true, change: 'some-interruption' }),
  port_id: text({ required: true, change: 'some-interruption' }),
  fixed_ip_address: text({ change: 'some-interruption', check: isAddress }),
}

/** The floating IP may be given by its address. */
export type AssociationProps = Destination & { readonly floatingip_id: string }

type Ends = { readonly floating: string; readonly port?: string; readonly address?: string }

export const handlers = linkHandlers<AssociationProps, Ends>({
  async ends(cloud, props) {
    const given = props.floatingip_id
    const floating = isUuid(given) ? given : (await cloud.where(floatingIps, { floating_ip_address: given }))[0]?.id
    if (!floating) throw cloud.failure(`There is no floating IP "${given}"`)
    return { floating, port: await portOf(cloud, props), address: props.fixed_ip_address }
  },
  describe: ({ floating, port }) => `floating IP ${floating} to port ${port}`,
  async state(cloud, { floating, port, address }) {
    const live = await cloud.find(floatingIps, floating)
    return live && live.port_id === port && (!address || live.fixed_ip_address === address) ? 'linked' : 'absent'
  },
  async attach(cloud, { floating, port, address }) {
    // Neutron would take it from whatever it serves now.
    const { port_id: holder } = await cloud.get(floatingIps, floating)
    if (holder) throw cloud.failure(`Floating IP ${floating} is in use by port ${holder}`)
    await cloud.update(floatingIps, floating, { port_id: port, fixed_ip_address: address })
  },
  detach: (cloud, { floating }) => cloud.update(floatingIps, floating, { port_id: null }),
  clash: (a, b) => a.floating === b.floating || (a.port === b.port && a.address === b.address),
})

export default defineResource({ type: 'OS::Neutron::FloatingIPAssociation', properties, ...handlers })
