import type { Effect } from '../resource/facts.ts'

/** The files in `catalog/`: written by `scripts/catalog`, read by this folder. */

export const SOURCES = {
  registry: 'registry schema',
  guide: 'user guide',
  both: 'registry schema and user guide',
  spec: 'CDK service specification',
  immutable: 'registry schema: no update handler',
} as const
export type Source = keyof typeof SOURCES

/** A replacement in some cases only, by the words for what happens in the others. */
export const CONDITIONS = {
  conditional: 'AWS replaces it for some values, and otherwise updates it in place',
  'conditional-interruption': 'AWS replaces it for some values, and otherwise updates it with an interruption',
  disputed: 'the schema says that it is replaced, the user guide that it is updated in place',
} as const
export type Change = Effect | keyof typeof CONDITIONS

/**
 * Words, outermost first: any of `required` and `caseless`, then any of `list`, `set` (an unordered list) and
 * `dictionary`, then a scalar kind, `any`, or the index of a table. For example `required set 2`.
 */
export type Shape = string
export type Entry = Shape | readonly [Shape, Change, Source]

/** The key of a table that stands for every key it does not name. */
export const OTHER_KEYS = '*'
export type Table = { readonly [name: string]: Entry }

export interface AttributeData {
  /** Left out for a scalar. */
  readonly kind?: 'list' | 'map'
  readonly from?: readonly string[]
  /** Its value is that of the one property in `from`. */
  readonly echo?: true
  readonly unique?: true
  readonly secret?: true
}

export interface NameData {
  readonly property: string
  /** The properties among whose equal values the name is unique. */
  readonly scope?: readonly string[]
  readonly maxLength?: number
  /** AWS takes or keeps it in lower case only. */
  readonly lowercase?: true
}

/** Paths are dotted, with `*` for a list's items: `Rules.*.Id`. */
export interface TypeData {
  /** The first holds the top-level properties. */
  readonly tables: readonly Table[]
  readonly attributes: { readonly [name: string]: AttributeData }
  readonly identifier: readonly string[]
  /** Left out where it is the identifier. */
  readonly ref?: readonly string[]
  readonly readOnly?: readonly string[]
  readonly writeOnly?: readonly string[]
  readonly createOnly?: readonly string[]
  readonly handlers?: true
  readonly immutable?: true
  readonly deleteFirst?: true
  readonly stateful?: true
  readonly tags?: { readonly property: string; readonly shape: 'list' | 'map' | 'auto-scaling' }
  readonly arn?: string
  readonly name?: NameData
}

/** `AWS::SQS` has the types `Queue` and so on. */
export type CatalogIndex = { readonly [service: string]: readonly string[] }

/** A top-level property of which the user guide and the schema say different things. */
export type Disagreement = readonly [type: string, property: string, guide: Effect, schema: string]

export function splitType(type: string): [service: string, resource: string] {
  const cut = type.lastIndexOf('::')
  return [type.slice(0, Math.max(cut, 0)), type.slice(cut + 2)]
}

export function serviceSlug(service: string): string {
  return service.replaceAll('::', '-').toLowerCase()
}
