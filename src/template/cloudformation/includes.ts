import type { Lookup } from '../../model/stack-context.ts'
import { isScalar, type Value } from '../../model/value.ts'
import type { Locator } from '../locator.ts'
import { parse } from '../parse.ts'
import type { Template } from '../template.ts'
import { type Node, nameOf } from '../tree.ts'

/** Messages about an included value point at the line that includes it. */
function relocate(node: Node, at: number): Node {
  if (node.kind === 'scalar') return { ...node, at }
  if (node.kind === 'list') return { ...node, at, items: node.items.map((item) => relocate(item, at)) }
  return { ...node, at, entries: new Map(Array.from(node.entries, ([key, value]) => [key, relocate(value, at)])) }
}

/** Puts each AWS::Include snippet in its place, and notes the transforms that it cannot carry out. */
export class IncludeExpander {
  readonly macros: Template['macros'][number][] = []
  readonly #locator: Locator
  readonly #lookup: Lookup
  readonly #valueOf: (node: Node) => Value | undefined

  constructor(locator: Locator, lookup: Lookup, valueOf: (node: Node) => Value | undefined) {
    this.#locator = locator
    this.#lookup = lookup
    this.#valueOf = valueOf
  }

  expand(node: Node): Node {
    if (node.kind === 'scalar') return node
    if (node.kind === 'list') return { ...node, items: node.items.map((item) => this.expand(item)) }
    const entries = new Map(Array.from(node.entries, ([key, value]) => [key, this.expand(value)]))
    const transform = entries.get('Fn::Transform')
    const snippet = transform && this.snippet(transform)
    if (!snippet) return { ...node, entries }
    entries.delete('Fn::Transform')
    if (entries.size === 0) return snippet
    if (snippet.kind !== 'map')
      throw this.#locator.error(snippet.at, 'a snippet that is included beside other keys must be a map')
    return { ...node, entries: new Map([...entries, ...snippet.entries]) }
  }

  snippet(transform: Node): Node | undefined {
    const field = (node: Node | undefined, key: string) => (node?.kind === 'map' ? node.entries.get(key) : undefined)
    const name = nameOf(field(transform, 'Name'))
    const locationNode = field(field(transform, 'Parameters'), 'Location')
    if (name === undefined) throw this.#locator.error(transform.at, 'a transform needs a Name')
    if (name === 'AWS::Include') {
      if (!locationNode) throw this.#locator.error(transform.at, 'AWS::Include needs Parameters with a Location')
      const location = this.#valueOf(locationNode)
      const text = isScalar(location) ? this.#lookup('document', String(location)) : location
      if (text === undefined) throw this.#locator.error(locationNode.at, 'the snippet at this Location does not exist')
      if (typeof text === 'string' && isScalar(location))
        return relocate(parse({ file: String(location), text }), transform.at)
    }
    this.macros.push({ name, at: transform.at })
    return undefined
  }
}
