import { setTimeout as sleep } from 'node:timers/promises'
import { AnnealError, messageOf } from '../../../model/errors.ts'
import type { StackContext } from '../../../model/stack-context.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import { AwsError } from './errors.ts'

const TRIES_OUTSIDE_A_STEP = 6

/** On whose behalf AWS is called. A handler's `call` is one. */
export interface Caller {
  readonly stack: Pick<StackContext, 'binding' | 'access'>
  readonly signal?: AbortSignal
  /** Set by the first write of a step that may have had an effect. */
  readonly trace?: { acted: boolean }
}

function mayPass(error: unknown): boolean {
  return (error instanceof AwsError && error.passing) || (error instanceof ResourceError && error.retry)
}

const suspends = (error: AwsError | ResourceError) => (error instanceof AwsError ? error.lockedOut : error.suspend)

/** Runs one step of a handler. If it fails, the engine learns whether to retry and whether anything was touched. */
export async function step<C extends Caller, T>(call: C, run: (call: C) => T | Promise<T>): Promise<T> {
  const trace = { acted: false }
  try {
    return await run({ ...call, trace })
  } catch (error) {
    if (!(error instanceof AwsError || error instanceof ResourceError)) throw error
    const suspend = suspends(error)
    throw new ResourceError(error.message, { retry: mayPass(error), untouched: !trace.acted, suspend, cause: error })
  }
}

/** For repeatable work that no engine drives, such as a look-up: sees it through passing faults. */
export async function persistently<T>(purpose: string, run: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await run()
    } catch (error) {
      if (!(error instanceof AwsError || error instanceof ResourceError)) throw error
      if (!mayPass(error) || tries === TRIES_OUTSIDE_A_STEP) {
        const failure = new AnnealError(`Could not ${purpose}: ${messageOf(error)}`, { cause: error })
        throw Object.assign(failure, { suspend: suspends(error) })
      }
      await sleep(50 * 2 ** tries * (0.5 + Math.random() / 2))
    }
  }
}

/** Like `Promise.all`, but no write is still in flight when a failure is reported. */
export async function together<T>(tasks: readonly T[]): Promise<Awaited<T>[]> {
  await Promise.allSettled(tasks)
  return Promise.all(tasks)
}
