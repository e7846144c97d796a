import { ReplaceNetworkAclAssociationCommand } from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall, wait } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { alreadyExists, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { claim, hasClaimed } from '../shared/ownership.ts'
import { poll, removeFromListings } from '../shared/waiting.ts'
import { aclAssociationOf, acls } from './network-acl.ts'
import { ec2 } from './service.ts'
import { subnets } from './subnet.ts'

interface Association {
  readonly NetworkAclId: string
  readonly SubnetId: string
}

async function replace(call: Call<Association>, AssociationId?: string, NetworkAclId?: string) {
  const command = new ReplaceNetworkAclAssociationCommand({ AssociationId, NetworkAclId })
  return (await ec2.send(call, command)).NewAssociationId
}

async function lookUp(call: ExistingCall<Association>) {
  const acl = await acls.search(call, { 'association.subnet-id': call.props.SubnetId })
  const found = acl?.Associations?.find((one) => one.NetworkAclAssociationId === call.physicalId)
  return found && { ...found, VpcId: acl?.VpcId ?? '' }
}

async function backToDefault(call: ExistingCall<Association>): Promise<void> {
  const found = await lookUp(call)
  if (!found) return
  const standard = await acls.search(call, { 'vpc-id': found.VpcId, default: 'true' })
  await replace(call, call.physicalId, visible(standard, `The default network ACL of ${found.VpcId}`).NetworkAclId)
}

export default direct<Association>({
  properties: ['NetworkAclId', 'SubnetId'],
  notes: ["A subnet that already has an ACL other than its VPC's default one is refused."],

  async create(call) {
    const { SubnetId, NetworkAclId } = call.props
    const what = `A network ACL association of ${SubnetId}`
    const current = await aclAssociationOf(call, SubnetId)
    const claiming = await claim(call, what, async () => (current.isDefault ? undefined : current))
    if (claiming) return claiming
    const isMade = current.NetworkAclId === NetworkAclId
    if (!isMade && !current.isDefault) throw alreadyExists(what)
    const AssociationId = current.NetworkAclAssociationId
    if (isMade) return done({ physicalId: AssociationId, attributes: { AssociationId } })
    // Its delete goes by the listing, so it is complete only once that shows it.
    if (call.resume) return poll(call)
    return wait(0, { resume: 'replaced', physicalId: await replace(call, AssociationId, NetworkAclId) })
  },

  async find(call) {
    if (!hasClaimed(call) || !(await subnets.get(call, call.props.SubnetId))) return undefined
    const current = await aclAssociationOf(call, call.props.SubnetId)
    return current.NetworkAclId === call.props.NetworkAclId ? current.NetworkAclAssociationId : undefined
  },

  async read(call) {
    const found = await lookUp(call)
    return found && { props: pick(found, ['NetworkAclId', 'SubnetId']), attributes: { AssociationId: call.physicalId } }
  },

  delete: (call) =>
    removeFromListings(
      call,
      () => backToDefault(call),
      () => lookUp(call),
    ),
})
