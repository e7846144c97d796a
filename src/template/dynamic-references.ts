import type { LookupKind } from '../model/stack-context.ts'
import { mapLeaves, Secret, seal, someLeaf, Unknown, type Value } from '../model/value.ts'
import { concatenate } from './functions.ts'

const OPENING = '{{resolve:'
const REFERENCE = /\{\{resolve:(ssm|ssm-secure|secretsmanager):([^{}]+)\}\}/

type Service = Extract<LookupKind, 'ssm' | 'ssm-secure' | 'secretsmanager'>

function textOf(leaf: Value): string | undefined {
  const inner = leaf instanceof Secret ? leaf.reveal() : leaf instanceof Unknown ? leaf.text : leaf
  return typeof inner === 'string' && inner.includes(OPENING) ? inner : undefined
}

export function hasDynamicReference(value: Value | undefined): boolean {
  return someLeaf(value, (leaf) => textOf(leaf) !== undefined)
}

/** Fills in the dynamic references for which `resolve` has an answer, and leaves the others as text. */
export function fillDynamicReferences(
  value: Value,
  resolve: (service: Service, key: string) => Value | undefined,
): Value {
  if (!hasDynamicReference(value)) return value
  return mapLeaves(value, (leaf) => {
    const text = textOf(leaf)
    if (text === undefined || leaf instanceof Unknown) return leaf
    const pieces = text.split(REFERENCE)
    const parts: Value[] = [pieces[0] ?? '']
    for (let n = 1; n < pieces.length; n += 3) {
      const [service, key = '', rest = ''] = pieces.slice(n, n + 3)
      parts.push(resolve(service as Service, key) ?? `${OPENING}${service}:${key}}}`, rest)
    }
    const filled = concatenate(parts, '')
    return leaf instanceof Secret ? seal(filled) : filled
  })
}

/** The first text that opens like a dynamic reference but is none. */
export function hasMalformedReference(value: Value | undefined): boolean {
  return someLeaf(
    value,
    (leaf) =>
      !(leaf instanceof Unknown) &&
      (textOf(leaf)
        ?.split(REFERENCE)
        .some((piece) => piece.includes(OPENING)) ??
        false),
  )
}
