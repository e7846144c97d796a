import type { Allowance, OperationOptions } from '../model/state.ts'
import { own } from '../model/value.ts'
import type { Change } from '../plan/plan.ts'
import { type Effect, gravity } from '../resource/facts.ts'

export function allowancesOf(changes: readonly Change[], opaque: ReadonlySet<string>): Record<string, Allowance> {
  const allowance = ({ action, effect, dataLoss, logicalId }: Change): Allowance => ({
    gravity: action === 'move' ? -1 : gravity(effect ?? 'replacement'),
    dataLoss: dataLoss || undefined,
    open: opaque.has(logicalId) || undefined,
  })
  return Object.fromEntries(changes.map((change) => [change.logicalId, allowance(change)]))
}

/** Why a step may not be taken: it is worse than the plan that was approved. `what` completes "It now needs ...". */
export function excess(
  { approved }: OperationOptions,
  path: string,
  effect: Effect,
  dataLoss: boolean,
  what: string,
): string | undefined {
  if (!approved) return undefined
  const allowance = own(approved, path)
  if (dataLoss && !allowance?.dataLoss)
    return `It now needs ${what}, which would destroy its data, and the approved plan did not say so`
  const isCovered =
    (allowance?.gravity ?? -1) >= gravity(effect) ||
    path.split('/').some((_, n, steps) => own(approved, steps.slice(0, n).join('/'))?.open)
  return isCovered ? undefined : `It now needs ${what}, which is more than the approved plan said. Plan again`
}
