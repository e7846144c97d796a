import { CreateRouteCommand, DeleteRouteCommand, type Route as Live, ReplaceRouteCommand } from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { rangeAs, sameRange } from './cidr.ts'
import { routeTables } from './route-table.ts'
import { ec2 } from './service.ts'

const DESTINATIONS = ['DestinationCidrBlock', 'DestinationIpv6CidrBlock', 'DestinationPrefixListId'] as const
const TARGETS = [
  'EgressOnlyInternetGatewayId',
  'GatewayId',
  'InstanceId',
  'NatGatewayId',
  'NetworkInterfaceId',
  'TransitGatewayId',
  'VpcPeeringConnectionId',
] as const

type Route = Pick<Live, (typeof DESTINATIONS)[number] | (typeof TARGETS)[number]> & { readonly RouteTableId: string }

const destinationOf = (route: Live) => DESTINATIONS.map((key) => route[key]).find(Boolean)
const idOf = ({ props }: Call<Route>) => `${props.RouteTableId}|${destinationOf(props)}`

async function lookUp(call: Call<Route>, id = idOf(call)): Promise<Live | undefined> {
  const [tableId = '', destination] = id.split('|')
  return (await routeTables.get(call, tableId))?.Routes?.find(
    (route) => route.Origin !== 'EnableVgwRoutePropagation' && sameRange(destinationOf(route), destination),
  )
}

async function own(call: Call<Route>): Promise<string | undefined> {
  const route = await lookUp(call)
  return route && TARGETS.every((key) => !call.props[key] || call.props[key] === route[key]) ? idOf(call) : undefined
}

export default direct<Route>({
  properties: ['RouteTableId', ...DESTINATIONS, ...TARGETS],

  async create(call) {
    const claiming = await claim(call, `The route ${idOf(call)}`, () => lookUp(call))
    if (claiming) return claiming
    await createClaimed<unknown>(
      call,
      () => own(call),
      () => ec2.send(call, new CreateRouteCommand(call.props)),
    )
    return done({ physicalId: idOf(call), attributes: { CidrBlock: destinationOf(call.props) } })
  },

  find: async (call) => (hasClaimed(call) ? own(call) : undefined),

  async read(call) {
    const route = await lookUp(call, call.physicalId)
    if (!route) return undefined
    const [RouteTableId, CidrBlock] = call.physicalId.split('|')
    // A route to an instance names its interface too, and the other way round.
    const implied = call.props.InstanceId && route.InstanceId ? 'NetworkInterfaceId' : 'InstanceId'
    const live = {
      RouteTableId,
      ...Object.fromEntries(DESTINATIONS.map((key) => [key, rangeAs(call.props[key], route[key])])),
      ...pick(route, TARGETS),
      ...(route.NetworkInterfaceId && !call.props[implied] && { [implied]: undefined }),
    }
    return { props: observed(call.props, live), attributes: { CidrBlock } }
  },

  async update(call) {
    if (call.changed.size > 0) await ec2.send(call, new ReplaceRouteCommand(call.props))
    return done()
  },

  async delete(call) {
    await ec2.remove(call, new DeleteRouteCommand(pick(call.props, ['RouteTableId', ...DESTINATIONS])))
    return done()
  },
})
