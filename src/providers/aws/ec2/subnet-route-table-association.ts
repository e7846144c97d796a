import { AssociateRouteTableCommand, DisassociateRouteTableCommand } from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { routeTables } from './route-table.ts'
import { ec2 } from './service.ts'

interface Association {
  readonly RouteTableId: string
  readonly SubnetId: string
}

async function lookUp(call: Call<Association>) {
  const table = await routeTables.search(call, { 'association.subnet-id': call.props.SubnetId })
  return table?.Associations?.find(({ SubnetId }) => SubnetId === call.props.SubnetId)
}

async function own(call: Call<Association>): Promise<string | undefined> {
  const found = await lookUp(call)
  return found?.RouteTableId === call.props.RouteTableId ? found.RouteTableAssociationId : undefined
}

export default direct<Association>({
  properties: ['RouteTableId', 'SubnetId'],

  async create(call) {
    const claiming = await claim(call, `A route table association of ${call.props.SubnetId}`, () => lookUp(call))
    if (claiming) return claiming
    const Id = await createClaimed(
      call,
      () => own(call),
      async () => (await ec2.send(call, new AssociateRouteTableCommand(call.props))).AssociationId,
    )
    return done({ physicalId: Id, attributes: { Id } })
  },

  find: async (call) => (hasClaimed(call) ? own(call) : undefined),

  async read(call) {
    const Id = call.physicalId
    const table = await routeTables.search(call, { 'association.route-table-association-id': Id })
    const found = table?.Associations?.find(({ RouteTableAssociationId }) => RouteTableAssociationId === Id)
    return found && { props: pick(found, ['RouteTableId', 'SubnetId']), attributes: { Id } }
  },

  async delete(call) {
    await ec2.remove(call, new DisassociateRouteTableCommand({ AssociationId: call.physicalId }))
    return done()
  },
})
