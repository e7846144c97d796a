import { type Address, AssociateAddressCommand, DisassociateAddressCommand } from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { claim, hasClaimed } from '../shared/ownership.ts'
import { removeFromListings } from '../shared/waiting.ts'
import { addresses } from './eip.ts'
import { ec2 } from './service.ts'

const TARGETS = ['InstanceId', 'NetworkInterfaceId', 'PrivateIpAddress'] as const

type Association = Pick<Address, 'AllocationId' | (typeof TARGETS)[number]> & { readonly EIP?: string }

function addressOf(call: Call<Association>): Promise<Address | undefined> {
  const { AllocationId, EIP = '' } = call.props
  return addresses.search(call, AllocationId ? { 'allocation-id': AllocationId } : { 'public-ip': EIP })
}

const lookUp = (call: ExistingCall<Association>) => addresses.search(call, { 'association-id': call.physicalId })

function ownId({ props }: Call<Association>, address: Address | undefined): string | undefined {
  return (TARGETS.every((key) => !props[key] || props[key] === address?.[key]) && address?.AssociationId) || undefined
}

export default direct<Association>({
  properties: ['AllocationId', 'EIP', ...TARGETS],
  notes: ['An address that is already associated is refused, where CloudFormation takes it away.'],

  async create(call) {
    const address = visible(await addressOf(call), call.props.AllocationId ?? call.props.EIP ?? 'The address')
    const claiming = await claim(
      call,
      `An association of ${address.PublicIp}`,
      async () => address.AssociationId || undefined,
    )
    if (claiming) return claiming
    const input = { ...pick(call.props, TARGETS), AllocationId: address.AllocationId, AllowReassociation: false }
    const Id = ownId(call, address) ?? (await ec2.send(call, new AssociateAddressCommand(input))).AssociationId
    return done({ physicalId: Id, attributes: { Id } })
  },

  find: async (call) => (hasClaimed(call) ? ownId(call, await addressOf(call)) : undefined),

  async read(call) {
    const address = await lookUp(call)
    if (!address) return undefined
    const live = whereDeclared(call.props, { ...pick(address, ['AllocationId', ...TARGETS]), EIP: address.PublicIp })
    return { props: observed(call.props, live), attributes: { Id: call.physicalId } }
  },

  delete: (call) =>
    removeFromListings(
      call,
      () => ec2.remove(call, new DisassociateAddressCommand({ AssociationId: call.physicalId })),
      () => lookUp(call),
    ),
})
