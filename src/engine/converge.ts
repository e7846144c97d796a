import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '../model/errors.ts'
import type { Instance } from '../model/state.ts'
import { own } from '../model/value.ts'
import { desiredOf, outputsOf } from '../plan/desired.ts'
import { DIALECTS } from '../plan/dialects.ts'
import { readInstance } from '../plan/forecast.ts'
import { evaluatorOf, type Goal, goalOf, spreadTags, typesOf, withExports } from '../plan/goal.ts'
import { NameIndex, replaces, type Step, stepFor } from '../plan/step.ts'
import type { Evaluator } from '../template/evaluate.ts'
import type { Vertex } from '../template/graph.ts'
import type { Hook } from '../template/hot/environment.ts'
import type { ResourceTemplate } from '../template/template.ts'
import { convergeChild } from './child.ts'
import { hasHook, passHook } from './hooks.ts'
import { type Ledger, newInstance } from './ledger.ts'
import { reread, withLiveAttributes } from './live.ts'
import { retire } from './retire.ts'
import type { Run } from './run.ts'
import { checkPolicy, Restricted, Stepper } from './steps.ts'
import { walk } from './walk.ts'

class Convergence {
  readonly #run: Run
  readonly #ledger: Ledger
  readonly #goal: Goal
  readonly #evaluator: Evaluator
  readonly #names: NameIndex
  readonly #leaving: readonly Instance[]
  readonly #failedBefore: ReadonlySet<string | undefined>

  constructor(run: Run, ledger: Ledger, goal: Goal) {
    this.#run = run
    this.#ledger = ledger
    this.#goal = goal
    this.#evaluator = evaluatorOf(goal, (logicalId, attribute) => readInstance(this.#current(logicalId), attribute))
    this.#names = new NameIndex(ledger.all, (type) => run.world.type(type))
    this.#leaving = ledger.all.filter(({ logicalId }) => !goal.graph.has(logicalId))
    this.#failedBefore = new Set(ledger.stack.failures.map(({ logicalId }) => logicalId))
  }

  async reach(): Promise<boolean> {
    const [run, ledger] = [this.#run, this.#ledger]
    const { graph, document } = this.#goal
    if (this.#failedBefore.has(undefined) || !this.#mayRemove()) return false
    const needs = new Map(
      Array.from(graph, ([id, { needs, resource }]) => [id, resource.after ? [...needs, ...resource.after] : needs]),
    )
    if (!(await walk(needs, (logicalId) => this.#visit(graph.get(logicalId) as Vertex)))) return false
    if (DIALECTS[document.dialect].liveOutputs) await this.#refreshAttributes()
    const outputs = await run.world.settle(() => outputsOf(this.#evaluator))
    if (!retire(run, ledger, new Map([...graph].filter(([, { resource }]) => !resource.transient)))) return false
    ledger.update({ outputs, description: document.description })
    return true
  }

  async #refreshAttributes(): Promise<void> {
    const [run, ledger] = [this.#run, this.#ledger]
    const live = await withLiveAttributes(
      this.#goal.template,
      (logicalId) => ledger.current(logicalId),
      (name) => run.world.type(name),
      run.contextOf(ledger),
    )
    run.halted.throwIfAborted()
    for (const instance of live) ledger.put(instance, { attributes: instance.attributes })
  }

  /** Reads the attributes that `mover` has moved, if this operation touched it, before what waits for it starts. */
  async #catchUp(instance: Instance, names: readonly string[], mover: Instance): Promise<void> {
    const [run, ledger] = [this.#run, this.#ledger]
    const type = run.typeOf(instance.type)
    if (mover.updatedAt < run.operation.startedAt || !('read' in type)) return
    const { attributes } = await reread(type, instance, names, run.contextOf(ledger))
    run.halted.throwIfAborted()
    ledger.put(ledger.fresh(instance), { attributes })
  }

  #current(logicalId: string): Instance {
    const instance = this.#ledger.current(logicalId)
    if (!instance) throw new Error(`${logicalId} does not exist`)
    return instance
  }

  /** Removals come last, but a policy that forbids one stops the update before anything is touched. */
  #mayRemove(): boolean {
    for (const instance of this.#ledger.all) {
      if (!instance.current || this.#goal.graph.has(instance.logicalId)) continue
      try {
        checkPolicy(this.#run, this.#ledger, 'Update:Delete', instance)
      } catch (error) {
        return this.#fail(instance, error)
      }
    }
    return true
  }

  async #visit({ resource, needs }: Vertex): Promise<boolean> {
    const [run, ledger] = [this.#run, this.#ledger]
    const { logicalId } = resource
    for (const { id } of run.recoveries.size > 0 ? ledger.instancesOf(logicalId) : []) await run.recoveries.get(id)
    const hasFailed =
      run.recoveries.size > 0
        ? ledger.stack.failures.some((failure) => failure.logicalId === logicalId)
        : this.#failedBefore.has(logicalId)
    if (run.stopping.aborted || hasFailed) return false
    try {
      if (run.rollingBack && run.operation.options.skip?.includes(ledger.pathOf(logicalId)))
        return this.#skip(logicalId)
      const type = run.typeOf(resource.type)
      const { desired, obstacles } = await run.world.settle(() =>
        desiredOf(this.#evaluator, resource, type, spreadTags(this.#goal)),
      )
      const uses = needs.flatMap((need) => ledger.current(need)?.id ?? [])
      if (!('create' in type)) {
        const nest = { goal: this.#goal, resource, type, desired, obstacles, uses }
        return await this.#paced(resource, undefined, () => convergeChild(run, ledger, nest, converge))
      }
      const context = {
        logicalId,
        rules: DIALECTS[ledger.stack.dialect],
        names: this.#names,
        stackId: ledger.stack.id,
        leaving: this.#leaving,
      }
      const occasion = { rollingBack: run.rollingBack, lookup: run.world.lookup }
      const step = await run.world.settle(() => stepFor(ledger.instancesOf(logicalId), type, desired, occasion))
      const take = () => new Stepper(run, ledger, type, desired, uses, context).take(step, obstacles)
      if (!(await this.#paced(resource, step, take))) return false
      for (const need of needs) {
        const moved = own(run.world.type(ledger.current(need)?.type ?? '')?.movedBy, type.type)
        if (moved) await this.#catchUp(this.#current(need), moved, this.#current(logicalId))
      }
      return true
    } catch (error) {
      return this.#fail(ledger.current(logicalId) ?? newInstance(logicalId, resource.type, true), error)
    }
  }

  /** Takes a step after its pause, and between its hooks. As in Heat, pre-update holds a resource that stays as it is too. */
  async #paced(resource: ResourceTemplate, step: Step | undefined, take: () => Promise<boolean>): Promise<boolean> {
    const [run, ledger] = [this.#run, this.#ledger]
    const { logicalId, type, pauseMs } = resource
    if (pauseMs && step?.kind !== 'keep') {
      await sleep(pauseMs, undefined, { signal: AbortSignal.any([run.stopping, run.halted]) }).catch(() => {})
      if (run.stopping.aborted || run.halted.aborted) return false
    }
    const exists = ledger.current(logicalId)?.applied !== undefined
    const isMade = !exists || (step !== undefined && replaces(step))
    const pass = (applies: boolean, hook: Hook) =>
      !applies ||
      !hasHook(ledger, logicalId, hook) ||
      passHook(run, ledger, ledger.current(logicalId) ?? newInstance(logicalId, type, false), hook)
    return (
      (await pass(exists, 'pre-update')) &&
      (await pass(isMade, 'pre-create')) &&
      (await take()) &&
      pass(step?.kind !== 'keep', isMade ? 'post-create' : 'post-update')
    )
  }

  /** Its attempts stay on record, so the next update sees that it is not as the template says. */
  #skip(logicalId: string): true {
    const instance = this.#ledger.current(logicalId)
    if (instance && instance.status !== 'UPDATE_COMPLETE')
      this.#ledger.mark(instance, 'UPDATE_COMPLETE', undefined, { reason: 'Resource skipped during UpdateRollback' })
    return true
  }

  #fail(instance: Instance, error: unknown): false {
    const reason = reasonOf(this.#run, error)
    const verb = instance.applied ? 'UPDATE' : 'CREATE'
    if (error instanceof Restricted) this.#ledger.announce(instance, `${verb}_FAILED`, { reason })
    else this.#ledger.mark(instance, `${verb}_FAILED`, undefined, { reason, isRefusal: true })
    return this.#run.fail(this.#ledger, { logicalId: instance.logicalId, verb, reason })
  }
}

function reasonOf(run: Run, error: unknown): string {
  return run.reasonFor((error instanceof InputError && error.official) || error)
}

/** The one walk, forward and back: creates and updates towards the stack's version, and deletes nothing. */
export async function converge(run: Run, ledger: Ledger): Promise<boolean> {
  const { version, stack } = ledger
  if (!version || (stack.rolledBack && stack.stableVersion === undefined)) return retire(run, ledger, new Map())
  try {
    const goal = await run.world.settle(() =>
      goalOf(version, run.contextOf(ledger), withExports(run.world, run.exports)),
    )
    const [macro] = goal.template.macros
    if (macro) throw goal.template.locator.error(macro.at, `the transform ${macro.name} is not supported`)
    await run.world.loadTypes(typesOf(goal))
    return await new Convergence(run, ledger, goal).reach()
  } catch (error) {
    return run.fail(ledger, { verb: stack.verb, reason: reasonOf(run, error) })
  }
}
