import type { Desired, Disposal, Instance } from '../model/state.ts'
import { isMap, masked, own, Unknown } from '../model/value.ts'
import type { Vertex } from '../template/graph.ts'
import type { CauseFinder } from './causes.ts'
import { type DisposalContext, disposalOf, losesData } from './disposal.ts'
import { pathOf } from './moves.ts'
import type { Cause, Change } from './plan.ts'
import { hasChanges, type PlannedResource } from './stack-plan.ts'
import { replaces } from './step.ts'

interface ChangeContext extends DisposalContext {
  /** All that the stack holds under the logical id. */
  readonly instances: readonly Instance[]
  readonly movedFrom: string | undefined
  readonly prefix: string
  readonly needs: readonly string[]
  readonly causes: CauseFinder
}

export const UNREAD_TEMPLATE = 'its template could not be read, so any resource inside it may change or go'

export function keptAs(disposal: Disposal | undefined): Change['kept'] {
  return disposal === 'Retain' ? 'retained' : disposal === 'Snapshot' ? 'snapshot' : undefined
}

export function constructPathOf({ metadata }: Desired): string | undefined {
  const path = isMap(metadata) ? own(metadata, 'aws:cdk:path') : undefined
  return typeof path === 'string' ? path : undefined
}

export function doubtOf({ exists, resource: { condition } }: Vertex): string | undefined {
  if (!(exists instanceof Unknown)) return undefined
  return condition?.kind === 'condition'
    ? `only if ${condition.name} is true`
    : `once for each of ${exists.toString().slice(2, -1)}`
}

/** A resource's step as users see it; `undefined` when nothing happens to it. */
export function describeChange(
  { path, vertex, desired, step, child, opaque }: PlannedResource,
  context: ChangeContext,
): Change | undefined {
  const { instances, movedFrom, prefix, needs } = context
  const { resource } = vertex
  const leaving = instances.filter(
    (instance) => instance.applied && (step.kind === 'create' || instance !== step.instance || replaces(step)),
  )
  const isInsideChanged = child !== undefined && hasChanges(child)
  if (step.kind === 'keep' && leaving.length === 0 && movedFrom === undefined && !isInsideChanged) return undefined

  const fates = leaving.map((instance) => {
    const facts = context.factsOf(instance.type)
    const disposal = disposalOf(instance, facts, desired, context.rules)
    return { disposal, dataLoss: losesData(instance, facts, disposal) }
  })
  const differences = step.kind === 'change' ? step.decision.differences : []
  const doubt = doubtOf(vertex)
  const change = (action: Change['action'], causes: readonly Cause[]): Change => ({
    logicalId: path,
    type: resource.type,
    action,
    effect: action === 'modify' ? causes[0]?.effect : undefined,
    certain: causes[0]?.condition === undefined,
    dataLoss: fates.some(({ dataLoss }) => dataLoss) || differences.some((difference) => difference.losesData),
    causes,
    physicalId:
      step.kind === 'create' || step.instance.physicalId === undefined ? undefined : masked(step.instance.physicalId),
    movedFrom: movedFrom === undefined ? undefined : pathOf(prefix, movedFrom),
    kept: keptAs(fates[0]?.disposal),
    constructPath: constructPathOf(desired),
    needs: needs.length > 0 ? needs.map((need) => pathOf(prefix, need)) : undefined,
  })
  if (step.kind === 'create') {
    return change('add', [
      {
        path: '',
        effect: 'no-interruption',
        because: context.causes.behindExistence(resource.logicalId, 'added'),
        condition: doubt,
      },
    ])
  }

  const causes = differences.map((difference) =>
    context.causes.ofDifference(resource, movedFrom ?? resource.logicalId, difference),
  )
  if (leaving.length > 0 && !replaces(step)) {
    const because = ['an earlier update stopped half-way']
    if (step.instance.current)
      causes.push({ path: '', effect: 'no-interruption', because, note: 'what that update left is cleaned up' })
    else causes.unshift({ path: '', effect: 'replacement', because, note: 'it returns to the earlier resource' })
  }
  if (isInsideChanged && causes.length === 0)
    causes.push({ path: '', effect: 'no-interruption', because: ['changes in the nested stack'] })
  if (opaque && causes.length > 0) {
    causes.unshift({
      path: '',
      effect: 'no-interruption',
      because: [],
      condition: UNREAD_TEMPLATE,
    })
  }
  const doubted = (cause: Cause): Cause => ({
    ...cause,
    condition: [doubt, cause.condition].filter(Boolean).join('; '),
  })
  return change(causes.length > 0 ? 'modify' : 'move', doubt ? causes.map(doubted) : causes)
}
