import type { Signal } from '../../model/state.ts'
import { isMap, isScalar, type JsonMap } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { durationMs } from '../../resource/duration.ts'
import { ResourceError } from '../../resource/handlers.ts'

export const SIGNAL_POLL_MS = 100
export const LONGEST_WAIT_SECONDS = 43_200

export interface Expectation {
  readonly count: number
  /** How many of `count` must succeed. */
  readonly successes: number
  readonly timeoutMs: number
}

/** What a CreationPolicy waits for, if anything. */
export function expectationOf({
  ResourceSignal: signal,
  AutoScalingCreationPolicy: group,
}: JsonMap): Expectation | undefined {
  if (!isMap(signal)) return undefined
  const count = toNumber(signal.Count ?? 1)
  const timeoutMs = durationMs(isScalar(signal.Timeout) ? String(signal.Timeout) : 'PT5M')
  if (count === undefined || timeoutMs === undefined || timeoutMs > LONGEST_WAIT_SECONDS * 1000) {
    throw new ResourceError('ResourceSignal takes a Count, and a Timeout such as PT15M of at most 12 hours', {
      untouched: true,
    })
  }
  const percent = toNumber(isMap(group) ? group.MinSuccessfulInstancesPercent : undefined) ?? 100
  return { count, successes: Math.round((count * percent) / 100), timeoutMs }
}

/** Whether enough signals have come. It throws once they no longer can. */
export function hasEnough(
  signals: readonly Signal[],
  { count, successes, timeoutMs }: Expectation,
  since: number,
): boolean {
  const failures = signals.filter(({ success }) => !success)
  const succeeded = signals.length - failures.length
  if (failures[0] && failures.length > count - successes)
    throw new ResourceError(`Received FAILURE signal with UniqueId ${failures[0].uniqueId}`)
  const isLate = Date.now() - since > timeoutMs
  if (isLate && succeeded < successes)
    throw new ResourceError(
      `Failed to receive ${successes - succeeded} resource signal(s) within the specified duration`,
    )
  return isLate || (signals.length >= count && succeeded >= successes)
}
