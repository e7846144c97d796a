import {
  CreateNetworkAclCommand,
  DeleteNetworkAclCommand,
  DescribeNetworkAclsCommand,
  type NetworkAcl,
  type NetworkAclAssociation,
} from '@aws-sdk/client-ec2'
import { done } from '../../../resource/handlers.ts'
import { visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import type { Caller } from '../shared/step.ts'
import type { TagList } from '../shared/tags.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, Tagged, updateTags } from './tagged.ts'

export const acls = new Tagged<NetworkAcl>({
  resourceType: 'network-acl',
  idempotent: true,
  list: (caller, { ids, Filters }) =>
    everyPage(
      caller,
      (NextToken) => new DescribeNetworkAclsCommand({ NetworkAclIds: ids, Filters, NextToken }),
      (page) => page.NetworkAcls,
    ),
  idOf: (acl) => acl.NetworkAclId,
})

/** Every subnet has exactly one ACL: at first, the default one of its VPC. */
export async function aclAssociationOf(
  caller: Caller,
  subnetId: string,
): Promise<NetworkAclAssociation & { readonly isDefault: boolean }> {
  const acl = await acls.search(caller, { 'association.subnet-id': subnetId })
  const association = acl?.Associations?.find(({ SubnetId }) => SubnetId === subnetId)
  return { ...visible(association, `The network ACL of ${subnetId}`), isDefault: acl?.IsDefault === true }
}

export default direct<{ readonly VpcId: string; readonly Tags?: TagList }>({
  properties: ['VpcId', 'Tags'],

  create: (call) =>
    acls.create(
      call,
      async (tags) => {
        const input = { VpcId: call.props.VpcId, ClientToken: call.token, ...tags }
        return (await ec2.send(call, new CreateNetworkAclCommand(input))).NetworkAcl?.NetworkAclId
      },
      (physicalId) => done({ physicalId, attributes: { Id: physicalId } }),
    ),

  find: (call) => acls.find(call),

  async read(call) {
    const acl = await acls.get(call, call.physicalId)
    if (!acl) return undefined
    const props = observed(call.props, { VpcId: acl.VpcId, Tags: liveTags(call, acl) })
    return { props, attributes: { Id: call.physicalId } }
  },

  update: updateTags,

  async delete(call) {
    await ec2.remove(call, new DeleteNetworkAclCommand({ NetworkAclId: call.physicalId }))
    return done()
  },
})
