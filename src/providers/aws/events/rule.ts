import {
  DeleteRuleCommand,
  DescribeRuleCommand,
  ListTagsForResourceCommand,
  ListTargetsByRuleCommand,
  PutRuleCommand,
  type PutRuleRequest,
  PutTargetsCommand,
  RemoveTargetsCommand,
  TagResourceCommand,
  type Target,
  UntagResourceCommand,
} from '@aws-sdk/client-eventbridge'
import type { Json } from '../../../model/value.ts'
import { type Call, done, ResourceError } from '../../../resource/handlers.ts'
import { memberChange, pick, touches } from '../shared/changes.ts'
import { documentText, parseDocument } from '../shared/documents.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { arnOf, nameFor, parseArn } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, isOurs } from '../shared/ownership.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { events, NOT_FOUND } from './service.ts'

const SETTINGS = ['Description', 'RoleArn', 'ScheduleExpression', 'State'] as const
const MOST_TARGETS = 5

interface Rule extends Pick<PutRuleRequest, (typeof SETTINGS)[number] | 'EventBusName'> {
  readonly Name?: string
  readonly EventPattern?: Json
  readonly Targets?: Target[]
  readonly Tags?: TagList
}
type RuleCall = Call<Rule>

/** The name of the rule's bus, unless it is the default one. */
function busOf({ EventBusName = 'default' }: Rule): string | undefined {
  const name = parseArn(EventBusName)?.resource.replace('event-bus/', '') ?? EventBusName
  return name === 'default' ? undefined : name
}

/** A rule's physical id is `NAME`, or `BUS|NAME`. */
function locate(call: RuleCall, id: string) {
  const cut = id.lastIndexOf('|')
  const [Name, EventBusName] = [id.slice(cut + 1), cut < 0 ? undefined : id.slice(0, cut)]
  const arn = arnOf(call, 'events', `rule/${id.replace('|', '/')}`)
  return { arn, rule: { Name, EventBusName }, targets: { Rule: Name, EventBusName } }
}

function holder(call: RuleCall): Holder & { readonly id: string } {
  const name = nameFor(call, call.props.Name, { maxLength: 64 })
  const id = [busOf(call.props), name.name].filter(Boolean).join('|')
  const lookUp = () => events.find(call, new ListTagsForResourceCommand({ ResourceARN: locate(call, id).arn }))
  return { ...name, id, tags: () => lookUp().then((found) => found && tagMap(found.Tags)) }
}

/** PutRule replaces the whole rule, so what is left out returns to its default. */
function putRule(call: RuleCall, id: string, Tags?: PutRuleRequest['Tags']): Promise<unknown> {
  const { props } = call
  const settings = {
    ...pick(props, SETTINGS),
    State: props.State ?? 'ENABLED',
    EventPattern: documentText(props.EventPattern),
  }
  return events.send(call, new PutRuleCommand({ ...locate(call, id).rule, ...settings, Tags }))
}

/** The calls on targets answer 200 and list what failed. */
function check(result: { FailedEntries?: { ErrorCode?: string; ErrorMessage?: string }[] } | undefined): void {
  const [failed] = result?.FailedEntries ?? []
  if (!failed) return
  const retry = /ConcurrentModification|Throttl|Internal/.test(failed.ErrorCode ?? '')
  throw new ResourceError(`${failed.ErrorCode}: ${failed.ErrorMessage}`, { retry })
}

async function putTargets(call: RuleCall, id: string, Targets: Target[] = []): Promise<void> {
  if (Targets.length > 0)
    check(await events.send(call, new PutTargetsCommand({ ...locate(call, id).targets, Targets })))
}

async function removeTargets(call: RuleCall, id: string, targets: readonly Target[]): Promise<void> {
  const Ids = targets.map(({ Id = '' }) => Id)
  if (Ids.length > 0) check(await events.remove(call, new RemoveTargetsCommand({ ...locate(call, id).targets, Ids })))
}

function liveTargets(call: RuleCall, id: string): Promise<Target[]> {
  return events.list(
    call,
    (NextToken) => new ListTargetsByRuleCommand({ ...locate(call, id).targets, NextToken }),
    (page) => [page.Targets, page.NextToken],
  )
}

export default direct<Rule>({
  properties: [...SETTINGS, 'Name', 'EventBusName', 'EventPattern', 'Targets', 'Tags'],
  notes: ['An event bus in another account or region is refused.'],
  lacks: ['Targets.*.EcsParameters'],
  identifier: (call) => locate(call, call.physicalId).arn,
  physicalId: (arn) => arn.replace(/^.*?:rule\//, '').replace(/\/(?=[^/]*$)/, '|'),

  async create(call) {
    const { account, region } = parseArn(call.props.EventBusName ?? '') ?? call.stack.binding
    if (account !== call.stack.binding.account || region !== call.stack.binding.region) {
      throw new ResourceError("A rule's event bus must be in the stack's own account and region.")
    }
    const rule = holder(call)
    await createOnce(call, rule, () => putRule(call, rule.id, initialTagList(call, rule.fixed)))
    await putTargets(call, rule.id, call.props.Targets).catch(retrying(NOT_FOUND))
    return done({ physicalId: rule.id, attributes: { Arn: locate(call, rule.id).arn, RuleName: rule.name } })
  },

  async find(call) {
    const rule = holder(call)
    return (await isOurs(call, rule)) ? rule.id : undefined
  },

  async read(call) {
    const { arn, rule } = locate(call, call.physicalId)
    const [found, Targets, tags] = await Promise.all([
      events.find(call, new DescribeRuleCommand(rule)),
      liveTargets(call, call.physicalId),
      events.find(call, new ListTagsForResourceCommand({ ResourceARN: arn })),
    ])
    if (!found) return undefined
    const live = {
      ...pick(found, SETTINGS),
      Name: call.props.Name && rule.Name,
      EventBusName: busOf(call.props) === rule.EventBusName ? call.props.EventBusName : rule.EventBusName,
      EventPattern: parseDocument(found.EventPattern),
      Targets,
      Tags: tagList(visibleTags(call, tags?.Tags)),
    }
    return { props: observed(call.props, live, { State: 'ENABLED' }), attributes: { Arn: arn, RuleName: rule.Name } }
  },

  async update(call) {
    const id = call.physicalId
    const { arn: ResourceARN, rule } = locate(call, id)
    if (busOf(call.props) !== rule.EventBusName) return { kind: 'needs-replacement' }
    if (touches(call, ...SETTINGS, 'EventPattern')) await putRule(call, id)
    const { put, drop } = memberChange(
      call,
      (props) => props.Targets,
      (target) => target.Id,
    )
    // New targets come first, so that no event is missed, unless the rule has no room for both.
    const hasRoom = (call.props.Targets?.length ?? 0) + drop.length <= MOST_TARGETS
    if (hasRoom) await putTargets(call, id, put)
    await removeTargets(call, id, drop)
    if (!hasRoom) await putTargets(call, id, put)
    await retag(
      call,
      (tags) => events.send(call, new TagResourceCommand({ ResourceARN, Tags: tagList(tags) })),
      (TagKeys) => events.send(call, new UntagResourceCommand({ ResourceARN, TagKeys })),
    )
    return done()
  },

  async delete(call) {
    await removeTargets(call, call.physicalId, await liveTargets(call, call.physicalId))
    await events.remove(call, new DeleteRuleCommand(locate(call, call.physicalId).rule))
    return done()
  },
})
