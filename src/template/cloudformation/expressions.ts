import { didYouMean } from '../../model/suggest.ts'
import { fingerprint, isScalar, Unknown, type Value } from '../../model/value.ts'
import { type Expression, type Intrinsic, literal, operandsOf } from '../expression.ts'
import { unknownResult } from '../functions.ts'
import { unresolved } from '../graph.ts'
import type { Locator } from '../locator.ts'
import { type MapNode, type Node, nameOf, toJson } from '../tree.ts'
import { FUNCTIONS, join, substitute } from './functions.ts'
import { PSEUDO_PARAMETERS } from './pseudo.ts'
import { FORMAT_ERROR, TEMPLATE_ERROR } from './shape.ts'

export type Block = 'Resources' | 'Outputs' | 'Conditions' | 'Rules'

/** What the names in a template can refer to. */
export interface Names {
  readonly locator: Locator
  readonly parameters: ReadonlyMap<string, unknown>
  readonly resources: ReadonlyMap<string, unknown>
  readonly conditions: ReadonlyMap<string, unknown>
  /** The template has the AWS::LanguageExtensions transform. */
  readonly extended: boolean
  /** A macro may add what the template does not show. */
  readonly open: boolean
  /** The value of an expression that refers to no resource. */
  constant(expression: Expression): Value | undefined
}

const SPECIAL_FORMS = [
  'Ref',
  'Fn::GetAtt',
  'Fn::Sub',
  'Fn::If',
  'Fn::FindInMap',
  'Fn::ImportValue',
  'Fn::GetAZs',
  'Fn::GetStackOutput',
]
const GET_ATT_USAGE = `${TEMPLATE_ERROR}every Fn::GetAtt object requires two non-empty parameters, the resource name and the resource attribute`
const VARIABLE = /\$\{([^{}]*)\}/

const orElse: Intrinsic = {
  name: 'Fn::GetAZs',
  combine: ([region, own]) => (region === '' || region === undefined ? own : region),
}

/** Compiles the values of one block of a template. */
export class ExpressionCompiler {
  readonly #names: Names
  readonly #block: Block

  constructor(names: Names, block: Block) {
    this.#names = names
    this.#block = block
  }

  compile(node: Node): Expression {
    const { at } = node
    if (node.kind === 'scalar') return literal(node.value, at)
    if (node.kind === 'list') return { kind: 'list', items: node.items.map((item) => this.compile(item)), at }
    const entries = new Map<string, Expression>()
    for (const [key, value] of node.entries) {
      const isCall = key.startsWith('Fn::')
      if (node.entries.size === 1 && (isCall || key === 'Ref')) return this.#function(key, value, at)
      if (isCall && !this.#names.open) throw this.#error(value.at, `${key} must be the only key in its map`)
      entries.set(key, this.compile(value))
    }
    return { kind: 'map', entries, at }
  }

  /** Compiles what must be true or false, where `Condition` refers to a named condition. */
  test(node: Node): Expression {
    const name = node.kind === 'map' && node.entries.size === 1 ? node.entries.get('Condition') : undefined
    return name ? this.condition(name) : this.compile(node)
  }

  condition(node: Node, official?: (name: string) => string): Expression {
    const { conditions, open } = this.#names
    const name = this.name(node, 'a condition')
    if (conditions.has(name)) return { kind: 'condition', name, at: node.at }
    if (open) return literal(Unknown.named(name), node.at)
    const wording =
      official?.(name) ??
      `${FORMAT_ERROR}Unresolved dependencies [${name}]. Cannot reference resources in the Conditions block of the template`
    throw this.#error(node.at, `there is no condition ${name}.${didYouMean(name, conditions.keys())}`, wording)
  }

  /** A name, which the language extensions allow to be worked out by a function. */
  name(node: Node, what: string, official?: string): string {
    const value =
      nameOf(node) ??
      (this.#names.extended && node.kind === 'map' ? this.#names.constant(this.compile(node)) : undefined)
    if (value instanceof Unknown) return value.toString()
    if (!isScalar(value) || value === '') throw this.#error(node.at, `the name of ${what} must be text`, official)
    return String(value)
  }

  #error(at: number, reason: string, official?: string): Error {
    return this.#names.locator.error(at, reason, official)
  }

  #arguments(
    name: string,
    node: Node,
    [least, most]: readonly [number, number],
    usage: string,
    official?: string,
  ): readonly Node[] {
    if (node.kind === 'list' && node.items.length >= least && node.items.length <= most) return node.items
    throw this.#error(node.at, `${name} takes a list of ${usage}`, official)
  }

  #needsExtensions(what: string, at: number): void {
    if (!this.#names.extended)
      throw this.#error(at, `${what} needs "Transform: AWS::LanguageExtensions" in the template`)
  }

  #function(name: string, argument: Node, at: number): Expression {
    switch (name) {
      case 'Ref':
        return this.#reference(
          this.name(
            argument,
            'what Ref refers to',
            `${TEMPLATE_ERROR}every Ref object must have a single String value.`,
          ),
          at,
        )
      case 'Fn::GetAtt':
        return this.#getAtt(argument, at)
      case 'Fn::Sub':
        return this.#sub(argument, at)
      case 'Fn::If': {
        const usage = 'a condition, a value for true and a value for false'
        const [test, whenTrue, whenFalse] = this.#arguments(
          name,
          argument,
          [3, 3],
          usage,
          `${TEMPLATE_ERROR}Fn::If requires a list argument with three elements`,
        ) as [Node, Node, Node]
        const official = (condition: string) =>
          `${TEMPLATE_ERROR}unresolved condition dependency ${condition} in Fn::If`
        return {
          kind: 'if',
          test: this.condition(test, official),
          whenTrue: this.test(whenTrue),
          whenFalse: this.test(whenFalse),
          at,
        }
      }
      case 'Fn::FindInMap':
        return this.#findInMap(argument, at)
      case 'Fn::ImportValue':
        return { kind: 'lookup', source: 'export', key: this.withoutResources(argument, name), at }
      case 'Fn::GetAZs': {
        const args = [this.compile(argument), this.#reference('AWS::Region', at)]
        return { kind: 'lookup', source: 'zones', key: { kind: 'call', fn: orElse, args, at }, at }
      }
      case 'Fn::GetStackOutput':
        return this.#stackOutput(argument, at)
      default:
        return this.#call(name, argument, at)
    }
  }

  #call(name: string, argument: Node, at: number): Expression {
    const signature = FUNCTIONS.get(name)
    if (!signature) {
      const needsAccount = this.#block === 'Rules' && /^Fn::(RefAll|ValueOf|ValueOfAll)$/.test(name)
      if (this.#names.open || needsAccount) return literal(unknownResult(name, [toJson(argument)]), at)
      const reason = `there is no function ${name}.${didYouMean(name, [...SPECIAL_FORMS, ...FUNCTIONS.keys()])}`
      throw this.#error(at, reason, `Template Error: Encountered unsupported function: ${name}`)
    }
    const { fn, least, most, usage, extension } = signature
    if (extension) this.#needsExtensions(name, at)
    const nodes = most === 0 ? [argument] : this.#arguments(name, argument, [least, most], usage, fn.official)
    const args = nodes.map((node) => (/^Fn::(And|Or|Not)$/.test(name) ? this.test(node) : this.compile(node)))
    const [index, items] = args
    // Picking here lets the item be AWS::NoValue, which a list would drop.
    const picked =
      name === 'Fn::Select' && index?.kind === 'literal' && items?.kind === 'list' && isScalar(index.value)
        ? items.items[Number(index.value)]
        : undefined
    return picked?.kind === 'literal' ? picked : { kind: 'call', fn, args, at }
  }

  #reference(name: string, at: number): Expression {
    if (name === 'AWS::NoValue') return literal(undefined, at)
    if (Object.hasOwn(PSEUDO_PARAMETERS, name)) return { kind: 'pseudo', name, at }
    return this.#names.parameters.has(name) ? { kind: 'parameter', name, at } : this.#resource(name, undefined, at)
  }

  #resource(logicalId: string, attribute: Expression | undefined, at: number): Expression {
    const { resources, parameters, open } = this.#names
    const isEarly = this.#block === 'Conditions' || this.#block === 'Rules'
    if (resources.has(logicalId) && !isEarly) return { kind: 'resource', logicalId, attribute, at }
    if (open)
      return literal(
        Unknown.named(attribute?.kind === 'literal' ? `${logicalId} ${fingerprint(attribute.value)}` : logicalId),
        at,
      )
    const candidates = attribute
      ? resources.keys()
      : [...resources.keys(), ...parameters.keys(), ...Object.keys(PSEUDO_PARAMETERS)]
    const reason = resources.has(logicalId)
      ? `${this.#block} cannot refer to the resource ${logicalId}`
      : `there is no ${attribute ? 'resource' : 'resource or parameter'} ${logicalId}.${didYouMean(logicalId, candidates)}`
    if (isEarly)
      throw this.#error(
        at,
        reason,
        `${FORMAT_ERROR}Unresolved dependencies [${logicalId}]. Cannot reference resources in the ${this.#block} block of the template`,
      )
    throw this.#error(
      at,
      reason,
      attribute
        ? `${TEMPLATE_ERROR}instance of Fn::GetAtt references undefined resource ${logicalId}`
        : unresolved([logicalId], this.#block),
    )
  }

  #dotted(path: string, at: number): Expression | undefined {
    const dot = path.indexOf('.')
    return dot > 0 && dot < path.length - 1
      ? this.#resource(path.slice(0, dot), literal(path.slice(dot + 1), at), at)
      : undefined
  }

  #getAtt(argument: Node, at: number): Expression {
    const [resource, attribute, ...rest] = argument.kind === 'list' ? argument.items : []
    if (resource && attribute && rest.length === 0 && nameOf(attribute) !== '') {
      const name = attribute.kind === 'scalar' ? literal(attribute.text, at) : this.compile(attribute)
      return this.#resource(this.name(resource, 'the resource in Fn::GetAtt', GET_ATT_USAGE), name, at)
    }
    const dotted = this.#dotted(nameOf(argument) ?? '', at)
    if (!dotted) throw this.#error(at, 'Fn::GetAtt takes a resource and an attribute, as in Bucket.Arn', GET_ATT_USAGE)
    return dotted
  }

  #sub(argument: Node, at: number): Expression {
    const [body, context, ...rest] = argument.kind === 'list' ? argument.items : [argument]
    const text = nameOf(body)
    if (text === undefined || rest.length > 0 || (context && context.kind !== 'map')) {
      const official = `${TEMPLATE_ERROR}One or more Fn::Sub intrinsic functions don't specify expected arguments. Specify a string as first argument, and an optional second argument to specify a mapping of values to replace in the string`
      throw this.#error(at, 'Fn::Sub takes a text, or a list of a text and a map of variables', official)
    }
    const variables = new Map(
      Array.from((context as MapNode | undefined)?.entries ?? [], ([key, value]) => [key, this.compile(value)]),
    )
    const args = text.split(VARIABLE).map((piece, n) => {
      if (n % 2 === 0) return literal(piece.replaceAll('${!', '${'), at)
      if (piece.startsWith('!')) return literal(`\${${piece.slice(1)}}`, at)
      const name = piece.trim()
      if (!/^[\w:.-]+$/.test(name) && !variables.has(name)) {
        const official = `${TEMPLATE_ERROR}variable names in Fn::Sub syntax must contain only alphanumeric characters, underscores, periods, and colons`
        throw this.#error(at, `Fn::Sub cannot read \${${piece}}; write \${!${piece}} to keep it as text`, official)
      }
      return variables.get(name) ?? this.#dotted(name, at) ?? this.#reference(name, at)
    })
    return { kind: 'call', fn: substitute, args, at }
  }

  #findInMap(argument: Node, at: number): Expression {
    const official = `${TEMPLATE_ERROR}every Fn::FindInMap object requires three parameters, the map name, map key and the attribute for return value`
    const nodes = this.#arguments('Fn::FindInMap', argument, [3, 4], 'a mapping and two keys', official)
    const options = nodes[3]
    const fallback =
      options?.kind === 'map' && options.entries.size === 1 ? options.entries.get('DefaultValue') : undefined
    if (options && !fallback)
      throw this.#error(options.at, 'the fourth argument of Fn::FindInMap must be a map with DefaultValue', official)
    if (fallback) this.#needsExtensions('DefaultValue', fallback.at)
    const keys = nodes.slice(0, 3).map((key) => (key.kind === 'scalar' ? literal(key.text, key.at) : this.compile(key)))
    return { kind: 'mapping', keys, fallback: fallback && this.compile(fallback), at }
  }

  #stackOutput(argument: Node, at: number): Expression {
    const fields = argument.kind === 'map' ? argument.entries : undefined
    const [stack, output] = [fields?.get('StackName'), fields?.get('OutputName')]
    if (!stack || !output || fields?.size !== 2)
      throw this.#error(
        at,
        'Fn::GetStackOutput takes a StackName and an OutputName; other accounts and regions are not supported',
      )
    const items = [stack, output].map((node) => this.compile(node))
    return {
      kind: 'lookup',
      source: 'stack-output',
      key: { kind: 'call', fn: join, args: [literal('/', at), { kind: 'list', items, at }], at },
      at,
    }
  }

  /** Compiles a value that must be known before any resource exists. */
  withoutResources(node: Node, what: string): Expression {
    const expression = this.compile(node)
    if (refersToResource(expression)) {
      throw this.#error(
        node.at,
        `${what} cannot depend on a resource`,
        `${TEMPLATE_ERROR}the attribute in ${what} must not depend on any resources, imported values, or Fn::GetAZs`,
      )
    }
    return expression
  }
}

function refersToResource(expression: Expression): boolean {
  return expression.kind === 'resource' || operandsOf(expression).some(refersToResource)
}
