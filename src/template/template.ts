import type { Source } from '../model/source.ts'
import type { Lookup, StackContext } from '../model/stack-context.ts'
import type { Dialect } from '../model/state.ts'
import type { Json, JsonMap, Props, Value } from '../model/value.ts'
import type { Expression } from './expression.ts'
import type { Locator } from './locator.ts'

export interface Parameter {
  readonly name: string
  readonly type: string
  readonly at: number
  readonly default?: Json
  readonly secret: boolean
  /** An update may not change its value. */
  readonly immutable?: boolean
  readonly description?: string
  /** The declaration as written. */
  readonly declaration: JsonMap
  /** Checks a given value and gives what a reference to the parameter comes to. */
  resolve(given: Json, lookup: Lookup): Value
}

export interface ResourceTemplate {
  readonly logicalId: string
  readonly type: string
  readonly at: number
  readonly condition?: Expression
  readonly properties: Expression
  readonly metadata?: Expression
  readonly dependsOn: readonly { readonly logicalId: string; readonly at: number }[]
  readonly deletionPolicy?: Expression
  readonly replacePolicy?: Expression
  readonly updatePolicy?: Expression
  readonly creationPolicy?: Expression
  /** How it is written, in a dialect where rewriting it counts as an update. */
  readonly wording?: Props
  /** Resources that it waits for without using them, as one batch waits for the last. */
  readonly after?: readonly string[]
  /** How long it waits, once those are done. */
  readonly pauseMs?: number
  /** It serves during the update only, and goes in cleanup. */
  readonly transient?: boolean
}

export interface OutputTemplate {
  readonly name: string
  readonly at: number
  readonly value: Expression
  readonly description?: string
  readonly condition?: Expression
  readonly exportName?: Expression
}

export interface Assertion {
  readonly rule: string
  readonly when?: Expression
  readonly test: Expression
  readonly description?: string
}

/** What a template needs from outside before its resources are known. */
export interface Inputs {
  readonly parameters: Props
  readonly stack: StackContext
  readonly lookup: Lookup
}

/** A template, compiled. */
export interface Template {
  readonly locator: Locator
  readonly resources: ReadonlyMap<string, ResourceTemplate>
  readonly outputs: readonly OutputTemplate[]
  readonly conditions: ReadonlyMap<string, Expression>
  readonly mappings?: Expression
  readonly assertions: readonly Assertion[]
  /** Transforms that anneal cannot run. Such a template can be planned offline, but not deployed. */
  readonly macros: readonly { readonly name: string; readonly at: number }[]
  /** Whether text may hold `{{resolve:...}}`. */
  readonly dynamicReferences: boolean
  pseudo(name: string, stack: StackContext): Value | undefined
}

/** A template, read as far as its parameters. Loops and includes make the rest depend on their values. */
export interface Document {
  readonly dialect: Dialect
  readonly source: Source
  readonly locator: Locator
  readonly description?: string
  readonly metadata?: Json
  readonly transforms: readonly string[]
  readonly parameters: ReadonlyMap<string, Parameter>
  /** The resource types that it names, whatever the parameters come to. */
  readonly types: ReadonlySet<string>
  compile(inputs: Inputs): Template
}
