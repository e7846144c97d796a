import { type Desired, type Instance, lastDesired } from '../model/state.ts'
import { hasSecret } from '../model/value.ts'
import { compare } from '../plan/compare.ts'
import { type Decision, decide } from '../plan/decide.ts'
import { disposalOf, losesData } from '../plan/disposal.ts'
import { restriction } from '../plan/guards.ts'
import type { Obstacle } from '../plan/plan.ts'
import { policyObstacle } from '../plan/stack-policy.ts'
import { isInProperties, nameObstacle, obstacleTo, type Step, type StepContext } from '../plan/step.ts'
import { type Effect, gravity } from '../resource/facts.ts'
import type { ResourceType } from '../resource/handlers.ts'
import { excess } from './approval.ts'
import { pendingCall, perform, performDelete, shown } from './calls.ts'
import { type Ledger, newInstance } from './ledger.ts'
import type { Run } from './run.ts'
import { withSecrets } from './secure-references.ts'

const REPLACING = 'Requested update requires the creation of a new physical resource; hence creating one.'

export function union(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...a, ...b])]
}

export function isSameSet(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && union(a, b).length === a.length
}

export function refuse(obstacle: Obstacle | string | undefined): void {
  if (obstacle) throw new Error(typeof obstacle === 'string' ? obstacle : (obstacle.official ?? obstacle.message))
}

/** Throws when the stack's policy forbids a change. A rollback is not bound by it. */
export function checkPolicy(
  run: Run,
  ledger: Ledger,
  action: Parameters<typeof policyObstacle>[1],
  { logicalId, type }: Pick<Instance, 'logicalId' | 'type'>,
): void {
  const policy = ledger === run.root ? run.operation.options.stackPolicy : ledger.state.stackPolicy
  if (!run.rollingBack) refuse(policyObstacle(policy, action, logicalId, type))
}

/** The environment forbids a change. The resource itself is as sound as it was. */
export class Restricted extends Error {}

export function checkRestriction(run: Run, ledger: Ledger, logicalId: string, action: 'update' | 'replace'): void {
  const obstacle = ledger.version && !run.rollingBack && restriction(ledger.version.source, logicalId, action)
  if (obstacle) throw new Restricted(obstacle.official)
}

/** The effect of trying a change in place; `undefined` when it is sure to need a replacement. */
function effectInPlace(
  { differences }: Decision,
  type: ResourceType,
): 'no-interruption' | 'some-interruption' | undefined {
  const grave = differences.filter(({ effect }) => gravity(effect) >= gravity('replacement'))
  if (grave.some(({ condition }) => condition === undefined || !type.updatable)) return undefined
  return differences.some(({ effect }) => effect === 'some-interruption') ? 'some-interruption' : 'no-interruption'
}

export interface StepperContext extends StepContext {
  /** The instances whose logical id the goal no longer has. */
  readonly leaving: readonly Instance[]
}

/** Brings one logical id to its desired state. It throws for what stops it before any call; a failed call gives false. */
export class Stepper {
  readonly #run: Run
  readonly #ledger: Ledger
  readonly #type: ResourceType
  readonly #context: StepperContext
  readonly #uses: readonly string[]
  readonly #desired: Desired

  constructor(
    run: Run,
    ledger: Ledger,
    type: ResourceType,
    desired: Desired,
    uses: readonly string[],
    context: StepperContext,
  ) {
    this.#run = run
    this.#ledger = ledger
    this.#type = type
    this.#desired = desired
    this.#uses = uses
    this.#context = context
  }

  async take(step: Step, invalid: readonly Obstacle[]): Promise<boolean> {
    if (step.kind === 'keep') return (await this.#pointAt(step.instance)) && this.#keep(step.instance)
    if (step.kind === 'create' || step.touches) refuse(invalid[0])
    const wayBack = step.kind === 'change' && this.#run.rollingBack ? this.#undoInPlace(step.instance) : undefined
    if (!wayBack) refuse(obstacleTo(step, this.#type, this.#desired, this.#context))
    if (step.kind === 'create') {
      this.#approve('replacement', false, 'to be created')
      return this.#create(undefined)
    }

    const { instance, decision } = step
    const effect = effectInPlace(decision, this.#type) ?? wayBack
    if (!effect) {
      const isForced = decision.differences.some((one) => one.effect === 'replacement' && !isInProperties(one))
      return this.#replace(instance, isForced ? 'forced' : 'edited')
    }
    if (step.touches) checkRestriction(this.#run, this.#ledger, instance.logicalId, 'update')
    checkPolicy(this.#run, this.#ledger, 'Update:Modify', instance)
    this.#approve(
      effect,
      decision.differences.some((difference) => difference.losesData && !difference.condition),
      effect === 'no-interruption' ? 'an update' : 'an interruption',
    )
    if (!(await this.#pointAt(instance))) return false
    return step.touches ? this.#update(instance, effect) : this.#note(instance)
  }

  /** What was changed in place is changed back in place, even where an update that way would replace or be refused. */
  #undoInPlace({ applied, type }: Instance): ReturnType<typeof effectInPlace> {
    if (!applied || type !== this.#type.type) return undefined
    const forward = decide(this.#type, this.#desired.props, applied.props, applied.updatePolicy)
    return forward ? effectInPlace(forward, this.#type) : this.#type.updatable ? 'no-interruption' : undefined
  }

  #approve(effect: Effect, dataLoss: boolean, what: string): void {
    if (!this.#run.rollingBack)
      refuse(excess(this.#run.operation.options, this.#ledger.pathOf(this.#context.logicalId), effect, dataLoss, what))
  }

  #keep(stale: Instance): true {
    const instance = this.#ledger.fresh(stale)
    const { applied = this.#desired } = instance
    const hasBecomeSecret = hasSecret(this.#desired.props) && !hasSecret(applied.props)
    const change = {
      uses: this.#uses,
      narrowsTo: undefined,
      applied: hasBecomeSecret ? { ...applied, props: this.#desired.props } : applied,
    }
    if (!instance.status.endsWith('_COMPLETE')) this.#ledger.mark(instance, 'UPDATE_COMPLETE', change, shown(applied))
    else if (hasBecomeSecret || !isSameSet(instance.uses, this.#uses)) this.#ledger.put(instance, change)
    return true
  }

  /** A change of what only the stack records. */
  #note(instance: Instance): true {
    const details = shown(this.#desired)
    const applied = { ...this.#desired, secrets: instance.applied?.secrets }
    this.#ledger.announce(instance, 'UPDATE_IN_PROGRESS', { ...details, effect: 'no-interruption' })
    this.#ledger.mark(instance, 'UPDATE_COMPLETE', { applied, uses: this.#uses, narrowsTo: undefined }, details)
    return true
  }

  /** Makes an instance the current one, and gives it back what it released. */
  async #pointAt(instance: Instance): Promise<boolean> {
    const ledger = this.#ledger
    if (!instance.current) {
      const displaced = ledger.current(instance.logicalId)
      if (displaced) ledger.put(displaced, { current: false })
      ledger.put(instance, { current: true, disposal: undefined })
    }
    if (!instance.released) return true
    if (!(await this.#makeRoom(instance))) return false
    return (await perform(this.#run, ledger, ledger.put(instance, { pending: pendingCall('restore') }))).kind === 'done'
  }

  /** Has the other instances of this logical id give up whatever two of them cannot hold at once. */
  async #makeRoom(keep?: Instance): Promise<boolean> {
    const [run, ledger, type] = [this.#run, this.#ledger, this.#type]
    for (const other of [...ledger.instancesOf(this.#context.logicalId), ...this.#formerSelves()]) {
      if (other.id === keep?.id || other.type !== type.type) continue
      const isEmpty = other.physicalId === undefined && !other.applied && !type.find
      if (isEmpty && this.#context.rules.emptyLeftovers === 'in cleanup') {
        ledger.put(other, { current: false })
        continue
      }
      const isRetained = disposalOf(other, type, this.#desired, this.#context.rules) === 'Retain'
      // What a failed create left may hold the name, and has served nobody.
      if (!other.applied || (type.deleteFirst && !isRetained)) {
        if ((await performDelete(run, ledger, other)).kind !== 'done') return false
      } else if (type.release && !other.released) {
        const releasing = ledger.put(other, {
          released: true,
          pending: pendingCall('release', { successor: this.#desired.props }),
        })
        if ((await perform(run, ledger, releasing)).kind !== 'done') return false
      }
    }
    return true
  }

  /** Heat clears away an earlier try at a replacement before it begins another. */
  async #dropFailedReplacements(): Promise<boolean> {
    if (this.#context.rules.emptyLeftovers === 'first') return true
    for (const other of this.#ledger.instancesOf(this.#context.logicalId))
      if (
        !other.applied &&
        other.type === this.#type.type &&
        (await performDelete(this.#run, this.#ledger, other)).kind !== 'done'
      )
        return false
    return true
  }

  /** A leaving instance that is this resource under another name. */
  #formerSelves(): Instance[] {
    const { rules, leaving } = this.#context
    if (!rules.renamedTakesOver || !this.#type.release) return []
    const isSame = (other: Instance) =>
      other.type === this.#type.type &&
      !other.released &&
      !other.pending &&
      compare(lastDesired(other).props, this.#desired.props) === 'same'
    return leaving
      .flatMap(({ id }) => this.#ledger.state.instances.get(id) ?? [])
      .filter(isSame)
      .slice(0, 1)
  }

  /** Runs work during which the resource may be down, within the limit on such work. */
  async #whileDown(isDown: boolean, work: () => Promise<boolean>): Promise<boolean> {
    const { outages, stopping } = this.#run
    if (isDown && !(await outages.begin())) return false
    let isBack = false
    try {
      isBack = stopping.aborted
      if (isBack) return false
      isBack = await work()
      return isBack
    } finally {
      if (isDown) outages.end(isBack)
    }
  }

  async #update(instance: Instance, effect: 'no-interruption' | 'some-interruption'): Promise<boolean> {
    const [run, ledger] = [this.#run, this.#ledger]
    const desired = await withSecrets(run, this.#desired, run.contextOf(ledger))
    const interrupts = effect === 'some-interruption'
    let needsReplacement = false
    const succeeded = await this.#whileDown(interrupts, async () => {
      const { attempts, uses } = ledger.fresh(instance)
      const intent = {
        attempts: [...attempts, desired],
        uses: union(uses, this.#uses),
        narrowsTo: this.#uses,
        pending: pendingCall('update', { interrupts }),
      }
      const outcome = await perform(
        run,
        ledger,
        ledger.mark(instance, 'UPDATE_IN_PROGRESS', intent, { ...shown(desired), effect }),
      )
      needsReplacement = outcome.kind === 'needs-replacement'
      return outcome.kind !== 'failed'
    })
    if (!needsReplacement) return succeeded
    refuse(nameObstacle(this.#type, this.#desired, this.#context))
    return this.#replace(ledger.fresh(instance), 'edited')
  }

  #replace(old: Instance, replacing: 'edited' | 'forced'): Promise<boolean> {
    const run = this.#run
    const facts = run.typeOf(old.type)
    const dataLoss = losesData(old, facts, disposalOf(old, facts, this.#desired, this.#context.rules))
    checkPolicy(run, this.#ledger, 'Update:Replace', old)
    checkRestriction(run, this.#ledger, old.logicalId, 'replace')
    this.#approve('replacement', dataLoss, 'a replacement')
    if (run.rollingBack && dataLoss)
      refuse('Going back would replace it and destroy its data. Mend it by hand, and skip it in the rollback')
    if (!run.rollingBack && run.operation.options.forbidReplacement)
      refuse('Replacement type updates not supported on stack with disable-rollback.')
    return this.#create(old, replacing)
  }

  async #create(old: Instance | undefined, replacing?: 'edited' | 'forced'): Promise<boolean> {
    const [run, ledger, type] = [this.#run, this.#ledger, this.#type]
    const { logicalId } = this.#context
    const desired = await withSecrets(run, this.#desired, run.contextOf(ledger))
    return this.#whileDown(old !== undefined && type.deleteFirst === true, async () => {
      const startedAt = Date.now()
      if (old && !(await this.#dropFailedReplacements())) return false
      if (old)
        ledger.mark(old, 'UPDATE_IN_PROGRESS', undefined, {
          reason: REPLACING,
          effect: 'replacement',
          replacing,
          ...shown(desired),
        })
      if (!(await this.#makeRoom())) return false
      const fresh = newInstance(logicalId, type.type, ledger.current(logicalId) === undefined)
      const pending = pendingCall('create', {
        token: fresh.id,
        replacing: old !== undefined,
        interrupts: old !== undefined && type.deleteFirst,
        startedAt,
      })
      const intent = { attempts: [desired], uses: this.#uses, pending }
      const instance = old
        ? ledger.put(fresh, { ...intent, status: 'UPDATE_IN_PROGRESS', replacing: true })
        : ledger.mark(fresh, 'CREATE_IN_PROGRESS', intent, shown(desired))
      return (await perform(run, ledger, instance)).kind === 'done'
    })
  }
}
