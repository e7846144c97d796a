import type { Lookup } from '../model/stack-context.ts'
import { type Desired, type Instance } from '../model/state.ts'
import {
  fingerprint,
  hasSecret,
  hasUnknown,
  isList,
  MASK,
  masked,
  type Props,
  unseal,
  type Value,
} from '../model/value.ts'
import { pathText } from '../resource/conform.ts'
import { type Facts, gravity } from '../resource/facts.ts'
import { EXTERNAL } from '../template/hot/references.ts'
import { compare } from './compare.ts'
import { conclude, type Decision, type Difference, decide } from './decide.ts'
import type { DialectRules } from './dialects.ts'
import type { Obstacle } from './plan.ts'

/** What it takes to bring one logical id to its desired state. */
export type Step =
  | { readonly kind: 'create' }
  | { readonly kind: 'keep'; readonly instance: Instance }
  | {
      readonly kind: 'change'
      readonly instance: Instance
      readonly decision: Decision
      /** False when only the stack's own records change, such as Metadata or a policy. */
      readonly touches: boolean
    }

const BOOKKEEPING = {
  metadata: 'Metadata',
  deletionPolicy: 'DeletionPolicy',
  replacePolicy: 'UpdateReplacePolicy',
} as const
const WORDING = ['type', 'depends_on', 'defaults']
export const STACK_TAGS = 'stack tags'

/** Whether a difference is in a property, and not in what stands beside the properties. */
export function isInProperties(difference: Difference): boolean {
  return !('beside' in difference)
}

function beside(
  name: string,
  before: Value | undefined,
  after: Value | undefined,
  effect: Difference['effect'] = 'no-interruption',
): Difference[] {
  const likeness = compare(before, after)
  if (likeness === 'same') return []
  const condition = likeness === 'maybe' ? 'the new value is not known yet' : undefined
  const difference = { path: [name], before, after, effect, condition, beside: true }
  return [difference]
}

function physicalDifferences(facts: Facts, from: Desired, to: Desired): Difference[] {
  const inProperties = decide(facts, from.props, to.props, to.updatePolicy)?.differences ?? []
  return facts.updatable ? [...inProperties, ...beside(STACK_TAGS, from.tags, to.tags)] : [...inProperties]
}

export interface Occasion {
  readonly rollingBack?: boolean
  readonly lookup?: Lookup
}

/** Settles a doubt that the target can answer. Questions are stored, so none is asked about a secret. */
function withAnswer(difference: Difference, lookup: Lookup | undefined): Difference {
  const { differs, before, after } = difference
  if (differs === undefined || hasSecret(before) || hasSecret(after) || lookup?.('exists', differs) !== false)
    return difference
  return { ...difference, effect: 'no-interruption', condition: undefined, note: 'the name and the id mean the same' }
}

/** Why an instance is replaced whatever the template has changed. */
function condemned(instance: Instance, facts: Facts, { props }: Desired): Difference[] {
  const hasFailed = facts.replacedAfterFailure && instance.status === 'UPDATE_FAILED' && instance.attempts.length > 0
  const note =
    (instance.check?.passed === false && `it is unhealthy: ${instance.check.reason}`) ||
    (hasFailed && 'its last update failed') ||
    // One that the update itself has made is not replaced again when the update is resumed.
    (instance.stableId !== undefined && facts.alwaysReplaced?.(props))
  return note ? beside('Status', 'old', 'new', 'replacement').map((difference) => ({ ...difference, note })) : []
}

function stepFrom(
  instance: Instance,
  applied: Desired,
  facts: Facts,
  desired: Desired,
  { rollingBack, lookup }: Occasion,
): Step {
  const physical =
    instance.type === facts.type
      ? physicalDifferences(facts, applied, desired).map((difference) => withAnswer(difference, lookup))
      : beside('Type', instance.type, facts.type, 'replacement')
  if (!rollingBack) physical.push(...condemned(instance, facts, desired))

  // A failed update may have half happened, so the way back from it is a change as well.
  const named = new Set(physical.map(({ path }) => pathText(path)))
  const note = 'an earlier update of it did not finish'
  for (const attempt of instance.type === facts.type ? instance.attempts.toReversed() : []) {
    for (const difference of physicalDifferences(facts, attempt, desired)) {
      if (named.has(pathText(difference.path))) continue
      named.add(pathText(difference.path))
      const isUndoneInPlace = facts.updatable && gravity(difference.effect) >= gravity('replacement')
      physical.push({ ...difference, effect: isUndoneInPlace ? 'some-interruption' : difference.effect, note })
    }
  }
  if (physical.length === 0 && instance.attempts.length > 0) {
    physical.push(
      ...beside('Status', 'unconfirmed', 'confirmed', facts.updatable ? 'no-interruption' : 'replacement').map(
        (difference) => ({ ...difference, note }),
      ),
    )
  }

  const records = (Object.keys(BOOKKEEPING) as (keyof typeof BOOKKEEPING)[]).flatMap((key) =>
    beside(BOOKKEEPING[key], applied[key], desired[key]),
  )
  const reworded = () =>
    applied.wording || desired.wording
      ? WORDING.flatMap((key) => beside(key, applied.wording?.[key], desired.wording?.[key]))
      : []
  const decision = conclude([...physical, ...records]) ?? conclude(reworded())
  return decision ? { kind: 'change', instance, decision, touches: physical.length > 0 } : { kind: 'keep', instance }
}

export function replaces(step: Step): boolean {
  return step.kind === 'change' && step.decision.effect === 'replacement'
}

/** Chooses the step for a logical id from its instances. The planner and the engine both ask here. */
export function stepFor(instances: readonly Instance[], facts: Facts, desired: Desired, occasion: Occasion = {}): Step {
  const stepOf = (instance: Instance | undefined): Step =>
    instance?.applied ? stepFrom(instance, instance.applied, facts, desired, occasion) : { kind: 'create' }
  const step = stepOf(instances.find((instance) => instance.current))
  if (step.kind !== 'create' && !replaces(step)) return step
  // An update that stopped half-way has not deleted what it replaced or removed, and that may be wanted again.
  const back = stepOf(instances.find((instance) => !instance.current && instance.stableId !== undefined))
  return back.kind === 'keep' || (back.kind === 'change' && gravity(back.decision.effect) < gravity('replacement'))
    ? back
    : step
}

/** The fixed names that a stack's resources hold, so that a clash is found before a provider overwrites anything. */
export class NameIndex {
  readonly #holders = new Map<string, Instance>()

  constructor(instances: Iterable<Instance>, factsOf: (type: string) => Facts | undefined) {
    for (const instance of instances) {
      const name = instance.applied && factsOf(instance.type)?.name?.(unseal(instance.applied.props))
      if (name !== undefined) this.#holders.set(`${instance.type} ${fingerprint(name)}`, instance)
    }
  }

  holder(type: string, name: Value): Instance | undefined {
    return this.#holders.get(`${type} ${fingerprint(name)}`)
  }
}

function nameText(facts: Facts, props: Props): string {
  const name = hasSecret(props) ? facts.name?.(masked(props)) : facts.name?.(props)
  const last = masked((isList(name) ? name.at(-1) : name) ?? MASK)
  return typeof last === 'string' ? last : JSON.stringify(last)
}

export interface StepContext {
  readonly logicalId: string
  readonly rules: DialectRules
  readonly names: NameIndex
  readonly stackId: string
}

/** A clash of the name that a new physical resource would have with one that the stack holds. */
export function nameObstacle(
  facts: Facts,
  desired: Desired,
  { logicalId, names, stackId }: StepContext,
): Obstacle | undefined {
  const name = facts.name?.(unseal(desired.props))
  const holder = name === undefined ? undefined : names.holder(facts.type, name)
  if (!holder || (holder.logicalId === logicalId && facts.deleteFirst)) return undefined
  const shown = nameText(facts, desired.props)
  if (holder.logicalId !== logicalId) {
    const message = `${shown} is the name of ${holder.logicalId}, which exists until cleanup. If this is the same resource, add --move ${holder.logicalId}=${logicalId}.`
    return { kind: 'custom-name', message, official: `${shown} already exists in stack ${stackId}` }
  }
  const proviso = hasUnknown(name) ? ', unless that value changes too' : ''
  return {
    kind: 'custom-name',
    message: `It must be replaced, but the new one cannot be made while the old one holds the name ${shown}${proviso}. Change the name too, or leave it out.`,
    official: `CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename ${shown} and update the stack again.`,
  }
}

/** What is sure to stop a step. */
export function obstacleTo(step: Step, facts: Facts, desired: Desired, context: StepContext): Obstacle | undefined {
  if (step.kind === 'create') return nameObstacle(facts, desired, context)
  if (step.kind === 'keep') return undefined
  if (step.instance.type !== facts.type && context.rules.changedType === 'refuse') {
    return {
      kind: 'type-change',
      message: `Its type cannot change from ${step.instance.type} to ${facts.type}. Give the new resource another logical id.`,
    }
  }
  if (step.instance.type.startsWith(EXTERNAL) !== facts.type.startsWith(EXTERNAL)) {
    const message = 'It cannot gain or lose an external_id. Give the resource with the external_id another name.'
    return { kind: 'type-change', message }
  }
  const sure = step.decision.differences.filter(({ condition }) => condition === undefined)
  const refused = sure.filter(({ effect }) => effect === 'not-supported')
  if (refused[0]) {
    const paths = refused.map(({ path }) => pathText(path)).join(', ')
    return {
      kind: 'not-supported',
      message: `${paths} cannot be updated${refused[0].note ? `: ${refused[0].note}` : ''}`.replace(/\.?$/, '.'),
    }
  }
  return sure.some(({ effect }) => effect === 'replacement') ? nameObstacle(facts, desired, context) : undefined
}
