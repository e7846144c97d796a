import { type Call, done, type Handlers, wait } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { networks } from '../client/collections.ts'
import { contains } from '../neutron/cidr.ts'
import { addInterface, removeInterface, routersOn } from '../neutron/router-interface.ts'
import { type SubnetProps, handlers as subnet } from '../neutron/subnet.ts'
import { stageOf } from '../shared/steps.ts'
import { isCidr } from '../shared/tables.ts'
import { defineAwsType } from './facts.ts'
import { fromNeutronTags, neutronLabels, noteIn, noteTag, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'
import { findMainRouter, mainRouter } from './vpc-routers.ts'

type Subnet = Tagged & { readonly VpcId: string; readonly CidrBlock: string; readonly AvailabilityZone?: string }

async function checkRange(cloud: Cloud, { props }: Call<SubnetProps>): Promise<void> {
  const range = noteIn((await cloud.get(networks, props.network)).tags, 'cidr')
  if (isCidr(props.cidr) || (range && !contains(range, props.cidr)))
    throw cloud.failure(`The CIDR '${props.cidr}' is invalid: it must be a block within its VPC's`)
}

/** A subnet with an interface on its VPC's main router. */
const routedSubnet: Handlers<SubnetProps> = {
  ...subnet,
  async create(call) {
    const cloud = cloudOf(call)
    const { id } = stageOf(call)
    const router = (await mainRouter(cloud, call.props.network)).id
    if (id) {
      if ((await routersOn(cloud, id)).length === 0) await addInterface(cloud, { router, subnet: id })
      return done({ physicalId: id, attributes: {} })
    }
    await checkRange(cloud, call)
    const progress = await subnet.create(call)
    return progress.kind === 'done'
      ? wait(0, { physicalId: progress.physicalId, resume: { id: progress.physicalId } })
      : progress
  },
  async delete(call) {
    const cloud = cloudOf(call)
    const router = await findMainRouter(cloud, call.props.network)
    if (router) await removeInterface(cloud, { router: router.id, subnet: call.physicalId })
    return subnet.delete(call)
  },
}

export default defineAwsType(
  {
    type: 'AWS::EC2::Subnet',
    properties: ['VpcId', 'CidrBlock', 'AvailabilityZone', 'Tags'],
    required: ['CidrBlock'],
    only: { MapPublicIpOnLaunch: [false] },
    attributes: ['SubnetId', 'VpcId', 'CidrBlock', 'AvailabilityZone'],
  },
  translate<Subnet, SubnetProps>(routedSubnet, {
    to: ({ props, tags }) => ({
      ...neutronLabels({ props, tags }, ...(props.AvailabilityZone ? [noteTag('zone', props.AvailabilityZone)] : [])),
      network: props.VpcId,
      cidr: props.CidrBlock,
      ip_version: 4,
      enable_dhcp: true,
      dns_nameservers: [],
      host_routes: [],
    }),
    from: (live, call) => ({
      VpcId: live.network,
      CidrBlock: live.cidr,
      AvailabilityZone: noteIn(live.tags, 'zone'),
      Tags: observeTags(fromNeutronTags(live.tags), call),
    }),
    attributes: (_, id, { props: { VpcId, CidrBlock, AvailabilityZone = '' } }) => ({
      SubnetId: id,
      VpcId,
      CidrBlock,
      AvailabilityZone,
    }),
  }),
)
