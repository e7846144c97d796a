import { isList, isMap, isScalar, own, type Value } from '../../model/value.ts'
import { compare, unmatched } from '../../plan/compare.ts'
import { byValue } from '../../resource/define.ts'
import type { Rule } from '../../resource/facts.ts'
import { forEach, growOnly, mapsIn, noted, replacedIf } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const ROOT_DEVICES: readonly (Value | undefined)[] = ['/dev/sda1', '/dev/xvda']

const restart: Rule = {
  worst: 'replacement',
  summary: 'some-interruption: the instance stops and starts. One with an instance-store root is replaced',
  decide({ previous }) {
    const stores = mapsIn(previous.BlockDeviceMappings).filter((mapping) => mapping.VirtualName !== undefined)
    if (stores.some((mapping) => ROOT_DEVICES.includes(mapping.DeviceName)))
      return replacedIf('it is replaced if its root is an instance store, as BlockDeviceMappings suggests')
    const wiped = stores.length > 0 ? ', which wipes its instance-store volumes' : ''
    const note = `the instance stops and starts${wiped}; AWS replaces it instead if its image has an instance-store root`
    return { effect: 'some-interruption', note }
  },
}

const blockDevices: Rule = {
  worst: 'replacement',
  summary: 'no-interruption when only DeleteOnTermination changes, otherwise replacement',
  decide({ before, after }) {
    const withoutFlag = (mapping: Value) =>
      isMap(mapping) && isMap(mapping.Ebs)
        ? { ...mapping, Ebs: { ...mapping.Ebs, DeleteOnTermination: undefined } }
        : mapping
    const devices = (list: Value | undefined) => (isList(list) ? list.map(withoutFlag) : (list ?? []))
    const likeness = compare(devices(before), devices(after), { kind: 'list', unordered: true })
    if (likeness === 'maybe') return replacedIf('it is replaced if more than DeleteOnTermination changes')
    return likeness === 'same' ? 'no-interruption' : 'replacement'
  },
}

const PROTOCOL_NAMES = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmpv6' }

export function protocolName(protocol: string): string {
  return own(PROTOCOL_NAMES, protocol) ?? protocol.toLowerCase()
}

/** What a rule lets through, however it is spelt. */
function traffic(rule: Value): Value {
  if (!isMap(rule) || !isScalar(rule.IpProtocol)) return rule
  return { ...rule, Description: undefined, IpProtocol: protocolName(String(rule.IpProtocol)) }
}

function groupRules(direction: 'ingress' | 'egress'): Rule {
  return {
    worst: 'some-interruption',
    summary: 'some-interruption: rules that go are revoked, which can cut the connections that they allowed',
    decide({ before = [], after = [] }) {
      if (!isList(before) || !isList(after)) return 'some-interruption'
      if (before.length + after.length === 0) return 'unchanged'
      const [revoked] = unmatched(before.map(traffic), after.map(traffic), undefined)
      const note =
        direction === 'egress' && before.length === 0
          ? 'the default rule that allows all outbound traffic is revoked'
          : revoked.length > 0
            ? `${revoked.length} of its ${direction} rules ${revoked.length === 1 ? 'is' : 'are'} revoked`
            : 'AWS classes any change of rules as an interruption, although this one takes no access away'
      return { effect: 'some-interruption', note }
    },
  }
}

const tenancy = byValue(
  'replacement',
  'some-interruption from dedicated to default, replacement the other way',
  ({ before = 'default', after = 'default' }) =>
    before === after ? 'unchanged' : after === 'default' ? 'some-interruption' : 'replacement',
)

export const EC2: Refinements = {
  'AWS::EC2::Instance': {
    policies: ['ResourceSignal'],
    changes: {
      ...forEach(['AdditionalInfo', 'EbsOptimized', 'InstanceType', 'KernelId', 'RamdiskId', 'UserData'], restart),
      BlockDeviceMappings: blockDevices,
      SecurityGroupIds: noted('some-interruption', 'it keeps running, but loses what only its old groups allowed'),
    },
  },
  'AWS::EC2::SecurityGroup': {
    changes: { SecurityGroupIngress: groupRules('ingress'), SecurityGroupEgress: groupRules('egress') },
  },
  'AWS::EC2::Volume': { snapshots: true, changes: { Size: growOnly('a volume') } },
  'AWS::EC2::Subnet': { movedBy: { 'AWS::EC2::SubnetCidrBlock': ['Ipv6CidrBlocks'] } },
  'AWS::EC2::VPC': {
    changes: { InstanceTenancy: tenancy },
    movedBy: { 'AWS::EC2::VPCCidrBlock': ['CidrBlockAssociations', 'Ipv6CidrBlocks'] },
  },
}
