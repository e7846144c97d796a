import { type InputError, PastLimit } from '../model/errors.ts'
import type { Lookup, StackContext } from '../model/stack-context.ts'
import type { Definition, Instance, StackState } from '../model/state.ts'
import { type JsonMap, own, Unknown, type Value } from '../model/value.ts'
import type { Facts } from '../resource/facts.ts'
import type { Evaluator } from '../template/evaluate.ts'
import type { Vertex } from '../template/graph.ts'
import { LIMITS } from '../template/limits.ts'
import { CauseFinder } from './causes.ts'
import { describeChange } from './change.ts'
import { compare } from './compare.ts'
import { desiredOf, outputsOf } from './desired.ts'
import { DIALECTS, type DialectRules } from './dialects.ts'
import type { DisposalContext } from './disposal.ts'
import { attributeOf, foresee, noSuchAttribute, type Prospect } from './forecast.ts'
import { evaluatorOf, type Goal, goalOf, spreadTags, symbolically, typesOf, type World, withExports } from './goal.ts'
import { immutableObstacles, restriction } from './guards.ts'
import { type Candidate, likelyRenames, type Moves, movesWithin, pathOf } from './moves.ts'
import { childDefinition, contextOf, holderOf, outputValues } from './nested.ts'
import type { Change, Obstacle } from './plan.ts'
import { byLogicalId, removalsOf } from './removals.ts'
import type { PlannedResource, StackPlan } from './stack-plan.ts'
import { policyObstacle } from './stack-policy.ts'
import { NameIndex, obstacleTo, replaces, stepFor } from './step.ts'

/** What the plan of a stack shares with those of its nested stacks. */
export interface PlanSettings {
  readonly world: World
  /** Answers as the world did when the stack was last updated. */
  readonly lookupBefore: Lookup
  readonly moves?: Moves
  /** Stands in for a type that the world does not have. Without it, such a type is a blocker. */
  readonly strangerType?: (name: string) => Facts
  /** The exports of the nested stacks that are planned so far, which their siblings may import. */
  readonly exports: Map<string, Value>
}

export interface PlanSubject {
  readonly goal: Goal
  readonly state: StackState | undefined
  /** The path of the resource that nests this stack; empty for the root. */
  readonly prefix: string
  readonly stackPolicy?: JsonMap
  /** What the stack was last given, if that is already compiled. */
  readonly previous?: Goal
  behindParameter?(name: string): readonly string[]
}

export function inertFacts(type: string): Facts {
  return {
    type,
    properties: {},
    otherProperties: { kind: 'any' },
    attributes: {},
    otherAttributes: {},
    updatable: true,
    policies: ['*'],
  }
}

class StackPlanner {
  readonly #settings: PlanSettings
  readonly #subject: PlanSubject
  readonly #rules: DialectRules
  readonly #disposalContext: DisposalContext
  readonly #evaluator: Evaluator
  readonly #causes: CauseFinder
  readonly #instances: ReadonlyMap<string, readonly Instance[]>
  readonly #movedFrom = new Map<string, string>()
  /** For each `Resource.Attribute` that another resource's change moves, that other resource. */
  readonly #movers = new Map<string, string>()
  readonly #names: NameIndex
  readonly #resources = new Map<string, PlannedResource>()
  readonly #changes: Change[] = []
  readonly #obstacles: (Obstacle & { logicalId: string })[] = []
  readonly #renames: { from: string; to: string }[] = []
  readonly #lateFaults: InputError[] = []
  #goalBefore: Goal | undefined

  constructor(settings: PlanSettings, subject: PlanSubject) {
    const { goal, state, prefix } = subject
    this.#settings = settings
    this.#subject = subject
    this.#rules = DIALECTS[goal.document.dialect]
    this.#disposalContext = { rules: this.#rules, factsOf: (type) => this.#factsOf(type) }
    this.#evaluator = evaluatorOf(goal, (logicalId, attribute, at) => this.#read(logicalId, attribute, at))

    const moves = movesWithin(prefix, settings.moves, state?.instances.values() ?? [], goal.graph)
    for (const [from, to] of moves) this.#movedFrom.set(to, from)
    const moved = (instance: Instance) =>
      moves.has(instance.logicalId) ? { ...instance, logicalId: moves.get(instance.logicalId) ?? '' } : instance
    this.#instances = byLogicalId(Array.from(state?.instances.values() ?? [], moved))
    this.#names = new NameIndex([...this.#instances.values()].flat(), (type) => this.#factsOf(type))

    let before: Evaluator | undefined
    this.#causes = new CauseFinder({
      now: this.#evaluator,
      before: () => {
        const goalBefore = this.#before()
        before ??= goalBefore && evaluatorOf(goalBefore, symbolically)
        return before
      },
      behindResource: (logicalId, attribute) => this.#behindResource(logicalId, attribute),
      behindParameter: (name) => subject.behindParameter?.(name) ?? [],
    })
  }

  plan(): StackPlan {
    const { goal, state } = this.#subject
    for (const [logicalId, vertex] of goal.graph) this.#resources.set(logicalId, this.#planResource(vertex))
    this.#planRemovals()
    for (const obstacle of immutableObstacles(goal, () => this.#before())) this.#block(obstacle.logicalId, obstacle)
    const outputs = outputsOf(this.#evaluator)
    const behindOutput = (name: string) => this.#causes.behindOutput(name)
    return {
      goal,
      state,
      resources: this.#resources,
      outputs,
      changes: this.#changes,
      obstacles: this.#obstacles,
      renames: this.#renames,
      lateFaults: this.#lateFaults,
      behindOutput,
      prefix: this.#subject.prefix,
      before: () => this.#before(),
    }
  }

  #before(): Goal | undefined {
    const { previous, state, goal } = this.#subject
    this.#goalBefore ??= previous ?? previousGoal(state, goal.inputs.stack.access, this.#settings)
    return this.#goalBefore
  }

  #factsOf(type: string): Facts {
    return this.#settings.world.type(type) ?? (this.#settings.strangerType ?? inertFacts)(type)
  }

  #block(logicalId: string, obstacle: Obstacle | undefined): void {
    if (obstacle) this.#obstacles.push({ ...obstacle, logicalId: pathOf(this.#subject.prefix, logicalId) })
  }

  #read(logicalId: string, attribute: string | undefined, at: number): Value {
    const planned = this.#resources.get(logicalId)
    if (!planned) return Unknown.named(logicalId)
    if (this.#movers.has(`${logicalId}.${attribute}`)) return Unknown.named(`updated ${planned.path}.${attribute}`)
    if (attribute === undefined || attributeOf(planned.facts, attribute))
      return foresee(planned, attribute, this.#subject.goal.inputs.stack)
    const { facts } = planned
    const official = `Resource type ${facts.type} does not support attribute {${attribute}}`
    const { template } = this.#subject.goal
    this.#lateFaults.push(template.locator.error(at, noSuchAttribute(facts, attribute), official))
    return Unknown.named(`${logicalId}.${attribute}`)
  }

  #behindResource(logicalId: string, attribute: string | undefined): readonly string[] {
    const planned = this.#resources.get(logicalId)
    const { change, step, child } = planned ?? {}
    const mover = this.#movers.get(`${logicalId}.${attribute}`)
    if (planned && mover) return [`${planned.path}.${attribute} may change`, `${mover} changes it`]
    if (!planned || !change || !step) return []
    if (step.kind === 'create') return [`${change.logicalId} is added`]
    if (attribute !== undefined && !attributeOf(planned.facts, attribute)) return []
    const before = attribute === undefined ? step.instance.physicalId : own(step.instance.attributes, attribute)
    const after = this.#read(logicalId, attribute, 0)
    const unmoved =
      before ??
      (child
        ? undefined
        : foresee(
            { ...planned, step: { kind: 'keep', instance: step.instance } },
            attribute,
            this.#subject.goal.inputs.stack,
          ))
    if (compare(unmoved, after) === 'same') return []
    if (replaces(step))
      return [`${change.logicalId} ${change.certain ? 'is' : 'may be'} replaced`, ...(change.causes[0]?.because ?? [])]
    const sources = attribute === undefined ? undefined : attributeOf(planned.facts, attribute)?.from
    const cause = change.causes.find(({ path }) => sources?.includes(path.split(/[.[]/)[0] ?? '')) ?? change.causes[0]
    const behind = child && attribute ? child.behindOutput(attribute.replace(/^Outputs\./, '')) : (cause?.because ?? [])
    return [
      `${change.logicalId}${attribute ? `.${attribute}` : ''} ${after instanceof Unknown ? 'may change' : 'changes'}`,
      ...behind,
    ]
  }

  #planResource(vertex: Vertex): PlannedResource {
    const { resource } = vertex
    const { logicalId } = resource
    const { goal, prefix, stackPolicy } = this.#subject
    const path = pathOf(prefix, logicalId)
    const facts = this.#factsOf(resource.type)
    if (!this.#settings.strangerType && !this.#settings.world.type(resource.type)) {
      const { file, line } = goal.template.locator.position(resource.at)
      const message = `The ${goal.inputs.stack.binding.target} target has no type ${resource.type} (${file}:${line}). If it is your own, load it with --plugin.`
      this.#block(logicalId, {
        kind: 'not-supported',
        message,
        official: `Template format error: Unrecognized resource types: [${resource.type}]`,
      })
    }

    const { desired, obstacles } = desiredOf(this.#evaluator, resource, facts, spreadTags(goal))
    const instances = this.#instances.get(logicalId) ?? []
    const step = stepFor(instances, facts, desired, { lookup: goal.inputs.lookup })
    const nested = facts.nesting && this.#planChild({ path, facts, desired, step }, vertex, instances)
    const needs = vertex.needs.filter((need) => this.#resources.get(need)?.change)
    const planned = { path, facts, desired, step, vertex, ...nested }
    const change = describeChange(planned, {
      instances,
      movedFrom: this.#movedFrom.get(logicalId),
      prefix,
      needs,
      causes: this.#causes,
      ...this.#disposalContext,
    })
    if (change) this.#changes.push(change)
    if (nested?.child) this.#absorb(nested.child)

    if (step.kind === 'create' || (step.kind === 'change' && step.touches)) {
      for (const obstacle of obstacles) this.#block(logicalId, obstacle)
      for (const need of vertex.needs) {
        const moved = this.#resources.get(need)
        // The attributes of a new resource are unknown already.
        if (moved?.step.kind === 'create') continue
        for (const name of own(moved?.facts.movedBy, facts.type) ?? []) this.#movers.set(`${need}.${name}`, path)
      }
    }
    // A resource that may not exist at all is not sure to stop anything.
    if (vertex.exists === true || step.kind === 'change') {
      this.#block(
        logicalId,
        obstacleTo(step, facts, desired, {
          logicalId,
          rules: this.#rules,
          names: this.#names,
          stackId: goal.inputs.stack.id,
        }),
      )
    }
    if (step.kind === 'change' && step.touches && step.decision.certain)
      this.#block(logicalId, restriction(goal.definition.source, logicalId, replaces(step) ? 'replace' : 'update'))
    if (change?.action === 'modify')
      this.#block(
        logicalId,
        policyObstacle(
          stackPolicy,
          replaces(step) && change.certain ? 'Update:Replace' : 'Update:Modify',
          logicalId,
          facts.type,
        ),
      )
    return { ...planned, change }
  }

  #planChild(
    { path, facts, desired }: Prospect,
    { resource }: Vertex,
    instances: readonly Instance[],
  ): Pick<PlannedResource, 'child' | 'attributes' | 'opaque'> {
    const { goal, state } = this.#subject
    const { world, exports } = this.#settings
    const holder = holderOf(instances, facts.type)
    const childState = holder && state?.children.get(holder.id)
    const existing = holder && childState && { holder, state: childState }
    const definition = facts.nesting && childDefinition(goal, resource, path, facts.nesting, desired, world, existing)
    if (!definition) return { opaque: true }
    const context = contextOf(
      childState?.stack ?? { ...goal.inputs.stack, id: '', name: '' },
      definition,
      goal.inputs.stack.access,
    )
    const behindParameter = (name: string) =>
      this.#causes.behindProperty(resource, holder?.stableId ?? resource.logicalId, [
        ...(facts.nesting?.parametersAt ?? ['Parameters']),
        name,
      ])
    const child = planDefinition(definition, context, this.#settings, {
      state: childState,
      prefix: path,
      stackPolicy: childState?.stackPolicy,
      behindParameter,
    })
    if (!child) return { opaque: true }
    for (const { exportName, value } of child.outputs) if (exportName !== undefined) exports.set(exportName, value)
    return { child, attributes: facts.nesting?.attributes(outputValues(child.outputs)) }
  }

  #absorb(child: StackPlan): void {
    for (const change of child.changes) this.#changes.push(change)
    for (const obstacle of child.obstacles) this.#obstacles.push(obstacle)
    for (const rename of child.renames) this.#renames.push(rename)
    for (const fault of child.lateFaults) this.#lateFaults.push(fault)
  }

  #planRemovals(): void {
    const { goal, state, prefix, stackPolicy } = this.#subject
    const removed: Candidate[] = []
    for (const [logicalId, instances] of this.#instances) {
      const planned = this.#resources.get(logicalId)
      const gone = planned
        ? instances.filter(
            (instance) => state?.children.has(instance.id) && instance !== holderOf(instances, planned.facts.type),
          )
        : instances
      const [first] = gone
      if (!first || !state) continue
      const removals = removalsOf(
        gone,
        state,
        prefix,
        this.#causes.behindExistence(logicalId, 'removed'),
        this.#disposalContext,
      )
      // Of a nested stack that is replaced, only what was inside is removed.
      for (const removal of planned ? removals.slice(1) : removals) this.#changes.push(removal)
      if (planned) continue
      this.#block(logicalId, policyObstacle(stackPolicy, 'Update:Delete', logicalId, first.type))
      if (!this.#settings.strangerType && !this.#settings.world.type(first.type)) {
        this.#block(logicalId, {
          kind: 'not-supported',
          message: `${first.type} is not loaded, so it cannot be deleted. Load it with --plugin.`,
        })
      }
      if (first.applied && !goal.template.resources.has(logicalId))
        removed.push({ path: pathOf(prefix, logicalId), type: first.type, desired: first.applied })
    }
    const added = [...this.#resources.values()]
      .filter(({ step }) => step.kind === 'create')
      .map(({ path, facts, desired }) => ({ path, type: facts.type, desired }))
    for (const rename of likelyRenames(removed, added)) this.#renames.push(rename)
  }
}

/** The goal that a stack was last given, as it was then. */
export function previousGoal(
  state: StackState | undefined,
  access: JsonMap,
  { world, lookupBefore }: Pick<PlanSettings, 'world' | 'lookupBefore'>,
): Goal | undefined {
  const version = state?.versions.get(state.stack.version)
  return (
    state &&
    version &&
    goalOf(version, contextOf(state.stack, version, access), {
      read: (source) => world.read(source),
      lookup: lookupBefore,
    })
  )
}

/** How much each plan has come to so far. Groups of groups multiply. */
const tallies = new WeakMap<PlanSettings, { resources: number; stacks: number }>()

function count(settings: PlanSettings, goal: Goal, isRoot: boolean): void {
  const { resources = 0, stacks = -1 } = (!isRoot && tallies.get(settings)) || {}
  const tally = { resources: resources + goal.graph.size, stacks: stacks + 1 }
  tallies.set(settings, tally)
  if (tally.resources > LIMITS.resourcesInAll || tally.stacks > LIMITS.stacksInAll)
    throw new PastLimit(
      `nesting goes past the limit of ${LIMITS.resourcesInAll} resources or ${LIMITS.stacksInAll} nested stacks in all`,
      goal.template.locator.position(0),
    )
}

/** Compares a definition with a stack's state. `undefined` until the world has loaded the types that it needs. */
export function planDefinition(
  definition: Definition,
  context: StackContext,
  settings: PlanSettings,
  subject: Omit<PlanSubject, 'goal'>,
): StackPlan | undefined {
  const { world, exports } = settings
  const goal = goalOf(definition, context, withExports(world, exports))
  count(settings, goal, !subject.prefix)
  return world.hasTypes(typesOf(goal)) ? new StackPlanner(settings, { ...subject, goal }).plan() : undefined
}
