import { Redactor } from '../model/redactor.ts'
import { isList, isMap, mapValues, own, type Props, Unknown, unseal, type Value } from '../model/value.ts'
import type { Path } from '../resource/conform.ts'
import { type Effect, type Facts, gravity, type Property, type Rule, type Verdict } from '../resource/facts.ts'
import { changedCases, childOf, compare, itemsOf, keysOfBoth, unmatched } from './compare.ts'

/** One changed value, and what changing it does. */
export interface Difference extends Verdict {
  readonly path: Path
  readonly before: Value | undefined
  readonly after: Value | undefined
}

export interface Decision {
  readonly effect: Effect
  readonly certain: boolean
  /** Gravest first. */
  readonly differences: readonly Difference[]
}

export const NOT_KNOWN_YET = 'the new value is not known yet, and may equal the old one'

interface Place {
  readonly path: Path
  readonly property: Property | undefined
  readonly inherited: Effect | Rule
  /** The undecided conditions under which this place is in use. */
  readonly conditions: readonly string[]
}

function isRule(change: Effect | Rule): change is Rule {
  return typeof change !== 'string'
}

const nestedChanges = new WeakMap<Property, boolean>()

/** Whether anything below a property has an effect of its own. Tables may be recursive. */
function hasNestedChange(property: Property | undefined): boolean {
  if (!property) return false
  let answer = nestedChanges.get(property)
  if (answer === undefined) {
    nestedChanges.set(property, false)
    const children = [property.items, property.otherProperties, ...Object.values(property.properties ?? {})]
    answer = children.some((child) => child?.change !== undefined || hasNestedChange(child))
    nestedChanges.set(property, answer)
  }
  return answer
}

/** The gravest effect declared anywhere below a property. */
function worstBelow(property: Property | undefined, seen = new Set<Property>()): Effect {
  if (!property || seen.has(property)) return 'no-interruption'
  seen.add(property)
  const children = [property.items, property.otherProperties, ...Object.values(property.properties ?? {})]
  const { change = 'no-interruption' } = property
  return children
    .map((child) => worstBelow(child, seen))
    .reduce((a, b) => (gravity(b) > gravity(a) ? b : a), isRule(change) ? change.worst : change)
}

const MOST_CASES = 3

/** Of two values from a mapping whose key is not known: the entries that differ. */
function byCase(
  before: Value | undefined,
  after: Value | undefined,
): { before: Value | undefined; after: Value | undefined; doubt?: string } | undefined {
  const [old, next] = [before, after].map((side) => (side instanceof Unknown ? side.cases : undefined))
  if (!old || old.key !== next?.key) return undefined
  const { changed } = changedCases(old, next)
  const entries = (values: Props) =>
    mapValues(values, (value: Value, key) => (changed.includes(key) ? value : undefined))
  const rest = changed.length > MOST_CASES ? ` or one of ${changed.length - MOST_CASES} more` : ''
  const subject = /^\$\{[\w:]+\}$/.test(old.key) ? old.key.slice(2, -1) : "the mapping's key"
  return {
    before: entries(old.values),
    after: entries(next.values),
    doubt: `only if ${subject} is ${changed.slice(0, MOST_CASES).join(' or ')}${rest}`,
  }
}

class Differ {
  readonly found: Difference[] = []
  readonly #context: () => { previous: Props; next: Props; updatePolicy: Props }

  constructor(previous: Props, next: Props, updatePolicy: Props) {
    this.#context = () => ({ previous: unseal(previous), next: unseal(next), updatePolicy: unseal(updatePolicy) })
  }

  visit(before: Value | undefined, after: Value | undefined, place: Place): void {
    const likeness = compare(before, after, place.property)
    if (likeness === 'same') return
    const change = place.property?.change ?? place.inherited
    const here = { ...place, inherited: change }
    if (this.#visitBranches(before, after, here)) return
    if (!isRule(change) && this.#visitParts(before, after, here)) return

    const open = (value: Value | undefined) => (value === undefined ? value : unseal(value))
    const answer = isRule(change)
      ? change.decide({ before: open(before), after: open(after), ...this.#context() })
      : change
    if (answer === 'unchanged') return
    let verdict: Verdict = typeof answer === 'string' ? { effect: answer } : answer
    if (!isRule(change) && (before instanceof Unknown || after instanceof Unknown)) {
      const effect = worstBelow(place.property)
      if (gravity(effect) > gravity(verdict.effect))
        verdict = { effect, condition: 'it depends on which part of the value changes' }
    }
    const { doubt = NOT_KNOWN_YET, ...shown } = byCase(before, after) ?? { before, after }
    const doubts = [...place.conditions, verdict.condition, likeness === 'maybe' && doubt].filter(Boolean)
    this.found.push({ ...verdict, condition: doubts.join('; ') || undefined, path: place.path, ...shown })
  }

  /** Follows each side of a condition that cannot be decided, so that an edit inside one branch is seen as that edit. */
  #visitBranches(before: Value | undefined, after: Value | undefined, place: Place): boolean {
    const [old, next] = [before, after].map((side) => (side instanceof Unknown ? side.choice : undefined))
    const choice = next ?? old
    if (!choice) return false
    const { condition, label } = choice
    // An edited condition comes by twice: as it is now, and then as it was.
    const tense = place.conditions.some((known) => known.startsWith(`only if ${label} is `)) && !next ? 'was' : 'is'
    const branches = (['whenTrue', 'whenFalse'] as const).map((branch) => {
      const when = `only if ${label} ${tense} ${branch === 'whenTrue'}`
      return [old?.condition === condition ? old[branch] : before, next ? next[branch] : after, when] as const
    })
    for (const [a, b, when] of branches) this.visit(a, b, { ...place, conditions: [...place.conditions, when] })
    return true
  }

  /** Goes into maps and lists, to name the very value that changed. False when they are better seen whole. */
  #visitParts(before: Value | undefined, after: Value | undefined, place: Place): boolean {
    const { path, property } = place
    const mustDescend = hasNestedChange(property)
    const start = this.found.length
    const empty = isMap(before ?? after) ? {} : []
    const [a, b] = mustDescend ? [before ?? empty, after ?? empty] : [before, after]
    if (isMap(a) && isMap(b)) {
      for (const key of keysOfBoth(a, b)) {
        this.visit(own(a, key), own(b, key), { ...place, path: [...path, key], property: childOf(property, key) })
      }
    } else if (isList(a) && isList(b) && (mustDescend || a.length === b.length)) {
      const [gone, added] = property?.unordered ? unmatched(a, b, itemsOf(property)) : [a, b]
      for (let n = 0; n < Math.max(gone.length, added.length); n++) {
        const index = !property?.unordered
          ? n
          : n < added.length
            ? b.indexOf(added[n] as Value)
            : a.indexOf(gone[n] as Value)
        this.visit(gone[n], added[n], { ...place, path: [...path, index], property: itemsOf(property) })
      }
    } else return false
    return this.found.length > start || (before !== undefined && after !== undefined)
  }
}

/** The gravest of several differences decides. It is certain when any difference of that gravity is. */
export function conclude(found: readonly Difference[]): Decision | undefined {
  const weight = ({ effect, condition }: Difference) => gravity(effect) * 2 + (condition ? 0 : 1)
  const differences = found.toSorted((a, b) => weight(b) - weight(a))
  const [gravest] = differences
  return gravest && { effect: gravest.effect, certain: gravest.condition === undefined, differences }
}

/**
 * What it does to a resource to go from one set of properties to another; `undefined` when they are equal.
 * The plan, the change sets, the engine and the parity page all ask this one function.
 */
export function decide(facts: Facts, previous: Props, next: Props, updatePolicy: Props = {}): Decision | undefined {
  const differ = new Differ(previous, next, updatePolicy)
  for (const key of keysOfBoth(previous, next)) {
    if (own(previous, key) === own(next, key)) continue
    const place: Place = { path: [key], property: childOf(facts, key), inherited: 'replacement', conditions: [] }
    differ.visit(own(previous, key), own(next, key), place)
  }
  const replaceInstead = (difference: Difference): Difference =>
    gravity(difference.effect) < gravity('replacement')
      ? { ...difference, effect: 'replacement', note: `${facts.type} has no update of its own` }
      : difference
  const found = facts.updatable ? differ.found : differ.found.map(replaceInstead)
  if (!found.some(({ note, condition }) => note ?? condition)) return conclude(found)
  // Rules see secrets opened, and may quote a value.
  const redactor = new Redactor()
  redactor.learn([previous, next, updatePolicy])
  const clean = (text: string | undefined) => text && redactor.redact(text)
  return conclude(
    found.map((difference) => ({
      ...difference,
      note: clean(difference.note),
      condition: clean(difference.condition),
    })),
  )
}
