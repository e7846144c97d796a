import type { Json, Scalar } from '../model/value.ts'

/** A parsed document. `at` is an offset in its text: for a value in a map, that of its key. */
export type Node = ScalarNode | ListNode | MapNode

export interface ScalarNode {
  readonly kind: 'scalar'
  /** A number only where it reads back as typed, so that 012345670123 and 1.10 stay as they are. */
  readonly value: Scalar
  readonly text: string
  /** Written without quotes. */
  readonly plain: boolean
  readonly at: number
}

export interface ListNode {
  readonly kind: 'list'
  readonly items: readonly Node[]
  readonly at: number
}

export interface MapNode {
  readonly kind: 'map'
  readonly entries: ReadonlyMap<string, Node>
  readonly at: number
}

export function textNode(text: string, at: number): ScalarNode {
  return { kind: 'scalar', value: text, text, plain: false, at }
}

export function isNull(node: Node | undefined): boolean {
  return node?.kind === 'scalar' && node.value === null
}

/** A scalar as it was typed, for where the template gives a name. */
export function nameOf(node: Node | undefined): string | undefined {
  return node?.kind === 'scalar' && node.value !== null ? node.text : undefined
}

export function childrenOf(node: Node): Iterable<readonly [string | number, Node]> {
  if (node.kind === 'scalar') return []
  return node.kind === 'list' ? node.items.entries() : node.entries
}

export function toJson(node: Node): Json {
  if (node.kind === 'scalar') return node.value
  if (node.kind === 'list') return node.items.map(toJson)
  return Object.fromEntries(Array.from(node.entries, ([key, value]) => [key, toJson(value)]))
}
