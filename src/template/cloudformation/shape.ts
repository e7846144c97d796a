import { didYouMean } from '../../model/suggest.ts'
import type { Locator } from '../locator.ts'
import { childrenOf, isNull, type Node, nameOf } from '../tree.ts'

export const FORMAT_ERROR = 'Template format error: '
export const TEMPLATE_ERROR = 'Template error: '

const NOTHING: ReadonlyMap<string, Node> = new Map()

/** Checks the parts of a template that have a fixed form. */
export class Shape {
  readonly locator: Locator

  constructor(locator: Locator) {
    this.locator = locator
  }

  /** The entries of a map that may be left out or empty. With `known`, any other key is refused. */
  entries(
    node: Node | undefined,
    what: string,
    known?: readonly string[],
    official?: (key: string) => string,
  ): ReadonlyMap<string, Node> {
    if (!node || isNull(node)) return NOTHING
    if (node.kind !== 'map')
      throw this.locator.error(node.at, `${what} must be a map`, `${FORMAT_ERROR}${what} must be an object.`)
    for (const [key, value] of known ? node.entries : NOTHING) {
      if (known?.includes(key)) continue
      throw this.locator.error(value.at, `${what} cannot have ${key}.${didYouMean(key, known ?? [])}`, official?.(key))
    }
    return node.entries
  }

  text(node: Node | undefined, what: string): string | undefined {
    const text = nameOf(node)
    if (node && text === undefined)
      throw this.locator.error(node.at, `${what} must be text`, `${FORMAT_ERROR}Every ${what} member must be a string.`)
    return text
  }

  refuseNulls(node: Node, path: string): void {
    if (isNull(node)) {
      const reason = `${path.slice(1).replaceAll('/', '.')} has no value; give it one or remove it`
      throw this.locator.error(node.at, reason, `[${path}] 'null' values are not allowed in templates`)
    }
    for (const [key, child] of childrenOf(node)) {
      if (child.kind !== 'scalar' || child.value === null) this.refuseNulls(child, `${path}/${key}`)
    }
  }
}
