import { mapsIn } from '../../../catalog/rules/patterns.ts'
import { fingerprint, type Json, type Props } from '../../../model/value.ts'
import { type GroupProps, type GroupRule, handlers as group } from '../neutron/security-group.ts'
import { leavesRoomForMark } from '../shared/marks.ts'
import { defineAwsType, otherKeys } from './facts.ts'
import { fromNeutronTags, neutronLabels, observeTags, type Tagged } from './tags.ts'
import { translate } from './translate.ts'

type Permission = {
  readonly IpProtocol: string
  readonly FromPort?: number
  readonly ToPort?: number
  readonly CidrIp?: string
  readonly CidrIpv6?: string
  readonly SourceSecurityGroupId?: string
  readonly SourceSecurityGroupName?: string
  readonly DestinationSecurityGroupId?: string
  readonly Description?: string
}

type Group = Tagged & {
  readonly GroupDescription: string
  readonly GroupName?: string
  readonly VpcId?: string
  readonly SecurityGroupIngress?: readonly Permission[]
  readonly SecurityGroupEgress?: readonly Permission[]
}

const REMOTES = ['CidrIp', 'CidrIpv6', 'SourceSecurityGroupId', 'SourceSecurityGroupName', 'DestinationSecurityGroupId']
const HAS_PORTS = /^(tcp|udp|icmp|icmpv6|1|6|17|58)$/

function toRule(direction: string, permission: Permission): GroupRule {
  const { IpProtocol, FromPort, ToPort, CidrIp, CidrIpv6, Description } = permission
  const protocol = IpProtocol.toLowerCase()
  const remote =
    permission.SourceSecurityGroupId ?? permission.SourceSecurityGroupName ?? permission.DestinationSecurityGroupId
  // To AWS -1 means any, and so do ports from 0. Neutron counts them from 1.
  const port = (value: number | undefined) => {
    if (value === undefined || value < 0 || !HAS_PORTS.test(protocol)) return undefined
    return /^(tcp|udp|6|17)$/.test(protocol) && ToPort ? Math.max(value, 1) : value
  }
  return {
    direction,
    ethertype: CidrIpv6 ? 'IPv6' : 'IPv4',
    protocol: protocol === '-1' ? undefined : protocol,
    port_range_min: port(FromPort),
    port_range_max: port(ToPort),
    remote_mode: remote ? 'remote_group_id' : 'remote_ip_prefix',
    remote_ip_prefix: CidrIp ?? CidrIpv6,
    remote_group_id: remote,
    description: Description,
  }
}

function observeRules(
  direction: string,
  live: readonly GroupRule[] = [],
  given?: readonly Permission[],
): Json | undefined {
  const spellings = new Map(given?.map((permission) => [fingerprint(toRule(direction, permission)), permission]))
  const permissions = live
    .filter((rule) => rule.direction === direction)
    .map(
      (rule) =>
        spellings.get(fingerprint(rule)) ?? {
          IpProtocol: rule.protocol ?? '-1',
          FromPort: rule.port_range_min,
          ToPort: rule.port_range_max,
          [rule.ethertype === 'IPv6' ? 'CidrIpv6' : 'CidrIp']: rule.remote_ip_prefix,
          [direction === 'ingress' ? 'SourceSecurityGroupId' : 'DestinationSecurityGroupId']: rule.remote_group_id,
        },
    )
  return given || permissions.length > 0 ? permissions : undefined
}

function validate(props: Props): string[] {
  const fault = typeof props.GroupDescription === 'string' && leavesRoomForMark(props.GroupDescription)
  const problems = ['SecurityGroupIngress', 'SecurityGroupEgress'].flatMap((key) => {
    const permissions = mapsIn(props[key])
    // To Neutron a rule with no remote is open to everyone.
    const unaimed = permissions.some((permission) => REMOTES.every((remote) => !permission[remote]))
    return [
      ...otherKeys(key, permissions, [...REMOTES, 'IpProtocol', 'FromPort', 'ToPort', 'Description']),
      ...(unaimed ? [`Each rule in ${key} needs a CIDR block or a security group.`] : []),
    ]
  })
  return fault ? [...problems, `GroupDescription ${fault} on OpenStack.`] : problems
}

export default defineAwsType(
  {
    type: 'AWS::EC2::SecurityGroup',
    properties: ['GroupDescription', 'GroupName', 'VpcId', 'SecurityGroupIngress', 'SecurityGroupEgress', 'Tags'],
    attributes: ['GroupId', 'Id', 'VpcId'],
    validate,
    notes: ['A group can be used throughout the project, not only in its VPC.'],
  },
  translate<Group, GroupProps>(group, {
    to: ({ props, tags }) => ({
      ...neutronLabels({ props, tags }),
      name: props.GroupName,
      description: props.GroupDescription,
      rules: [
        ...(props.SecurityGroupIngress ?? []).map((permission) => toRule('ingress', permission)),
        ...(props.SecurityGroupEgress ?? []).map((permission) => toRule('egress', permission)),
      ],
    }),
    from: (live, call) => ({
      GroupName: live.name,
      GroupDescription: live.description,
      SecurityGroupIngress: observeRules('ingress', live.rules, call.props.SecurityGroupIngress),
      SecurityGroupEgress: observeRules('egress', live.rules, call.props.SecurityGroupEgress),
      Tags: observeTags(fromNeutronTags(live.tags), call),
    }),
    attributes: (_, id, { props }) => ({ GroupId: id, Id: id, VpcId: props.VpcId ?? '' }),
  }),
)
