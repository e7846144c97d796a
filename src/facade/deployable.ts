import { InputError } from '../model/errors.ts'
import { Unknown } from '../model/value.ts'
import { evaluatorOf, symbolically } from '../plan/goal.ts'
import type { Moves } from '../plan/moves.ts'
import type { StackPlan } from '../plan/stack-plan.ts'

/** Throws for what can be planned offline, but cannot be carried out as the template or the request says. */
export function checkDeployable(plans: readonly StackPlan[], moves: Moves | undefined): void {
  for (const { goal } of plans) {
    const { macros, assertions, locator } = goal.template
    const [macro] = macros
    if (macro)
      throw locator.error(
        macro.at,
        `anneal cannot run the transform ${macro.name}; expand the template first`,
        `No transform named ${macro.name} found.`,
      )

    const evaluator = evaluatorOf(goal, symbolically)
    for (const { rule, when, test } of goal.inputs.stack.binding.target === 'sandbox' ? [] : assertions) {
      const truths = evaluator.truth(when) === false ? [] : [evaluator.truth(when), evaluator.truth(test)]
      const name = truths
        .map((truth) => truth instanceof Unknown && /Fn::(RefAll|ValueOfAll|ValueOf)/.exec(truth.text)?.[0])
        .find(Boolean)
      if (name)
        throw locator.error(
          test.at,
          `the rule ${rule} cannot be checked, since ${name} is not supported; take that assertion out`,
        )
    }
  }
  const prefixes = new Set(plans.map(({ prefix }) => prefix))
  const unplaced = Object.keys(moves ?? {}).find(
    (path) => !prefixes.has(path.slice(0, Math.max(path.lastIndexOf('/'), 0))),
  )
  if (unplaced) throw new InputError(`cannot move ${unplaced}: there is no such nested stack`)
}
