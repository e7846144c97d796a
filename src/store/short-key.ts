import { createHash } from 'node:crypto'

const KEPT = 400

/** Users' text as the key of an index, in which PostgreSQL allows 2,704 bytes. A long one keeps its start. */
export function shortKey(text: string): string {
  return text.length <= KEPT ? text : `${text.slice(0, KEPT)}${createHash('sha256').update(text).digest('hex')}`
}
