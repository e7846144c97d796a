import { defineResource, integer, number, text } from '../../../resource/define.ts'
import { type Call, done, type Progress, type ResourceType, wait } from '../../../resource/handlers.ts'
import type { Records } from '../../../resource/target.ts'
import { hasEnough, LONGEST_WAIT_SECONDS, SIGNAL_POLL_MS } from '../signals.ts'
import { signalsAt } from '../wait-handle.ts'
import { atLeast, IN_PLACE, RECORD_ONLY } from './shared.ts'

export function waitCondition(records: Records | undefined): ResourceType {
  async function gather(call: Call<{ handle: string; timeout: number; count: number }>): Promise<Progress> {
    const { handle, timeout, count } = call.props
    const signals = [...call.signals(), ...(await signalsAt(records, handle))]
    if (!hasEnough(signals, { count, successes: count, timeoutMs: timeout * 1000 }, call.startedAt))
      return wait(SIGNAL_POLL_MS, { cancellable: true })
    const data = JSON.stringify(Object.fromEntries(signals.map((signal) => [signal.uniqueId, signal.data ?? null])))
    return done({ physicalId: call.instanceId, attributes: { data } })
  }

  return defineResource({
    type: 'OS::Heat::WaitCondition',
    properties: {
      handle: text({ required: true }),
      timeout: number({ required: true, check: atLeast(1, LONGEST_WAIT_SECONDS) }),
      count: integer({ ...IN_PLACE, default: 1, check: atLeast(1) }),
    },
    attributes: { data: { from: ['count'] } },
    timeoutSeconds: LONGEST_WAIT_SECONDS + 60,
    create: gather,
    update: gather,
    ...RECORD_ONLY,
  })
}
