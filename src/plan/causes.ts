import type { LookupKind } from '../model/stack-context.ts'
import { masked, own, type Value } from '../model/value.ts'
import { type Path, pathText } from '../resource/conform.ts'
import type { Evaluator, Reading } from '../template/evaluate.ts'
import { type Expression, literal, operandsOf } from '../template/expression.ts'
import type { ResourceTemplate } from '../template/template.ts'
import { compare } from './compare.ts'
import type { Difference } from './decide.ts'
import { expressionAt } from './desired.ts'
import type { Cause } from './plan.ts'
import { isInProperties, STACK_TAGS } from './step.ts'

const LONGEST_CHAIN = 8

const LOOKUP_NAMES: Partial<Record<LookupKind, string>> = {
  export: 'import',
  ssm: 'SSM parameter',
  zones: 'the zones of',
}
const BESIDE: Readonly<Record<string, 'metadata' | 'deletionPolicy' | 'replacePolicy'>> = {
  Metadata: 'metadata',
  DeletionPolicy: 'deletionPolicy',
  UpdateReplacePolicy: 'replacePolicy',
}

function labelOf(expression: Expression): string {
  switch (expression.kind) {
    case 'resource':
      return expression.logicalId
    case 'lookup':
      return expression.source
    case 'call':
      return expression.fn.name
    default:
      return 'name' in expression ? expression.name : ''
  }
}

/** Whether two expressions are written alike, wherever they stand. */
export function isSameExpression(a: Expression | undefined, b: Expression | undefined): boolean {
  if (!a || !b || a.kind !== b.kind) return a === b
  if (a.kind === 'literal' && b.kind === 'literal') return compare(a.value, b.value) === 'same'
  if (a.kind === 'map' && b.kind === 'map') {
    for (const [key, entry] of a.entries) if (!isSameExpression(entry, b.entries.get(key))) return false
    return a.entries.size === b.entries.size
  }
  const [operandsA, operandsB] = [operandsOf(a), operandsOf(b)]
  return (
    labelOf(a) === labelOf(b) &&
    operandsA.length === operandsB.length &&
    operandsA.every((operand, n) => isSameExpression(operand, operandsB[n]))
  )
}

function shorten(chain: readonly string[]): string[] {
  const links = [...new Set(chain)]
  return links.length > LONGEST_CHAIN
    ? [
        ...links.slice(0, LONGEST_CHAIN - 4).filter((link) => link !== '...'),
        '...',
        ...links.slice(-3).filter((link) => link !== '...'),
      ]
    : links
}

export interface CauseContext {
  readonly now: Evaluator
  /** The template that was last applied. Compiling it costs time, so it is asked for only when needed. */
  before(): Evaluator | undefined
  /** Why a reference to a resource has moved; empty when it has not. */
  behindResource(logicalId: string, attribute: string | undefined): readonly string[]
  /** Of a nested stack: why a parameter has moved. */
  behindParameter(name: string): readonly string[]
}

/** Follows each change back to the edited line or parameter. */
export class CauseFinder {
  readonly #context: CauseContext
  readonly #conditions = new Map<string, readonly string[]>()

  constructor(context: CauseContext) {
    this.#context = context
  }

  ofDifference(resource: ResourceTemplate, oldId: string, difference: Difference): Cause {
    const { path, effect, before, after, condition, note } = difference
    const shown = (value: Value | undefined) => (value === undefined ? value : masked(value))
    return {
      path: pathText(path),
      effect,
      before: shown(before),
      after: shown(after),
      because: this.#behindDifference(resource, oldId, difference),
      condition,
      note,
    }
  }

  #behindDifference(resource: ResourceTemplate, oldId: string, difference: Difference): readonly string[] {
    const name = String(difference.path[0])
    if (isInProperties(difference)) return this.behindProperty(resource, oldId, difference.path)
    if (name === STACK_TAGS) return ["the stack's tags"]
    if (name === 'Status') return []
    const part = own(BESIDE, name)
    const expression = (part && resource[part]) ?? literal(null, resource.at)
    return this.#behind(expression, (before) => part && before.template.resources.get(oldId)?.[part])
  }

  behindProperty(resource: ResourceTemplate, oldId: string, path: Path): readonly string[] {
    const expression = expressionAt(resource.properties, path)
    // The path leads out of the template's own maps: the property was taken away.
    if (expression.kind === 'map' && expressionAt(resource.properties, path.slice(0, -1)) === expression)
      return [this.edited(expression.at)]
    return this.#behind(expression, (before) => {
      const old = before.template.resources.get(oldId)
      return old && expressionAt(old.properties, path)
    })
  }

  behindOutput(name: string): readonly string[] {
    const valueIn = ({ template }: Evaluator) => template.outputs.find((output) => output.name === name)?.value
    const expression = valueIn(this.#context.now)
    return expression ? this.#behind(expression, valueIn) : []
  }

  /** Why a resource has come or gone. */
  behindExistence(logicalId: string, verb: 'added' | 'removed'): readonly string[] {
    const { template } = this.#context.now
    const resource = template.resources.get(logicalId)
    if (!resource) return [`removed from ${template.locator.position(0).file}`]
    const flipped =
      resource.condition && this.#context.before()?.template.resources.has(logicalId)
        ? this.#moved(resource.condition)
        : []
    return flipped.length > 0
      ? shorten(flipped)
      : [verb === 'added' ? this.#at('added', resource.at) : this.edited(resource.condition?.at ?? resource.at)]
  }

  edited(at: number): string {
    return this.#at('edited', at)
  }

  #at(verb: string, offset: number): string {
    const { file, line } = this.#context.now.template.locator.position(offset)
    return `${verb} at ${file}:${line}`
  }

  #moved(expression: Expression): string[] {
    return expression.kind === 'literal'
      ? []
      : this.#context.now.trace(expression).flatMap((reading) => this.#behindReading(reading))
  }

  #behind(expression: Expression, oldOf: (before: Evaluator) => Expression | undefined): readonly string[] {
    const moved = this.#moved(expression)
    const before = moved.length > 0 ? this.#context.before() : undefined
    const isEdited = !before || !isSameExpression(oldOf(before), expression)
    return shorten(isEdited ? [...moved, this.edited(expression.at)] : moved)
  }

  #behindReading(reading: Reading): readonly string[] {
    if (reading.kind === 'resource') return this.#context.behindResource(reading.logicalId, reading.attribute)
    const { now } = this.#context
    const before = this.#context.before()
    if (!before) return []
    const differs = (read: (evaluator: Evaluator) => Value | undefined) => compare(read(before), read(now)) !== 'same'
    switch (reading.kind) {
      case 'parameter': {
        const { name } = reading
        return differs(({ inputs }) => own(inputs.parameters, name))
          ? [`parameter ${name}`, ...this.#context.behindParameter(name)]
          : []
      }
      case 'pseudo':
        return differs(({ template, inputs }) => template.pseudo(reading.name, inputs.stack)) ? [reading.name] : []
      case 'condition':
        return this.#behindCondition(reading.name, before)
      case 'mapping': {
        const entry = ({ template }: Evaluator) => template.mappings && expressionAt(template.mappings, reading.keys)
        // With a key that is not known, this is the whole table.
        const table = entry(now)
        return isSameExpression(entry(before), table)
          ? []
          : [
              `mapping ${reading.keys.map((key) => (key.length > 60 ? '*' : key)).join('.')}`,
              this.edited(table?.at ?? reading.at),
            ]
      }
      case 'lookup':
        return differs(({ inputs }) => inputs.lookup(reading.source, reading.key))
          ? [`${LOOKUP_NAMES[reading.source] ?? reading.source} ${reading.key}`]
          : []
    }
  }

  #behindCondition(name: string, before: Evaluator): readonly string[] {
    let chain = this.#conditions.get(name)
    if (!chain) {
      const { now } = this.#context
      const [old, test] = [before, now].map(({ template }) => template.conditions.get(name))
      const hasFlipped = old && test && compare(before.truth(old), now.truth(test)) !== 'same'
      chain = hasFlipped ? [`condition ${name}`, ...this.#behind(test, () => old)] : []
      this.#conditions.set(name, chain)
    }
    return chain
  }
}
