import { isList, isMap, isScalar, own, type Props, Unknown, type Value } from '../../model/value.ts'
import { toNumber } from '../../resource/conform.ts'
import { byValue } from '../../resource/define.ts'
import type { Effect, Rule, Verdict } from '../../resource/facts.ts'

/** The value at a path. An Unknown on the way stands for all that is inside it. */
export function valueAt(value: Value | undefined, ...path: readonly string[]): Value | undefined {
  return path.reduce((at, key) => (at instanceof Unknown ? at : isMap(at) ? own(at, key) : undefined), value)
}

/** CloudFormation's handlers take an empty text or list for a property left out. */
export function isUnset(value: Value | undefined): boolean {
  return value === undefined || value === '' || (isList(value) && value.length === 0)
}

export function isTrue(value: Value | undefined): boolean {
  return isScalar(value) && String(value).toLowerCase() === 'true'
}

export function mapsIn(value: Value | undefined): Props[] {
  return isList(value) ? value.filter((item) => isMap(item)) : []
}

/** An effect that never varies, with a word on how it comes about. */
export function noted(effect: Effect, note: string): Rule {
  return { worst: effect, summary: `${effect}: ${note}`, decide: () => ({ effect, note }) }
}

export function replacedIf(condition: string): Verdict {
  return { effect: 'replacement', condition }
}

/** A replacement or not according to whether the property is set on each side, which an unknown value also tells. */
export function byPresence(summary: string, effects: Record<'added' | 'removed' | 'edited', Effect | Verdict>): Rule {
  return {
    worst: 'replacement',
    summary,
    decide({ before, after }) {
      if (isUnset(before)) return isUnset(after) ? 'unchanged' : effects.added
      return isUnset(after) ? effects.removed : effects.edited
    },
  }
}

/** A setting that AWS neither updates nor replaces for. Left out, it is `standard`. */
export function fixedAtCreation(what: string, standard: string | boolean): Rule {
  return byValue(
    'not-supported',
    `not-supported: it is fixed when the ${what} is made`,
    ({ before = standard, after = standard }) => (before === after ? 'unchanged' : 'not-supported'),
  )
}

export function growOnly(what: string): Rule {
  return byValue('not-supported', `${what} can grow in place, but cannot shrink`, ({ before, after }) =>
    (toNumber(after) ?? Infinity) < (toNumber(before) ?? 0)
      ? { effect: 'not-supported', note: `${what} cannot shrink` }
      : 'no-interruption',
  )
}

/** Only where the first parts that differ are both numbers, so that `8.0` is no older than `8.0.36`, nor `6.x` than `6.2`. */
export function isOlder(version: Value | undefined, other: Value | undefined): boolean {
  const parts = (text: Value | undefined) => (isScalar(text) ? String(text).split(/[.-]/) : [])
  const others = parts(other)
  const steps = parts(version).map((part, n) => (part === others[n] ? 0 : Number(part) - Number(others[n])))
  return (steps.find((step) => step !== 0) ?? 0) < 0
}

/** A version that is not known yet is taken for an upgrade: the rule is asked again before the call. */
export function upgradeOnly(effect: Effect): Rule {
  return {
    worst: 'not-supported',
    summary: `${effect} for an upgrade; an engine cannot go back to an earlier version`,
    decide: ({ before, after, previous, next }) =>
      previous.Engine === next.Engine && isOlder(after, before)
        ? { effect: 'not-supported', note: 'an engine cannot go back to an earlier version' }
        : effect,
  }
}

/** A replacement that a flag in `UpdatePolicy` turns into an update in place. */
export function inPlaceWith(flag: string): Rule {
  return {
    worst: 'replacement',
    summary: `no-interruption when UpdatePolicy has ${flag}: true, otherwise replacement`,
    decide({ updatePolicy }) {
      const value = valueAt(updatePolicy, flag)
      if (value instanceof Unknown) return replacedIf(`it is replaced unless ${flag} is true`)
      return isTrue(value) ? 'no-interruption' : { effect: 'replacement', note: `UpdatePolicy has no ${flag}: true` }
    },
  }
}

export function forEach<T>(keys: readonly string[], value: T): Record<string, T> {
  return Object.fromEntries(keys.map((key) => [key, value]))
}
