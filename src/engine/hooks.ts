import { setTimeout as sleep } from 'node:timers/promises'
import { heatStatusOf, type Instance } from '../model/state.ts'
import { type Hook, isGuarded } from '../template/hot/environment.ts'
import type { Ledger } from './ledger.ts'
import type { Run } from './run.ts'

const POLL_MS = 50

/** Whom to signal to clear a hook. It is not the resource, which may be counting signals of its own. */
export function hookAddress(logicalId: string, hook: string): string {
  return `${logicalId}:${hook}`
}

export function pausedReason(hook: string): string {
  return `${hook.split('-')[1]?.toUpperCase()} paused until Hook ${hook} is cleared`
}

export function hasHook(ledger: Ledger, logicalId: string, hook: Hook): boolean {
  return ledger.version !== undefined && isGuarded(ledger.version.source, logicalId, hook)
}

/** Waits until a hook is cleared. False when the operation is stopped first. */
export async function passHook(run: Run, ledger: Ledger, instance: Instance, hook: Hook): Promise<boolean> {
  const isCleared = () => run.signalsFor(ledger, hookAddress(instance.logicalId, hook)).length > 0
  if (run.rollingBack || !hasHook(ledger, instance.logicalId, hook) || isCleared()) return true
  const heatStatus = instance.applied ? heatStatusOf(instance) : 'INIT_COMPLETE'
  const status = hook.endsWith('create') ? 'CREATE' : hook.endsWith('update') ? 'UPDATE' : 'DELETE'
  const say = (reason: string) =>
    ledger.announce(instance, `${status}_${hook.startsWith('pre') ? 'IN_PROGRESS' : 'COMPLETE'}`, {
      reason,
      heatStatus,
    })
  say(pausedReason(hook))
  while (!isCleared()) {
    run.halted.throwIfAborted()
    if (run.stopping.aborted && !hook.endsWith('delete')) return false
    await sleep(POLL_MS)
  }
  say(`Hook ${hook} is cleared`)
  return true
}
