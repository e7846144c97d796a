import type { InputError } from '../model/errors.ts'
import type { Output, StackState } from '../model/state.ts'
import type { Vertex } from '../template/graph.ts'
import { compare } from './compare.ts'
import type { Prospect } from './forecast.ts'
import type { Goal } from './goal.ts'
import { isSameDefinition } from './nested.ts'
import type { Change, Obstacle } from './plan.ts'

// The planner's whole answer, secrets and unknowns included. Plans and change sets are views of it.

export interface PlannedResource extends Prospect {
  readonly vertex: Vertex
  readonly change?: Change
  readonly child?: StackPlan
  /** A nested stack whose template is not known. */
  readonly opaque?: boolean
}

export interface StackPlan {
  readonly goal: Goal
  readonly state: StackState | undefined
  readonly resources: ReadonlyMap<string, PlannedResource>
  readonly outputs: readonly Output[]
  /** These four cover the nested stacks too. */
  readonly changes: readonly Change[]
  readonly obstacles: readonly (Obstacle & { readonly logicalId: string })[]
  readonly renames: readonly { readonly from: string; readonly to: string }[]
  /** Faults in the template that AWS reports only once the operation has begun. */
  readonly lateFaults: readonly InputError[]
  /** The path of the resource that nests this stack; empty for the root. */
  readonly prefix: string
  /** The goal that the stack was last given. It is compiled when it is first asked for. */
  before(): Goal | undefined
  behindOutput(name: string): readonly string[]
}

export function changedOutputs({
  state,
  outputs,
}: Pick<StackPlan, 'state' | 'outputs'>): [before: Output | undefined, after: Output | undefined][] {
  const old = new Map(state?.stack.outputs.map((output) => [output.name, output]))
  const pairs = outputs.map((output) => {
    const before = old.get(output.name)
    old.delete(output.name)
    return [before, output] as [Output | undefined, Output | undefined]
  })
  const differs = ([a, b]: (typeof pairs)[number]) =>
    !a || compare(a.value, b?.value) !== 'same' || a.exportName !== b?.exportName || a.description !== b?.description
  return [...pairs.filter(differs), ...Array.from(old.values(), (output) => [output, undefined] as [Output, undefined])]
}

/** Whether carrying out a plan would do anything that a user can see. */
export function hasChanges(plan: StackPlan): boolean {
  const { state, goal } = plan
  const tagsBefore = state?.versions.get(state.stack.version)?.tags
  return (
    plan.changes.length > 0 ||
    state?.stack.phase !== undefined ||
    changedOutputs(plan).length > 0 ||
    compare(tagsBefore, goal.definition.tags) !== 'same'
  )
}

export function plansIn(plan: StackPlan): StackPlan[] {
  return [plan, ...[...plan.resources.values()].flatMap(({ child }) => (child ? plansIn(child) : []))]
}

/** Whether the stack already has this very definition, so that there is not even anything to record. */
export function isSettled(detail: StackPlan): boolean {
  return plansIn(detail).every(
    (plan) =>
      !hasChanges(plan) && isSameDefinition(plan.state?.versions.get(plan.state.stack.version), plan.goal.definition),
  )
}
