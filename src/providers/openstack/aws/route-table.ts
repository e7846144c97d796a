import type { Handlers } from '../../../resource/handlers.ts'
import { cloudOf } from '../client/cloud.ts'
import { routers } from '../client/collections.ts'
import { type RouterProps, handlers as router } from '../neutron/router.ts'
import { defineAwsType } from './facts.ts'
import { fromNeutronTags, neutronLabels, noteIn, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'
import { mainRouter, memberTag, setGateway } from './vpc-routers.ts'

type RouteTable = Tagged & { readonly VpcId: string }

/** A router that has a gateway whenever its VPC has one. */
const vpcRouter: Handlers<RouterProps> = {
  ...router,
  async create(call) {
    const progress = await router.create(call)
    if (progress.kind !== 'done' || !progress.physicalId) return progress
    const cloud = cloudOf(call)
    const gateway = (await mainRouter(cloud, noteIn(call.props.tags, 'vpc') ?? '')).external_gateway_info
    if (gateway) await setGateway(cloud, await cloud.get(routers, progress.physicalId), gateway.network_id)
    return progress
  },
}

export default defineAwsType(
  {
    type: 'AWS::EC2::RouteTable',
    properties: ['VpcId', 'Tags'],
    attributes: ['RouteTableId'],
    notes: ['It is a router of its own, so subnets under different route tables do not reach each other.'],
  },
  translate<RouteTable, RouterProps>(vpcRouter, {
    to: (state) => ({ ...neutronLabels(state, memberTag(state.props.VpcId)), admin_state_up: true }),
    from: (live, call) => ({ VpcId: noteIn(live.tags, 'vpc'), Tags: observeTags(fromNeutronTags(live.tags), call) }),
    attributes: (_, id) => ({ RouteTableId: id }),
  }),
)
