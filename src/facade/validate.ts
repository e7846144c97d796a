import { Outside, pendingAnswer } from '../engine/outside.ts'
import type { Source } from '../model/source.ts'
import type { LookupKind } from '../model/stack-context.ts'
import type { Props } from '../model/value.ts'
import { ungiven, withUnknown } from '../plan/offline/guesses.ts'
import { NOWHERE } from '../plan/offline/imagine.ts'
import { planDefinition } from '../plan/planner.ts'
import type { StackPlan } from '../plan/stack-plan.ts'
import { documentReader } from './documents.ts'
import { checkDeclared } from './offline.ts'
import type { Workspace } from './workspace.ts'

/** Plans a template from nothing under a target, asking the world nothing. A parameter without a value is unknown. */
export async function validate(
  { registry }: Workspace,
  target: string,
  source: Source,
  given: Props,
  answers: Props,
): Promise<StackPlan> {
  const read = documentReader()
  const document = read(source)
  checkDeclared([document], given)
  const parameters = withUnknown(document, given, ungiven([document], given).open)
  const lookup = async (kind: LookupKind, key: string) => pendingAnswer(kind, key)
  const world = new Outside({ read, lookup, type: (name) => registry.type(target, name) }, answers)
  const stack = { ...NOWHERE, binding: { ...NOWHERE.binding, target } }
  return (await world.settle(() =>
    planDefinition(
      { source, parameters, given: [], tags: {}, settings: {} },
      stack,
      { world, lookupBefore: pendingAnswer, exports: new Map() },
      { state: undefined, prefix: '' },
    ),
  )) as StackPlan
}
