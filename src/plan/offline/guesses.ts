import { mapValues, own, type Props, Unknown, type Value } from '../../model/value.ts'
import { type Expression, operandsOf } from '../../template/expression.ts'
import { completeParameters } from '../../template/parameters.ts'
import type { Document, Parameter, ResourceTemplate, Template } from '../../template/template.ts'
import { expressionAt } from '../desired.ts'
import type { Cause, Change } from '../plan.ts'
import type { StackPlan } from '../stack-plan.ts'

// With no stack to ask, the value of a parameter that is not given is a guess.

/** The parameters that are not given: `open` lack a default in some version of the template, and `defaulted` do not. */
export function ungiven(documents: readonly Document[], given: Props): { open: Set<string>; defaulted: Set<string> } {
  const all = documents
    .flatMap(({ parameters }) => [...parameters.values()])
    .filter(({ name }) => own(given, name) === undefined)
  const open = new Set(all.filter((parameter) => parameter.default === undefined).map(({ name }) => name))
  return { open, defaulted: new Set(all.map(({ name }) => name).filter((name) => !open.has(name))) }
}

/** Of the given values, those that a template declares, and a stand-in for each of `names` that it declares. */
export function valuesFor<T extends Value>(
  { parameters }: Document,
  given: { readonly [name: string]: T | undefined },
  names: ReadonlySet<string>,
  standIn: (parameter: Parameter) => T,
): Record<string, T> {
  return mapValues(Object.fromEntries(parameters), (parameter, name) =>
    names.has(name) ? standIn(parameter) : own(given, name),
  )
}

export function withUnknown(document: Document, given: Props, names: ReadonlySet<string>): Props {
  const unknown = ({ name, type }: Parameter) => Unknown.named(type.includes('::Value<') ? `ssm ${name}` : name)
  return completeParameters(document, valuesFor<Value>(document, given, names, unknown))
}

function parametersIn(expressions: readonly (Expression | undefined)[], { conditions }: Template): Set<string> {
  const found = new Set<string>()
  const seen = new Set<string>()
  const visit = (expression: Expression | undefined): void => {
    if (!expression || expression.kind === 'literal') return
    if (expression.kind === 'parameter') found.add(expression.name)
    else if (expression.kind !== 'condition') for (const operand of operandsOf(expression)) visit(operand)
    else if (!seen.has(expression.name)) {
      seen.add(expression.name)
      visit(conditions.get(expression.name))
    }
  }
  for (const expression of expressions) visit(expression)
  return found
}

function partsOf(resource: ResourceTemplate): (Expression | undefined)[] {
  const { condition, properties, metadata, deletionPolicy, replacePolicy, updatePolicy } = resource
  return [condition, properties, metadata, deletionPolicy, replacePolicy, updatePolicy]
}

/** Whether other values of these parameters could give a template other resources or outputs. */
export function restsOn({ goal: { template, document } }: StackPlan, names: ReadonlySet<string>): boolean {
  if (names.size === 0) return false
  // Loops and includes leave no trace of the parameters that they read.
  if (document.transforms.length > 0 || /(Fn::|!)Transform/.test(document.source.text)) return true
  const outputs = template.outputs.flatMap(({ value, condition, exportName }) => [value, condition, exportName])
  const used = parametersIn([...[...template.resources.values()].flatMap(partsOf), ...outputs], template)
  return [...used].some((name) => names.has(name))
}

/** Says which defaults have to be overridden for a cause to arise. */
export function overrideBehind(
  plans: readonly StackPlan[],
  names: ReadonlySet<string>,
  change: Change,
  cause: Cause,
): string {
  const [logicalId = '', nested] = change.logicalId.split('/')
  const property = nested === undefined ? (cause.path.split(/[.[]/)[0] ?? '') : 'Parameters'
  const used = plans.flatMap(({ goal: { template } }) => {
    const resource = template.resources.get(logicalId)
    const value = resource && expressionAt(resource.properties, [property])
    return [...parametersIn([resource?.condition, value === resource?.properties ? undefined : value], template)]
  })
  const suspects = [...new Set(used)].filter((name) => names.has(name))
  return `only if ${suspects.length > 0 && suspects.length <= 4 ? suspects.join(' or ') : 'a parameter'} is not at its default`
}
