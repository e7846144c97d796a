import { didYouMean } from '../../model/suggest.ts'
import { own, type Props } from '../../model/value.ts'
import { FUNCTIONS as AWS_FUNCTIONS } from '../cloudformation/functions.ts'
import { PSEUDO_PARAMETERS as AWS_PSEUDO_PARAMETERS } from '../cloudformation/pseudo.ts'
import type { Shape } from '../cloudformation/shape.ts'
import { type Argument, type Expression, type Intrinsic, literal, Misuse } from '../expression.ts'
import { connective, negation } from '../functions.ts'
import { isNull, type Node, nameOf } from '../tree.ts'
import { COLLECTION_FUNCTIONS, selecting } from './collections.ts'
import { PSEUDO_PARAMETERS } from './pseudo.ts'
import { attributeOf, type Referent, referenceTo } from './references.ts'
import { scalarOf, wholeFloatText } from './scalars.ts'
import { TEXT_FUNCTIONS } from './texts.ts'
import { functionsOf } from './versions.ts'
import { parseQuery, yaql } from './yaql.ts'

export interface Scope {
  readonly version: string
  readonly shape: Shape
  readonly parameters: ReadonlyMap<string, unknown>
  readonly conditions: ReadonlyMap<string, unknown>
  readonly resources: ReadonlyMap<string, Referent>
  /** The resources whose condition is false. A depends_on that names one is left out. */
  readonly absent: ReadonlySet<string>
  readonly facade: Props | undefined
  /** The value of an expression that rests on no resource. */
  constant(expression: Expression): Argument
}

const FUNCTIONS: Readonly<Record<string, Intrinsic | undefined>> = {
  ...TEXT_FUNCTIONS,
  ...COLLECTION_FUNCTIONS,
  yaql,
  'Fn::Join': TEXT_FUNCTIONS.list_join,
  'Fn::Split': AWS_FUNCTIONS.get('Fn::Split')?.fn,
}

const REPLACE = ['template', 'params']

/** How each function's arguments are written: as the keys of a map, or as a list of so many. `?` marks an optional key. */
const SIGNATURES: Readonly<Record<string, readonly string[] | { readonly least: number; readonly most: number }>> = {
  str_replace: REPLACE,
  str_replace_strict: REPLACE,
  str_replace_vstrict: REPLACE,
  repeat: ['for_each', 'template', 'permutations?'],
  make_url: ['scheme?', 'username?', 'password?', 'host?', 'port?', 'path?', 'query?', 'fragment?'],
  yaql: ['expression', 'data?'],
  list_join: { least: 2, most: Infinity },
  str_split: { least: 2, most: 3 },
  'Fn::MemberListToMap': { least: 3, most: 3 },
}
const TAKE_ONE = ['map_merge', 'list_concat', 'list_concat_unique']
const FACADE_PARTS = ['metadata', 'deletion_policy', 'update_policy']

const getParam = selecting('get_param', '')
const CONNECTIVES = { and: connective('and', false), or: connective('or', true) }
const not = negation('not')

/** Turns the nodes of a HOT template into expressions. */
export class ExpressionCompiler {
  readonly #scope: Scope
  readonly #functions: ReturnType<typeof functionsOf>

  constructor(scope: Scope) {
    this.#scope = scope
    this.#functions = functionsOf(scope.version)
  }

  compile(node: Node): Expression {
    const { at } = node
    if (node.kind === 'scalar') return literal(scalarOf(node), at)
    if (node.kind === 'list') return { kind: 'list', items: node.items.map((item) => this.compile(item)), at }
    const entries = new Map<string, Expression>()
    for (const [key, value] of node.entries) {
      const standing = node.entries.size === 1 ? this.#functions.get(key) : undefined
      if (standing === 'removed') throw this.#error(value, `${key} is not part of HOT ${this.#scope.version}`)
      if (standing) return { ...this.#function(key, value), at }
      entries.set(key, this.compile(value))
    }
    return { kind: 'map', entries, at }
  }

  /** A condition: its name, true or false, or a function. */
  test(node: Node): Expression {
    const { at } = node
    if (node.kind === 'scalar') {
      if (typeof node.value === 'boolean') return literal(node.value, at)
      const { conditions } = this.#scope
      if (conditions.has(node.text)) return { kind: 'condition', name: node.text, at }
      throw this.#error(node, `there is no condition ${node.text}.${didYouMean(node.text, conditions.keys())}`)
    }
    const [name = '', operand] = node.kind === 'map' && node.entries.size === 1 ? ([...node.entries][0] ?? []) : []
    if (operand && name === 'not') return { kind: 'call', fn: not, args: [this.test(operand)], at }
    if (operand && (name === 'and' || name === 'or')) {
      const args = this.#items(name, operand, 2, Infinity).map((item) => this.test(item))
      return { kind: 'call', fn: CONNECTIVES[name], args, at }
    }
    if (operand && name === 'equals') return this.#call(name, operand)
    if (['get_param', 'contains', 'yaql'].includes(name) && this.#functions.has(name)) return this.compile(node)
    throw this.#error(
      node,
      'a condition is a name, true, false, or one of equals, not, and, or, get_param, contains and yaql',
    )
  }

  #error(node: Node, reason: string): Error {
    return this.#scope.shape.locator.error(node.at, reason)
  }

  #items(name: string, node: Node, least: number, most: number): readonly Node[] {
    if (node.kind === 'list' && node.items.length >= least && node.items.length <= most) return node.items
    const count = least === most ? least : most === Infinity ? `at least ${least}` : `${least} or ${most}`
    throw this.#error(node, `${name} takes a list of ${count} items`)
  }

  #name(what: string, node: Node): string {
    const name = node.kind === 'scalar' ? nameOf(node) : this.#scope.constant(this.compile(node))
    if (typeof name !== 'string') throw this.#error(node, `the name of ${what} must be text that is known beforehand`)
    return name
  }

  #parameter(node: Node): Expression {
    const [name, { parameters }, { at }] = [this.#name('a parameter', node), this.#scope, node]
    if (parameters.has(name)) return { kind: 'parameter', name, at }
    if (own(PSEUDO_PARAMETERS, name) ?? own(AWS_PSEUDO_PARAMETERS, name)) return { kind: 'pseudo', name, at }
    throw this.#error(node, `there is no parameter ${name}.${didYouMean(name, parameters.keys())}`)
  }

  #resource(node: Node): Referent {
    const [name, { resources }] = [this.#name('a resource', node), this.#scope]
    const resource = resources.get(name)
    if (!resource) throw this.#error(node, `there is no resource ${name}.${didYouMean(name, resources.keys())}`)
    return resource
  }

  #function(name: string, node: Node): Expression {
    const { at } = node
    const { version, resources, facade } = this.#scope
    const compiled = (items: readonly Node[]) => items.map((item) => this.compile(item))
    switch (name) {
      case 'get_param': {
        const [first = node, ...path] = node.kind === 'list' ? this.#items(name, node, 1, Infinity) : []
        const whole = this.#parameter(first)
        return path.length > 0 ? { kind: 'call', fn: getParam, args: [whole, ...compiled(path)], at } : whole
      }
      case 'Ref':
        return this.#function(resources.has(nameOf(node) ?? '') ? 'get_resource' : 'get_param', node)
      case 'get_resource':
        return referenceTo(this.#resource(node), at)
      case 'get_attr': {
        const [first = node, ...steps] = this.#items(name, node, version < '2015-10-15' ? 2 : 1, Infinity)
        return attributeOf(this.#resource(first), compiled(steps), at)
      }
      case 'get_file':
        return { kind: 'lookup', source: 'document', key: literal(this.#scope.shape.text(node, 'a file name'), at), at }
      case 'Fn::GetAZs':
        return { kind: 'lookup', source: 'zones', key: isNull(node) ? literal('', at) : this.compile(node), at }
      // Heat leaves the encoding to the server's handler.
      case 'Fn::Base64':
        return this.compile(node)
      case 'Fn::Replace':
        return {
          kind: 'call',
          fn: TEXT_FUNCTIONS.str_replace,
          args: compiled(this.#items(name, node, 2, 2)).reverse(),
          at,
        }
      case 'resource_facade':
      case 'Fn::ResourceFacade': {
        const part = FACADE_PARTS.find((one) => one.replace('_', '') === nameOf(node)?.toLowerCase().replace('_', ''))
        if (!part) throw this.#error(node, `${name} takes one of ${FACADE_PARTS.join(', ')}`)
        return literal(own(facade, part) ?? null, at)
      }
      case 'if': {
        const [test = node, yes = node, no] = this.#items(name, node, version < '2021-04-16' ? 3 : 2, 3)
        const whenFalse = no ? this.compile(no) : literal(undefined, at)
        return { kind: 'if', test: this.test(test), whenTrue: this.compile(yes), whenFalse, at }
      }
      default:
        return this.#call(name, node)
    }
  }

  #call(name: string, node: Node): Expression {
    const [fn, { at }] = [FUNCTIONS[name] as Intrinsic, node]
    if (TAKE_ONE.includes(name)) return { kind: 'call', fn, args: [this.compile(node)], at }
    const signature = SIGNATURES[name] ?? { least: 2, most: 2 }
    if ('least' in signature) {
      const items = this.#items(name, node, signature.least, signature.most)
      return { kind: 'call', fn, args: items.map((item) => this.compile(item)), at }
    }
    const keys = signature.map((key) => key.replace('?', ''))
    const fields = this.#scope.shape.entries(node, name, keys)
    const missing = signature.find((key) => !key.endsWith('?') && !fields.has(key))
    if (missing) throw this.#error(node, `${name} needs ${missing}`)
    if (name === 'yaql') this.#checkQuery(fields.get('expression'))
    const args = keys.map((key) => {
      const field = fields.get(key)
      return field ? this.compile(key === 'params' ? withFloatsAsText(field) : field) : literal(undefined, at)
    })
    return { kind: 'call', fn, args, at }
  }

  /** Its data may not be known until the update is under way, which would be too late to refuse it. */
  #checkQuery(node: Node | undefined): void {
    try {
      if (node?.kind === 'scalar') parseQuery(node.text)
    } catch (error) {
      throw error instanceof Misuse && node ? this.#error(node, `yaql ${error.message}`) : error
    }
  }
}

function withFloatsAsText(node: Node): Node {
  if (node.kind !== 'map') return node
  const entries = Array.from(node.entries, ([key, value]): [string, Node] => {
    const text = wholeFloatText(value)
    return [key, text === undefined ? value : { kind: 'scalar', value: text, text, plain: false, at: value.at }]
  })
  return { ...node, entries: new Map(entries) }
}
