import { defineResource, list, object, oneOf, type PropsOf, text } from '../../../resource/define.ts'
import type { Cloud } from '../client/cloud.ts'
import { type RuleFields, type SecurityGroup, securityGroups, securityRules } from '../client/collections.ts'
import { hasMark, leavesRoomForMark } from '../shared/marks.ts'
import { optionalId } from '../shared/references.ts'
import { IN_PLACE, name } from '../shared/tables.ts'
import { type Labels, neutronHandlers } from './handlers.ts'
import { observeRule, ruleKey, ruleProperties } from './rules.ts'

const rule = {
  ...ruleProperties,
  protocol: text(),
  remote_mode: text({ default: 'remote_ip_prefix', check: oneOf('remote_ip_prefix', 'remote_group_id') }),
  remote_group_id: text(),
}

export type GroupRule = PropsOf<typeof rule> & { readonly description?: string }

/** Heat drops the remote that the mode does not name, which can open a rule to everyone. */
function checkRemote(given: GroupRule): string | undefined {
  const unused = given.remote_mode === 'remote_group_id' ? 'remote_ip_prefix' : 'remote_group_id'
  return given[unused] === undefined ? undefined : `has a ${unused}, but its remote_mode is ${given.remote_mode}`
}

const properties = {
  name,
  description: text({ ...IN_PLACE, check: leavesRoomForMark }),
  rules: list(object(rule, { check: checkRemote }), { ...IN_PLACE, unordered: true, default: [] }),
}

const attributes = { show: {} }

export type GroupProps = Labels & { readonly rules: readonly GroupRule[] }

const OPEN_EGRESS: readonly RuleFields[] = [
  { direction: 'egress', ethertype: 'IPv4' },
  { direction: 'egress', ethertype: 'IPv6' },
]

async function fieldsOfRule(cloud: Cloud, group: string, { remote_mode, ...given }: GroupRule): Promise<RuleFields> {
  const remote = await optionalId(cloud, securityGroups, given.remote_group_id)
  return { ...given, remote_group_id: remote_mode === 'remote_group_id' ? (remote ?? group) : undefined }
}

/** The rules that the group is to hold, by key. All traffic may leave unless one of them is for egress. */
async function rulesOf(cloud: Cloud, group: string, given: readonly GroupRule[]): Promise<Map<string, RuleFields>> {
  const rules = await Promise.all(given.map((one) => fieldsOfRule(cloud, group, one)))
  const all = rules.some(({ direction }) => direction === 'egress') ? rules : [...rules, ...OPEN_EGRESS]
  return new Map(all.map((fields) => [ruleKey(fields), fields]))
}

/** A marked rule belongs to a resource of its own. */
const inlineRules = (group: SecurityGroup) => group.security_group_rules.filter((live) => !hasMark(live.description))

export const handlers = neutronHandlers<GroupProps, SecurityGroup>({
  collection: securityGroups,
  properties,
  attributes,
  body: () => ({}),

  // Rules that stay are not touched, and new ones come before old ones go, so allowed traffic is never cut.
  async finish(cloud, { props }, group, earlier) {
    const wanted = await rulesOf(cloud, group.id, props.rules)
    const before = await Promise.all(earlier.map(({ rules }) => rulesOf(cloud, group.id, rules)))
    const held = new Map(group.security_group_rules.map((live) => [ruleKey(live), live]))
    const missing: RuleFields[] = []
    for (const [key, fields] of wanted) {
      const live = held.get(key)
      // A rule cannot be edited, so one whose description changes is made again.
      const redescribed = live && !hasMark(live.description) && (live.description ?? '') !== (fields.description ?? '')
      const described = fields.description ?? before.some((rules) => rules.get(key)?.description)
      if (redescribed && described) await cloud.remove(securityRules, live.id)
      else if (live) continue
      missing.push(fields)
    }
    const stale = inlineRules(group).filter((live) => {
      const key = ruleKey(live)
      return !wanted.has(key) && (earlier.length === 0 || before.some((rules) => rules.has(key)))
    })
    const security_group_rules = missing.map((fields) => ({ ...fields, security_group_id: group.id }))
    if (missing.length > 0) await cloud.send('Neutron', 'POST', securityRules.path, { security_group_rules })
    await Promise.all(stale.map(({ id }) => cloud.remove(securityRules, id)))
    return missing.length + stale.length > 0 ? cloud.get(securityGroups, group.id) : group
  },

  async observe(cloud, { props: { rules: given } }, group) {
    const held = new Set(group.security_group_rules.map(ruleKey))
    const keys = await Promise.all(given.map(async (one) => ruleKey(await fieldsOfRule(cloud, group.id, one))))
    const wanted = await rulesOf(cloud, group.id, given)
    const extra = inlineRules(group)
      .filter((live) => !wanted.has(ruleKey(live)))
      .map((live) => ({
        ...observeRule(live),
        remote_mode: live.remote_group_id ? 'remote_group_id' : 'remote_ip_prefix',
        remote_group_id: live.remote_group_id ?? undefined,
      }))
    return { rules: [...given.filter((_, n) => held.has(keys[n] ?? '')), ...extra] }
  },
})

export default defineResource({ type: 'OS::Neutron::SecurityGroup', properties, attributes, ...handlers })
