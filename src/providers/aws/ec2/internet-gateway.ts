import {
  CreateInternetGatewayCommand,
  DeleteInternetGatewayCommand,
  DescribeInternetGatewaysCommand,
  type InternetGateway,
} from '@aws-sdk/client-ec2'
import { done } from '../../../resource/handlers.ts'
import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, Tagged, updateTags } from './tagged.ts'

export const gateways = new Tagged<InternetGateway>({
  resourceType: 'internet-gateway',
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeInternetGatewaysCommand({ InternetGatewayIds: ids, Filters, NextToken }),
      (page) => page.InternetGateways,
    ),
  idOf: (gateway) => gateway.InternetGatewayId,
})

export default direct<{ readonly Tags?: TagList }>({
  properties: ['Tags'],

  create: (call) =>
    gateways.create(
      call,
      async (tags) => (await ec2.send(call, new CreateInternetGatewayCommand(tags))).InternetGateway?.InternetGatewayId,
      (physicalId) => done({ physicalId, attributes: { InternetGatewayId: physicalId } }),
    ),

  find: (call) => gateways.find(call),

  async read(call) {
    const gateway = await gateways.get(call, call.physicalId)
    const attributes = { InternetGatewayId: call.physicalId }
    return gateway && { props: observed(call.props, { Tags: liveTags(call, gateway) }), attributes }
  },

  update: updateTags,

  async delete(call) {
    await ec2.remove(call, new DeleteInternetGatewayCommand({ InternetGatewayId: call.physicalId }))
    return done()
  },
})
