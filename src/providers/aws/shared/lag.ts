import { type Call, done, type Progress } from '../../../resource/handlers.ts'
import { ignoring, retrying } from './errors.ts'
import { PENDING, poll } from './waiting.ts'

/** How long a write may take to reach every server of a service. */
const SPREAD_MS = 10_000

const isEarly = (call: Call<unknown>) => Date.now() - call.startedAt < SPREAD_MS

/** For `catch` in a stage: the faults that match last as long as another change does, which may outlast the retries. */
export function pendingOn(pattern: RegExp): (error: unknown) => typeof PENDING {
  return (error) => ignoring(pattern)(error) ?? PENDING
}

/** For `catch`: the faults that match come from a setting that has not spread yet or, if they last, from a mistake. */
export function retryingEarly(call: Call<unknown>, pattern: RegExp): (error: unknown) => never {
  return (error) => {
    if (isEarly(call)) retrying(pattern)(error)
    throw error
  }
}

/**
 * Ends a delete by the answer of `remove`. A rollback may come so soon after the create that the service does not know
 * the resource yet, and would leave it behind if it took that for its absence.
 */
export function removed(call: Call<unknown>, answer: unknown): Progress {
  return answer === undefined && call.rollingBack && !call.repeated && isEarly(call) ? poll(call) : done()
}
