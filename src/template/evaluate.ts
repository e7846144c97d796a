import { isUrl } from '../model/source.ts'
import type { LookupKind } from '../model/stack-context.ts'
import {
  fingerprint,
  hasSecret,
  hasUnknown,
  isMap,
  isScalar,
  type Json,
  masked,
  own,
  put,
  Secret,
  seal,
  Unknown,
  unseal,
  type Value,
} from '../model/value.ts'
import { fillDynamicReferences, hasDynamicReference, hasMalformedReference } from './dynamic-references.ts'
import { type Argument, type Expression, Misuse, operandsOf } from './expression.ts'
import { toTruth, unknownResult } from './functions.ts'
import type { Inputs, Template } from './template.ts'

type Of<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>

/** Gives a resource's `Ref`, or one of its attributes. It throws Misuse for one that does not exist. */
export type ResourceReader = (logicalId: string, attribute: string | undefined, at: number) => Argument

/** Something outside an expression that its value rests on. */
export type Reading =
  | { readonly kind: 'parameter' | 'pseudo' | 'condition'; readonly name: string }
  | { readonly kind: 'resource'; readonly logicalId: string; readonly attribute: string | undefined }
  | { readonly kind: 'mapping'; readonly keys: readonly string[]; readonly at: number }
  | { readonly kind: 'lookup'; readonly source: LookupKind; readonly key: string }

const MISSING: Partial<Record<LookupKind, (key: string) => [reason: string, official?: string]>> = {
  export: (name) => [`no stack exports ${name}`, `No export named ${name} found`],
  ssm: (name) => [`the SSM parameter ${name} does not exist`, `Parameters: [ssm:${name}] cannot be found.`],
  document: (name) => [`there is no file ${name}${isUrl(name) ? ', and no URL is fetched' : ''}`],
  zones: (region) => [`the target has no availability zones for ${region}`],
}

/** The values `depth` levels down in a map of maps, each under the keys that lead to it. */
function flattened(value: Argument, depth: number, keys: readonly string[] = []): [string, Value][] {
  if (depth === 0) return value === undefined ? [] : [[keys.join(' / '), value]]
  return Object.entries(isMap(value) ? value : {}).flatMap(([key, inner]) =>
    flattened(inner, depth - 1, [...keys, key]),
  )
}

/** The one evaluator: it serves validation, planning and execution, for both dialects. */
export class Evaluator {
  readonly template: Template
  readonly inputs: Inputs
  readonly #readResource: ResourceReader
  readonly #conditions = new Map<string, boolean | Unknown>()
  #readings: Reading[] | undefined

  constructor(template: Template, inputs: Inputs, readResource: ResourceReader) {
    this.template = template
    this.inputs = inputs
    this.#readResource = readResource
  }

  /** The value of an expression, with its plain dynamic references filled in. `undefined` is no value. */
  resolve(expression: Expression | undefined): Argument {
    if (!expression) return undefined
    const value = this.evaluate(expression)
    if (value === undefined || !this.template.dynamicReferences || !hasDynamicReference(value)) return value
    if (hasMalformedReference(value)) {
      throw this.template.locator.error(
        expression.at,
        'a dynamic reference must read {{resolve:SERVICE:KEY}}, where SERVICE is ssm, ssm-secure or secretsmanager',
      )
    }
    return fillDynamicReferences(value, (service, key) =>
      service === 'ssm' ? this.#lookUp(service, key, expression.at) : undefined,
    )
  }

  /** What `resolve` reads on its way. */
  trace(expression: Expression): Reading[] {
    const readings: Reading[] = []
    this.#readings = readings
    try {
      this.resolve(expression)
    } finally {
      this.#readings = undefined
    }
    return readings
  }

  truth(test: Expression | undefined): boolean | Unknown {
    if (!test) return true
    try {
      return toTruth(this.evaluate(test))
    } catch (error) {
      throw error instanceof Misuse ? this.template.locator.error(test.at, 'a condition must be true or false') : error
    }
  }

  /** The resources that an expression refers to, leaving out the branches that are not taken. */
  references(expression: Expression | undefined, found: Map<string, number>): void {
    if (!expression || expression.kind === 'literal') return
    if (expression.kind === 'resource' && !found.has(expression.logicalId))
      found.set(expression.logicalId, expression.at)
    if (expression.kind === 'if') {
      const truth = this.truth(expression.test)
      if (truth !== false) this.references(expression.whenTrue, found)
      if (truth !== true) this.references(expression.whenFalse, found)
    } else for (const operand of operandsOf(expression)) this.references(operand, found)
  }

  evaluate(expression: Expression): Argument {
    switch (expression.kind) {
      case 'literal':
        return expression.value
      case 'list':
        return expression.items.map((item) => this.evaluate(item)).filter((item) => item !== undefined)
      case 'map': {
        const map: Record<string, Value> = {}
        // Iterating with for-of would make a pair for each entry.
        expression.entries.forEach((item, key) => {
          const value = this.evaluate(item)
          if (value !== undefined) put(map, key, value)
        })
        return map
      }
      case 'parameter':
        this.#readings?.push(expression)
        return own(this.inputs.parameters, expression.name)
      case 'pseudo':
        this.#readings?.push(expression)
        return this.template.pseudo(expression.name, this.inputs.stack)
      case 'condition':
        this.#readings?.push(expression)
        return this.#condition(expression.name)
      case 'resource':
        return this.#resource(expression)
      case 'if':
        return this.#choose(expression)
      case 'mapping':
        return this.#findInMap(expression)
      case 'lookup': {
        const key = this.#key(expression.key)
        return key instanceof Unknown
          ? unknownResult(expression.source, [key])
          : this.#lookUp(expression.source, key, expression.at)
      }
      case 'call':
        return this.#call(expression)
    }
  }

  #condition(name: string): boolean | Unknown {
    let truth = this.#conditions.get(name)
    if (truth === undefined) {
      const readings = this.#readings
      this.#readings = undefined
      truth = this.truth(this.template.conditions.get(name))
      this.#readings = readings
      this.#conditions.set(name, truth)
    }
    return truth
  }

  #key(expression: Expression): string | Unknown {
    const value = this.evaluate(expression)
    if (value instanceof Unknown || isScalar(value)) return value instanceof Unknown ? value : String(value)
    const reason =
      value instanceof Secret ? 'a secret cannot be used as a name here, since names are shown' : 'a name must be text'
    throw this.template.locator.error(expression.at, reason)
  }

  #resource({ logicalId, attribute: name, at }: Of<'resource'>): Argument {
    const attribute = name && this.#key(name)
    if (attribute instanceof Unknown) return unknownResult('GetAtt', [logicalId, attribute])
    this.#readings?.push({ kind: 'resource', logicalId, attribute })
    try {
      return this.#readResource(logicalId, attribute, at)
    } catch (error) {
      throw error instanceof Misuse ? this.template.locator.error(at, error.message) : error
    }
  }

  #choose({ test, ...branches }: Of<'if'>): Argument {
    const truth = this.truth(test)
    if (!(truth instanceof Unknown)) return this.evaluate(truth ? branches.whenTrue : branches.whenFalse)
    const [whenTrue, whenFalse] = [this.evaluate(branches.whenTrue), this.evaluate(branches.whenFalse)]
    if (fingerprint(whenTrue) === fingerprint(whenFalse)) return whenTrue
    const label = test.kind === 'condition' ? test.name : truth.toString()
    const { text, secret } = unknownResult('If', [truth, whenTrue, whenFalse])
    return new Unknown(text, { secret, choice: { condition: truth.text, label, whenTrue, whenFalse } })
  }

  #findInMap({ keys: keyExpressions, fallback, at }: Of<'mapping'>): Argument {
    const keys = keyExpressions.map((key) => this.evaluate(key) ?? '')
    const shown = () => keys.map((key) => fingerprint(masked(key)).replaceAll('"', ''))
    // With a key that is not known, the result rests on every entry that it could pick.
    const find = (node: Expression | undefined, depth: number): Argument => {
      const key = keys[depth]
      if (node && key === undefined) this.#readings?.push({ kind: 'mapping', keys: shown(), at: node.at })
      if (key === undefined) return node && this.evaluate(node)
      if (node?.kind !== 'map') return undefined
      if (key instanceof Unknown)
        return Object.fromEntries(Array.from(node.entries, ([name, entry]) => [name, find(entry, depth + 1)]))
      const name = unseal(key)
      return isScalar(name) ? find(node.entries.get(String(name)), depth + 1) : undefined
    }
    const found = find(this.template.mappings, 0)
    if (hasUnknown(keys)) {
      const open = keys.filter((key) => key instanceof Unknown)
      if (fallback) return unknownResult('FindInMap', [open, found, this.evaluate(fallback)])
      const { text, secret } = unknownResult('FindInMap', [open, found])
      const cases = { key: open.join(' / '), values: Object.fromEntries(flattened(found, open.length)) }
      return new Unknown(text, secret ? { secret } : { cases })
    }
    if (found !== undefined) return found
    if (fallback) return this.evaluate(fallback)
    throw this.template.locator.error(
      at,
      `Mappings has no entry ${shown().join('.')}`,
      `Template error: Unable to get mapping for ${shown().join('::')}`,
    )
  }

  #lookUp(source: LookupKind, key: string, at: number): Value {
    this.#readings?.push({ kind: 'lookup', source, key })
    const value = this.inputs.lookup(source, key)
    if (value !== undefined) return value
    throw this.template.locator.error(at, ...(MISSING[source]?.(key) ?? [`there is no ${source} ${key}`]))
  }

  #call({ fn, args: operands, at }: Of<'call'>): Argument {
    const args = operands.map((operand) => this.evaluate(operand))
    const secret = args.some(hasSecret)
    try {
      if ('combine' in fn) return fn.combine(args)
      if (args.some(hasUnknown)) return unknownResult(fn.name, args)
      const result = fn.apply(args.map((arg) => (arg === undefined ? arg : (unseal(arg) as Json))))
      return secret && result !== undefined ? seal(result) : result
    } catch (error) {
      if (!(error instanceof Misuse)) throw error
      const reason = secret && 'apply' in fn ? 'cannot take the secret value that it was given' : error.message
      throw this.template.locator.error(at, `${fn.name} ${reason}`, fn.official)
    }
  }
}
