import {
  CreateRouteTableCommand,
  DeleteRouteTableCommand,
  DescribeRouteTablesCommand,
  type RouteTable,
} from '@aws-sdk/client-ec2'
import { done } from '../../../resource/handlers.ts'

import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, Tagged, updateTags } from './tagged.ts'

export const routeTables = new Tagged<RouteTable>({
  resourceType: 'route-table',
  idempotent: true,
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeRouteTablesCommand({ RouteTableIds: ids, Filters, NextToken }),
      (page) => page.RouteTables,
    ),
  idOf: (table) => table.RouteTableId,
})

export default direct<{ readonly VpcId: string; readonly Tags?: TagList }>({
  properties: ['VpcId', 'Tags'],

  create: (call) =>
    routeTables.create(
      call,
      async (tags) => {
        const input = { VpcId: call.props.VpcId, ClientToken: call.token, ...tags }
        return (await ec2.send(call, new CreateRouteTableCommand(input))).RouteTable?.RouteTableId
      },
      (physicalId) => done({ physicalId, attributes: { RouteTableId: physicalId } }),
    ),

  find: (call) => routeTables.find(call),

  async read(call) {
    const table = await routeTables.get(call, call.physicalId)
    if (!table) return undefined
    const props = observed(call.props, { VpcId: table.VpcId, Tags: liveTags(call, table) })
    return { props, attributes: { RouteTableId: call.physicalId } }
  },

  update: updateTags,

  async delete(call) {
    await ec2.remove(call, new DeleteRouteTableCommand({ RouteTableId: call.physicalId }))
    return done()
  },
})
