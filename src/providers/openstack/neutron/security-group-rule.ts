import { defineResource, type PropsOf, text } from '../../../resource/define.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { type SecurityRule, securityGroups, securityRules } from '../client/collections.ts'
import { leavesRoomForMark } from '../shared/marks.ts'
import { idOf, optionalId, spelled } from '../shared/references.ts'
import { neutronHandlers } from './handlers.ts'
import { observeRule, ruleKey, ruleProperties } from './rules.ts'

const properties = {
  ...ruleProperties,
  security_group: text({ required: true }),
  description: text({ check: leavesRoomForMark }),
  protocol: text({ default: 'tcp' }),
  remote_group: text(),
}

const attributes = { show: {} }

type RuleProps = PropsOf<typeof properties>

async function body(cloud: Cloud, props: RuleProps) {
  const { security_group, remote_group, description: _description, ...fields } = props
  return {
    ...fields,
    security_group_id: await idOf(cloud, securityGroups, security_group),
    remote_group_id: await optionalId(cloud, securityGroups, remote_group),
  }
}

const handlers = neutronHandlers<RuleProps, SecurityRule>({
  collection: securityRules,
  properties,
  attributes,
  nameless: true,
  body,
  // A rule cannot be edited, so one that the template describes is reported in the template's words.
  async observe(cloud, { props }, live) {
    if (props.security_group && ruleKey(await body(cloud, props)) === ruleKey(live)) return props
    return {
      ...observeRule(live),
      security_group: await spelled(cloud, securityGroups, live.security_group_id, props.security_group),
      remote_group: live.remote_group_id ?? undefined,
    }
  },
})

/** A rule that was released and restored is another object, which the memory names. */
function current<C extends Call<RuleProps> & { readonly physicalId: string }>(call: C): C {
  return typeof call.memory === 'string' ? { ...call, physicalId: call.memory } : call
}

export default defineResource({
  type: 'OS::Neutron::SecurityGroupRule',
  properties,
  attributes,
  validate: (props) =>
    props.remote_group !== undefined && props.remote_ip_prefix !== undefined
      ? ['Give remote_group or remote_ip_prefix, not both.']
      : [],
  create: handlers.create,
  find: handlers.find,
  read: (call) => handlers.read(current(call)),
  delete: (call) => handlers.delete(current(call)),

  // Neutron refuses a second rule that differs only in its description.
  async release(call) {
    const cloud = cloudOf(call)
    const [old, next] = await Promise.all([body(cloud, call.props), body(cloud, call.successor)])
    if (old.security_group_id === next.security_group_id && ruleKey(old) === ruleKey(next))
      await cloud.remove(securityRules, current(call).physicalId)
    return done()
  },

  async restore(call) {
    if (await cloudOf(call).find(securityRules, current(call).physicalId)) return done()
    const progress = await handlers.create(call)
    return progress.kind === 'done' ? done({ attributes: progress.attributes, memory: progress.physicalId }) : progress
  },
})
