import { Unknown } from '../../model/value.ts'
import { constructPathOf, doubtOf } from '../change.ts'
import { compare } from '../compare.ts'
import { DIALECTS } from '../dialects.ts'
import { evaluatorOf, symbolically } from '../goal.ts'
import type { Change } from '../plan.ts'
import { removalsOf } from '../removals.ts'
import { type PlannedResource, plansIn, type StackPlan } from '../stack-plan.ts'
import { possibleFlips } from './conditions.ts'
import { doubted, withPossible } from './merge.ts'
import { changesFromGlobals } from './strangers.ts'

// An imagined stack holds every resource that may exist. This puts back the doubt about those that may not.

export function resourcesByPath(plan: StackPlan | undefined): Map<string, PlannedResource> {
  const all = plan ? plansIn(plan).flatMap(({ resources }) => [...resources.values()]) : []
  return new Map(all.map((planned) => [planned.path, planned]))
}

function nameOf({ vertex }: PlannedResource): string {
  const { condition } = vertex.resource
  return condition?.kind === 'condition' ? condition.name : 'its condition'
}

/** What may come or go because a condition was edited. */
function flips(before: StackPlan, after: StackPlan, factsOf: (type: string) => PlannedResource['facts']): Change[] {
  const [then, now] = [evaluatorOf(before.goal, symbolically), evaluatorOf(after.goal, symbolically)]
  const context = { rules: DIALECTS[after.goal.document.dialect], factsOf }
  const own = [...after.resources].flatMap(([logicalId, next]): Change[] => {
    const old = before.resources.get(logicalId)
    if (!old) return []
    const inside = old.child && next.child ? flips(old.child, next.child, factsOf) : []
    const instance = after.state?.instances.get(old.path)
    if (!after.state || !instance || compare(old.vertex.exists, next.vertex.exists) === 'same') return inside

    const { condition, at } = next.vertex.resource
    const { mayGo, mayCome } = possibleFlips([then, old.vertex.resource.condition], [now, condition])
    const { file, line } = after.goal.template.locator.position(condition?.at ?? at)
    const because = [`its condition has changed (${file}:${line})`]
    const when = (held: boolean) => {
      const parts = [
        old.vertex.exists instanceof Unknown && `${nameOf(old)} was ${held}`,
        next.vertex.exists instanceof Unknown && `${nameOf(next)} is now ${!held}`,
      ]
      return `only if ${parts.filter(Boolean).join(' and ')}`
    }
    if (mayGo) {
      const prefix = next.path.slice(0, -logicalId.length - 1)
      const doubt = when(true) + (mayCome ? '; in the opposite case it is added' : '')
      return [...inside, ...removalsOf([instance], after.state, prefix, because, context).map((c) => doubted(c, doubt))]
    }
    const addition: Change = {
      logicalId: next.path,
      type: next.facts.type,
      action: 'add',
      certain: false,
      dataLoss: false,
      causes: [{ path: '', effect: 'no-interruption', because, condition: when(false) }],
      constructPath: constructPathOf(next.desired),
    }
    return mayCome ? [...inside, addition] : inside
  })
  return [...own, ...changesFromGlobals(before, after)]
}

/** Why a resource may not be there for a change to happen to; `undefined` when it is sure to be. */
export function doubtsAbout(
  before: StackPlan | undefined,
  after: StackPlan,
): (path: string, isRemoval?: boolean) => string | undefined {
  const [then, now] = [resourcesByPath(before), resourcesByPath(after)]
  return (path, isRemoval) => {
    const doubts = path.split('/').flatMap((_, n, steps) => {
      const holder = steps.slice(0, n + 1).join('/')
      const [old, next] = [then.get(holder), now.get(holder)]
      const [earlier, later] = [old && doubtOf(old.vertex), next && doubtOf(next.vertex)]
      return (isRemoval || !later ? earlier?.replace(' is true', ' was true') : later) ?? []
    })
    return doubts.join('; ') || undefined
  }
}

/** The changes between two templates, each as certain as the existence of its resource. */
export function changesBetween(before: StackPlan | undefined, after: StackPlan): Change[] {
  const doubtAbout = doubtsAbout(before, after)
  const changes = after.changes.map((change) => {
    const doubt = doubtAbout(change.logicalId, change.action === 'remove')
    return doubt ? doubted(change, doubt) : change
  })
  if (!before) return changes
  const known = new Map(Array.from(resourcesByPath(before).values(), ({ facts }) => [facts.type, facts]))
  const factsOf = (type: string) => known.get(type) as PlannedResource['facts']
  return withPossible(changes, flips(before, after, factsOf))
}
