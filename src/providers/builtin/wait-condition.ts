import { defineResource, integer, text } from '../../resource/define.ts'
import { done, type ResourceType, wait } from '../../resource/handlers.ts'
import type { Records } from '../../resource/target.ts'
import { expectationOf, hasEnough, LONGEST_WAIT_SECONDS, SIGNAL_POLL_MS } from './signals.ts'
import { signalsAt } from './wait-handle.ts'

const fixed = { change: 'not-supported' } as const

export function waitCondition(records: Records | undefined): ResourceType {
  return defineResource({
    type: 'AWS::CloudFormation::WaitCondition',
    properties: {
      Handle: text(fixed),
      Count: integer({ ...fixed, check: (count) => (count >= 0 ? undefined : 'must not be negative') }),
      Timeout: integer({
        ...fixed,
        check: (seconds) =>
          seconds >= 1 && seconds <= LONGEST_WAIT_SECONDS ? undefined : `must be from 1 to ${LONGEST_WAIT_SECONDS}`,
      }),
    },
    attributes: { Data: { from: [] } },
    policies: ['ResourceSignal'],
    timeoutSeconds: LONGEST_WAIT_SECONDS + 60,
    validate: ({ Handle, Timeout }) =>
      Handle !== undefined && Timeout === undefined ? ['A Handle needs a Timeout.'] : [],

    async create({ props, creationPolicy, signals: sent, startedAt, stack, logicalId, instanceId }) {
      const { Handle, Count = Handle === undefined ? 0 : 1, Timeout = 300 } = props
      const expectation = expectationOf(creationPolicy) ?? { count: Count, successes: Count, timeoutMs: Timeout * 1000 }
      const signals = [...sent(), ...(Handle === undefined ? [] : await signalsAt(records, Handle))]
      const physicalId = `${stack.id}/${instanceId.slice(0, 8)}/${logicalId}`
      if (!hasEnough(signals, expectation, startedAt)) return wait(SIGNAL_POLL_MS, { physicalId, cancellable: true })
      return done({
        physicalId,
        attributes: {
          Data: JSON.stringify(Object.fromEntries(signals.map(({ uniqueId, data = '' }) => [uniqueId, data]))),
        },
      })
    },
    read: () => ({ props: {} }),
    delete: () => done(),
  })
}
