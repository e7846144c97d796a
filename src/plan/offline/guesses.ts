import { mapValues, own, type Props, Unknown, type Value } from '../../model/value.ts'
import { completeParameters } from '../../template/parameters.ts'
import type { Document, Parameter } from '../../template/template.ts'
import { expressionAt } from '../desired.ts'
import type { Cause, Change } from '../plan.ts'
import type { StackPlan } from '../stack-plan.ts'
import { namesIn } from './reach.ts'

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
    return [...namesIn([resource?.condition, value === resource?.properties ? undefined : value], template)]
  })
  const suspects = [...new Set(used)].filter((name) => names.has(name))
  return `only if ${suspects.length > 0 && suspects.length <= 4 ? suspects.join(' or ') : 'a parameter'} is not at its default`
}
