import type { Json } from '../../../model/value.ts'
import { type Call, type Wait, wait } from '../../../resource/handlers.ts'
import type { Cloud, Collection } from '../client/cloud.ts'

/** How far a call has come. */
export type Stage = {
  /** The object that it made. */
  readonly id?: string
  /** The last slow action that the service accepted. */
  readonly sent?: string
  /** It has waited for a request that an interrupted try may have left on its way. */
  readonly doubted?: boolean
  /** How often `sent` has failed and been sent again. */
  readonly resent?: number
  /** The name that a walk through a listing has come to. */
  readonly after?: string
  /** A rollback has found that the service cannot take a change back. */
  readonly irreversible?: boolean
}

type Step = Pick<Call, 'resume' | 'startedAt' | 'repeated'>

export const IN_FLIGHT_MS = 2000

export function stageOf(call: Step): Stage {
  return (call.resume ?? {}) as Stage
}

/** Looks again after a tenth of the time spent so far, so that polling adds little to a short wait or a long one. */
export function poll(call: Step, stage: Stage = {}, state: { physicalId?: string; memory?: Json } = {}): Wait {
  const ms = Math.min(Math.max((Date.now() - call.startedAt) / 10, 100), 5000)
  return wait(Math.round(ms), { ...state, resume: { ...stageOf(call), ...stage } })
}

export function checkpoint(call: Step, state: { physicalId?: string; memory?: Json }): Wait {
  return wait(0, { ...state, resume: stageOf(call) })
}

/** Starts a slow action unless the call has done so already, and polls. */
export async function start(call: Step, action: string, send: () => Promise<unknown>): Promise<Wait> {
  if (stageOf(call).sent !== action) await send()
  return poll(call, { sent: action })
}

/**
 * Creates an object at most once, although no service here takes an idempotency token. `mine` lists those that
 * bear the call's mark.
 */
export async function createOnce<T extends { readonly id: string }>(
  cloud: Cloud,
  call: Step,
  of: Collection<T>,
  mine: () => Promise<readonly T[]>,
  create: () => Promise<T>,
): Promise<{ readonly kind: 'made'; readonly item: T } | Wait> {
  const stage = stageOf(call)
  if (!call.repeated && !stage.doubted) return { kind: 'made', item: await create() }
  let found = await mine()
  // A request can outlive the process that sent it.
  if (found.length === 0 && !stage.doubted) return wait(IN_FLIGHT_MS, { resume: { ...stage, doubted: true } })
  const item = found[0] ?? (await create())
  if (found.length === 0) found = await mine()
  for (const twin of found) if (twin.id !== item.id) await cloud.remove(of, twin.id)
  return { kind: 'made', item }
}
