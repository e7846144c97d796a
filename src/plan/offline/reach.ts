import { type Expression, operandsOf } from '../../template/expression.ts'
import type { ResourceTemplate, Template } from '../../template/template.ts'
import { isSameExpression } from '../causes.ts'
import { compare } from '../compare.ts'
import type { Goal } from '../goal.ts'
import { mayNameFile } from '../local-paths.ts'
import type { Comparison } from './answer.ts'

// What an edit can reach, whatever the parameters are.

/** The parameters and resources that expressions name, directly or through conditions. */
export function namesIn(expressions: readonly (Expression | undefined)[], { conditions }: Template): Set<string> {
  const found = new Set<string>()
  const followed = new Set<string>()
  const visit = (expression: Expression | undefined): void => {
    if (!expression || expression.kind === 'literal') return
    if (expression.kind === 'parameter') found.add(expression.name)
    if (expression.kind === 'resource') found.add(expression.logicalId)
    if (expression.kind === 'condition' && !followed.has(expression.name)) {
      followed.add(expression.name)
      visit(conditions.get(expression.name))
    }
    for (const operand of expression.kind === 'map' ? expression.entries.values() : operandsOf(expression))
      visit(operand)
  }
  for (const expression of expressions) visit(expression)
  return found
}

function partsOf(resource: ResourceTemplate | undefined): (Expression | undefined)[] {
  const { condition, properties, metadata, deletionPolicy, replacePolicy, updatePolicy } = resource ?? {}
  return [condition, properties, metadata, deletionPolicy, replacePolicy, updatePolicy]
}

function isEdited(old: ResourceTemplate | undefined, next: ResourceTemplate | undefined): boolean {
  if (!old || old.type !== next?.type || mayNameFile(next)) return true
  const parts = partsOf(next)
  return partsOf(old).some((part, n) => !isSameExpression(part, parts[n]))
}

/** Whether all that stands around the resources is the same, so that an untouched resource means what it meant. */
function hasSameFrame(old: Goal, next: Goal): boolean {
  const [conditions, parameters] = [old.template.conditions, old.document.parameters]
  return (
    compare(old.definition.tags, next.definition.tags) === 'same' &&
    isSameExpression(old.template.mappings, next.template.mappings) &&
    [...next.template.conditions].every(([name, test]) => isSameExpression(conditions.get(name) ?? test, test)) &&
    [...next.document.parameters].every(([name, { type }]) => (parameters.get(name)?.type ?? type) === type)
  )
}

/** A set, with all that its members lead to. */
function closure(start: Iterable<string>, next: (name: string) => Iterable<string> | undefined): Set<string> {
  const found = new Set(start)
  for (const name of found) for (const other of next(name) ?? []) found.add(other)
  return found
}

/** Whether the plan could be another at other values of these parameters. */
export function restsOn({ before, after }: Comparison, parameters: ReadonlySet<string>): boolean {
  if (parameters.size === 0) return false
  const goals = before ? [before.goal, after.goal] : [after.goal]
  // Loops and includes leave no trace of the parameters that they read.
  if (goals.some(({ document }) => document.transforms.length > 0 || /(Fn::|!)Transform/.test(document.source.text)))
    return true

  const isFramed = before !== undefined && hasSameFrame(before.goal, after.goal)
  const edited = after.changes.map(({ logicalId }) => logicalId)
  const [uses, users] = [new Map<string, string[]>(), new Map<string, string[]>()]
  for (const id of new Set(goals.flatMap(({ template }) => [...template.resources.keys()]))) {
    const differs = !isFramed || isEdited(before.goal.template.resources.get(id), after.goal.template.resources.get(id))
    if (differs) edited.push(id)
    const versions = differs ? goals : [after.goal]
    const names = versions.flatMap(({ template }) => [...namesIn(partsOf(template.resources.get(id)), template)])
    uses.set(id, names)
    for (const name of names) if (!users.get(name)?.push(id)) users.set(name, [id])
  }
  const reached = closure(
    closure(edited, (id) => users.get(id)),
    (id) => uses.get(id),
  )
  return [...parameters].some((name) => reached.has(name))
}
