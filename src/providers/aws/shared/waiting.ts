import { type Call, done, type Progress, type Wait, wait } from '../../../resource/handlers.ts'
import { isFault } from './errors.ts'

/** Asks again after a fifth of the time so far, so that quick changes are seen quickly and slow ones cost few calls. */
export function poll(call: Call<unknown>, state: Omit<Wait, 'kind' | 'ms'> = {}): Wait {
  const ms = Math.min(Math.max((Date.now() - call.startedAt) / 5, 200), 5000)
  return wait(Math.round(ms), { resume: call.resume, ...state })
}

/** From a stage: it is not over, and wants to be run again after a pause. */
export const PENDING = Symbol('pending')

/**
 * Runs named stages in order, from the one that last had to wait; `undefined` when all are through.
 * After a fault the stages since that wait run again, so each has to be repeatable.
 */
export async function stages(
  call: Call<unknown>,
  list: { readonly [name: string]: () => unknown },
  state: () => Omit<Wait, 'kind' | 'ms' | 'resume'> = () => ({}),
): Promise<Wait | undefined> {
  const entries = Object.entries(list)
  const first = entries.findIndex(([name]) => name === call.resume)
  for (const [name, run] of entries.slice(Math.max(first, 0))) {
    if ((await run()) === PENDING) return poll(call, { ...state(), resume: name })
  }
  return undefined
}

/** A stage that is over once `isOver` says so. */
export function until(isOver: () => Promise<unknown>): () => Promise<unknown> {
  return async () => ((await isOver()) ? undefined : PENDING)
}

/** For `catch`: waits out a refusal that can last longer than the engine's retries, until the call is `ms` old. */
export function waitingOut(call: Call<unknown>, refusal: RegExp, ms = Infinity): (error: unknown) => Wait {
  return (error) => {
    if (!isFault(error, refusal) || Date.now() - call.startedAt > ms) throw error
    return poll(call, { cancellable: true })
  }
}

/** A delete that ends once listings agree, since a successor is refused while it sees its place taken. */
export async function removeFromListings(
  call: Call<unknown>,
  remove: () => unknown,
  listed: () => Promise<unknown>,
): Promise<Progress> {
  return (await stages(call, { remove, gone: until(async () => !(await listed())) })) ?? done()
}
