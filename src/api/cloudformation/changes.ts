import type * as Aws from '@aws-sdk/client-cloudformation'
import type { ResourceDrift, Sighting } from '../../facade/drift.ts'
import type { Proposal } from '../../facade/propose.ts'
import { type Instance, lastDesired } from '../../model/state.ts'
import {
  hasUnknown,
  isMap,
  type Json,
  MASK,
  mapLeaves,
  masked,
  own,
  type Props,
  Secret,
  someLeaf,
  Unknown,
  type Value,
} from '../../model/value.ts'
import { childOf, compare, keysOfBoth } from '../../plan/compare.ts'
import { decide } from '../../plan/decide.ts'
import { evaluatorOf, type Goal, symbolically } from '../../plan/goal.ts'
import { pathOf } from '../../plan/moves.ts'
import type { Change } from '../../plan/plan.ts'
import { inertFacts } from '../../plan/planner.ts'
import type { PlannedResource, StackPlan } from '../../plan/stack-plan.ts'
import { isInProperties, STACK_TAGS } from '../../plan/step.ts'
import type { Evaluator, ResourceReader } from '../../template/evaluate.ts'
import type { ResourceTemplate } from '../../template/template.ts'

// A plan as DescribeChangeSet shows it. AWS knows less than the planner does: it compares the two templates with their
// references left unresolved, and lists whatever refers to a changed resource. The planner says what each change does.

const UNKNOWN = '{{changeSet:KNOWN_AFTER_APPLY}}'
const PARTS = { Metadata: 'metadata', DeletionPolicy: 'deletionPolicy', UpdateReplacePolicy: 'replacePolicy' } as const
const JOIN_FAULT =
  'Template error: every Fn::Join object requires two parameters, (1) a string delimiter and (2) a list of strings to be joined or a function that returns a list of strings (such as Fn::GetAZs) to be joined.'

type Detail = Aws.ResourceChangeDetail & { Target: Aws.ResourceTargetDefinition }

/** One top-level property, or something that stands beside the properties. */
interface Slot {
  readonly attribute: 'Properties' | keyof typeof PARTS
  readonly name?: string
}

function bodyOf(evaluator: Evaluator | undefined, resource: ResourceTemplate | undefined): Props {
  const parts = Object.entries(PARTS).map(([attribute, key]) => [attribute, evaluator?.resolve(resource?.[key])])
  return { Properties: evaluator?.resolve(resource?.properties) ?? {}, ...Object.fromEntries(parts) }
}

function valueAt(body: Props, { attribute, name }: Slot): Value | undefined {
  const part = body[attribute]
  return name === undefined ? part : isMap(part) ? own(part, name) : undefined
}

function slotsOf(before: Props, after: Props): Slot[] {
  const [a, b] = [before.Properties, after.Properties].map((properties) => (isMap(properties) ? properties : {}))
  return [
    ...keysOfBoth(a ?? {}, b ?? {}).map((name): Slot => ({ attribute: 'Properties', name })),
    ...(Object.keys(PARTS) as (keyof typeof PARTS)[]).map((attribute) => ({ attribute })),
  ]
}

/** AWS writes every scalar as text. */
function shown(value: Value): Json {
  return masked(
    mapLeaves(value, (leaf) => (leaf instanceof Unknown ? UNKNOWN : leaf instanceof Secret ? MASK : String(leaf))),
  )
}

function shownText(value: Value | undefined): string | undefined {
  const json = value === undefined ? value : shown(value)
  return typeof json === 'string' ? json : JSON.stringify(json)
}

function policyAction({ kept }: Change): 'Delete' | 'Retain' | 'Snapshot' {
  return kept === 'retained' ? 'Retain' : kept === 'snapshot' ? 'Snapshot' : 'Delete'
}

function recreationOf({ facts, step, desired }: PlannedResource, { name }: Slot): Aws.RequiresRecreation {
  if (name === undefined || step.kind === 'create') return 'Never'
  const previous = lastDesired(step.instance).props
  const planned = own(desired.props, name)
  const isOpen = hasUnknown(planned) || compare(own(previous, name), planned) === 'same'
  const next = { ...desired.props, [name]: isOpen ? Unknown.named(name, { fresh: true }) : planned }
  const gravest = decide(facts, previous, next, desired.updatePolicy)?.differences.find(({ path }) => path[0] === name)
  if (gravest?.effect === 'replacement') return gravest.condition === undefined ? 'Always' : 'Conditionally'
  const change = childOf(facts, name)?.change
  return typeof change === 'object' && change.worst === 'replacement' ? 'Conditionally' : 'Never'
}

function replacementOf(details: readonly Detail[]): Aws.Replacement {
  const grave = details.filter(({ Target }) => Target.RequiresRecreation !== 'Never')
  if (grave.some(({ Target, Evaluation }) => Target.RequiresRecreation === 'Always' && Evaluation === 'Static'))
    return 'True'
  return grave.length > 0 ? 'Conditional' : 'False'
}

class ChangeLister {
  readonly changes = new Map<string, Aws.ResourceChange>()
  warning: string | undefined
  readonly #plan: StackPlan
  readonly #before: Goal | undefined
  readonly #withValues: boolean
  readonly #sightings: ReadonlyMap<string, Sighting>
  readonly #current = new Map<string, Instance>()
  readonly #evaluators: Record<'oldText' | 'oldValues', Evaluator | undefined> &
    Record<'newText' | 'newValues', Evaluator>

  constructor(plan: StackPlan, withValues: boolean, proposal: Proposal) {
    const before = plan.before()
    this.#sightings = new Map(proposal.sightings.map((sighting) => [sighting.drift.logicalId, sighting]))
    this.#plan = plan
    this.#before = before
    this.#withValues = withValues
    for (const instance of plan.state?.instances.values() ?? [])
      if (instance.current) this.#current.set(instance.logicalId, instance)
    const present: ResourceReader = (logicalId, attribute, at) => {
      const instance = this.#current.get(logicalId)
      return (
        (attribute === undefined ? instance?.physicalId : own(instance?.attributes, attribute)) ??
        symbolically(logicalId, attribute, at)
      )
    }
    const staying: ResourceReader = (logicalId, attribute, at) =>
      (this.#moves(logicalId) ? symbolically : present)(logicalId, attribute, at)
    this.#evaluators = {
      oldText: before && evaluatorOf(before, symbolically),
      oldValues: before && evaluatorOf(before, present),
      newText: evaluatorOf(plan.goal, symbolically),
      newValues: evaluatorOf(plan.goal, staying),
    }
  }

  list(): this {
    for (const [logicalId, planned] of this.#plan.resources) {
      const { drift, adopted } = this.#sightings.get(planned.path) ?? {}
      const change: Aws.ResourceChange | undefined = adopted
        ? { ...this.#add(planned), Action: 'Import', PhysicalResourceId: drift?.physicalId }
        : planned.step.kind === 'create'
          ? this.#add(planned)
          : this.#modify(planned, drift)
      if (change && drift && !adopted) change.ResourceDriftStatus = drift.status === 'deleted' ? 'DELETED' : 'MODIFIED'
      if (change)
        this.changes.set(logicalId, { LogicalResourceId: logicalId, ResourceType: planned.facts.type, ...change })
    }
    const planned = new Map(this.#plan.changes.map((change) => [change.logicalId, change]))
    for (const [logicalId, { type, physicalId }] of this.#current) {
      const removal = planned.get(pathOf(this.#plan.prefix, logicalId))
      if (this.#plan.resources.has(logicalId) || !removal) continue
      this.changes.set(logicalId, {
        Action: 'Remove',
        LogicalResourceId: logicalId,
        ResourceType: type,
        PhysicalResourceId: physicalId && masked(physicalId),
        PolicyAction: policyAction(removal),
        Scope: [],
        Details: [],
        BeforeContext: this.#context(bodyOf(this.#evaluators.oldText, this.#before?.template.resources.get(logicalId))),
      })
    }
    return this
  }

  #moves(logicalId: string): boolean {
    const change = this.changes.get(logicalId)
    return change !== undefined && change.Action !== 'Import' && change.Replacement !== 'False'
  }

  #context(body: Props): string | undefined {
    return this.#withValues ? JSON.stringify(shown(body)) : undefined
  }

  #valuesOf({ vertex: { resource } }: PlannedResource): Props {
    if (!this.#withValues) return {}
    const body = bodyOf(this.#evaluators.newValues, resource)
    someLeaf(body, (leaf) => {
      const text = leaf instanceof Unknown ? leaf.toString() : ''
      const missing = /\$\{import ([^}]+)\}/.exec(text)?.[1]
      const fault = missing === undefined ? text.includes('Fn::Join(') && JOIN_FAULT : `No export named ${missing}`
      if (fault)
        this.warning ??= `[WARN] --include-property-values option can return incomplete ChangeSet data because: ChangeSet creation failed for resource [${resource.logicalId}] because: ${fault}`
      return false
    })
    return body
  }

  #add(planned: PlannedResource): Aws.ResourceChange {
    return { Action: 'Add', Scope: [], Details: [], AfterContext: this.#context(this.#valuesOf(planned)) }
  }

  #modify(planned: PlannedResource, drift: ResourceDrift | undefined): Aws.ResourceChange | undefined {
    const { vertex, step, facts, change } = planned
    if (step.kind === 'create') return undefined
    const { oldText, newText, oldValues } = this.#evaluators
    const old = this.#before?.template.resources.get(vertex.resource.logicalId)
    const [before, after] = [bodyOf(oldText, old), bodyOf(newText, vertex.resource)]
    const [valuesBefore, valuesAfter] = [
      {
        ...(this.#withValues && bodyOf(oldValues, old)),
        ...(drift && { Properties: lastDesired(step.instance).props }),
      } as Props,
      this.#valuesOf(planned),
    ]
    const differences = step.kind === 'change' ? step.decision.differences : []

    const details = slotsOf(before, after).flatMap((slot): Detail[] => {
      const causes = this.#causesOf(
        vertex.resource,
        slot,
        compare(valueAt(before, slot), valueAt(after, slot)) !== 'same',
      )
      // The planner also knows of what the templates do not show, such as an update that failed half-way.
      const isPlanned = differences.some((difference) => isInProperties(difference) && difference.path[0] === slot.name)
      if (causes.length === 0 && isPlanned && (drift || !this.#withValues))
        causes.push({ ChangeSource: 'DirectModification', Evaluation: 'Static' })
      if (causes.length === 0) return []
      const Target = { Attribute: slot.attribute, Name: slot.name, RequiresRecreation: recreationOf(planned, slot) }
      if (!this.#withValues) return causes.map((cause) => ({ ...cause, Target }))
      const [a, b] = [valueAt(valuesBefore, slot), valueAt(valuesAfter, slot)]
      if (hasUnknown(b) && !causes.some(({ ChangeSource }) => ChangeSource === 'DirectModification'))
        causes.push({ ChangeSource: 'DirectModification', Evaluation: 'Dynamic' })
      return leavesOf(slot, a, b).flatMap((leaf) =>
        causes.map((cause) => ({ ...cause, Target: { ...Target, ...leaf } })),
      )
    })
    if (differences.some((difference) => !isInProperties(difference) && difference.path[0] === STACK_TAGS))
      details.push({ Evaluation: 'Static', Target: { Attribute: 'Tags', RequiresRecreation: 'Never' } })
    if (facts.nesting)
      details.push({
        ChangeSource: 'Automatic',
        Evaluation: 'Dynamic',
        Target: { Attribute: 'Properties', RequiresRecreation: 'Never' },
      })
    if (details.length === 0) return undefined

    const Replacement = replacementOf(details)
    const fate = planned.desired.replacePolicy === 'Retain' ? 'Retain' : change ? policyAction(change) : 'Delete'
    return {
      Action: 'Modify',
      PhysicalResourceId: step.instance.physicalId && masked(step.instance.physicalId),
      Replacement,
      PolicyAction: Replacement === 'True' ? `ReplaceAnd${fate}` : undefined,
      Scope: [...new Set(details.flatMap(({ Target }) => Target.Attribute ?? []))],
      Details: details,
      BeforeContext: this.#context(valuesBefore),
      AfterContext: this.#context(valuesAfter),
    }
  }

  #causesOf(resource: ResourceTemplate, { attribute, name }: Slot, isRewritten: boolean): Aws.ResourceChangeDetail[] {
    const { properties } = resource
    const expression =
      attribute !== 'Properties'
        ? resource[PARTS[attribute]]
        : properties.kind === 'map'
          ? properties.entries.get(name ?? '')
          : properties
    const causes = new Map<string, Aws.ResourceChangeDetail>()
    const note = (CausingEntity: string, ChangeSource: Aws.ChangeSource, isSure: boolean) =>
      causes.set(CausingEntity, { ChangeSource, Evaluation: isSure ? 'Static' : 'Dynamic', CausingEntity })
    for (const reading of expression && expression.kind !== 'literal'
      ? this.#evaluators.newText.trace(expression)
      : []) {
      if (reading.kind === 'parameter') {
        const [was, is] = [this.#before, this.#plan.goal].map((goal) => own(goal?.definition.parameters, reading.name))
        if (isRewritten && compare(was, is) !== 'same') note(reading.name, 'ParameterReference', true)
      } else if (reading.kind === 'resource') {
        const { logicalId, attribute: read } = reading
        const target = this.changes.get(logicalId)
        const isSure = target?.Action === 'Add' || target?.Replacement === 'True'
        if (read === undefined && this.#moves(logicalId)) note(logicalId, 'ResourceReference', isSure)
        else if (read !== undefined && target && (this.#moves(logicalId) || !this.#withValues))
          note(`${logicalId}.${read}`, 'ResourceAttribute', isSure)
      }
    }
    const hasSureCause = [...causes.values()].some(({ Evaluation }) => Evaluation === 'Static')
    return [
      ...causes.values(),
      ...(isRewritten
        ? [{ ChangeSource: 'DirectModification', Evaluation: hasSureCause ? 'Dynamic' : 'Static' } as const]
        : []),
    ]
  }
}

/** The values inside a slot that differ, each with its path. */
function leavesOf(
  { attribute, name }: Slot,
  before: Value | undefined,
  after: Value | undefined,
): Aws.ResourceTargetDefinition[] {
  const key = name ?? attribute
  return (decide(inertFacts(''), { [key]: before }, { [key]: after })?.differences ?? []).map((difference) => ({
    Path: `/${[...(name === undefined ? [] : [attribute]), ...difference.path].join('/')}`,
    BeforeValue: shownText(difference.before),
    AfterValue: shownText(difference.after),
    AttributeChangeType: difference.before === undefined ? 'Add' : difference.after === undefined ? 'Remove' : 'Modify',
  }))
}

export interface Listing {
  readonly changes: readonly Aws.ResourceChange[]
  readonly warning?: string
}

export function listChanges(plan: StackPlan, withValues: boolean, proposal: Proposal): Listing {
  const { changes, warning } = new ChangeLister(plan, withValues, proposal).list()
  return { changes: [...changes.keys()].sort().flatMap((logicalId) => changes.get(logicalId) ?? []), warning }
}
