import { type Call, done, type Wait, wait } from '../../../resource/handlers.ts'

export const IN_PLACE = { change: 'no-interruption' } as const

/** The handlers of a resource that exists only in the stack's state. */
export const RECORD_ONLY = { read: () => ({ props: {} }), delete: () => done() }

export function nameFor(call: Pick<Call, 'generateName'>): string {
  return call.generateName({ maxLength: 255 })
}

export function atLeast(least: number, most = Infinity): (value: number) => string | undefined {
  const demand = most === Infinity ? `must be at least ${least}` : `must be from ${least} to ${most}`
  return (value) => (value >= least && value <= most ? undefined : demand)
}

/** Waits out what is left of so many seconds since the call began. */
export function untilElapsed({ startedAt }: Pick<Call, 'startedAt'>, seconds: number): Wait | undefined {
  const left = startedAt + seconds * 1000 - Date.now()
  return seconds > 0 && left > 0 ? wait(left) : undefined
}
