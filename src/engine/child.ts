import { type Definition, type Desired, type Instance, type StackState, statesIn } from '../model/state.ts'
import { Unknown } from '../model/value.ts'
import type { Goal } from '../plan/goal.ts'
import { movesWithin } from '../plan/moves.ts'
import { childDefinition, contextOf, holderOf, isSameDefinition, outputValues } from '../plan/nested.ts'
import type { Obstacle } from '../plan/plan.ts'
import { planDefinition } from '../plan/planner.ts'
import { isSettled } from '../plan/stack-plan.ts'
import { stepFor } from '../plan/step.ts'
import type { Facts, Nesting } from '../resource/facts.ts'
import { generateName } from '../resource/names.ts'
import type { ResourceTemplate } from '../template/template.ts'
import { shown } from './calls.ts'
import { type Ledger, newInstance } from './ledger.ts'
import { newState } from './new-state.ts'
import { enterForward, enterRollback, failureSummary, showConverged, showFailed } from './phases.ts'
import type { Run } from './run.ts'
import { checkPolicy, checkRestriction, isSameSet, refuse, union } from './steps.ts'

interface Nest {
  readonly goal: Goal
  readonly resource: ResourceTemplate
  readonly type: Facts & { readonly nesting: Nesting }
  readonly desired: Desired
  readonly obstacles: readonly Obstacle[]
  readonly uses: readonly string[]
}

function shareExports(run: Run, state: StackState): void {
  for (const { stack } of statesIn(state))
    for (const { exportName, value } of stack.outputs) if (exportName !== undefined) run.exports.set(exportName, value)
}

/** Whether a nested stack, and all that is nested in it, already is as its definition says. */
async function isAtRest(run: Run, child: Ledger, definition: Definition): Promise<boolean> {
  const { options } = run.operation
  if (child.stack.phase || (options.touchNested && !run.rollingBack) || !isSameDefinition(child.version, definition))
    return false
  const plan = await run.world.settle(() => {
    const settings = {
      world: run.world,
      lookupBefore: () => Unknown.named('earlier'),
      moves: run.rollingBack ? undefined : options.moves,
      exports: new Map(run.exports),
    }
    return planDefinition(definition, contextOf(child.stack, definition, run.contextOf(child).access), settings, {
      state: child.state,
      prefix: child.prefix,
    })
  })
  return plan !== undefined && isSettled(plan)
}

function makeHolder(ledger: Ledger, { resource, desired, uses }: Nest): Instance {
  const fresh = newInstance(resource.logicalId, resource.type, true)
  const name = generateName(ledger.stack.name, fresh.logicalId, fresh.id, { maxLength: 128 })
  const state = newState({ ...ledger.stack, name }, ledger.stack)
  ledger.announce(fresh, 'CREATE_IN_PROGRESS', shown(desired))
  ledger.state.children.set(fresh.id, state)
  return ledger.mark(
    fresh,
    'CREATE_IN_PROGRESS',
    { physicalId: state.stack.id, uses },
    { reason: 'Resource creation Initiated', ...shown(desired) },
  )
}

/** Takes a nested stack as far as the barrier. Its cleanup waits for the root's, so the whole tree can still roll back. */
export async function convergeChild(
  run: Run,
  ledger: Ledger,
  nest: Nest,
  converge: (run: Run, ledger: Ledger) => Promise<boolean>,
): Promise<boolean> {
  const { goal, resource, type, desired, uses } = nest
  const { logicalId } = resource
  const { id: operationId, options } = run.operation
  refuse(nest.obstacles[0])
  const found = holderOf(ledger.instancesOf(logicalId), type.type)
  const known = found && ledger.child(found)
  const existing = found && known && { holder: found, state: known.state }
  const definition = await run.world.settle(() =>
    childDefinition(goal, resource, ledger.pathOf(logicalId), type.nesting, desired, run.world, existing),
  )
  if (!definition) throw new Error('The template of the nested stack cannot be read')

  const step = stepFor(found ? [found] : [], type, desired, { rollingBack: run.rollingBack })
  const isKept = found?.current && found.status.endsWith('_COMPLETE') && step.kind === 'keep'
  if (found && known && isKept && (await isAtRest(run, known, definition))) {
    if (!isSameSet(found.uses, uses)) ledger.put(found, { uses })
    shareExports(run, known.state)
    return true
  }

  if (found?.applied) checkPolicy(run, ledger, 'Update:Modify', found)
  if (step.kind === 'change' && step.touches) checkRestriction(run, ledger, logicalId, 'update')
  const displaced = ledger.current(logicalId)
  if (displaced?.applied && displaced.id !== found?.id) checkRestriction(run, ledger, logicalId, 'replace')
  if (displaced && displaced.id !== found?.id) ledger.put(displaced, { current: false })
  const holder = found && known ? found : makeHolder(ledger, nest)
  const child = ledger.child(holder) as Ledger
  const verb = holder.applied ? 'UPDATE' : 'CREATE'
  const phase = run.rollingBack && child.stack.stableVersion !== undefined ? 'rollback' : 'forward'
  if (child.stack.operationId !== operationId || child.stack.phase !== phase) {
    // What the child has yet to clean up may use the old resources, so the old edges stay until then.
    const intent = { current: true, disposal: undefined, uses: union(holder.uses, uses), narrowsTo: uses }
    if (holder === found)
      ledger.mark(holder, `${verb}_IN_PROGRESS`, intent, { ...shown(desired), effect: 'no-interruption' })
    if (phase === 'rollback') enterRollback(child, operationId, 'Initiated by parent stack', definition)
    else
      enterForward(child, {
        operationId,
        definition,
        description: run.world.read(definition.source).description,
        moves: movesWithin(child.prefix, options.moves, child.all),
      })
  }

  const timeoutMs = verb === 'CREATE' ? type.nesting.timeoutMs?.(desired.props) : undefined
  const clock = run.limitTime(child, child.stack.createdAt, timeoutMs)
  if (await converge(run, child).finally(() => clearTimeout(clock))) {
    showConverged(child)
    shareExports(run, child.state)
    const attributes = type.nesting.attributes(outputValues(child.stack.outputs))
    if (ledger.fresh(holder).status.endsWith('_COMPLETE')) return true
    ledger.mark(holder, `${verb}_COMPLETE`, { applied: desired, attributes }, shown(desired))
    return true
  }
  const summary = failureSummary(child.stack)
  const cancelled = `Resource ${verb === 'CREATE' ? 'creation' : 'update'} cancelled`
  const reason = summary
    ? `Embedded stack ${child.stack.id} was not successfully ${verb.toLowerCase()}d: ${summary}`
    : cancelled
  showFailed(child, cancelled)
  ledger.mark(holder, `${verb}_FAILED`, undefined, { reason, ...shown(desired) })
  return run.fail(ledger, { logicalId, verb, reason })
}
