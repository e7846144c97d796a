import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Done, isResourceError, type NeedsReplacement, ResourceError, type Wait } from '../resource/handlers.ts'

export interface RetryPolicy {
  /** How often a step is tried before its retryable failure counts. */
  readonly tries: number
  readonly firstDelayMs: number
  readonly longestDelayMs: number
}

export const DEFAULT_RETRY: RetryPolicy = { tries: 12, firstDelayMs: 100, longestDelayMs: 15_000 }

export interface Drive {
  /** Calls the handler once. `repeated` says that an earlier try of the same step may have had an effect. */
  step(repeated: boolean): Promise<Done | Wait | NeedsReplacement>
  /** Makes a `wait` durable. */
  checkpoint(state: Wait): Promise<void>
  /** The first step continues a call that another process began. */
  readonly resumed: boolean
  readonly retry: RetryPolicy
  readonly deadline: number
  /** Tells the handler that its time is up. */
  onTimeout(): void
  /** Ends a wait that its handler called cancellable. */
  readonly cancelled: AbortSignal
  /** Ends any pause: this process is no longer acting for the stack. */
  readonly halted: AbortSignal
}

export class Cancelled extends Error {}

/** How long a handler that was told to stop may take to do so. */
const TIMEOUT_GRACE_MS = 2000
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/** For a signal that any number of calls may listen to. */
export function sharedController(): AbortController {
  const made = new AbortController()
  setMaxListeners(0, made.signal)
  return made
}

function backoff({ firstDelayMs, longestDelayMs }: RetryPolicy, failures: number): number {
  return Math.min(longestDelayMs, firstDelayMs * 2 ** (failures - 1)) * (0.5 + Math.random() / 2)
}

async function pause(ms: number, signals: readonly AbortSignal[]): Promise<void> {
  if (ms <= 0 || signals.some((signal) => signal.aborted)) return
  const wake = new AbortController()
  const abort = () => wake.abort()
  for (const signal of signals) signal.addEventListener('abort', abort)
  await sleep(ms, undefined, { signal: wake.signal }).catch(() => {})
  for (const signal of signals) signal.removeEventListener('abort', abort)
}

/** Takes one provider call through its waits and retries to its end. */
export async function drive(call: Drive): Promise<Done | NeedsReplacement> {
  const timedOut = () => new Error('The call timed out')
  let timer: NodeJS.Timeout | undefined
  let expired = false
  const abandoned = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        expired = true
        call.onTimeout()
        timer = setTimeout(() => reject(timedOut()), TIMEOUT_GRACE_MS)
      },
      Math.min(call.deadline - Date.now(), LONGEST_TIMER_MS),
    )
  })
  abandoned.catch(() => {})

  let repeated = call.resumed
  let mayHaveActed = call.resumed
  try {
    for (let failures = 0; ; ) {
      call.halted.throwIfAborted()
      if (expired) throw timedOut()
      let progress: Done | Wait | NeedsReplacement
      try {
        progress = await Promise.race([call.step(repeated), abandoned])
      } catch (error) {
        if (expired) throw timedOut()
        if (!isResourceError(error) || error.suspend) throw error
        mayHaveActed ||= !error.untouched
        if (!error.retry || ++failures >= call.retry.tries) {
          throw new ResourceError(error.message, { retry: error.retry, untouched: !mayHaveActed, cause: error })
        }
        repeated ||= !error.untouched
        await pause(backoff(call.retry, failures), [call.halted])
        continue
      }
      if (progress.kind !== 'wait') return progress
      ;[failures, repeated, mayHaveActed] = [0, false, true]
      await call.checkpoint(progress)
      const ms = Math.min(progress.ms, Math.max(call.deadline - Date.now(), 0) + 50)
      await pause(ms, progress.cancellable ? [call.halted, call.cancelled] : [call.halted])
      if (progress.cancellable && call.cancelled.aborted) throw new Cancelled()
    }
  } finally {
    clearTimeout(timer)
  }
}
