import { setTimeout as sleep } from 'node:timers/promises'
import type { Instance } from '../model/state.ts'
import { DIALECTS } from '../plan/dialects.ts'
import { physicalKey } from '../plan/disposal.ts'
import type { Hook } from '../template/hot/environment.ts'
import { EXTERNAL } from '../template/hot/references.ts'
import { type Outcome, performDelete } from './calls.ts'
import { hasHook, passHook } from './hooks.ts'
import type { Ledger } from './ledger.ts'
import { courseOf, enterCleanup, failureSummary, settle, showFailed, USER_INITIATED } from './phases.ts'
import { retire } from './retire.ts'
import type { Run } from './run.ts'
import { walk } from './walk.ts'

/** For each node, the nodes that use it. A skipped resource can leave a cycle; the edge that closes one is dropped. */
function usersOf(nodes: ReadonlyMap<string, Instance>): Map<string, string[]> {
  const users = new Map(Array.from(nodes.keys(), (id) => [id, [] as string[]]))
  const [open, closed] = [new Set<string>(), new Set<string>()]
  for (const start of nodes.values()) {
    const trail = closed.has(start.id) ? [] : [{ instance: start, next: 0 }]
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const { id, uses } = top.instance
      open.add(id)
      const used = top.next < uses.length ? nodes.get(uses[top.next] ?? '') : undefined
      if (top.next++ >= uses.length) {
        open.delete(id)
        closed.add(id)
        trail.pop()
      } else if (used && !open.has(used.id)) {
        users.get(used.id)?.push(id)
        if (!closed.has(used.id)) trail.push({ instance: used, next: 0 })
      }
    }
  }
  return users
}

/** A nested stack that outlives its parent's hold on it becomes a root, so that it can still be managed. */
function detach(child: Ledger): void {
  for (const ledger of child.tree()) ledger.update({ rootId: child.stack.id })
  child.update({ parentId: undefined })
}

class Sweep {
  readonly #run: Run
  readonly #ledger: Ledger
  /** The physical resources that must outlast this cleanup, even if a leaving instance has the same id. */
  readonly #spared: ReadonlySet<string | undefined>
  /** The instances that are used by one which stays for the next cleanup. */
  readonly #stillUsed = new Set<string>()

  constructor(run: Run, ledger: Ledger, spared: ReadonlySet<string | undefined>) {
    this.#run = run
    this.#ledger = ledger
    this.#spared = spared
  }

  async clear(): Promise<boolean> {
    const ledger = this.#ledger
    const isUnsettled = (instance: Instance) => ledger.child(instance)?.stack.phase !== undefined
    const nodes = new Map(
      ledger.all
        .filter((instance) => !instance.current || isUnsettled(instance))
        .map((instance) => [instance.id, instance]),
    )
    // A resource that a rollback skipped may still use what the update made. That stays for a later cleanup.
    const users = ledger.all.filter(({ id }) => !nodes.has(id))
    for (const { uses } of users) {
      for (const used of uses.map((id) => nodes.get(id)))
        if (used && !used.current && nodes.delete(used.id)) users.push(used)
    }
    return walk(usersOf(nodes), (id) => this.#betweenHooks(nodes.get(id) as Instance))
  }

  async #betweenHooks(instance: Instance): Promise<boolean> {
    const pass = (hook: Hook) =>
      instance.current ||
      !hasHook(this.#ledger, instance.logicalId, hook) ||
      passHook(this.#run, this.#ledger, instance, hook)
    return (await pass('pre-delete')) && (await this.#visit(instance)) && pass('post-delete')
  }

  async #visit(instance: Instance): Promise<boolean> {
    const ledger = this.#ledger
    const child = ledger.child(instance)
    if (instance.current && child) {
      const isClean = await cleanUp(this.#run, child, this.#spared)
      ledger.put(instance, { uses: instance.narrowsTo ?? instance.uses, narrowsTo: undefined })
      return (
        isClean ||
        this.#run.fail(ledger, { logicalId: instance.logicalId, verb: 'UPDATE', reason: failureSummary(child.stack) })
      )
    }

    if (this.#stillUsed.has(instance.id)) return this.#postpone(instance)

    const isSpared =
      instance.physicalId !== undefined &&
      (this.#spared.has(physicalKey(instance, this.#run.typeOf(instance.type))) ||
        this.#spared.has(physicalKey({ ...instance, type: EXTERNAL + instance.type }, undefined)))
    if (instance.disposal === 'Retain' || isSpared) {
      if (child) detach(child)
      ledger.announce(instance, 'DELETE_SKIPPED', {
        reason: instance.disposal === 'Retain' ? undefined : 'The stack still uses this physical resource',
      })
      ledger.drop(instance)
      return true
    }

    const rules = DIALECTS[ledger.stack.dialect]
    const isUpdate = courseOf(ledger.stack).startsWith('UPDATE')
    for (let tries = 1; ; tries++) {
      const outcome = await (child
        ? this.#deleteChild(instance, child)
        : performDelete(this.#run, ledger, ledger.fresh(instance)))
      if (outcome.kind !== 'failed') return true
      if (isUpdate && tries < rules.deleteTries) {
        await sleep(this.#run.services.retry.firstDelayMs * 5 ** tries)
        continue
      }
      this.#run.fail(ledger, { logicalId: instance.logicalId, verb: 'DELETE', reason: outcome.reason })
      if (!isUpdate || rules.undeletable === 'fail') return false
      if (outcome.mayPass) return this.#postpone(instance)
      if (child) detach(child)
      ledger.drop(instance)
      return true
    }
  }

  /** AWS lets go of what it cannot delete. That would leak a resource whose service was merely down. */
  #postpone({ uses }: Instance): true {
    for (const used of uses) this.#stillUsed.add(used)
    return true
  }

  async #deleteChild(holder: Instance, child: Ledger): Promise<Outcome> {
    const ledger = this.#ledger
    ledger.mark(holder, 'DELETE_IN_PROGRESS')
    if (child.stack.status !== 'DELETE_IN_PROGRESS') child.setStatus('DELETE_IN_PROGRESS', USER_INITIATED)
    enterDelete(this.#run, child)
    if (await cleanUp(this.#run, child, this.#spared)) {
      ledger.announce(holder, 'DELETE_COMPLETE')
      ledger.drop(holder)
      return { kind: 'done' }
    }
    const reason = `Embedded stack ${child.stack.id} was not successfully deleted: ${failureSummary(child.stack)}`
    ledger.mark(holder, 'DELETE_FAILED', undefined, { reason })
    return { kind: 'failed', reason }
  }
}

export function enterDelete(run: Run, ledger: Ledger): void {
  ledger.update({ verb: 'DELETE', rolledBack: false, phase: 'cleanup', operationId: run.operation.id })
  retire(run, ledger, new Map())
  enterCleanup(ledger)
}

/** The physical resources that a tree goes on using, or is to retain. */
function sparedIn(run: Run, ledger: Ledger): (string | undefined)[] {
  return ledger.all.flatMap((instance) => {
    const child = ledger.child(instance)
    return instance.current || instance.disposal === 'Retain'
      ? [physicalKey(instance, run.typeOf(instance.type)), ...(child ? sparedIn(run, child) : [])]
      : []
  })
}

/** Deletes what a stack has let go of, users before what they use, and settles it. */
export async function cleanUp(
  run: Run,
  ledger: Ledger,
  spared: ReadonlySet<string | undefined> = new Set(sparedIn(run, ledger)),
): Promise<boolean> {
  if (ledger.stack.phase !== 'cleanup') enterCleanup(ledger)
  const isClean = await new Sweep(run, ledger, spared).clear()
  if (isClean) settle(ledger)
  else showFailed(ledger, 'Resources could not be deleted')
  return isClean
}
