import { type Export, type Failure, statesIn } from '../model/state.ts'
import { exportObstacles, exportsOf } from '../plan/exports.ts'
import { underAlarms } from './alarms.ts'
import { perform } from './calls.ts'
import { converge } from './converge.ts'
import { type Ledger, newInstance } from './ledger.ts'
import { askedFor } from './outside.ts'
import { enterCleanup, enterRollback, failureSummary, showFailed, USER_INITIATED } from './phases.ts'
import type { Run } from './run.ts'
import { cleanUp, enterDelete } from './sweep.ts'

/** Repeats, with the same tokens, the calls that an earlier process announced and never saw end. */
function recover(run: Run): void {
  for (const ledger of run.root.tree()) {
    for (const instance of ledger.stack.phase === 'cleanup' ? [] : ledger.all) {
      if (!instance.pending) continue
      const { outages } = run
      const repeat = async () => {
        const hasSlot = instance.pending?.interrupts && (await outages.begin())
        const outcome = await perform(run, ledger, instance, true)
        if (hasSlot) outages.end(outcome.kind !== 'failed')
      }
      run.recoveries.set(
        instance.id,
        repeat().catch((error: unknown) => run.halt(error)),
      )
    }
  }
}

function liveExports(ledger: Ledger): Export[] {
  const children = ledger.all.flatMap((instance) => (instance.current && ledger.child(instance)) || [])
  return [...exportsOf(ledger.stack, ledger.stack.outputs), ...children.flatMap(liveExports)]
}

/** Publishes exports under the same lock that importers take. Gives the reason when that is refused. */
async function publish(run: Run, wanted: readonly Export[]): Promise<string | undefined> {
  await run.journal.durable()
  return run.services.store.exports.publish(
    run.lease,
    run.root.stack,
    wanted,
    (standing) => exportObstacles(wanted, standing)[0]?.official,
  )
}

/** Takes the whole tree to the barrier. */
async function reachGoal(run: Run): Promise<boolean> {
  const { root } = run
  const isForward = root.stack.phase === 'forward'
  const hasConverged = await (isForward ? underAlarms(run, () => converge(run, root)) : converge(run, root))
  await Promise.all(run.recoveries.values())
  run.recoveries.clear()
  run.halted.throwIfAborted()
  if (isForward && root.version) {
    const isNew = Object.keys(run.world.answers).length > Object.keys(root.version.answers).length
    if (isNew) root.putVersion({ ...root.version, answers: run.world.answers })
  }
  if (!hasConverged || run.stopping.aborted) return false
  const reason = await publish(run, isForward || root.stack.stableVersion !== undefined ? liveExports(root) : [])
  return reason === undefined || run.fail(root, { verb: root.stack.verb, reason })
}

/** Reports a fault that was known beforehand. Nothing is touched after it, even when there is to be no rollback. */
function failEarly(run: Run, failure: Failure): void {
  const { root } = run
  const { logicalId, type = '', verb, reason } = failure
  if (logicalId !== undefined)
    root.announce(root.current(logicalId) ?? newInstance(logicalId, type, false), `${verb}_FAILED`, {
      reason,
      isEarly: true,
    })
  run.fail(root, failure)
}

async function advance(run: Run): Promise<void> {
  const { root, operation } = run
  const { failWith = [], rollback, deleteOnFailure } = operation.options
  if (root.stack.phase === 'forward') {
    if (root.stack.failures.length === 0) for (const failure of failWith) failEarly(run, failure)
    if (failWith.length === 0 && (await reachGoal(run))) enterCleanup(root)
    else {
      const reason =
        (run.cancel && root.stack.firstFailure?.endsWith('cancelled') !== false ? '' : failureSummary(root.stack)) ||
        USER_INITIATED
      if (reason === USER_INITIATED) root.update({ firstFailure: 'The operation was cancelled' })
      if (run.cancel?.thenDelete || deleteOnFailure) {
        root.update({ operation: { ...operation, deleteFrom: `${root.stack.verb}_FAILED` } })
        root.setStatus('DELETE_IN_PROGRESS', reason)
        await run.beginPhase()
        return demolish(run)
      }
      if (!(run.cancel?.rollback ?? rollback)) return showFailed(root, reason)
      const isCreate = root.stack.stableVersion === undefined && reason !== USER_INITIATED
      enterRollback(
        root,
        operation.id,
        isCreate ? `${reason.trimEnd().replace(/\.?$/, '.')} Rollback requested by user.` : reason,
      )
      await run.beginPhase()
    }
  }
  if (root.stack.phase === 'rollback') {
    if (!(await reachGoal(run))) return showFailed(root, 'The rollback did not finish')
    enterCleanup(root)
  }
  await cleanUp(run, root)
}

async function demolish(run: Run): Promise<void> {
  const { root } = run
  const deleteFrom = root.stack.operation?.deleteFrom
  const reason = await publish(run, [])
  if (reason !== undefined && deleteFrom) {
    root.update({ firstFailure: reason })
    return root.setStatus(deleteFrom, reason)
  }
  enterDelete(run, root)
  await cleanUp(run, root)
}

/** Runs an operation from wherever its stored state says it is, to its end. */
export async function execute(run: Run): Promise<void> {
  const { root } = run
  await run.beginPhase()
  const clock = run.limitTime(root, run.operation.startedAt, run.operation.options.timeoutMs)
  try {
    recover(run)
    await (run.operation.deleteFrom ? demolish(run) : advance(run))
  } finally {
    clearTimeout(clock)
    await Promise.all(run.recoveries.values())
  }
  run.halted.throwIfAborted()

  const stable = root.state.versions.get(root.stack.stableVersion ?? 0)
  const isSettled = statesIn(root.state).every(({ stack }) => stack.phase === undefined)
  root.update({ operation: undefined })
  run.journal.batch.closing = { imports: isSettled ? askedFor('export', stable?.answers ?? {}) : undefined }
  await run.journal.durable()
}
