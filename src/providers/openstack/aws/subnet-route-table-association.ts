import type { Cloud } from '../client/cloud.ts'
import { subnets } from '../client/collections.ts'
import { addInterface, type Interface, removeInterface, routersOn } from '../neutron/router-interface.ts'
import { linkHandlers } from '../shared/link.ts'
import { defineAwsType } from './facts.ts'
import { translate } from './translate.ts'
import { mainRouter } from './vpc-routers.ts'

type Association = { readonly SubnetId: string; readonly RouteTableId: string }

async function homeOf(cloud: Cloud, subnet: string): Promise<string> {
  return (await mainRouter(cloud, (await cloud.get(subnets, subnet)).network_id)).id
}

async function move(cloud: Cloud, subnet: string, from: string, to: string): Promise<void> {
  await removeInterface(cloud, { router: from, subnet })
  await addInterface(cloud, { router: to, subnet })
}

/** Moves a subnet from its VPC's main router to the route table's, and back. */
const association = linkHandlers<Interface, Interface>({
  ends: (_, props) => props,
  describe: ({ router, subnet }) => `subnet ${subnet} to route table ${router}`,
  async state(cloud, { router, subnet }) {
    const current = await routersOn(cloud, subnet)
    if (current.includes(router)) return 'linked'
    return current.length === 0 && (await cloud.find(subnets, subnet)) ? 'partial' : 'absent'
  },
  attach: async (cloud, { router, subnet }) => move(cloud, subnet, await homeOf(cloud, subnet), router),
  detach: async (cloud, { router, subnet }) => move(cloud, subnet, router, await homeOf(cloud, subnet)),
  clash: (a, b) => a.subnet === b.subnet,
})

export default defineAwsType(
  {
    type: 'AWS::EC2::SubnetRouteTableAssociation',
    properties: ['SubnetId', 'RouteTableId'],
    notes: ['Neutron refuses to move a subnet while an Elastic IP leads into it.'],
  },
  translate<Association, Interface>(association, {
    to: ({ props }) => ({ router: props.RouteTableId, subnet: props.SubnetId }),
  }),
)
