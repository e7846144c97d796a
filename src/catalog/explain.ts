import { InputError } from '../model/errors.ts'
import { didYouMean } from '../model/suggest.ts'
import { own } from '../model/value.ts'
import { type Effect, type Facts, gravity, type Property, type PropertyKind } from '../resource/facts.ts'

export interface ExplainedProperty {
  /** Dotted. A list's items have no step of their own; `*` is any key of a map. */
  readonly path: string
  readonly kind: PropertyKind
  readonly required: boolean
  /** With a `rule`, the worst that can happen. */
  readonly effect: Effect
  /** How the effect comes about or depends on the values, in words. */
  readonly rule?: string
  readonly source?: string
}

export interface Explanation {
  readonly type: string
  readonly rows: readonly ExplainedProperty[]
  /** What holds for the type as a whole, each a sentence. */
  readonly traits: readonly string[]
  readonly attributes: readonly string[]
}

type Members = Pick<Property, 'properties' | 'otherProperties'>

const FREE: Property = { kind: 'any' }

interface Place {
  readonly path: readonly string[]
  readonly property: Property
  /** The nearest property on the path that says what a change does. */
  readonly decider: Property | undefined
}

function membersBelow(property: Property): Members {
  return property.items ? membersBelow(property.items) : property
}

function enter(parent: Place | undefined, key: string, property: Property): Place {
  // A rule decides for the whole value, whatever the properties inside it say.
  const isRuled = typeof parent?.decider?.change === 'object'
  const decider = !isRuled && property.change !== undefined ? property : parent?.decider
  return { path: [...(parent?.path ?? []), key], property, decider }
}

function children(parent: Place | undefined, { properties = {}, otherProperties }: Members): Place[] {
  const named = Object.entries(properties).map(([key, property]) => enter(parent, key, property))
  const saysMore = otherProperties && (parent === undefined || otherProperties.change !== undefined)
  return saysMore ? [...named, enter(parent, '*', otherProperties)] : named
}

/** The places below one whose effect is their own. Tables may be recursive or shared: a barren one is searched once. */
function exceptionsBelow(place: Place, searched = new Set<unknown>()): Place[] {
  const members = membersBelow(place.property)
  const table = members.properties ?? members.otherProperties
  if (searched.has(table)) return []
  searched.add(table)
  const found = children(place, members).flatMap((child) => [
    ...(child.decider === place.decider ? [] : [child]),
    ...exceptionsBelow(child, searched),
  ])
  if (found.length > 0) searched.delete(table)
  return found
}

function locate(facts: Facts, path: string): Place {
  const steps = path.split(/[.[\]/]+/).filter((step) => step !== '' && !/^\d+$/.test(step))
  let place: Place | undefined
  for (const step of steps) {
    const { properties = {}, otherProperties } = place ? membersBelow(place.property) : facts
    const property = own(properties, step) ?? otherProperties ?? (place?.property.kind === 'any' ? FREE : undefined)
    if (!property) {
      const missing = [...(place?.path ?? []), step].join('.')
      throw new InputError(`${facts.type} has no property ${missing}.${didYouMean(step, Object.keys(properties))}`)
    }
    place = enter(place, step, property)
  }
  if (!place) throw new InputError(`"${path}" is not a property's name.`)
  return place
}

function row(facts: Facts, { path, property, decider }: Place): ExplainedProperty {
  const { change = 'replacement', source } = decider ?? {}
  const { worst, summary } = typeof change === 'string' ? { worst: change, summary: change } : change
  const described = { path: path.join('.'), kind: property.kind, required: property.required ?? false, source }
  if (!facts.updatable && gravity(worst) < gravity('replacement')) return { ...described, effect: 'replacement' }
  return { ...described, effect: worst, rule: summary === worst ? undefined : summary }
}

function traitsOf(facts: Facts): string[] {
  return [
    !facts.updatable && 'It has no update of its own, so any change replaces it.',
    facts.deleteFirst && 'A replacement deletes the old one before it makes the new one.',
    facts.name && 'Two cannot share a name, so one that the template names cannot be replaced under that name.',
    facts.stateful &&
      `${facts.stateful === true ? 'It holds' : 'Depending on its properties, it holds'} data, which deleting or replacing it destroys.`,
    facts.snapshots && 'It honours the Snapshot policy.',
    facts.taggable && "The stack's tags spread to it.",
    facts.policies?.length && `Its update and creation policies are ${facts.policies.join(', ')}.`,
  ].filter((trait) => typeof trait === 'string')
}

/**
 * What changing each property of a type does: every top-level one, and the nested ones that differ from their parent.
 * With a path, that property, the ones directly inside it, and the deeper ones that differ.
 */
export function explain(facts: Facts, propertyPath?: string): Explanation {
  const start = propertyPath === undefined ? undefined : locate(facts, propertyPath)
  const listed = children(start, start ? membersBelow(start.property) : facts)
  const places = [...(start ? [start] : []), ...listed.flatMap((place) => [place, ...exceptionsBelow(place)])]
  return {
    type: facts.type,
    rows: places.map((place) => row(facts, place)),
    traits: traitsOf(facts),
    attributes: Object.keys(facts.attributes),
  }
}
