import { Journal } from '../engine/journal.ts'
import { Ledger } from '../engine/ledger.ts'
import { InputError, Refusal } from '../model/errors.ts'
import type { Check, Instance, Stack } from '../model/state.ts'
import { observe, type ResourceDrift } from './drift.ts'
import { loadIdle } from './load.ts'
import { accessFor, checkBinding, findStack, servicesFor, type Workspace } from './workspace.ts'

// A resource that has failed a check, or is marked unhealthy, is replaced by the next update.

/** Changes what is recorded of a stack, outside any operation. `work` must write without an `await` in between. */
async function amend<T>(
  workspace: Workspace,
  stack: Stack,
  prepare: (ledger: Ledger) => T | Promise<T>,
  work: (root: Ledger, ledger: Ledger, prepared: T) => void,
): Promise<void> {
  const { store } = workspace
  const { state, epoch } = await loadIdle(workspace, await findStack(workspace, stack.rootId))
  const lease = { rootId: stack.rootId, epoch: epoch + 1 }
  const ignore = () => {}
  const journal = new Journal(store, lease, ignore, ignore)
  const root = new Ledger(state, '', journal, {})
  const ledger = root.tree().find((one) => one.stack.id === stack.id)
  if (!ledger) throw new Refusal('not-found', `There is no stack named ${stack.name}.`)
  const prepared = await prepare(ledger)
  await store.leases.acquire(stack.rootId, stack.name, epoch)
  journal.batch.closing = {}
  work(root, ledger, prepared)
  await journal.durable()
}

function record(ledger: Ledger, instance: Instance, check: Check): void {
  const heatStatus = check.passed ? 'CHECK_COMPLETE' : 'CHECK_FAILED'
  ledger.announce(ledger.put(instance, { check }), instance.status, { reason: check.reason, heatStatus })
}

export function markHealth(workspace: Workspace, stack: Stack, logicalId: string, check: Check): Promise<void> {
  const find = (ledger: Ledger) => {
    const instance = ledger.current(logicalId)
    if (!instance) throw new Refusal('not-found', `The stack ${stack.name} has no resource ${logicalId}.`)
    if (ledger.child(instance)) throw new InputError(`${logicalId} is a nested stack; mark a resource inside it`)
    return instance
  }
  return amend(workspace, stack, find, (_, ledger, instance) => {
    if (!check.passed || instance.check?.passed === false) record(ledger, instance, check)
  })
}

/** One that has only drifted passes: replacing it could lose data, and an update with `converge` mends it in place. */
function checkOf({ status, differences }: ResourceDrift): Check {
  if (status === 'deleted') return { passed: false, reason: 'It no longer exists' }
  const paths = differences.map(({ path }) => path).join(', ')
  return { passed: true, reason: paths ? `It exists, but ${paths} changed outside the stack` : 'It exists' }
}

/** Reads every resource, and records which are gone. */
export function checkStack(workspace: Workspace, stack: Stack): Promise<void> {
  const look = async ({ state }: Ledger) => {
    const access = accessFor(workspace, stack.inputs?.settings)
    await checkBinding(workspace, stack, access)
    return observe(state, await servicesFor(workspace, stack.binding.target), access)
  }
  return amend(workspace, stack, look, (root, ledger, sightings) => {
    const ledgers = new Map(root.tree().map((one) => [one.state, one]))
    const faults: string[] = []
    ledger.remark('CHECK_IN_PROGRESS', 'Stack CHECK started')
    for (const { state, instance, drift } of sightings) {
      // A mark that a person has set is theirs to take away.
      const check = instance.check?.passed === false ? instance.check : checkOf(drift)
      const holder = ledgers.get(state)
      if (holder && drift.status !== 'unknown') record(holder, instance, check)
      if (!check.passed || drift.status === 'unknown')
        faults.push(`${drift.logicalId}: ${drift.reason ?? check.reason}`)
    }
    const [passed, reason] = [faults.length === 0, faults.join('; ') || 'Stack CHECK completed successfully']
    ledger.update({ check: { passed, reason, after: ledger.stack.operationId } })
    ledger.remark(passed ? 'CHECK_COMPLETE' : 'CHECK_FAILED', reason)
  })
}
