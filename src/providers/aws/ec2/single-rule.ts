import { type Call, done, type ExistingCall, ResourceError } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { alreadyExists, ignoring, present } from '../shared/errors.ts'
import { type DirectHandler, direct } from '../shared/handler.ts'
import { observed } from '../shared/observe.ts'
import { OWNER_TAG, tagList } from '../shared/tags.ts'
import {
  asRule,
  type Direction,
  groupIdOf,
  isDefaultEgress,
  matches,
  ownerOf,
  type Rule,
  resolved,
  ruleBook,
  rulesOf,
} from './group-rules.ts'

type SingleRule = Rule & { readonly GroupId?: string; readonly GroupName?: string }

/** Templates pass the `Ref` of a group as `GroupId`, also where that is its name. */
async function groupOf(call: Call<SingleRule>): Promise<string> {
  const group = call.props.GroupId ?? call.props.GroupName
  if (!group) throw new ResourceError('One of GroupId and GroupName must be set.')
  return group.startsWith('sg-') ? group : groupIdOf(call, group)
}

async function liveRules(call: Call<SingleRule>) {
  const id = await groupOf(call).catch(ignoring(/^InvalidGroup\.NotFound:/))
  return id ? rulesOf(call, id) : []
}

const lookUp = async (call: ExistingCall<SingleRule>) =>
  (await liveRules(call)).find(({ SecurityGroupRuleId }) => SecurityGroupRuleId === call.physicalId)

/** The handler of a rule that is a resource of its own. It carries the owner tag, so its group does not count it. */
export function singleRule(direction: Direction, peers: readonly (keyof SingleRule)[]): DirectHandler {
  return direct<SingleRule>({
    properties: ['GroupId', 'IpProtocol', 'FromPort', 'ToPort', 'CidrIp', 'CidrIpv6', 'Description', ...peers],

    async create(call) {
      const [id, rule] = await Promise.all([groupOf(call), resolved(call, call.props)])
      const book = ruleBook(call, id, direction)
      const live = (await rulesOf(call, id)).filter(({ IsEgress }) => IsEgress === direction.isEgress)
      let made = live.find((one) => ownerOf(one) === call.instanceId)
      const twin = made ? undefined : live.find((one) => matches(rule, one))
      if (twin && !isDefaultEgress(twin)) throw alreadyExists(`An equal rule in ${id}`)
      if (twin) await book.revoke([twin])
      const tags = [{ ResourceType: 'security-group-rule' as const, Tags: tagList({ [OWNER_TAG]: call.instanceId }) }]
      made ??= (await book.authorize([rule], tags))?.[0]
      // As on AWS, the first egress rule takes the place of the default one, unless another has just done so.
      await book.revoke(live.filter((one) => one !== twin && isDefaultEgress(one))).catch(ignoring(/\.NotFound:/))
      const Id = present(made?.SecurityGroupRuleId, 'a rule')
      return done({ physicalId: Id, attributes: { Id } })
    },

    find: async (call) => (await liveRules(call)).find((one) => ownerOf(one) === call.instanceId)?.SecurityGroupRuleId,

    async read(call) {
      const live = await lookUp(call)
      if (!live) return undefined
      const rule = matches(await resolved(call, call.props), live) ? call.props : asRule(live)
      return {
        props: observed(call.props, { ...rule, Description: live.Description }),
        attributes: { Id: call.physicalId },
      }
    },

    async update(call) {
      if (touches(call, 'Description'))
        await ruleBook(call, await groupOf(call), direction).describe([await resolved(call, call.props)])
      return done()
    },

    async delete(call) {
      // By its id, since a new rule may not be listed yet.
      await groupOf(call)
        .then((id) => ruleBook(call, id, direction).revoke([{ SecurityGroupRuleId: call.physicalId }]))
        .catch(ignoring(/\.NotFound:/))
      return done()
    },
  })
}
