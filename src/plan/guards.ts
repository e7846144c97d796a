import type { Source } from '../model/source.ts'
import { own } from '../model/value.ts'
import { isGuarded } from '../template/hot/environment.ts'
import { compare } from './compare.ts'
import type { Goal } from './goal.ts'
import type { Obstacle } from './plan.ts'

// What a HOT template and its environment forbid.

export function restriction(source: Source, logicalId: string, action: 'update' | 'replace'): Obstacle | undefined {
  if (!isGuarded(source, logicalId, action)) return undefined
  return {
    kind: 'stack-policy',
    message: `The environment's restricted_actions forbids this ${action === 'update' ? 'update' : 'replacement'}.`,
    official: `${action} is restricted for resource.`,
  }
}

export const IMMUTABLE = 'The following parameters are immutable and may not be updated'

/** The immutable parameters whose value would change. */
export function immutableObstacles(goal: Goal, before: () => Goal | undefined): (Obstacle & { logicalId: string })[] {
  return [...goal.document.parameters.values()].flatMap(({ name, immutable }) => {
    const old = immutable ? own(before()?.inputs.parameters, name) : undefined
    if (old === undefined || compare(old, own(goal.inputs.parameters, name)) !== 'different') return []
    const message = `The parameter ${name} is immutable, and its value would change.`
    return [{ kind: 'not-supported', logicalId: name, message, official: `${IMMUTABLE}: ${name}` }]
  })
}
