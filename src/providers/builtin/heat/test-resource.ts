import { boolean, defineResource, number, object, type PropsOf, text } from '../../../resource/define.ts'
import type { Rule } from '../../../resource/facts.ts'
import { type Call, done, ResourceError, type Wait, wait } from '../../../resource/handlers.ts'
import { IN_PLACE, nameFor, RECORD_ONLY, untilElapsed } from './shared.ts'

const byUpdateReplace: Rule = {
  worst: 'replacement',
  summary: 'replacement with update_replace, and otherwise no interruption',
  decide({ next: { update_replace: replaces } }) {
    if (typeof replaces !== 'boolean') return { effect: 'replacement', condition: 'it depends on update_replace' }
    return replaces ? 'replacement' : 'no-interruption'
  },
}

const unused = { ...IN_PLACE, check: (value: string | number) => (value ? 'is not supported' : undefined) }

const properties = {
  value: text({ default: 'test_string', change: byUpdateReplace }),
  update_replace_value: text(),
  update_replace: boolean({ ...IN_PLACE, default: false }),
  fail: boolean({ ...IN_PLACE, default: false }),
  wait_secs: number({ ...IN_PLACE, default: 0 }),
  action_wait_secs: object({ create: number(), update: number(), delete: number() }, IN_PLACE),
  attr_wait_secs: number(unused),
  constraint_prop_secs: number(unused),
  client_name: text(unused),
  entity_name: text(unused),
}

/** Takes as long as it is told to, for ever if that is negative, and then fails if it is told to. */
function act(call: Call<PropsOf<typeof properties>>, action: 'create' | 'update' | 'delete'): Wait | undefined {
  const { action_wait_secs: waits, wait_secs: otherwise, fail } = call.props
  const seconds = waits?.[action] ?? otherwise
  const waiting = seconds < 0 ? wait(60_000, { cancellable: true }) : untilElapsed(call, seconds)
  if (!waiting && fail && action !== 'delete') throw new ResourceError(`Test Resource failed ${call.logicalId}`)
  return waiting
}

export default defineResource({
  type: 'OS::Heat::TestResource',
  properties,
  attributes: { output: { from: ['value'], predict: ({ value }) => value } },
  replacedAfterFailure: true,
  ...RECORD_ONLY,
  create: (call) =>
    act(call, 'create') ?? done({ physicalId: nameFor(call), attributes: { output: call.props.value } }),
  update: (call) =>
    (call.changed.has('value') ? act(call, 'update') : undefined) ?? done({ attributes: { output: call.props.value } }),
  delete: (call) => act(call, 'delete') ?? done(),
})
