import {
  type Address,
  AllocateAddressCommand,
  AssociateAddressCommand,
  DescribeAddressesCommand,
  DisassociateAddressCommand,
  ReleaseAddressCommand,
} from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { deleteOnceFree } from './interfaces.ts'
import { ec2 } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

interface Eip extends Pick<Address, 'Domain' | 'InstanceId' | 'NetworkBorderGroup'> {
  readonly Tags?: TagList
}

export const addresses = new Tagged<Address>({
  resourceType: 'elastic-ip',
  list: async (caller, { ids, Filters }) =>
    (await ec2.find(caller, new DescribeAddressesCommand({ PublicIps: ids, Filters })))?.Addresses,
  idOf: (address) => address.PublicIp,
})

const attributesOf = (address: Address) => pick(address, ['AllocationId', 'PublicIp'])

/** An address that was released may be allocated again, to somebody else in the account. */
async function lookUp(call: ExistingCall<Eip>): Promise<Address | undefined> {
  const address = await addresses.get(call, call.physicalId)
  const { AllocationId = address?.AllocationId } = call.attributes
  return address?.AllocationId === AllocationId ? address : undefined
}

async function associate(call: Call<Eip>, { AllocationId, AssociationId, InstanceId: holder }: Address) {
  const { InstanceId } = call.props
  if (InstanceId && InstanceId !== holder)
    await ec2.send(call, new AssociateAddressCommand({ AllocationId, InstanceId, AllowReassociation: true }))
  else if (!InstanceId && AssociationId) await ec2.remove(call, new DisassociateAddressCommand({ AssociationId }))
}

export default direct<Eip>({
  properties: ['Domain', 'InstanceId', 'NetworkBorderGroup', 'Tags'],
  notes: ['Every address is a VPC address, whatever Domain says, as on AWS.'],

  create: (call) =>
    addresses.create(
      call,
      async (tags) => {
        const { NetworkBorderGroup } = call.props
        return (await ec2.send(call, new AllocateAddressCommand({ Domain: 'vpc', NetworkBorderGroup, ...tags })))
          .PublicIp
      },
      async (physicalId) => {
        const address = visible(await addresses.get(call, physicalId), physicalId)
        await associate(call, address)
        return done({ physicalId, attributes: attributesOf(address) })
      },
    ),

  find: (call) => addresses.find(call),

  async read(call) {
    const address = await lookUp(call)
    if (!address) return undefined
    // An EIPAssociation may have given it an instance.
    const chosen = whereDeclared(call.props, pick(address, ['InstanceId', 'NetworkBorderGroup']))
    const props = observed(call.props, { ...chosen, Tags: liveTags(call, address) })
    return { props, attributes: attributesOf(address) }
  },

  async update(call) {
    const address = visible(await lookUp(call), call.physicalId)
    const isOurs = call.earlier.some(({ props }) => props.InstanceId && props.InstanceId === address.InstanceId)
    if (touches(call, 'InstanceId') && (call.props.InstanceId || isOurs)) await associate(call, address)
    await retagEc2(call, address.AllocationId)
    return done()
  },

  async delete(call) {
    const address = await lookUp(call)
    if (!address) return done()
    if (address.AssociationId && call.props.InstanceId && address.InstanceId === call.props.InstanceId)
      await ec2.remove(call, new DisassociateAddressCommand({ AssociationId: address.AssociationId }))
    const release = new ReleaseAddressCommand(pick(address, ['AllocationId', 'NetworkBorderGroup']))
    return deleteOnceFree(call, release, { 'association.public-ip': call.physicalId })
  },
})
