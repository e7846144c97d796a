import {
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  GetRoleCommand,
  ListAttachedRolePoliciesCommand,
  type Role as LiveRole,
  PutRolePermissionsBoundaryCommand,
  TagRoleCommand,
  UntagRoleCommand,
  UpdateAssumeRolePolicyCommand,
  UpdateRoleCommand,
} from '@aws-sdk/client-iam'
import type { Json } from '../../../model/value.ts'
import { type Call, done, wait } from '../../../resource/handlers.ts'
import { changedValues, memberChange, pick, touches } from '../shared/changes.ts'
import { documentText } from '../shared/documents.ts'
import { ignoring, retrying, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { removed } from '../shared/lag.ts'
import { recallList, remember } from '../shared/memory.ts'
import { nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { POLICY_COMMANDS } from './principals.ts'
import { decodeDocument, ENTITY_EXISTS, iam, NO_ENTITY, sendAll } from './service.ts'

interface InlinePolicy {
  readonly PolicyName: string
  readonly PolicyDocument: Json
}

interface Role {
  readonly RoleName?: string
  readonly Path?: string
  readonly AssumeRolePolicyDocument: Json
  readonly Description?: string
  readonly MaxSessionDuration?: number
  readonly PermissionsBoundary?: string
  readonly ManagedPolicyArns?: readonly string[]
  readonly Policies?: readonly InlinePolicy[]
  readonly Tags?: TagList
}

const DEFAULTS = { Description: '', MaxSessionDuration: 3600 }
const SETTINGS = ['Path', 'Description', 'MaxSessionDuration'] as const
const policies = POLICY_COMMANDS.Roles

async function liveRole(call: Call<Role>, RoleName: string): Promise<LiveRole | undefined> {
  return (await iam.find(call, new GetRoleCommand({ RoleName })))?.Role
}

function holder(call: Call<Role>): Holder {
  const name = nameFor(call, call.props.RoleName, { maxLength: 64 })
  return { ...name, tags: () => liveRole(call, name.name).then((role) => role && tagMap(role.Tags)) }
}

const inlineNames = (list: readonly InlinePolicy[] = []) => list.map(({ PolicyName }) => PolicyName)

function grant(call: Call<Role>, name: string, inline: readonly InlinePolicy[] = [], arns: readonly string[] = []) {
  const commands = [
    ...inline.map((policy) => policies.put(name, policy.PolicyName, documentText(policy.PolicyDocument))),
    ...arns.map((arn) => policies.attach(name, arn)),
  ]
  return sendAll(commands, (command) => iam.send(call, command)).catch(retrying(NO_ENTITY))
}

function revoke(call: Call<Role>, name: string, inline: readonly string[], arns: readonly string[]) {
  const commands = [
    ...[...new Set(inline)].map((policy) => policies.delete(name, policy)),
    ...[...new Set(arns)].map((arn) => policies.detach(name, arn)),
  ]
  return sendAll(commands, (command) => iam.remove(call, command))
}

export default direct<Role>({
  properties: [
    ...SETTINGS,
    'RoleName',
    'AssumeRolePolicyDocument',
    'PermissionsBoundary',
    'ManagedPolicyArns',
    'Policies',
    'Tags',
  ],
  notes: ['Policies that the role does not declare are left alone: they are not drift, and they block its deletion.'],

  async create(call) {
    const { props } = call
    const role = holder(call)
    const command = new CreateRoleCommand({
      ...pick(props, SETTINGS),
      RoleName: role.name,
      PermissionsBoundary: props.PermissionsBoundary || undefined,
      AssumeRolePolicyDocument: documentText(props.AssumeRolePolicyDocument),
      Tags: initialTagList(call, role.fixed),
    })
    const made = await createOnce(call, role, () => iam.send(call, command), ENTITY_EXISTS)
    const { Arn, RoleId } = visible(made?.Role ?? (await liveRole(call, role.name)), role.name)
    await grant(call, role.name, props.Policies, props.ManagedPolicyArns)
    return done({ physicalId: role.name, attributes: { Arn, RoleId } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const RoleName = call.physicalId
    const [role, attached, inline] = await Promise.all([
      liveRole(call, RoleName),
      iam.list(
        call,
        (Marker) => new ListAttachedRolePoliciesCommand({ RoleName, Marker }),
        (page) => [page.AttachedPolicies, page.Marker],
      ),
      Promise.all(inlineNames(call.props.Policies).map((policy) => iam.find(call, policies.get(RoleName, policy)))),
    ])
    if (!role) return undefined
    const live = {
      ...pick(role, SETTINGS),
      RoleName: call.props.RoleName && RoleName,
      AssumeRolePolicyDocument: decodeDocument(role.AssumeRolePolicyDocument),
      PermissionsBoundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
      ManagedPolicyArns: call.props.ManagedPolicyArns?.filter((arn) => attached.some((one) => one.PolicyArn === arn)),
      Policies: inlineNames(call.props.Policies).flatMap((PolicyName, n) =>
        inline[n] ? [{ PolicyName, PolicyDocument: decodeDocument(inline[n].PolicyDocument) }] : [],
      ),
      Tags: tagList(visibleTags(call, role.Tags)),
    }
    return { props: observed(call.props, live, { ...DEFAULTS, Path: '/' }), attributes: pick(role, ['Arn', 'RoleId']) }
  },

  async update(call) {
    const { props, physicalId: RoleName } = call
    const inline = memberChange(
      call,
      (state) => state.Policies,
      (policy) => policy.PolicyName,
    )
    const managed = memberChange(call, (state) => state.ManagedPolicyArns)
    // Should this update fail and the role be deleted, what it added has to come off as well.
    if (call.resume === undefined && inline.put.length + managed.put.length > 0) {
      const added = {
        inline: [...(recallList(call, 'inline') ?? []), ...inlineNames([...inline.put, ...inline.drop])],
        managed: [...(recallList(call, 'managed') ?? []), ...managed.put, ...managed.drop],
      }
      return wait(0, { resume: 'noted', memory: remember(call, added) })
    }
    const settings = changedValues(call, DEFAULTS)
    if (settings) await iam.send(call, new UpdateRoleCommand({ RoleName, ...settings }))
    if (touches(call, 'AssumeRolePolicyDocument')) {
      const PolicyDocument = documentText(props.AssumeRolePolicyDocument)
      await iam.send(call, new UpdateAssumeRolePolicyCommand({ RoleName, PolicyDocument }))
    }
    if (touches(call, 'PermissionsBoundary')) {
      const { PermissionsBoundary } = props
      if (!PermissionsBoundary) await iam.remove(call, new DeleteRolePermissionsBoundaryCommand({ RoleName }))
      else await iam.send(call, new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary }))
    }
    // Grants come first, so that no permission lapses in between, unless the role has no room for old and new.
    const granted = await grant(call, RoleName, inline.put, managed.put).then(() => true, ignoring(/^LimitExceeded/))
    await revoke(call, RoleName, inlineNames(inline.drop), managed.drop)
    if (!granted) await grant(call, RoleName, inline.put, managed.put)
    await retag(
      call,
      (tags) => iam.send(call, new TagRoleCommand({ RoleName, Tags: tagList(tags) })),
      (TagKeys) => iam.send(call, new UntagRoleCommand({ RoleName, TagKeys })),
    )
    return done({ memory: remember(call, { inline: [], managed: [] }) })
  },

  async delete(call) {
    const inline = [...inlineNames(call.props.Policies), ...(recallList(call, 'inline') ?? [])]
    const managed = [...(call.props.ManagedPolicyArns ?? []), ...(recallList(call, 'managed') ?? [])]
    await revoke(call, call.physicalId, inline, managed)
    return removed(call, await iam.remove(call, new DeleteRoleCommand({ RoleName: call.physicalId })))
  },
})
