import { InputError } from '../model/errors.ts'
import type { Desired, Instance } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { fingerprint, own } from '../model/value.ts'
import { compare, keysOfBoth } from './compare.ts'

export type Moves = { readonly [oldPath: string]: string }

export function pathOf(prefix: string, logicalId: string): string {
  return prefix ? `${prefix}/${logicalId}` : logicalId
}

function split(path: string): [prefix: string, logicalId: string] {
  const slash = path.lastIndexOf('/')
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)]
}

/** The new logical id by the old one, for the stack at `prefix`. A move that has already happened is left out. */
export function movesWithin(
  prefix: string,
  moves: Moves | undefined,
  instances: Iterable<Instance>,
  wanted?: ReadonlyMap<string, unknown>,
): Map<string, string> {
  const here = new Map<string, string>()
  if (!moves) return here
  const existing = new Set(Array.from(instances, ({ logicalId }) => logicalId))
  for (const [fromPath, toPath] of Object.entries(moves)) {
    const [[fromPrefix, from], [toPrefix, to]] = [split(fromPath), split(toPath)]
    const refuse = (reason: string) => new InputError(`cannot move ${fromPath} to ${toPath}: ${reason}`)
    if (fromPrefix !== toPrefix) throw refuse('a resource moves only within its own stack')
    if (fromPrefix !== prefix || (!existing.has(from) && existing.has(to))) continue
    if (!existing.has(from)) throw refuse(`the stack has no resource ${from}.${didYouMean(from, existing)}`)
    if (wanted && !wanted.has(to)) throw refuse(`the template has no resource ${to}.${didYouMean(to, wanted.keys())}`)
    if ((existing.has(to) && own(moves, toPath) === undefined) || [...here.values()].includes(to))
      throw refuse(`${to} is taken`)
    here.set(from, to)
  }
  return here
}

export interface Candidate {
  readonly path: string
  readonly type: string
  readonly desired: Desired
}

/** Past this many pairs, only resources with equal properties are matched. */
const MOST_PAIRS = 10_000

function similarity(a: Candidate, b: Candidate): number {
  const keys = keysOfBoth(a.desired.props, b.desired.props)
  const equal = keys.filter((key) => compare(own(a.desired.props, key), own(b.desired.props, key)) === 'same')
  return a.type === b.type ? equal.length / keys.length : 0
}

/** Pairs each removed resource with an added one that looks like it. */
export function likelyRenames(
  removed: readonly Candidate[],
  added: readonly Candidate[],
): { from: string; to: string }[] {
  if (removed.length === 0 || added.length === 0) return []
  const keyOf = ({ type, desired }: Candidate) => `${type} ${fingerprint(desired.props)}`
  const equals = new Map<string, Candidate[]>()
  for (const candidate of added.toReversed()) {
    const key = keyOf(candidate)
    if (!equals.get(key)?.push(candidate)) equals.set(key, [candidate])
  }
  const pairs = new Map(removed.map((old) => [old, equals.get(keyOf(old))?.pop()]))
  const spare = new Set([...equals.values()].flat())
  for (const [old, match] of removed.length * spare.size > MOST_PAIRS ? [] : pairs) {
    const [best] = match
      ? []
      : [...spare]
          .filter((candidate) => similarity(old, candidate) >= 0.5)
          .sort((a, b) => similarity(old, b) - similarity(old, a))
    if (best && spare.delete(best)) pairs.set(old, best)
  }
  return [...pairs].flatMap(([old, match]) => (match ? [{ from: old.path, to: match.path }] : []))
}
