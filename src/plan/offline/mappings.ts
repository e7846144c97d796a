import type { Expression } from '../../template/expression.ts'
import type { Document } from '../../template/template.ts'

function union(old: Expression, next: Expression | undefined): Expression {
  if (old.kind !== 'map' || next?.kind !== 'map') return old
  const entries = new Map(next.entries)
  for (const [key, entry] of old.entries) entries.set(key, union(entry, next.entries.get(key)))
  return { ...old, entries }
}

/** The running stack cannot be using an entry that is new, so giving it to the old template too hides no change. */
export function withNewEntries(old: Document, next: () => Expression | undefined): Document {
  return {
    ...old,
    compile(inputs) {
      const template = old.compile(inputs)
      return template.mappings ? { ...template, mappings: union(template.mappings, next()) } : template
    },
  }
}
