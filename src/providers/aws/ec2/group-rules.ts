import {
  AuthorizeSecurityGroupEgressCommand,
  AuthorizeSecurityGroupIngressCommand,
  DescribeSecurityGroupRulesCommand,
  DescribeSecurityGroupsCommand,
  type IpPermission,
  RevokeSecurityGroupEgressCommand,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroupRule,
  type TagSpecification,
  UpdateSecurityGroupRuleDescriptionsEgressCommand,
  UpdateSecurityGroupRuleDescriptionsIngressCommand,
} from '@aws-sdk/client-ec2'
import { protocolName } from '../../../catalog/rules/ec2.ts'
import { present } from '../shared/errors.ts'
import type { Command } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'
import { OWNER_TAG, tagMap } from '../shared/tags.ts'
import { sameRange } from './cidr.ts'
import { ec2, everyPage, where } from './service.ts'

/** A rule as a template writes it, inside a group or as a resource of its own. */
export type Rule = {
  readonly IpProtocol: string
  readonly FromPort?: number
  readonly ToPort?: number
  readonly CidrIp?: string
  readonly CidrIpv6?: string
  readonly Description?: string
  readonly SourcePrefixListId?: string
  readonly SourceSecurityGroupId?: string
  readonly SourceSecurityGroupName?: string
  readonly SourceSecurityGroupOwnerId?: string
  readonly DestinationPrefixListId?: string
  readonly DestinationSecurityGroupId?: string
}

type Rules = { GroupId: string; IpPermissions: IpPermission[] }

export interface Direction {
  readonly isEgress: boolean
  readonly Authorize: new (
    input: Rules & { TagSpecifications?: TagSpecification[] },
  ) => Command<{ SecurityGroupRules?: SecurityGroupRule[] }>
  readonly Revoke: new (input: { GroupId: string; SecurityGroupRuleIds: string[] }) => Command<unknown>
  readonly Describe: new (input: Rules) => Command<unknown>
}

export const INGRESS: Direction = {
  isEgress: false,
  Authorize: AuthorizeSecurityGroupIngressCommand,
  Revoke: RevokeSecurityGroupIngressCommand,
  Describe: UpdateSecurityGroupRuleDescriptionsIngressCommand,
}

export const EGRESS: Direction = {
  isEgress: true,
  Authorize: AuthorizeSecurityGroupEgressCommand,
  Revoke: RevokeSecurityGroupEgressCommand,
  Describe: UpdateSecurityGroupRuleDescriptionsEgressCommand,
}

const PROTOCOLS_WITH_PORTS = ['tcp', 'udp', 'icmp', 'icmpv6']

const peerOf = (rule: Rule) => rule.SourceSecurityGroupId ?? rule.DestinationSecurityGroupId
const prefixListOf = (rule: Rule) => rule.SourcePrefixListId ?? rule.DestinationPrefixListId

/** The instance that a rule of its own belongs to. */
export const ownerOf = (live: SecurityGroupRule): string | undefined => tagMap(live.Tags ?? [])[OWNER_TAG]

/** The rule with which a new group lets everything out. */
export function isDefaultEgress(live: SecurityGroupRule): boolean {
  const isOpen = live.CidrIpv4 === '0.0.0.0/0' || live.CidrIpv6 === '::/0'
  return live.IsEgress === true && live.IpProtocol === '-1' && isOpen && !live.Description && !ownerOf(live)
}

/** Only a group of the default VPC can be named. */
export async function groupIdOf(caller: Caller, name: string): Promise<string> {
  const { SecurityGroups } = await ec2.get(caller, new DescribeSecurityGroupsCommand({ GroupNames: [name] }))
  return present(SecurityGroups?.[0]?.GroupId, 'a group')
}

/** The rule with its source group given by id, as EC2 lists it. */
export async function resolved(caller: Caller, rule: Rule): Promise<Rule> {
  const name = rule.SourceSecurityGroupName
  return name && !peerOf(rule) ? { ...rule, SourceSecurityGroupId: await groupIdOf(caller, name) } : rule
}

/** Whether both let the same traffic through. */
function isEqual(a: Rule, b: Rule): boolean {
  const protocol = protocolName(a.IpProtocol)
  const samePorts = (a.FromPort ?? -1) === (b.FromPort ?? -1) && (a.ToPort ?? -1) === (b.ToPort ?? -1)
  return (
    protocol === protocolName(b.IpProtocol) &&
    (samePorts || !PROTOCOLS_WITH_PORTS.includes(protocol)) &&
    sameRange(b.CidrIp, a.CidrIp) &&
    sameRange(b.CidrIpv6, a.CidrIpv6) &&
    prefixListOf(a) === prefixListOf(b) &&
    peerOf(a) === peerOf(b)
  )
}

export const matches = (rule: Rule, live: SecurityGroupRule) => isEqual(rule, asRule(live))

/** EC2 refuses a request that has the same rule twice, as two parameters with one value give. */
export const distinct = (rules: readonly Rule[]) =>
  rules.filter((rule, n) => rules.findIndex((other) => isEqual(rule, other)) === n)

export function asRule(live: SecurityGroupRule): Rule {
  const side = live.IsEgress ? 'Destination' : 'Source'
  const hasPorts = PROTOCOLS_WITH_PORTS.includes(protocolName(live.IpProtocol ?? ''))
  return {
    IpProtocol: live.IpProtocol ?? '',
    ...(hasPorts && { FromPort: live.FromPort, ToPort: live.ToPort }),
    CidrIp: live.CidrIpv4,
    CidrIpv6: live.CidrIpv6,
    [`${side}PrefixListId`]: live.PrefixListId,
    [`${side}SecurityGroupId`]: live.ReferencedGroupInfo?.GroupId,
    Description: live.Description,
  }
}

function permission(rule: Rule): IpPermission {
  const { IpProtocol, FromPort, ToPort, CidrIp, CidrIpv6, Description } = rule
  const [GroupId, PrefixListId] = [peerOf(rule), prefixListOf(rule)]
  return {
    IpProtocol,
    FromPort,
    ToPort,
    ...(CidrIp && { IpRanges: [{ CidrIp, Description }] }),
    ...(CidrIpv6 && { Ipv6Ranges: [{ CidrIpv6, Description }] }),
    ...(PrefixListId && { PrefixListIds: [{ PrefixListId, Description }] }),
    ...(GroupId && { UserIdGroupPairs: [{ GroupId, UserId: rule.SourceSecurityGroupOwnerId, Description }] }),
  }
}

export function rulesOf(caller: Caller, groupId: string): Promise<SecurityGroupRule[]> {
  return everyPage(
    caller,
    (NextToken) => new DescribeSecurityGroupRulesCommand({ ...where({ 'group-id': groupId }), NextToken }),
    (page) => page.SecurityGroupRules,
  )
}

/** The rules of one group in one direction. An empty list makes no call. */
export function ruleBook(caller: Caller, GroupId: string, { Authorize, Revoke, Describe }: Direction) {
  return {
    async authorize(rules: readonly Rule[], TagSpecifications?: TagSpecification[]) {
      if (rules.length === 0) return undefined
      const command = new Authorize({ GroupId, IpPermissions: rules.map(permission), TagSpecifications })
      return (await ec2.send(caller, command)).SecurityGroupRules
    },
    async describe(rules: readonly Rule[]) {
      const IpPermissions = rules.map((rule) => permission({ ...rule, Description: rule.Description ?? '' }))
      if (rules.length > 0) await ec2.send(caller, new Describe({ GroupId, IpPermissions }))
    },
    async revoke(rules: readonly SecurityGroupRule[]) {
      const SecurityGroupRuleIds = rules.map(({ SecurityGroupRuleId = '' }) => SecurityGroupRuleId)
      if (rules.length > 0) await ec2.send(caller, new Revoke({ GroupId, SecurityGroupRuleIds }))
    },
  }
}
