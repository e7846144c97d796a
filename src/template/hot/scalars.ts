import { isList, isMap, type Json, type Scalar } from '../../model/value.ts'
import type { Node, ScalarNode } from '../tree.ts'

// Heat reads YAML 1.1 and writes values as Python does. Dates stay text.

const INTEGERS: readonly (readonly [form: RegExp, radix: number])[] = [
  [/^0b([01_]+)$/, 2],
  [/^0x([\da-fA-F_]+)$/, 16],
  [/^(0[0-7_]*)$/, 8],
  [/^([1-9][\d_]*)$/, 10],
]
const FLOAT = /^[-+]?\d[\d_]*\.[\d_]*([eE][-+]\d+)?$|^\.\d[\d_]*([eE][-+]\d+)?$/
const BASE_SIXTY = /^[1-9][\d_]*(:[0-5]?\d)+$/

function magnitudeOf(digits: string): number | undefined {
  if (BASE_SIXTY.test(digits))
    return digits.split(':').reduce((sum, part) => sum * 60 + Number(part.replaceAll('_', '')), 0)
  for (const [form, radix] of INTEGERS) {
    const body = form.exec(digits)?.[1]
    if (body !== undefined) return Number.parseInt(body.replaceAll('_', ''), radix)
  }
  return undefined
}

export function scalarOf({ value, plain, text }: ScalarNode): Scalar {
  if (!plain || typeof value !== 'string' || !/^[-+.\d]/.test(text)) return value
  if (FLOAT.test(text)) return Number(text.replaceAll('_', ''))
  const magnitude = magnitudeOf(text.replace(/^[-+]/, ''))
  // A number too large to hold exactly keeps its digits.
  if (magnitude === undefined || !Number.isSafeInteger(magnitude)) return value
  return text.startsWith('-') ? -magnitude : magnitude
}

export function dataOf(node: Node): Json {
  if (node.kind === 'scalar') return scalarOf(node)
  if (node.kind === 'list') return node.items.map(dataOf)
  return Object.fromEntries(Array.from(node.entries, ([key, value]) => [key, dataOf(value)]))
}

/** For where a scalar is going to be text: 1.0 is a float, and keeps its point. */
export function wholeFloatText(node: Node): string | undefined {
  const value = node.kind === 'scalar' && node.plain && FLOAT.test(node.text) ? scalarOf(node) : undefined
  return typeof value === 'number' && Number.isSafeInteger(value) ? value.toFixed(1) : undefined
}

export function jsonText(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(jsonText).join(', ')}]`
  if (isMap(value)) {
    const keys = Object.keys(value).sort()
    return `{${keys.map((key) => `${jsonText(key)}: ${jsonText(value[key])}`).join(', ')}}`
  }
  return JSON.stringify(value ?? null).replace(
    /[\u0080-\uffff]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** A value as it reads inside a text. */
export function textOf(value: Json | undefined): string {
  if (value === null || value === undefined) return ''
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  return typeof value === 'object' ? jsonText(value) : String(value)
}
