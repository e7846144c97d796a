import { defineResource, integer, list, object, oneOf, text } from '../../../resource/define.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf } from '../client/cloud.ts'
import { type ServerGroup, serverGroups } from '../client/collections.ts'
import { defaultName, givenName, leavesRoomForMark, marked, markOf, unmarked } from '../shared/marks.ts'
import { createOnce } from '../shared/steps.ts'
import { FIXED } from '../shared/tables.ts'

const PAGE = 1000

/** A group has no field but its name to carry the mark. Its list pages by offset, without links. */
async function mine(cloud: Cloud, call: Call<unknown>): Promise<ServerGroup[]> {
  const groups: ServerGroup[] = []
  for (;;) {
    const page = await cloud.list(serverGroups, { limit: String(PAGE), offset: String(groups.length) })
    if (page.length === 0) return groups.filter(({ name }) => name.endsWith(markOf(call)))
    groups.push(...page)
  }
}

export default defineResource({
  type: 'OS::Nova::ServerGroup',
  properties: {
    name: text({ check: leavesRoomForMark }),
    policies: list(text({ check: oneOf('anti-affinity', 'affinity', 'soft-anti-affinity', 'soft-affinity') }), {
      default: ['anti-affinity'],
      check: (policies) => (policies.length === 1 ? undefined : 'must hold exactly one policy'),
    }),
    rules: object({ max_server_per_host: integer() }, { default: {} }),
  },
  attributes: { show: FIXED },

  async create(call) {
    const cloud = cloudOf(call)
    const { name = defaultName(call), policies, rules } = call.props
    const fields = {
      name: marked(call, name),
      policy: policies[0],
      rules: rules.max_server_per_host ? rules : undefined,
    }
    const made = await createOnce(
      cloud,
      call,
      serverGroups,
      () => mine(cloud, call),
      () => cloud.create(serverGroups, fields),
    )
    return made.kind === 'made' ? done({ physicalId: made.item.id, attributes: { show: made.item } }) : made
  },

  async read(call) {
    const live = await cloudOf(call).find(serverGroups, call.physicalId)
    if (!live) return undefined
    const props = { name: givenName(call, unmarked(live.name)), policies: [live.policy], rules: live.rules }
    return { props, attributes: { show: live } }
  },

  find: async (call) => (await mine(cloudOf(call), call))[0]?.id,

  async delete(call) {
    await cloudOf(call).remove(serverGroups, call.physicalId)
    return done()
  },
})
