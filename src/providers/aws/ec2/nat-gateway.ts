import {
  CreateNatGatewayCommand,
  DeleteNatGatewayCommand,
  DescribeNatGatewaysCommand,
  type NatGateway as Live,
} from '@aws-sdk/client-ec2'
import { done, ResourceError } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { poll } from '../shared/waiting.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, Tagged, updateTags } from './tagged.ts'

const FIXED = ['SubnetId', 'AllocationId', 'ConnectivityType', 'PrivateIpAddress'] as const

interface NatGateway extends Pick<Live, 'SubnetId' | 'ConnectivityType'> {
  readonly AllocationId?: string
  readonly PrivateIpAddress?: string
  readonly Tags?: TagList
}

const gateways = new Tagged<Live>({
  resourceType: 'natgateway',
  idempotent: true,
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeNatGatewaysCommand({ NatGatewayIds: ids, Filter: Filters, NextToken }),
      (page) => page.NatGateways,
    ),
  idOf: (gateway) => gateway.NatGatewayId,
  isGone: ({ State }) => State === 'deleted',
})

const addressOf = (gateway: Live) => gateway.NatGatewayAddresses?.find(({ IsPrimary }) => IsPrimary !== false)
const attributesOf = (gateway: Live) => ({
  NatGatewayId: gateway.NatGatewayId,
  EniId: addressOf(gateway)?.NetworkInterfaceId,
})

export default direct<NatGateway>({
  properties: [...FIXED, 'Tags'],

  create: (call) =>
    gateways.create(
      call,
      async (tags) => {
        const { ConnectivityType = 'public' } = call.props
        const input = { ...pick(call.props, FIXED), ConnectivityType, ClientToken: call.token, ...tags }
        return (await ec2.send(call, new CreateNatGatewayCommand(input))).NatGateway?.NatGatewayId
      },
      async (physicalId) => {
        const gateway = visible(await gateways.get(call, physicalId), physicalId)
        if (gateway.State === 'pending') return poll(call, { physicalId, cancellable: true })
        if (gateway.State === 'available') return done({ physicalId, attributes: attributesOf(gateway) })
        throw new ResourceError(`${physicalId} is ${gateway.State}: ${gateway.FailureMessage ?? 'no reason is given'}`)
      },
    ),

  find: (call) => gateways.find(call),

  async read(call) {
    const gateway = await gateways.get(call, call.physicalId)
    if (!gateway || gateway.State === 'failed' || gateway.State === 'deleting') return undefined
    const live = {
      ...pick(gateway, ['SubnetId', 'ConnectivityType']),
      AllocationId: addressOf(gateway)?.AllocationId,
      ...whereDeclared(call.props, { PrivateIpAddress: addressOf(gateway)?.PrivateIp }),
      Tags: liveTags(call, gateway),
    }
    return { props: observed(call.props, live, { ConnectivityType: 'public' }), attributes: attributesOf(gateway) }
  },

  update: updateTags,

  // Its address and its subnet are held until it has gone. A failed one holds nothing, and AWS removes it.
  async delete(call) {
    const gateway = await gateways.get(call, call.physicalId)
    if (!gateway || gateway.State === 'failed') return done()
    if (gateway.State !== 'deleting')
      await ec2.remove(call, new DeleteNatGatewayCommand({ NatGatewayId: call.physicalId }))
    return poll(call)
  },
})
