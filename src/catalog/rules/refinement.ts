import type { Effect, Facts, Rule } from '../../resource/facts.ts'

/** What AWS's documentation adds to the generated facts of one type. */
export interface Refinement
  extends Pick<Facts, 'snapshots' | 'stateful' | 'defaultDeletionPolicy' | 'policies' | 'otherAttributes' | 'movedBy'> {
  /** By top-level property. Each stands in for the generated fact. */
  readonly changes?: { readonly [property: string]: Effect | Rule }
}

export type Refinements = { readonly [type: string]: Refinement }
