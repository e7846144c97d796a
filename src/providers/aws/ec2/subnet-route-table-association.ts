import {
  AssociateRouteTableCommand,
  DisassociateRouteTableCommand,
  type RouteTableAssociation as Live,
} from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall, ResourceError } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { poll, removeFromListings } from '../shared/waiting.ts'
import { routeTables } from './route-table.ts'
import { ec2 } from './service.ts'

interface Association {
  readonly RouteTableId: string
  readonly SubnetId: string
}

/** One that has ended is still listed for a while. */
const inForce = (one: Live | undefined) =>
  /^(disassociated|failed)$/.test(one?.AssociationState?.State ?? '') ? undefined : one

async function ofSubnet(call: Call<Association>): Promise<Live | undefined> {
  const table = await routeTables.search(call, { 'association.subnet-id': call.props.SubnetId })
  return table?.Associations?.find((one) => one.SubnetId === call.props.SubnetId && inForce(one))
}

async function withId(call: Call<Association>, id: string): Promise<Live | undefined> {
  const table = await routeTables.search(call, { 'association.route-table-association-id': id })
  return table?.Associations?.find(({ RouteTableAssociationId }) => RouteTableAssociationId === id)
}

const lookUp = async (call: ExistingCall<Association>) => inForce(await withId(call, call.physicalId))

async function own(call: Call<Association>): Promise<Live | undefined> {
  const found = await ofSubnet(call)
  return found?.RouteTableId === call.props.RouteTableId ? found : undefined
}

async function associate(call: Call<Association>): Promise<Live> {
  const { AssociationId, AssociationState } = await ec2.send(call, new AssociateRouteTableCommand(call.props))
  return { RouteTableAssociationId: AssociationId, AssociationState }
}

export default direct<Association>({
  properties: ['RouteTableId', 'SubnetId'],

  async create(call) {
    const claiming = await claim(call, `A route table association of ${call.props.SubnetId}`, () => ofSubnet(call))
    if (claiming) return claiming
    const { RouteTableAssociationId: Id, AssociationState: state } =
      typeof call.resume === 'string'
        ? visible(await withId(call, call.resume), call.resume)
        : await createClaimed(
            call,
            () => own(call),
            () => associate(call),
          )
    if (state?.State === 'associating') return poll(call, { physicalId: Id, resume: Id })
    if (state?.State === 'failed') throw new ResourceError(`The association failed: ${state.StatusMessage}`)
    return done({ physicalId: Id, attributes: { Id } })
  },

  find: async (call) => (hasClaimed(call) ? (await own(call))?.RouteTableAssociationId : undefined),

  async read(call) {
    const found = await lookUp(call)
    return found && { props: pick(found, ['RouteTableId', 'SubnetId']), attributes: { Id: call.physicalId } }
  },

  delete: (call) =>
    removeFromListings(
      call,
      () => ec2.remove(call, new DisassociateRouteTableCommand({ AssociationId: call.physicalId })),
      () => lookUp(call),
    ),
})
