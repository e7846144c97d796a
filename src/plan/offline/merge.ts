import { gravity } from '../../resource/facts.ts'
import { type Cause, type Change, rankOf } from '../plan.ts'
import { labelOf } from '../wording.ts'

/** The same change, which happens only under a condition. */
export function doubted(change: Change, doubt: string | ((cause: Cause) => string | undefined)): Change {
  const causes = change.causes.map((cause) => {
    const doubts = [typeof doubt === 'string' ? doubt : doubt(cause), ...(cause.condition?.split('; ') ?? [])]
    return { ...cause, condition: [...new Set(doubts)].filter(Boolean).join('; ') }
  })
  return { ...change, certain: false, causes }
}

const propertyOf = ({ path }: Cause) => path.split(/[.[]/)[0]

/** One change for a resource, from what is expected of it and what else may happen to it. The graver leads. */
function combine(expected: Change, possible: Change): Change {
  if (expected.action === 'modify' && possible.action === 'modify') {
    const isNews = (cause: Cause) =>
      !expected.causes.some(
        (known) => propertyOf(known) === propertyOf(cause) && gravity(known.effect) >= gravity(cause.effect),
      )
    const causes = [...expected.causes, ...possible.causes.filter(isNews)]
    const leader = rankOf(possible) > rankOf(expected) ? possible : expected
    return {
      ...leader,
      dataLoss: expected.dataLoss || possible.dataLoss,
      causes: causes.sort((a, b) => gravity(b.effect) - gravity(a.effect)),
    }
  }
  const isHarmless = !possible.dataLoss && (possible.action === 'add' || possible.effect === 'no-interruption')
  const isGraver = possible.dataLoss === expected.dataLoss ? rankOf(possible) > rankOf(expected) : possible.dataLoss
  if (isHarmless || !isGraver || possible.action === expected.action) return expected
  const otherwise = (cause: Cause) => (cause.path ? cause : { ...cause, note: `otherwise: ${labelOf(expected)}` })
  return { ...possible, causes: [...possible.causes, ...expected.causes.map(otherwise)] }
}

export function withPossible(expected: readonly Change[], possible: readonly Change[]): Change[] {
  const changes = new Map(expected.map((change) => [change.logicalId, change]))
  for (const change of possible) {
    const known = changes.get(change.logicalId)
    changes.set(change.logicalId, known ? combine(known, change) : change)
  }
  return [...changes.values()]
}
