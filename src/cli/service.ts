import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Monitor } from '../api/operations.ts'
import { closeWorkspace, openWorkspace } from '../facade/anneal.ts'
import type { Workspace } from '../facade/workspace.ts'
import { InputError } from '../model/errors.ts'
import type { Shared } from './options.ts'
import { pluginsOf } from './session.ts'

// The life of a process that runs operations for others.

export interface ServiceOptions extends Shared {
  readonly allowLocal?: string
  readonly concurrency?: number
  readonly drain?: number
  readonly keepDays?: number
}

const PRUNE_EVERY_MS = 6 * 3_600_000

export async function openHosted(options: Pick<ServiceOptions, 'allowLocal' | 'plugin'>): Promise<Workspace> {
  const { allowLocal } = options
  if (allowLocal !== undefined && !statSync(allowLocal, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`--allow-local ${allowLocal} is not a folder`)
  return openWorkspace({ plugins: await pluginsOf(options), local: allowLocal ?? false })
}

export async function drained({ running }: Workspace): Promise<void> {
  while (running.size > 0) await Promise.allSettled(Array.from(running, ({ ended }) => ended)).then(() => sleep(0))
}

export const stopSignal = (): Promise<unknown> =>
  new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve))

function keepPruning({ workspace, log, onFault }: Monitor, keepDays: number): void {
  const again = () =>
    void import('../facade/maintenance.ts')
      .then(({ prune }) => prune(workspace, keepDays))
      .then((removed) => log.info(removed, 'pruned'))
      .catch((error: unknown) => onFault('pruning', error))
  again()
  setInterval(again, PRUNE_EVERY_MS).unref()
}

/**
 * Runs until SIGTERM or SIGINT, then drains. What `start` gives is called to stop taking work.
 * An operation that outlasts the drain is suspended, for another process to go on with.
 */
export async function runService(
  options: ServiceOptions,
  start: (monitor: Monitor) => Promise<() => Promise<void>>,
): Promise<void> {
  const { drain = 0, keepDays } = options
  const workspace = await openHosted(options)
  try {
    const stopped = stopSignal()
    const monitor = new (await import('../api/operations.ts')).Monitor(workspace)
    const stopTaking = await start(monitor)
    monitor.log.info({ state: workspace.location }, 'ready')
    if (keepDays !== undefined) keepPruning(monitor, keepDays)
    await stopped
    monitor.isDraining = true
    monitor.log.info({ operations: workspace.running.size }, 'draining')
    await stopTaking()
    await Promise.race([drained(workspace), stopSignal(), sleep(drain * 1000, undefined, { ref: false })])
  } finally {
    await closeWorkspace(workspace)
  }
}
