import { Unknown } from '../../model/value.ts'
import type { Evaluator } from '../../template/evaluate.ts'
import type { Expression } from '../../template/expression.ts'

/** Whether a condition holds, given which of its undecided comparisons do. */
type Formula = (holds: (comparison: string) => boolean) => boolean

/** Past this many comparisons, trying every outcome takes too long. */
const MOST_COMPARISONS = 12

function formulaOf(evaluator: Evaluator, test: Expression | undefined, comparisons: Set<string>): Formula {
  const truth = evaluator.truth(test)
  if (!test || !(truth instanceof Unknown)) return () => truth === true
  if (test.kind === 'condition') return formulaOf(evaluator, evaluator.template.conditions.get(test.name), comparisons)
  const connective =
    test.kind === 'call' ? /^(?:Fn::)?(and|or|not)$/i.exec(test.fn.name)?.[1]?.toLowerCase() : undefined
  if (test.kind !== 'call' || !connective) {
    comparisons.add(truth.text)
    return (holds) => holds(truth.text)
  }
  const parts = test.args.map((operand) => formulaOf(evaluator, operand, comparisons))
  if (connective === 'or') return (holds) => parts.some((part) => part(holds))
  return (holds) => parts.every((part) => part(holds)) === (connective === 'and')
}

/** Whether going from one condition to another can take a resource away, and whether it can bring one. */
export function possibleFlips(
  before: readonly [Evaluator, Expression | undefined],
  after: readonly [Evaluator, Expression | undefined],
): { mayGo: boolean; mayCome: boolean } {
  const comparisons = new Set<string>()
  const [held, holds] = [formulaOf(...before, comparisons), formulaOf(...after, comparisons)]
  if (comparisons.size > MOST_COMPARISONS) return { mayGo: true, mayCome: true }
  const names = [...comparisons]
  const flips = { mayGo: false, mayCome: false }
  for (let outcome = 0; outcome < 2 ** names.length; outcome++) {
    const isTrue = (name: string) => ((outcome >> names.indexOf(name)) & 1) === 1
    if (held(isTrue) !== holds(isTrue)) flips[held(isTrue) ? 'mayGo' : 'mayCome'] = true
  }
  return flips
}
