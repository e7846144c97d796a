import { DIALECTS } from '../plan/dialects.ts'
import { type DisposalContext, disposalOf, losesData } from '../plan/disposal.ts'
import { removalsOf } from '../plan/removals.ts'
import { excess } from './approval.ts'
import type { Ledger } from './ledger.ts'
import type { Run } from './run.ts'

export function disposalContext(run: Run): DisposalContext {
  return { rules: DIALECTS[run.root.stack.dialect], factsOf: (type) => run.typeOf(type) }
}

/** Lets go of each instance that the goal does not point at, and settles its fate. Nothing is deleted yet. */
export function retire(run: Run, ledger: Ledger, wanted: ReadonlyMap<string, unknown>): boolean {
  const { options } = run.operation
  const context = disposalContext(run)
  const isJudged = ledger.stack.phase === 'forward' && !run.rollingBack
  const leaving = ledger.all.filter((instance) => !instance.current || !wanted.has(instance.logicalId))
  const fates = leaving.map((instance) => {
    const successor = wanted.has(instance.logicalId) ? ledger.current(instance.logicalId)?.applied : undefined
    const isKept = ledger.stack.verb === 'DELETE' && options.skip?.includes(ledger.pathOf(instance.logicalId))
    return {
      instance,
      successor,
      disposal: isKept
        ? 'Retain'
        : disposalOf(instance, context.factsOf(instance.type), successor, context.rules, options.retainExceptOnCreate),
    }
  })

  for (const { instance, successor, disposal } of isJudged ? fates : []) {
    const { logicalId } = instance
    const losses = successor ? [] : removalsOf([instance], ledger.state, ledger.prefix, [], context)
    const reason = successor
      ? excess(
          options,
          ledger.pathOf(logicalId),
          'no-interruption',
          losesData(instance, context.factsOf(instance.type), disposal),
          'its old resource to be deleted',
        )
      : losses
          .map((removal) => excess(options, removal.logicalId, 'replacement', removal.dataLoss, 'to be deleted'))
          .find(Boolean)
    if (reason && instance.applied) return run.fail(ledger, { logicalId, verb: 'DELETE', reason })
  }
  for (const { instance, disposal } of fates)
    if (instance.current || instance.disposal !== disposal) ledger.put(instance, { current: false, disposal })
  return true
}
