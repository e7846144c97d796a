import type { Locator } from './locator.ts'

export const LIMITS = {
  templateBytes: 16 * 1024 * 1024,
  resources: 20_000,
  /** Written in one file, keys included. */
  values: 1_000_000,
  /** Of a stack with all that is nested in it. */
  resourcesInAll: 50_000,
  stacksInAll: 10_000,
  valueDepth: 100,
  nestedStacks: 10,
  /** What aliases and loops may add to a template: values, and characters of text. */
  expandedValues: 1_000_000,
  expandedCharacters: 32 * 1024 * 1024,
  /** The text that one function may produce. */
  textCharacters: 16 * 1024 * 1024,
} as const

export function checkResourceCount(count: number, locator: Locator, at: number): void {
  if (count > LIMITS.resources)
    throw locator.error(at, `the template has more resources than the limit of ${LIMITS.resources}`)
}
