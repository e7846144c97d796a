import { type Call, done, type Handlers, wait } from '../../../resource/handlers.ts'
import { cloudOf } from '../client/cloud.ts'
import { routers } from '../client/collections.ts'
import { type NetProps, handlers as network } from '../neutron/net.ts'
import { handlers as router } from '../neutron/router.ts'
import { stageOf } from '../shared/steps.ts'
import { isCidr } from '../shared/tables.ts'
import { defineAwsType } from './facts.ts'
import { fromNeutronTags, neutronLabels, noteIn, noteTag, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'
import { findMainRouter, mainTag, memberTag } from './vpc-routers.ts'

type Vpc = Tagged & { readonly CidrBlock: string }

const routerCall = (call: Call<NetProps>, vpc: string) => ({
  ...call,
  props: { admin_state_up: true, tags: [mainTag(vpc), memberTag(vpc)] },
})

/** A network, and a router that joins its subnets. */
const routedNetwork: Handlers<NetProps> = {
  ...network,
  async create(call) {
    const { id } = stageOf(call)
    const progress = await (id ? router.create(routerCall(call, id)) : network.create(call))
    if (progress.kind !== 'done') return progress
    return id
      ? done({ physicalId: id, attributes: {} })
      : wait(0, { physicalId: progress.physicalId, resume: { id: progress.physicalId } })
  },
  async delete(call) {
    const cloud = cloudOf(call)
    await network.delete(call)
    // A create that was cut short leaves the router with its mark but no tags.
    const id =
      (await router.find(routerCall(call, call.physicalId))) ?? (await findMainRouter(cloud, call.physicalId))?.id
    if (id) await cloud.remove(routers, id)
    return done()
  },
}

export default defineAwsType(
  {
    type: 'AWS::EC2::VPC',
    properties: ['CidrBlock', 'Tags'],
    required: ['CidrBlock'],
    only: { EnableDnsSupport: [true], EnableDnsHostnames: [false], InstanceTenancy: ['default'] },
    attributes: ['VpcId', 'CidrBlock'],
    validate: ({ CidrBlock }) =>
      typeof CidrBlock === 'string' && isCidr(CidrBlock) ? [`CidrBlock ${isCidr(CidrBlock)}.`] : [],
  },
  translate<Vpc, NetProps>(routedNetwork, {
    to: (state) => ({
      ...neutronLabels(state, noteTag('cidr', state.props.CidrBlock)),
      admin_state_up: true,
      shared: false,
    }),
    from: (live, call) => ({
      CidrBlock: noteIn(live.tags, 'cidr'),
      Tags: observeTags(fromNeutronTags(live.tags), call),
    }),
    attributes: (_, id, { props }) => ({ VpcId: id, CidrBlock: props.CidrBlock }),
  }),
)
