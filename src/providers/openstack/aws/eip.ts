import { done, type ExistingCall, type Handlers } from '../../../resource/handlers.ts'
import { cloudOf } from '../client/cloud.ts'
import { floatingIps } from '../client/collections.ts'
import { type FloatingIpProps, handlers as floatingIp } from '../neutron/floating-ip.ts'
import { defineAwsType } from './facts.ts'
import { fromNeutronTags, neutronLabels, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type Eip = Tagged & { readonly InstanceId?: string }

const byId = translate<Eip, FloatingIpProps>(floatingIp, {
  to: (state) => ({ tags: neutronLabels(state).tags, server_id: state.props.InstanceId }),
  from: (live, call) => ({ InstanceId: live.server_id, Tags: observeTags(fromNeutronTags(live.tags), call) }),
  attributes: ({ floating_ip_address }, id) => ({ AllocationId: id, PublicIp: floating_ip_address }),
})

/** `Ref` gives the address, which Neutron hands out again, so the id is kept among the attributes. */
async function allocation<C extends ExistingCall<Eip>>(call: C): Promise<C> {
  const known = call.attributes.AllocationId
  if (typeof known === 'string') return { ...call, physicalId: known }
  const [live] = await cloudOf(call).where(floatingIps, { floating_ip_address: call.physicalId })
  return { ...call, physicalId: live?.id ?? call.physicalId }
}

const handlers: Handlers<Eip> = {
  async create(call) {
    const progress = await byId.create(call)
    return progress.kind === 'done' ? { ...progress, physicalId: progress.attributes?.PublicIp as string } : progress
  },
  async update(call) {
    const progress = (await byId.update?.(await allocation(call))) ?? done()
    return progress.kind === 'done' ? { ...progress, physicalId: call.physicalId } : progress
  },
  read: async (call) => byId.read(await allocation(call)),
  delete: async (call) => byId.delete(await allocation(call)),
  find: (call) => byId.find?.(call),
}

export default defineAwsType(
  {
    type: 'AWS::EC2::EIP',
    properties: ['InstanceId', 'Tags'],
    only: { Domain: ['vpc', 'standard'] },
    attributes: ['AllocationId', 'PublicIp'],
  },
  handlers,
)
