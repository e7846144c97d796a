import type { StackContext } from '../model/stack-context.ts'
import type { Desired, Instance } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { hasSecret, hasUnknown, mapValues, own, type Props, reveal, seal, Unknown, type Value } from '../model/value.ts'
import { ALL_ATTRIBUTES, ANY_ATTRIBUTE, type Attribute, type Facts } from '../resource/facts.ts'
import { Misuse } from '../template/expression.ts'
import { isInProperties, type Step } from './step.ts'

export function attributeOf(facts: Facts, name: string): Attribute | undefined {
  return name === ALL_ATTRIBUTES ? {} : (own(facts.attributes, name) ?? facts.otherAttributes)
}

export function noSuchAttribute(facts: Facts, name: string): string {
  return `${facts.type} has no attribute ${name}.${didYouMean(name, Object.keys(facts.attributes))}`
}

/** What `Ref` or `Fn::GetAtt` gives for an instance that exists. */
export function readInstance(instance: Instance, attribute: string | undefined): Value {
  const { attributes } = instance
  if (attribute === ALL_ATTRIBUTES) return attributes
  const value =
    attribute === undefined
      ? instance.physicalId
      : attributes[Object.hasOwn(attributes, attribute) ? attribute : ANY_ATTRIBUTE]
  if (value === undefined) throw new Misuse(`${instance.logicalId} has no value for the attribute ${attribute}`)
  return value
}

/** The properties that an attribute is worked out from. */
export function sourcesOf(attribute: Attribute, props: Props): Props {
  return mapValues(props, (value: Value, key) => (attribute.from?.includes(key) === false ? undefined : value))
}

function predict(attribute: Attribute | undefined, props: Props, stack: StackContext): Value | undefined {
  if (!attribute?.predict) return undefined
  const sources = sourcesOf(attribute, props)
  const value = hasUnknown(sources) ? undefined : attribute.predict(reveal(sources), stack)
  return value !== undefined && (attribute.secret || hasSecret(sources)) ? seal(value) : value
}

export interface Prospect {
  readonly path: string
  readonly facts: Facts
  readonly desired: Desired
  readonly step: Step
  /** Of a nested stack: its attributes, when its template is known. */
  readonly attributes?: Props
}

/** What `Ref` or `Fn::GetAtt` will give once a step has been taken, as far as that can be known beforehand. */
export function foresee(prospect: Prospect, name: string | undefined, stack: StackContext): Value {
  const { path, facts, desired, step, attributes } = prospect
  if (name === ALL_ATTRIBUTES) {
    if (attributes) return attributes
    const isAsItIs =
      step.kind !== 'create' && step.instance.physicalId !== undefined && !(step.kind === 'change' && step.touches)
    if (!isAsItIs && !facts.otherAttributes)
      return mapValues(facts.attributes, (_, key) => foresee(prospect, key, stack))
  }
  const attribute = name === undefined ? { ...facts.id, unique: true } : attributeOf(facts, name)
  const label = (subject: string) => (name === undefined ? subject : `${subject}.${name}`)
  const asNew = (subject: string, props: Props, fresh: boolean) =>
    predict(attribute, props, stack) ?? Unknown.named(label(subject), { fresh: fresh && attribute?.unique })

  if (name !== undefined && attributes) {
    const value = own(attributes, name)
    if (value === undefined)
      throw new Misuse(`${path} has no attribute ${name}.${didYouMean(name, Object.keys(attributes))}`)
    return value
  }
  if (step.kind === 'create') return asNew(path, desired.props, true)

  if (step.kind === 'change' && step.touches) {
    const { effect, certain, differences } = step.decision
    if (effect === 'replacement') return asNew(`new ${path}`, desired.props, certain)
    const moves = (key: string | number | undefined) => attribute?.from?.some((source) => source === key) ?? true
    const isMoved =
      name !== undefined &&
      (attribute?.from === undefined ||
        differences.some((difference) => isInProperties(difference) && moves(difference.path[0])))
    if (isMoved) return asNew(`updated ${path}`, desired.props, false)
  }
  // An instance without a physical id is imagined: it comes from the old template of an offline plan.
  const { instance } = step
  return instance.physicalId === undefined
    ? asNew(instance.id, instance.applied?.props ?? {}, true)
    : readInstance(instance, name)
}
