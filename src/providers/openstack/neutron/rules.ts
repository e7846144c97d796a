import { own } from '../../../model/value.ts'
import { integer, oneOf, text } from '../../../resource/define.ts'
import type { RuleFields } from '../client/collections.ts'
import { isAddress, isCidr } from '../shared/tables.ts'
import { blockKey } from './cidr.ts'

const port = integer({ check: (value) => (value >= 0 && value <= 65535 ? undefined : 'must be from 0 to 65535') })

/** The properties that a rule has both inside a group and on its own. */
export const ruleProperties = {
  direction: text({ default: 'ingress', check: oneOf('ingress', 'egress') }),
  ethertype: text({ default: 'IPv4', check: oneOf('IPv4', 'IPv6') }),
  port_range_min: port,
  port_range_max: port,
  remote_ip_prefix: text({ check: (value) => isAddress(value) && isCidr(value) }),
}

const PROTOCOL_NAMES = {
  0: '',
  any: '',
  1: 'icmp',
  6: 'tcp',
  17: 'udp',
  58: 'ipv6-icmp',
  icmpv6: 'ipv6-icmp',
  132: 'sctp',
}

/** The same text for two rules that Neutron takes to be one. */
export function ruleKey(rule: RuleFields): string {
  const given = rule.protocol?.toLowerCase() ?? ''
  const named = own(PROTOCOL_NAMES, given) ?? given
  const protocol = named === 'icmp' && rule.ethertype === 'IPv6' ? 'ipv6-icmp' : named
  const everyPort = rule.port_range_min === 1 && rule.port_range_max === 65535
  const range = everyPort ? [null, null] : [rule.port_range_min, rule.port_range_max]
  const prefix = !rule.remote_ip_prefix || rule.remote_ip_prefix.endsWith('/0') ? '' : blockKey(rule.remote_ip_prefix)
  return [
    rule.direction,
    rule.ethertype,
    protocol,
    ...range,
    prefix,
    rule.remote_group_id ?? rule.remote_address_group_id,
  ].join(' ')
}

/** A live rule's own properties, in template form. */
export function observeRule(rule: RuleFields) {
  return {
    direction: rule.direction,
    ethertype: rule.ethertype,
    protocol: rule.protocol ?? undefined,
    port_range_min: rule.port_range_min ?? undefined,
    port_range_max: rule.port_range_max ?? undefined,
    remote_ip_prefix: rule.remote_ip_prefix ?? undefined,
  }
}
