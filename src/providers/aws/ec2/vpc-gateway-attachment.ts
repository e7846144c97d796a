import { AttachInternetGatewayCommand, DetachInternetGatewayCommand } from '@aws-sdk/client-ec2'
import { type Call, done } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { alreadyExists, ignoring } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { claim, createClaimed, hasClaimed } from '../shared/ownership.ts'
import { removeFromListings } from '../shared/waiting.ts'
import { whileHeld } from './interfaces.ts'
import { gateways } from './internet-gateway.ts'
import { ec2 } from './service.ts'

interface Attachment {
  readonly VpcId: string
  readonly InternetGatewayId: string
}

const attributes = { AttachmentType: 'IGW' }
const idOf = ({ props }: Call<Attachment>) => `IGW|${props.VpcId}`

async function attachedTo(call: Call<Attachment>, VpcId = call.props.VpcId): Promise<string | undefined> {
  return (await gateways.search(call, { 'attachment.vpc-id': VpcId }))?.InternetGatewayId
}

async function own(call: Call<Attachment>): Promise<string | undefined> {
  return (await attachedTo(call)) === call.props.InternetGatewayId ? idOf(call) : undefined
}

function detach(call: Call<Attachment>, InternetGatewayId: string): Promise<unknown> {
  return ec2
    .remove(call, new DetachInternetGatewayCommand({ VpcId: call.props.VpcId, InternetGatewayId }))
    .catch(ignoring(/^Gateway\.NotAttached:/))
}

export default direct<Attachment>({
  properties: ['VpcId', 'InternetGatewayId'],

  async create(call) {
    const claiming = await claim(call, `A gateway on ${call.props.VpcId}`, () => attachedTo(call))
    if (claiming) return claiming
    await createClaimed<unknown>(
      call,
      () => own(call),
      () => ec2.send(call, new AttachInternetGatewayCommand(call.props)),
    )
    return done({ physicalId: idOf(call), attributes })
  },

  find: async (call) => (hasClaimed(call) ? own(call) : undefined),

  async read(call) {
    const [, VpcId] = call.physicalId.split('|')
    const InternetGatewayId = await attachedTo(call, VpcId)
    return InternetGatewayId ? { props: { VpcId, InternetGatewayId }, attributes } : undefined
  },

  // A VPC takes one gateway at a time.
  async update(call) {
    if (!touches(call, 'InternetGatewayId')) return done()
    const attached = await attachedTo(call)
    if (attached === call.props.InternetGatewayId) return done()
    if (attached && !call.earlier.some(({ props }) => props.InternetGatewayId === attached))
      throw alreadyExists(`The attachment of ${attached}`)
    if (attached) await detach(call, attached)
    await ec2.send(call, new AttachInternetGatewayCommand(call.props))
    return done()
  },

  // A deleted load balancer keeps its public addresses for some minutes, and those keep the gateway.
  delete: (call) =>
    removeFromListings(
      call,
      () => detach(call, call.props.InternetGatewayId),
      () => own(call),
    ).catch(whileHeld(call, { 'vpc-id': call.props.VpcId }, (one) => one.Association?.PublicIp)),
})
