import { mapValues, own } from '../model/value.ts'
import type { Effect, Property, PropertyKind, Rule } from '../resource/facts.ts'
import { type Change, CONDITIONS, type Entry, OTHER_KEYS, SOURCES, type Table } from './format.ts'
import type { Refinement } from './rules/refinement.ts'

const RULE_SOURCE = "rule from AWS's documentation"

type Members = Required<Pick<Property, 'properties'>> & Pick<Property, 'otherProperties'>
type Mutable<T> = { -readonly [K in keyof T]: T[K] }

function changeOf(change: Change): Effect | Rule {
  const condition = own<string>(CONDITIONS, change)
  if (condition === undefined) return change as Effect
  return { worst: 'replacement', summary: condition, decide: () => ({ effect: 'replacement', condition }) }
}

export function asRule(change: Effect | Rule): Rule {
  return typeof change === 'string' ? { worst: change, summary: change, decide: () => change } : change
}

/** A copy that leaves the nested tables unbuilt. */
export function withChange(property: Property, change: Effect | Rule): Property {
  const copy = Object.defineProperties({}, Object.getOwnPropertyDescriptors(property)) as Property
  return Object.assign(copy, { change })
}

/** The same change, except that two texts that differ only in letter case are equal. */
function ignoringCase(change: Effect | Rule): Rule {
  const rule = asRule(change)
  return {
    worst: rule.worst,
    summary: `${rule.summary}; letter case is ignored`,
    decide(changed) {
      const { before, after } = changed
      const same = typeof before === 'string' && typeof after === 'string' && sameLetters(before, after)
      return same ? 'unchanged' : rule.decide(changed)
    },
  }
}

function sameLetters(a: string, b: string): boolean {
  // The key inside a dynamic reference is case-sensitive, whatever the property is.
  return a.toLowerCase() === b.toLowerCase() && !a.includes('{{resolve:')
}

/** A type's top-level properties. Each nested table is built when first read, which also lets tables be recursive. */
export function membersOf(tables: readonly Table[], rules: Refinement['changes']): Members {
  const built: Members[] = []

  function members(index: number): Members {
    if (!built[index]) {
      const { [OTHER_KEYS]: otherProperties, ...properties } = mapValues(tables[index] ?? {}, (entry, key) =>
        fromEntry(entry, index === 0 ? own(rules, key) : undefined),
      )
      built[index] = { properties, otherProperties }
    }
    return built[index]
  }

  function fromWords([word = 'any', ...rest]: readonly string[]): Mutable<Property> {
    if (word === 'list') return { kind: 'list', items: fromWords(rest) }
    if (word === 'set') return { kind: 'list', items: fromWords(rest), unordered: true }
    if (word === 'dictionary') return { kind: 'map', otherProperties: fromWords(rest) }
    const index = Number(word)
    if (Number.isNaN(index)) return { kind: word as PropertyKind }
    return {
      kind: 'map',
      get properties() {
        return members(index).properties
      },
      get otherProperties() {
        return members(index).otherProperties
      },
    }
  }

  function fromEntry(entry: Entry, rule: Effect | Rule | undefined): Property {
    const words = (typeof entry === 'string' ? entry : entry[0]).split(' ')
    const property = fromWords(words.filter((word) => word !== 'required' && word !== 'caseless'))
    if (words.includes('required')) property.required = true
    if (typeof entry === 'string') return property
    const change = rule ?? changeOf(entry[1])
    property.change = words.includes('caseless') ? ignoringCase(change) : change
    property.source = rule ? RULE_SOURCE : SOURCES[entry[2]]
    return property
  }

  return members(0)
}
