import type { LookupKind } from '../model/stack-context.ts'
import type { Json, Value } from '../model/value.ts'

/** Both dialects compile to this. `at` is an offset in the template's text. */
export type Expression = { readonly at: number } & (
  | { readonly kind: 'literal'; readonly value: Value | undefined }
  | { readonly kind: 'list'; readonly items: readonly Expression[] }
  | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, Expression> }
  | { readonly kind: 'parameter' | 'pseudo' | 'condition'; readonly name: string }
  | { readonly kind: 'resource'; readonly logicalId: string; readonly attribute?: Expression }
  | { readonly kind: 'if'; readonly test: Expression; readonly whenTrue: Expression; readonly whenFalse: Expression }
  | { readonly kind: 'mapping'; readonly keys: readonly Expression[]; readonly fallback?: Expression }
  | { readonly kind: 'lookup'; readonly source: LookupKind; readonly key: Expression }
  | { readonly kind: 'call'; readonly fn: Intrinsic; readonly args: readonly Expression[] }
)

export type Argument = Value | undefined

/** A pure function of the template language. An argument that comes to no value is `undefined`. */
export type Intrinsic = {
  readonly name: string
  /** The original's words for any misuse. */
  readonly official?: string
} & (
  | {
      /** Sees only plain values: an unknown argument makes the result unknown, and a secret one makes it secret. */
      apply(args: readonly (Json | undefined)[]): Json | undefined
    }
  | {
      /** Handles unknowns and secrets itself, to lose less of what is known. */
      combine(args: readonly Argument[]): Argument
    }
)

/** An intrinsic's complaint about its arguments, as the rest of a sentence that starts with its name. */
export class Misuse extends Error {}

export function literal(value: Value | undefined, at: number): Expression {
  return { kind: 'literal', value, at }
}

export function operandsOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'list':
      return expression.items
    case 'map':
      return [...expression.entries.values()]
    case 'resource':
      return expression.attribute ? [expression.attribute] : []
    case 'if':
      return [expression.test, expression.whenTrue, expression.whenFalse]
    case 'mapping':
      return expression.fallback ? [...expression.keys, expression.fallback] : expression.keys
    case 'lookup':
      return [expression.key]
    case 'call':
      return expression.args
    default:
      return []
  }
}
