import { type Expression, operandsOf } from './expression.ts'
import { describeCycle, sortByNeeds } from './graph.ts'

/** Deeper than this, conditions that refer to each other would exhaust the call stack. */
const LONGEST_CONDITION_CHAIN = 100

/** Refuses conditions that could not be worked out. */
export function checkConditions(
  conditions: ReadonlyMap<string, Expression>,
  error: (name: string, reason: string) => Error,
): void {
  const needsOf = (expression: Expression): string[] =>
    expression.kind === 'condition' ? [expression.name] : operandsOf(expression).flatMap(needsOf)
  const needs = new Map(Array.from(conditions, ([name, expression]) => [name, needsOf(expression)]))
  const order = sortByNeeds(
    conditions.keys(),
    (name) => needs.get(name) ?? [],
    (cycle) => error(cycle[0] ?? '', `conditions depend on each other in a cycle: ${describeCycle(cycle)}`),
  )
  const depths = new Map<string, number>()
  for (const name of order) {
    const depth = (needs.get(name) ?? []).reduce((deepest, need) => Math.max(deepest, 1 + (depths.get(need) ?? 0)), 0)
    if (depth > LONGEST_CONDITION_CHAIN)
      throw error(name, `conditions are nested more than ${LONGEST_CONDITION_CHAIN} levels deep`)
    depths.set(name, depth)
  }
}
