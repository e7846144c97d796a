import type { StackEvent } from '../model/state.ts'

export interface TimelineStep {
  readonly phase: 'update' | 'cleanup' | 'rollback' | 'rollback-cleanup'
  /** Counts from 1. The steps of a wave run side by side, if every call takes equally long. */
  readonly wave: number
  readonly logicalId: string
  readonly type: string
  /** `restore` goes back to the resource that a replacement left standing. */
  readonly action: 'create' | 'update' | 'replace' | 'restore' | 'delete' | 'retain'
  readonly interrupts: boolean
  readonly failure?: string
}

function actionOf({ status, effect }: StackEvent): TimelineStep['action'] {
  if (status === 'DELETE_SKIPPED') return 'retain'
  if (status === 'UPDATE_COMPLETE') return 'restore'
  if (status.startsWith('UPDATE')) return effect === 'replacement' ? 'replace' : 'update'
  return status.startsWith('DELETE') ? 'delete' : 'create'
}

/** The steps of an operation, from its events and the tick of the clock at which each came. */
export function timelineOf(events: readonly (StackEvent & { readonly tick: number })[]): TimelineStep[] {
  const steps: TimelineStep[] = []
  const open = new Map<string, number>()
  let phase: TimelineStep['phase'] = 'update'
  let [wave, moment] = [0, '']
  for (const event of events) {
    const { logicalId, path, status, type = '', tick, effect, reason, interruptedMs } = event
    if (path === '' && status.endsWith('_IN_PROGRESS')) {
      const isCleanup = status.includes('CLEANUP')
      if (status.includes('ROLLBACK')) phase = isCleanup ? 'rollback-cleanup' : 'rollback'
      else phase = isCleanup ? 'cleanup' : 'update'
    }
    if (logicalId === undefined) continue
    const key = `${phase} ${status.split('_')[0]} ${path}`
    const index = open.get(key) ?? steps.length
    if (index === steps.length && moment !== `${phase} ${tick}`) [wave, moment] = [wave + 1, `${phase} ${tick}`]
    const step = steps[index] ?? { phase, wave, logicalId: path, type, action: actionOf(event), interrupts: false }
    steps[index] = {
      ...step,
      interrupts: step.interrupts || effect === 'some-interruption' || interruptedMs !== undefined,
      failure: status.endsWith('_FAILED') ? reason : undefined,
    }
    if (status.endsWith('_IN_PROGRESS')) open.set(key, index)
    else open.delete(key)
  }
  return steps
}
