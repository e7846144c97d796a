import { hasSecret, isList, isScalar, Unknown, type Value } from '../../model/value.ts'
import { LIMITS } from '../limits.ts'
import type { Locator } from '../locator.ts'
import { type Node, nameOf, textNode } from '../tree.ts'

const LOOP = 'Fn::ForEach::'
/** The keys under which text may use a loop's variable. */
const INTERPOLATED = new Set(['Fn::Sub', 'Ref', 'Fn::GetAtt', 'DependsOn', 'Condition', 'Fn::If'])

type Bindings = ReadonlyMap<string, string>

/** Writes out the `Fn::ForEach` loops of a template. */
export class LoopExpander {
  /** The entries made by a loop over a list that is not known: each stands for any number of them. */
  readonly undecided = new Map<string, Unknown>()
  readonly #locator: Locator
  readonly #valueOf: (node: Node) => Value | undefined
  #values = 0
  #characters = 0

  constructor(locator: Locator, valueOf: (node: Node) => Value | undefined) {
    this.#locator = locator
    this.#valueOf = valueOf
  }

  expand(node: Node, bindings: Bindings = new Map(), interpolate = false): Node {
    if (bindings.size > 0) this.#spend(node)
    if (node.kind === 'scalar') {
      return interpolate && typeof node.value === 'string' ? textNode(fill(node.value, bindings), node.at) : node
    }
    // Only the first argument of a function is a name or a pattern.
    if (node.kind === 'list')
      return { ...node, items: node.items.map((item, n) => this.expand(item, bindings, interpolate && n === 0)) }
    const bound = node.entries.size === 1 ? bindings.get(nameOf(node.entries.get('Ref')) ?? '') : undefined
    if (bound !== undefined) return textNode(bound, node.at)
    const entries = new Map<string, Node>()
    this.#expandEntries(node.entries, bindings, entries)
    return { ...node, entries }
  }

  #spend(node: Node): void {
    this.#characters += node.kind === 'scalar' ? node.text.length : 0
    if (++this.#values > LIMITS.expandedValues || this.#characters > LIMITS.expandedCharacters) {
      throw this.#locator.error(node.at, 'loops expand past the limit of a million values or 32 MB of text')
    }
  }

  #expandEntries(
    entries: ReadonlyMap<string, Node>,
    bindings: Bindings,
    into: Map<string, Node>,
    doubt?: Unknown,
  ): void {
    for (const [key, value] of entries) {
      if (key.startsWith(LOOP)) {
        this.#loop(key, value, bindings, into, doubt)
        continue
      }
      const name = fill(key, bindings)
      if (into.has(name)) throw this.#locator.error(value.at, `duplicate key ${name}, made by Fn::ForEach`)
      if (doubt) this.undecided.set(name, doubt)
      const expanded =
        key === 'DependsOn' && value.kind === 'list'
          ? { ...value, items: value.items.map((item) => this.expand(item, bindings, true)) }
          : this.expand(value, bindings, INTERPOLATED.has(key))
      into.set(name, expanded)
    }
  }

  #loop(key: string, node: Node, bindings: Bindings, into: Map<string, Node>, doubt: Unknown | undefined): void {
    const [identifier, collection, body, ...rest] = node.kind === 'list' ? node.items : []
    const variable = nameOf(identifier)
    if (variable === undefined || !collection || body?.kind !== 'map' || rest.length > 0) {
      throw this.#locator.error(node.at, `${key} takes a list of a variable's name, a list of texts and a map`)
    }
    const items = this.#valueOf(this.expand(collection, bindings))
    if (hasSecret(items))
      throw this.#locator.error(collection.at, `${key} cannot loop over a secret, since names are shown`)
    for (const item of isList(items) ? items : [items instanceof Unknown ? items : null]) {
      if (!isScalar(item) && !(item instanceof Unknown))
        throw this.#locator.error(collection.at, `${key} loops over a list of texts`)
      this.#spend(collection)
      const text = item instanceof Unknown ? `Each${item.toString().replace(/[^A-Za-z0-9]/g, '')}` : String(item)
      this.#expandEntries(
        body.entries,
        new Map(bindings).set(variable, text),
        into,
        item instanceof Unknown ? item : doubt,
      )
    }
  }
}

/** `${Name}` is the item as it is, and `&{Name}` its letters and digits. */
function fill(text: string, bindings: Bindings): string {
  if (bindings.size === 0) return text
  return text.replace(/([$&])\{([^{}]+)\}/g, (whole, sigil: string, name: string) => {
    const item = bindings.get(name)
    return item === undefined ? whole : sigil === '$' ? item : item.replace(/[^A-Za-z0-9]/g, '')
  })
}
