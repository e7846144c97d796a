import {
  CreatePolicyCommand,
  CreatePolicyVersionCommand,
  DeletePolicyCommand,
  DeletePolicyVersionCommand,
  GetPolicyCommand,
  GetPolicyVersionCommand,
  ListEntitiesForPolicyCommand,
  ListPolicyVersionsCommand,
  type Policy as LivePolicy,
  type PolicyVersion,
} from '@aws-sdk/client-iam'
import type { Json, JsonMap } from '../../../model/value.ts'
import { type Call, done, wait } from '../../../resource/handlers.ts'
import { memberChange, pick, touches } from '../shared/changes.ts'
import { documentText } from '../shared/documents.ts'
import { retrying, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { removed } from '../shared/lag.ts'
import { recall, remember } from '../shared/memory.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { meansTheSame, observed } from '../shared/observe.ts'
import { createOnce, type Holder, isOurs } from '../shared/ownership.ts'
import { initialTagList, tagMap } from '../shared/tags.ts'
import { byKind, KINDS, POLICY_COMMANDS, type Principal, type Principals, principalsOf } from './principals.ts'
import { decodeDocument, ENTITY_EXISTS, iam, NO_ENTITY, sendAll } from './service.ts'

interface ManagedPolicy extends Principals {
  readonly ManagedPolicyName?: string
  readonly Path?: string
  readonly Description?: string
  readonly PolicyDocument: Json
}
type PolicyCall = Call<ManagedPolicy>

const MOST_VERSIONS = 5

async function livePolicy(call: PolicyCall, PolicyArn: string): Promise<LivePolicy | undefined> {
  return (await iam.find(call, new GetPolicyCommand({ PolicyArn })))?.Policy
}

function holder(call: PolicyCall): Holder & { readonly arn: string } {
  const name = nameFor(call, call.props.ManagedPolicyName, { maxLength: 128 })
  const arn = arnOf(call, 'iam', `policy${call.props.Path ?? '/'}${name.name}`)
  return { ...name, arn, tags: () => livePolicy(call, arn).then((policy) => policy && tagMap(policy.Tags)) }
}

function attributesOf(policy: LivePolicy): JsonMap {
  return {
    ...pick(policy, [
      'PolicyId',
      'DefaultVersionId',
      'IsAttachable',
      'AttachmentCount',
      'PermissionsBoundaryUsageCount',
    ]),
    PolicyArn: policy.Arn,
    CreateDate: policy.CreateDate?.toISOString(),
    UpdateDate: policy.UpdateDate?.toISOString(),
  }
}

async function settled(call: PolicyCall, arn: string) {
  return done({ physicalId: arn, attributes: attributesOf(visible(await livePolicy(call, arn), arn)) })
}

function attach(call: PolicyCall, arn: string, principals: readonly Principal[]): Promise<unknown> {
  return sendAll(principals, ({ kind, name }) => iam.send(call, POLICY_COMMANDS[kind].attach(name, arn))).catch(
    retrying(NO_ENTITY),
  )
}

function detach(call: PolicyCall, arn: string, principals: readonly Principal[]): Promise<unknown> {
  return sendAll(principals, ({ kind, name }) => iam.remove(call, POLICY_COMMANDS[kind].detach(name, arn)))
}

function attachedTo(call: PolicyCall, PolicyArn: string): Promise<Principal[]> {
  return iam.list(
    call,
    (Marker) =>
      new ListEntitiesForPolicyCommand({ PolicyArn, PolicyUsageFilter: 'PermissionsPolicy', MaxItems: 1000, Marker }),
    (page) => [
      principalsOf({
        Roles: page.PolicyRoles?.map(({ RoleName = '' }) => RoleName),
        Users: page.PolicyUsers?.map(({ UserName = '' }) => UserName),
        Groups: page.PolicyGroups?.map(({ GroupName = '' }) => GroupName),
      }),
      page.Marker,
    ],
  )
}

async function versionsOf(call: PolicyCall, PolicyArn: string): Promise<PolicyVersion[]> {
  const versions = (await iam.find(call, new ListPolicyVersionsCommand({ PolicyArn })))?.Versions ?? []
  return versions.toSorted((a, b) => Number(a.VersionId?.slice(1)) - Number(b.VersionId?.slice(1)))
}

async function documentOf(call: PolicyCall, PolicyArn: string, VersionId: string | undefined) {
  const found = await iam.get(call, new GetPolicyVersionCommand({ PolicyArn, VersionId }))
  return decodeDocument(found.PolicyVersion?.Document)
}

async function addVersion(call: PolicyCall, PolicyArn: string): Promise<void> {
  const versions = await versionsOf(call, PolicyArn)
  const inForce = versions.find((version) => version.IsDefaultVersion)?.VersionId
  if (call.repeated && meansTheSame(await documentOf(call, PolicyArn, inForce), call.props.PolicyDocument)) return
  if (versions.length >= MOST_VERSIONS) {
    const VersionId = versions.find((version) => !version.IsDefaultVersion)?.VersionId
    await iam.remove(call, new DeletePolicyVersionCommand({ PolicyArn, VersionId }))
  }
  const PolicyDocument = documentText(call.props.PolicyDocument)
  await iam.send(call, new CreatePolicyVersionCommand({ PolicyArn, PolicyDocument, SetAsDefault: true }))
}

export default direct<ManagedPolicy>({
  properties: ['ManagedPolicyName', 'Path', 'Description', 'PolicyDocument', ...KINDS],

  async create(call) {
    const policy = holder(call)
    const command = new CreatePolicyCommand({
      ...pick(call.props, ['Path', 'Description']),
      PolicyName: policy.name,
      PolicyDocument: documentText(call.props.PolicyDocument),
      Tags: initialTagList(call, policy.fixed),
    })
    const made = await createOnce(call, policy, () => iam.send(call, command), ENTITY_EXISTS)
    const principals = principalsOf(call.props)
    await attach(call, policy.arn, principals)
    if (!made?.Policy) return settled(call, policy.arn)
    const attributes = attributesOf({ ...made.Policy, AttachmentCount: principals.length })
    return done({ physicalId: policy.arn, attributes })
  },

  async find(call) {
    const policy = holder(call)
    return (await isOurs(call, policy)) ? policy.arn : undefined
  },

  async read(call) {
    const [policy, attached] = await Promise.all([livePolicy(call, call.physicalId), attachedTo(call, call.physicalId)])
    if (!policy) return undefined
    const live = {
      ...pick(policy, ['Path', 'Description']),
      // A principal may also attach the policy from its own side.
      ...byKind(attached.filter(({ kind, name }) => call.props[kind]?.includes(name))),
      ManagedPolicyName: call.props.ManagedPolicyName && policy.PolicyName,
      PolicyDocument: await documentOf(call, call.physicalId, policy.DefaultVersionId),
    }
    return { props: observed(call.props, live, { Path: '/' }), attributes: attributesOf(policy) }
  },

  async update(call) {
    const { put, drop } = memberChange(call, principalsOf)
    // Should this update fail and the policy be deleted, what it attached has to come off as well.
    if (call.resume === undefined && put.length > 0) {
      return wait(0, { resume: 'noted', memory: remember(call, { attached: byKind([...put, ...drop]) }) })
    }
    if (touches(call, 'PolicyDocument')) await addVersion(call, call.physicalId)
    await attach(call, call.physicalId, put)
    await detach(call, call.physicalId, drop)
    return { ...(await settled(call, call.physicalId)), memory: remember(call, { attached: {} }) }
  },

  async delete(call) {
    const PolicyArn = call.physicalId
    await detach(call, PolicyArn, principalsOf(call.props))
    await detach(call, PolicyArn, principalsOf((recall(call, 'attached') ?? {}) as Principals))
    for (const { VersionId, IsDefaultVersion } of await versionsOf(call, PolicyArn)) {
      if (!IsDefaultVersion) await iam.remove(call, new DeletePolicyVersionCommand({ PolicyArn, VersionId }))
    }
    return removed(call, await iam.remove(call, new DeletePolicyCommand({ PolicyArn })))
  },
})
