import type { Blocker, Plan } from '../plan.ts'
import { plansIn, type StackPlan } from '../stack-plan.ts'
import { viewOf } from '../view.ts'
import { changesBetween, doubtsAbout, resourcesByPath } from './existence.ts'
import { overrideBehind } from './guesses.ts'
import { doubted, withPossible } from './merge.ts'

/** The old template planned from nothing, and the new one planned against what that would leave. */
export interface Comparison {
  readonly before: StackPlan | undefined
  readonly after: StackPlan
}

type Suspect = Blocker & { readonly doubt: string | undefined }

function suspectsIn({ before, after }: Comparison): Suspect[] {
  const doubtAbout = doubtsAbout(before, after)
  const rewrites = ({ goal }: StackPlan) => goal.template.macros.some(({ name }) => !name.startsWith('AWS::'))
  const byMacro = plansIn(after).some(rewrites) ? 'unless a transform changes that' : undefined
  return after.obstacles.map((obstacle) => ({ ...obstacle, doubt: doubtAbout(obstacle.logicalId) ?? byMacro }))
}

const isAlike = (a: Blocker, b: Blocker) =>
  a.kind === b.kind && a.logicalId === b.logicalId && (a.kind !== 'invalid-property' || a.message === b.message)

/** A blocker has to hold whatever the parameters are. A property that is wrong at the defaults is wrong. */
function suspectsOf(main: Comparison, other: Comparison | undefined): Suspect[] {
  const found = suspectsIn(main)
  if (!other) return found
  const others = suspectsIn(other)
  const holdsAlways = (suspect: Suspect) =>
    suspect.kind === 'invalid-property' || others.some((twin) => isAlike(suspect, twin) && !twin.doubt)
  return [
    ...found.map((suspect) => ({
      ...suspect,
      doubt: suspect.doubt ?? (holdsAlways(suspect) ? undefined : 'if the parameters are at their defaults'),
    })),
    ...others
      .filter((suspect) => !found.some((twin) => isAlike(suspect, twin)))
      .map((suspect) => ({ ...suspect, doubt: suspect.doubt ?? 'only if a parameter is not at its default' })),
  ]
}

/** One plan from the comparison at the defaults and, if there is one, that with the `defaulted` parameters unknown. */
export function answerOf(
  main: Comparison,
  other: Comparison | undefined,
  defaulted: ReadonlySet<string>,
): Omit<Plan, 'verdict' | 'action'> {
  const view = viewOf(main.after)
  const plans = [other?.after, other?.before].filter((plan) => plan !== undefined)
  const possible = (other ? changesBetween(other.before, other.after) : []).map((change) =>
    doubted(change, (cause) => overrideBehind(plans, defaulted, change, cause)),
  )
  const changes = withPossible(changesBetween(main.before, main.after), possible)
  const changed = new Set(changes.map(({ logicalId }) => logicalId))
  const suspects = suspectsOf(main, other)
  return {
    ...view,
    changes,
    blockers: suspects.filter(({ doubt }) => !doubt),
    unchanged: [...resourcesByPath(main.after).keys()].filter((path) => !changed.has(path)).length,
    notes: suspects.flatMap(({ logicalId, kind, message, doubt }) =>
      doubt ? `${logicalId} blocks the update (${kind}) ${doubt}. ${message}` : [],
    ),
  }
}
