import { masked } from '../model/value.ts'
import { UNREAD_TEMPLATE } from './change.ts'
import { type Blocker, type Change, gravestFirst, type Plan } from './plan.ts'
import { changedOutputs, plansIn, type StackPlan } from './stack-plan.ts'

const OUTCOMES = [
  'not-supported',
  'replacement',
  'remove',
  'some-interruption',
  'no-interruption',
  'add',
  'move',
  'import',
] as const
export type Outcome = (typeof OUTCOMES)[number]

const COUNTED: Record<Outcome, string> = {
  'not-supported': 'not updatable',
  replacement: 'replaced',
  remove: 'removed',
  'some-interruption': 'interrupted',
  'no-interruption': 'updated in place',
  add: 'added',
  move: 'moved',
  import: 'imported',
}

/** What happens to a resource, in one word. */
export function outcomeOf({ action, effect = 'no-interruption' }: Change): Outcome {
  return action === 'modify' ? effect : action
}

function listed(ids: readonly string[]): string {
  return ids.length > 3 ? `${ids.slice(0, 3).join(', ')} and ${ids.length - 3} more` : ids.join(', ')
}

function verdictOf({ changes, blockers, outputs, unchanged, action }: Omit<Plan, 'verdict'>): string {
  const counts = OUTCOMES.flatMap((outcome) =>
    [true, false].flatMap((certain) => {
      const count = changes.filter((change) => change.certain === certain && outcomeOf(change) === outcome).length
      return count > 0 ? `${count} ${certain ? '' : 'possibly '}${COUNTED[outcome]}` : []
    }),
  )
  if (counts.length === 0 && blockers.length === 0) return outputs.length > 0 ? 'Only outputs change.' : 'No changes.'
  const tally = `${[...counts, ...(unchanged > 0 ? [`${unchanged} unchanged`] : [])].join(', ')}.`
  const lossIn = (certain: boolean, words: string) => {
    const ids = changes
      .filter((change) => change.dataLoss && change.certain === certain)
      .map(({ logicalId }) => logicalId)
    return ids.length > 0 ? `${words} in ${listed(ids)}. ` : ''
  }
  const loss = lossIn(true, 'Data loss') + lossIn(false, 'Possible data loss')
  if (blockers.length > 0)
    return `Blocked by ${listed([...new Set(blockers.map((blocker) => blocker.logicalId))])}. ${loss}${tally}`
  const isGentle =
    action === 'update' &&
    changes.every(
      (change) =>
        ['no-interruption', 'add', 'move'].includes(outcomeOf(change)) &&
        (change.certain || !change.causes.some(({ condition }) => condition?.includes(UNREAD_TEMPLATE))),
    )
  return `${loss}${isGentle && !loss ? 'No interruption. ' : ''}${tally}`
}

export function finishPlan(plan: Omit<Plan, 'verdict'>): Plan {
  const blockers = plan.blockers.map(({ kind, logicalId, message }): Blocker => ({ kind, logicalId, message }))
  const sorted = { ...plan, changes: gravestFirst(plan.changes), blockers }
  return { ...sorted, verdict: verdictOf(sorted) }
}

/** The parts of a plan that the planner's answer gives. */
export function viewOf(plan: StackPlan): Pick<Plan, 'changes' | 'blockers' | 'outputs' | 'renames' | 'unchanged'> {
  const outputs = changedOutputs(plan).map(([before, after]) => ({
    name: (after ?? before)?.name ?? '',
    before: before && masked(before.value),
    after: after && masked(after.value),
  }))
  const unchanged = plansIn(plan).reduce(
    (sum, { resources }) => sum + [...resources.values()].filter(({ change }) => !change).length,
    0,
  )
  return { changes: plan.changes, blockers: plan.obstacles, outputs, renames: plan.renames, unchanged }
}
