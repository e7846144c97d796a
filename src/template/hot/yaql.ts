import { isList, type Json, own } from '../../model/value.ts'
import { type Intrinsic, Misuse } from '../expression.ts'
import { LIMITS } from '../limits.ts'
import { isTruthy, type Lazy, METHODS, member, OPERATORS } from './yaql-library.ts'

// The part of YAQL that picks from data and reshapes it. Anything else is refused by name.

type Query = (context: Json, budget: { left: number }) => Json

const TOKEN = /\d+(?:\.\d+)?|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\$?\w+|\?\.|=>|->|[=!]~|[!<>]=|\S/gs
const LONGEST = 4096
const CONSTANTS: Readonly<Record<string, Json>> = { true: true, false: false, null: null }
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' }
/** `not` binds more loosely than a comparison. */
const NEGATION_LEVEL = 2

function sizeOf(value: Json): number {
  if (typeof value === 'string') return 1 + value.length / 16
  return isList(value) ? value.reduce<number>((sum, item) => sum + sizeOf(item), 1) : 1
}

function metered(query: Query): Query {
  return (context, budget) => {
    const value = query(context, budget)
    budget.left -= sizeOf(value)
    if (budget.left < 0) throw new Misuse('works through more than the limit of a million values')
    return value
  }
}

function lazily(query: Query, context: Json, budget: { left: number }): Lazy {
  return (item) => query(item === undefined ? context : item, budget)
}

class Parser {
  readonly #tokens: string[]

  constructor(text: string) {
    if (text.length > LONGEST) throw new Misuse(`takes an expression of at most ${LONGEST} characters`)
    this.#tokens = text.match(TOKEN) ?? []
  }

  whole(): Query {
    const query = this.#operation(0)
    if (this.#tokens.length > 0) throw this.#stranger()
    return query
  }

  #stranger(): Misuse {
    return new Misuse(this.#tokens.length > 0 ? `is not supported with ${this.#tokens[0]} here` : 'ends too soon')
  }

  #takes(token: string): boolean {
    return this.#tokens[0] === token && this.#tokens.shift() !== undefined
  }

  #until(closing: string): Query[] {
    const items: Query[] = []
    while (!this.#takes(closing)) {
      if (items.length > 0 && !this.#takes(',')) throw this.#stranger()
      items.push(this.#operation(0))
    }
    return items
  }

  #one(closing: string): Query {
    const query = this.#operation(0)
    if (!this.#takes(closing)) throw this.#stranger()
    return query
  }

  #operation(level: number): Query {
    if (level === OPERATORS.length) return this.#path()
    if (level === NEGATION_LEVEL && this.#takes('not')) {
      const operand = this.#operation(level)
      return (context, budget) => !isTruthy(operand(context, budget))
    }
    let query = this.#operation(level + 1)
    for (;;) {
      const operator = own(OPERATORS[level], this.#tokens[0] ?? '')
      if (!operator) return query
      this.#tokens.shift()
      const [left, right] = [query, this.#operation(level + 1)]
      query = metered((context, budget) => operator(left(context, budget), lazily(right, context, budget)))
    }
  }

  #call(name: string, [subject, ...rest]: readonly Query[]): Query {
    const [most, apply] = own(METHODS, name) ?? []
    if (!apply || !subject || rest.length > (most ?? 0))
      throw new Misuse(`function ${name}() is not supported${apply ? ' with these arguments' : ''}`)
    return metered((context, budget) =>
      apply(subject(context, budget), ...rest.map((argument) => lazily(argument, context, budget))),
    )
  }

  #path(): Query {
    for (let query = this.#atom(); ; ) {
      const whole = query
      const isGuarded = this.#takes('?.')
      if (isGuarded || this.#takes('.')) {
        if (!/^\w/.test(this.#tokens[0] ?? '')) throw this.#stranger()
        const name = this.#tokens.shift() ?? ''
        const step: Query = this.#takes('(')
          ? this.#call(name, [whole, ...this.#until(')')])
          : metered((context, budget) => member(whole(context, budget), name))
        query = isGuarded ? (context, budget) => (whole(context, budget) === null ? null : step(context, budget)) : step
      } else if (this.#takes('[')) {
        const key = this.#one(']')
        query = metered((context, budget) => member(whole(context, budget), key(context, budget)))
      } else return query
    }
  }

  #atom(): Query {
    if (this.#takes('$')) return metered((context) => context)
    if (this.#takes('(')) return this.#one(')')
    if (this.#takes('[')) {
      const items = this.#until(']')
      return metered((context, budget) => items.map((item) => item(context, budget)))
    }
    const sign = this.#takes('-') ? -1 : 1
    if (!(sign < 0 ? /^\d/ : /^(\w|['"].)/s).test(this.#tokens[0] ?? '')) throw this.#stranger()
    const token = this.#tokens.shift() ?? ''
    if (this.#takes('(')) return this.#call(token, this.#until(')'))
    if (/^\d/.test(token)) return () => sign * Number(token)
    const text = /^['"]/.test(token)
      ? token.slice(1, -1).replace(/\\(.)/gs, (whole, letter: string) => own(ESCAPES, letter) ?? whole)
      : token
    return () => (Object.hasOwn(CONSTANTS, token) ? (CONSTANTS[token] ?? null) : text)
  }
}

/** It throws Misuse for an expression that cannot be run. */
export function parseQuery(text: string): Query {
  return new Parser(text).whole()
}

export const yaql: Intrinsic = {
  name: 'yaql',
  apply([expression, data = {}]) {
    if (typeof expression !== 'string') throw new Misuse('takes a text as its expression')
    return parseQuery(expression)({ data }, { left: LIMITS.expandedValues })
  },
}
