import { type Entry, OTHER_KEYS, type Table } from '../../src/catalog/format.ts'
import type { Field, Node, Struct } from './shapes.ts'

/** Numbers the structures below `root`, which becomes the first table. */
export function tablesOf(root: Struct): Table[] {
  const structs = [root]

  function words(node: Node): string {
    if ('of' in node) return `${node.kind} ${words(node.of)}`
    if (node.kind !== 'struct') return node.kind
    if (!structs.includes(node)) structs.push(node)
    return String(structs.indexOf(node))
  }

  function entry({ node, required, caseless, fact }: Field): Entry {
    const shape = [required && 'required', caseless && 'caseless', words(node)].filter(Boolean).join(' ')
    return fact ? [shape, fact.change, fact.source] : shape
  }

  const tables: Table[] = []
  // `words` appends to the list while this loop reads it.
  for (const struct of structs) {
    const table = Object.fromEntries([...struct.fields].map(([key, field]) => [key, entry(field)]))
    tables.push(struct.open ? { ...table, [OTHER_KEYS]: 'any' } : table)
  }
  return tables
}
