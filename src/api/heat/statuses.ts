import { USER_INITIATED } from '../../engine/phases.ts'
import type { Stack, StackEvent, StackStatus } from '../../model/state.ts'
import { partsOf } from './call.ts'

// The engine's statuses and events, in Heat's words.

export interface Shown {
  readonly status: string
  readonly reason: string
}

const STATE_CHANGED = 'state changed'

function ofStack(engine: StackStatus, reason: string | undefined): Shown {
  const status = engine
    .replace('COMPLETE_CLEANUP_', '')
    .replace(/^(UPDATE|IMPORT)_ROLLBACK/, 'ROLLBACK')
    .replace('IMPORT', 'ADOPT')
  const [action, state] = partsOf(status)
  if (state !== 'FAILED')
    return { status, reason: `Stack ${action} ${state === 'COMPLETE' ? 'completed successfully' : 'started'}` }
  return { status, reason: !reason || reason === USER_INITIATED ? `Stack ${action} cancelled` : reason.trim() }
}

export function stackStatusOf({ status, reason, firstFailure, check, operationId }: Stack): Shown {
  if (check && check.after === operationId)
    return { status: check.passed ? 'CHECK_COMPLETE' : 'CHECK_FAILED', reason: check.reason }
  const isOfResource = firstFailure && reason?.startsWith('The following resource')
  return ofStack(status, isOfResource ? `Resource ${partsOf(status)[0]} failed: ${firstFailure}` : reason)
}

function ofStackEvent({ status, reason }: StackEvent): Shown[] {
  if (status.includes('CLEANUP')) return []
  const shown = ofStack(status as StackStatus, reason)
  if (shown.status !== 'ROLLBACK_IN_PROGRESS' || !reason || reason === USER_INITIATED) return [shown]
  return [{ status: status.startsWith('UPDATE') ? 'UPDATE_FAILED' : 'CREATE_FAILED', reason: reason.trim() }, shown]
}

/** The events that Heat would give for one of the engine's: none, one or several. */
export function eventsOf(event: StackEvent): Shown[] {
  const { status, heatStatus, replacing, logicalId, effect, reason = STATE_CHANGED } = event
  if (heatStatus) return [{ status: heatStatus, reason }]
  if (logicalId === undefined) return ofStackEvent(event)
  const plain = (shown: string) => ({ status: shown, reason: STATE_CHANGED })
  if (event.isRefusal) return [plain(status.replace('FAILED', 'IN_PROGRESS')), { status, reason }]
  if (replacing === 'made') return [{ status: status.replace('UPDATE', 'CREATE'), reason }]
  if (replacing === 'forced') return [plain('CREATE_IN_PROGRESS')]
  if (replacing) {
    const verdict = { status: 'UPDATE_COMPLETE', reason: `The Resource ${logicalId} requires replacement.` }
    return [plain(status), verdict, plain('CREATE_IN_PROGRESS')]
  }
  if (status === 'DELETE_SKIPPED')
    return [plain('DELETE_IN_PROGRESS'), { status: 'DELETE_COMPLETE', reason: event.reason ?? 'It is retained' }]
  const isProgressNote = status.endsWith('_IN_PROGRESS') && event.reason !== undefined && !effect
  return isProgressNote ? [] : [{ status: status.replace('IMPORT', 'ADOPT'), reason }]
}
