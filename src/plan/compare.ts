import {
  type Cases,
  fingerprint,
  HOLE_END,
  HOLE_START,
  hasUnknown,
  isList,
  isMap,
  isScalar,
  own,
  Secret,
  someLeaf,
  Unknown,
  type Value,
} from '../model/value.ts'
import type { Property } from '../resource/facts.ts'

/** `maybe`: it depends on something that is not known yet. */
export type Likeness = 'same' | 'maybe' | 'different'

export const EXACT: Property = { kind: 'any', exact: true }

export function childOf(
  property: Pick<Property, 'properties' | 'otherProperties' | 'exact'> | undefined,
  key: string,
): Property | undefined {
  return own(property?.properties, key) ?? property?.otherProperties ?? (property?.exact ? EXACT : undefined)
}

export function itemsOf(property: Property | undefined): Property | undefined {
  return property?.items ?? (property?.exact ? EXACT : undefined)
}

export function keysOfBoth(a: object, b: object): string[] {
  const keys = Object.keys(a)
  for (const key of Object.keys(b)) if (!Object.hasOwn(a, key)) keys.push(key)
  return keys
}

function worstOf<T>(items: readonly T[], likeness: (item: T, n: number) => Likeness): Likeness {
  let result: Likeness = 'same'
  for (let n = 0; n < items.length; n++) {
    const next = likeness(items[n] as T, n)
    if (next === 'different') return next
    if (next === 'maybe') result = next
  }
  return result
}

const HOLE = new RegExp(`${HOLE_START}[^${HOLE_END}]*${HOLE_END}`, 'g')

/** Two texts differ for sure when they have the same holes, or when their known ends do not fit each other. */
function compareTexts(a: string, b: string): Likeness {
  if (a === b) return 'same'
  if (a.match(HOLE)?.join() === b.match(HOLE)?.join()) return 'different'
  const [[headA = '', ...restA], [headB = '', ...restB]] = [a.split(HOLE), b.split(HOLE)]
  const [tailA, tailB] = [restA.at(-1) ?? headA, restB.at(-1) ?? headB]
  const headsFit = headA.startsWith(headB) || headB.startsWith(headA)
  const tailsFit = tailA.endsWith(tailB) || tailB.endsWith(tailA)
  return headsFit && tailsFit ? 'maybe' : 'different'
}

/** The keys for which a mapping gave a value that it no longer gives. A key that is new cannot have been in use. */
export function changedCases(before: Cases, after: Cases): { changed: string[]; all: number } {
  const keys = Object.keys(before.values)
  const changed = keys.filter((key) => compare(own(before.values, key), own(after.values, key)) !== 'same')
  return { changed, all: keys.length }
}

function compareUnknown(a: Value | undefined, b: Value | undefined, property: Property | undefined): Likeness {
  if (a instanceof Unknown && b instanceof Unknown) {
    if (a.text === b.text) return 'same'
    if (a.cases && a.cases.key === b.cases?.key) {
      const { changed, all } = changedCases(a.cases, b.cases)
      return changed.length === 0 ? 'same' : changed.length === all ? 'different' : 'maybe'
    }
    if (a.choice && a.choice.condition === b.choice?.condition) {
      const whenTrue = compare(a.choice.whenTrue, b.choice.whenTrue, property)
      return whenTrue === compare(a.choice.whenFalse, b.choice.whenFalse, property) ? whenTrue : 'maybe'
    }
  }
  const [unknown, other] = b instanceof Unknown ? [b, a] : [a as Unknown, b]
  if (unknown.fresh) return 'different'
  if (unknown.choice) {
    const { whenTrue, whenFalse } = unknown.choice
    const outcomes = [whenTrue, whenFalse].map((branch) => compare(branch, other, property))
    return outcomes[0] === outcomes[1] ? (outcomes[0] ?? 'maybe') : 'maybe'
  }
  if (other === undefined) return 'different'
  if (other instanceof Unknown) return compareTexts(unknown.text, other.text)
  return typeof other === 'object' ? 'maybe' : compareTexts(unknown.text, String(other))
}

/** Like `fingerprint`, and also blind to the order of the lists that the table calls unordered. */
export function canonical(value: Value | undefined, property: Property | undefined): string {
  if (property && isList(value)) {
    const items = value.map((item) => canonical(item, property.items))
    return `[${(property.unordered ? items.sort() : items).join(', ')}]`
  }
  if (!property || !isMap(value)) return fingerprint(value)
  const keys = Object.keys(value).sort()
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${canonical(value[key], childOf(property, key))}`).join(', ')}}`
}

/** The items of two unordered lists that have no equal in the other. */
export function unmatched(a: readonly Value[], b: readonly Value[], items: Property | undefined): [Value[], Value[]] {
  const spare = new Map<string, Value[]>()
  for (const item of a) {
    const key = canonical(item, items)
    const equals = spare.get(key)
    if (equals) equals.push(item)
    else spare.set(key, [item])
  }
  const added = b.filter((item) => spare.get(canonical(item, items))?.pop() === undefined)
  return [[...spare.values()].flat(1) as Value[], added]
}

function compareLists(before: readonly Value[], after: readonly Value[], property: Property | undefined): Likeness {
  const inOrder = (a: readonly Value[], b: readonly Value[]): Likeness => {
    if (a.length === b.length) return worstOf(a, (item, n) => compare(item, b[n], itemsOf(property)))
    const mayVanish = (item: Value) => item instanceof Unknown && item.choice !== undefined
    return unmatched(a, b, property?.items).flat().some(mayVanish) ? 'maybe' : 'different'
  }
  const likeness = inOrder(before, after)
  if (likeness === 'same' || !property?.unordered) return likeness
  const [gone, added] = unmatched(before, after, property.items)
  const rest = inOrder(gone, added)
  const isFresh = someLeaf(added, (leaf) => leaf instanceof Unknown && leaf.fresh)
  const mayPairUp = gone.length > 1 && gone.length === added.length && !isFresh && hasUnknown([gone, added])
  return rest === 'different' && mayPairUp ? 'maybe' : rest
}

/** Whether two resolved values mean the same to a resource. As on AWS, 30 equals "30". */
export function compare(before: Value | undefined, after: Value | undefined, property?: Property): Likeness {
  if (before === after) return 'same'
  if (before instanceof Secret) return compare(before.reveal(), after, property)
  if (after instanceof Secret) return compare(before, after.reveal(), property)
  if (before instanceof Unknown || after instanceof Unknown) return compareUnknown(before, after, property)
  if (isList(before) && isList(after)) return compareLists(before, after, property)
  if (isMap(before) && isMap(after)) {
    return worstOf(keysOfBoth(before, after), (key) => {
      const old = own(before, key)
      const next = own(after, key)
      return old === next ? 'same' : compare(old, next, childOf(property, key))
    })
  }
  if (!isScalar(before) || !isScalar(after) || property?.exact) return 'different'
  return String(before) === String(after) ? 'same' : 'different'
}
