import { awsFacts } from '../../../catalog/index.ts'
import { hasUnknown, type JsonMap, own, type Props, reveal, type Scalar } from '../../../model/value.ts'
import type { Attribute, Effect, Facts, Rule } from '../../../resource/facts.ts'
import type { Handlers, ResourceType } from '../../../resource/handlers.ts'
import { tagProblems } from './tags.ts'

/** How much of an AWS type OpenStack can honour. */
interface Coverage extends Pick<Facts, 'checkUpdatePolicy'> {
  readonly type: string
  readonly properties: readonly string[]
  readonly required?: readonly string[]
  /** Properties that OpenStack honours at these values only. */
  readonly only?: { readonly [property: string]: readonly Scalar[] }
  /** Where an update does something else here than on AWS. */
  readonly changes?: { readonly [property: string]: Effect | Rule }
  readonly attributes?: readonly string[]
  /** Attributes that, unlike on AWS, a replacement may share with the old resource. */
  readonly shared?: readonly string[]
  readonly policies?: readonly string[]
  readonly validate?: (props: Props) => readonly string[]
  readonly notes?: readonly string[]
}

export type AwsType = ResourceType & { readonly honoured: readonly string[]; readonly notes?: readonly string[] }

function problemsOf(coverage: Coverage, honoured: readonly string[], props: Props): string[] {
  const refused = Object.entries(props).flatMap(([key, value]) => {
    if (value === undefined) return []
    if (!honoured.includes(key)) return [`${key} cannot be honoured on OpenStack.`]
    const allowed = own(coverage.only, key)
    const fits = !allowed || hasUnknown(value) || allowed.includes(reveal(value) as Scalar)
    return fits ? [] : [`${key} can only be ${allowed.join(' or ')} on OpenStack.`]
  })
  const missing = (coverage.required ?? []).filter((key) => props[key] === undefined)
  return [
    ...refused,
    ...missing.map((key) => `${key} is required on OpenStack.`),
    ...tagProblems(props.Tags),
    ...(coverage.validate?.(props) ?? []),
  ]
}

/** An AWS type as OpenStack serves it: AWS's own facts, narrowed to what the handlers do. */
export function defineAwsType<P>(coverage: Coverage, handlers: Handlers<P>): AwsType {
  const facts = awsFacts(coverage.type)
  if (!facts) throw new Error(`${coverage.type} is not in the catalog`)
  const honoured = [...coverage.properties, ...Object.keys(coverage.only ?? {})]
  const properties: Record<string, Facts['properties'][string]> = { ...facts.properties }
  for (const [key, change] of Object.entries(coverage.changes ?? {}))
    properties[key] = { kind: 'any', ...properties[key], change }
  const attributes = (coverage.attributes ?? []).map((key): [string, Attribute] => [
    key,
    coverage.shared?.includes(key) ? { from: [] } : (facts.attributes[key] ?? {}),
  ])
  return {
    ...facts,
    // The engine converts properties by the catalog's table before it calls a handler.
    ...(handlers as Handlers<unknown> as Handlers<JsonMap>),
    properties,
    attributes: Object.fromEntries(attributes),
    taggable: honoured.includes('Tags'),
    policies: coverage.policies ?? [],
    checkUpdatePolicy: coverage.checkUpdatePolicy,
    // A release makes room for the replacement, and unlike a delete it can be taken back.
    deleteFirst: false,
    name: handlers.release ? undefined : facts.name,
    validate: (props) => [...(facts.validate?.(props) ?? []), ...problemsOf(coverage, honoured, props)],
    honoured,
    notes: coverage.notes,
  }
}

/** For the items of a list property: the keys that OpenStack cannot honour, each as a sentence. */
export function otherKeys(property: string, items: readonly Props[], honoured: readonly string[]): string[] {
  const keys = new Set(items.flatMap((item) => Object.keys(item).filter((key) => item[key] !== undefined)))
  return [...keys]
    .filter((key) => !honoured.includes(key))
    .map((key) => `${key} in ${property} cannot be honoured on OpenStack.`)
}
