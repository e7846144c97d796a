import {
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  DescribeSecurityGroupsCommand,
  type SecurityGroup as Live,
  type SecurityGroupRule,
} from '@aws-sdk/client-ec2'
import { type Call, done, type ExistingCall, wait } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { alreadyExists, isFault, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recall, remember } from '../shared/memory.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import type { Caller } from '../shared/step.ts'
import type { TagList } from '../shared/tags.ts'
import {
  asRule,
  distinct,
  EGRESS,
  INGRESS,
  isDefaultEgress,
  matches,
  ownerOf,
  type Rule,
  resolved,
  ruleBook,
  rulesOf,
} from './group-rules.ts'
import { deleteOnceFree } from './interfaces.ts'
import { ec2, everyPage } from './service.ts'
import { liveTags, retagEc2, Tagged } from './tagged.ts'

interface SecurityGroup {
  readonly GroupDescription: string
  readonly GroupName?: string
  readonly VpcId?: string
  readonly SecurityGroupIngress?: readonly Rule[]
  readonly SecurityGroupEgress?: readonly Rule[]
  readonly Tags?: TagList
}

const DIRECTIONS = { SecurityGroupIngress: INGRESS, SecurityGroupEgress: EGRESS }
type RuleList = keyof typeof DIRECTIONS
const LISTS: readonly RuleList[] = ['SecurityGroupIngress', 'SecurityGroupEgress']

/** `Ref` gives the name of a group that has no `VpcId`, so an id here may be either. */
const groups = new Tagged<Live>({
  resourceType: 'security-group',
  list(caller, { ids, Filters }) {
    const query = ids?.[0]?.startsWith('sg-') ? { GroupIds: ids } : { GroupNames: ids, Filters }
    return everyPage(
      caller,
      (NextToken) => new DescribeSecurityGroupsCommand({ ...query, NextToken }),
      (page) => page.SecurityGroups,
    )
  },
  idOf: (group) => group.GroupId,
})

export async function defaultGroupOf(caller: Caller, vpcId: string): Promise<string> {
  const group = await groups.search(caller, { 'vpc-id': vpcId, 'group-name': 'default' })
  return visible(group?.GroupId, `The default security group of ${vpcId}`)
}

const nameOf = (call: Call<SecurityGroup>) => call.props.GroupName ?? call.generateName({ maxLength: 255 })
const refOf = (call: Call<SecurityGroup>, id: string) => (call.props.VpcId ? id : nameOf(call))
const attributesOf = ({ GroupId, VpcId }: Live, Id: string) => ({ GroupId, VpcId, Id })
const resolveAll = (caller: Caller, rules: readonly Rule[] = []) =>
  Promise.all(rules.map((rule) => resolved(caller, rule)))

async function groupId(call: ExistingCall<SecurityGroup>): Promise<string | undefined> {
  const { GroupId } = call.attributes
  return typeof GroupId === 'string' ? GroupId : (await groups.get(call, call.physicalId))?.GroupId
}

/** Adds before it revokes, so that traffic which both lists allow is never cut. Rules from elsewhere stay. */
async function setRules(
  call: Call<SecurityGroup>,
  id: string,
  list: RuleList,
  all: readonly SecurityGroupRule[],
  change: { readonly next: readonly Rule[] | undefined; readonly earlier: readonly Rule[] },
): Promise<void> {
  const [next, earlier] = await Promise.all([
    resolveAll(call, change.next).then(distinct),
    resolveAll(call, change.earlier),
  ])
  const live = all.filter(({ IsEgress }) => IsEgress === DIRECTIONS[list].isEgress)
  const inline = live.filter((one) => !ownerOf(one))
  const book = ruleBook(call, id, DIRECTIONS[list])
  await book.authorize(next.filter((rule) => !live.some((one) => matches(rule, one))))
  await book.describe(
    next.filter((rule) =>
      inline.some((one) => matches(rule, one) && (one.Description ?? '') !== (rule.Description ?? '')),
    ),
  )
  const wasOurs = (one: SecurityGroupRule) =>
    earlier.some((rule) => matches(rule, one)) || (next.length > 0 && isDefaultEgress(one))
  await book.revoke(inline.filter((one) => wasOurs(one) && !next.some((rule) => matches(rule, one))))
}

async function observedRules(call: Call<SecurityGroup>, list: RuleList, all: readonly SecurityGroupRule[]) {
  const declared = call.props[list] ?? []
  const wanted = await resolveAll(call, declared)
  return all
    .filter(({ IsEgress }) => IsEgress === DIRECTIONS[list].isEgress)
    .flatMap((one) => {
      const rule = declared[wanted.findIndex((other) => matches(other, one))]
      if (rule) return [{ ...rule, Description: one.Description }]
      return ownerOf(one) || (declared.length === 0 && isDefaultEgress(one)) ? [] : [asRule(one)]
    })
}

export default direct<SecurityGroup>({
  properties: ['GroupDescription', 'GroupName', 'VpcId', ...LISTS, 'Tags'],
  notes: ['As on AWS, removing the last egress rule does not bring back the rule that lets everything out.'],

  create: (call) =>
    groups.create(
      call,
      async (tags) => {
        const { GroupDescription: Description, VpcId } = call.props
        const command = new CreateSecurityGroupCommand({ GroupName: nameOf(call), Description, VpcId, ...tags })
        try {
          return (await ec2.send(call, command)).GroupId
        } catch (error) {
          if (!isFault(error, /^InvalidGroup\.Duplicate:/)) throw error
          const id = await groups.find(call)
          if (!id && call.props.GroupName) throw alreadyExists(call.props.GroupName)
          return visible(id, nameOf(call))
        }
      },
      async (id) => {
        const [found, live] = await Promise.all([groups.get(call, id), rulesOf(call, id)])
        const group = visible(found, id)
        // Until it is listed, the rule that lets everything out would be left in place.
        visible(
          live.find(({ IsEgress }) => IsEgress),
          `The default egress rule of ${id}`,
        )
        const lists = LISTS.filter((list) => call.props[list]?.length)
        for (const list of lists) await setRules(call, id, list, live, { next: call.props[list], earlier: [] })
        return done({ physicalId: refOf(call, id), attributes: attributesOf(group, refOf(call, id)) })
      },
    ),

  async find(call) {
    const id = await groups.find(call)
    return id && refOf(call, id)
  },

  async read(call) {
    const id = await groupId(call)
    const group = id && (await groups.get(call, id))
    if (!id || !group) return undefined
    const rules = await rulesOf(call, id)
    const live = {
      GroupDescription: group.Description,
      ...whereDeclared(call.props, { GroupName: group.GroupName, VpcId: group.VpcId }),
      SecurityGroupIngress: await observedRules(call, 'SecurityGroupIngress', rules),
      SecurityGroupEgress: await observedRules(call, 'SecurityGroupEgress', rules),
      Tags: liveTags(call, group),
    }
    return { props: observed(call.props, live), attributes: attributesOf(group, call.physicalId) }
  },

  async update(call) {
    const id = visible(await groupId(call), call.physicalId)
    const lists = LISTS.filter((list) => touches(call, list))
    const live = lists.length > 0 ? await rulesOf(call, id) : []
    // A rollback gives back the default egress rules only if this update took them.
    if (lists.includes('SecurityGroupEgress') && !call.rollingBack && !call.resume) {
      const openBefore = live.filter(isDefaultEgress).map(asRule)
      return wait(0, { resume: 'noted', memory: remember(call, { openBefore }) })
    }
    for (const list of lists) {
      const reopens = call.rollingBack && list === 'SecurityGroupEgress' && !call.props[list]?.length
      const next = reopens ? (recall(call, 'openBefore') as Rule[] | undefined) : call.props[list]
      await setRules(call, id, list, live, { next, earlier: call.earlier.flatMap(({ props }) => props[list] ?? []) })
    }
    await retagEc2(call, id)
    return done()
  },

  async delete(call) {
    const GroupId = await groupId(call)
    return GroupId ? deleteOnceFree(call, new DeleteSecurityGroupCommand({ GroupId }), { 'group-id': GroupId }) : done()
  },
})
