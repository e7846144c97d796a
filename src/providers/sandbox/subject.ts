import type { Binding } from '../../model/stack-context.ts'
import { isScalar, type Json, type JsonMap, own } from '../../model/value.ts'
import type { Seeded } from './seeded.ts'

/** One pretended object: what its ids and attributes are made from. */
export interface Subject extends Binding {
  readonly props: JsonMap
  readonly random: Seeded
  /** The user's name for it, or a generated one. */
  readonly name: string
  /** The id that its service would give it. */
  readonly id: string
  readonly arn: string
  /** Its attributes before this call. */
  readonly earlier: JsonMap
}

/** How one type's values look, where the catalog cannot tell. */
export interface Format {
  id?(random: Seeded): string
  /** The ARN from the service's name on. */
  arn?(subject: Omit<Subject, 'arn'>): string
  ref?(subject: Subject): string
  attributes?(subject: Subject): JsonMap
}

export function textAt(props: JsonMap, key: string): string | undefined {
  const value: Json | undefined = own(props, key)
  return isScalar(value) && value !== '' ? String(value) : undefined
}

export function privateIp(random: Seeded): string {
  return `10.0.${random.byte(0)}.${(random.byte(1) % 250) + 4}`
}

/** In the range set aside for benchmarks, so that it leads to nobody's machine. */
export function publicIp(random: Seeded): string {
  return `198.${18 + (random.byte(2) % 2)}.${random.byte(3)}.${(random.byte(4) % 254) + 1}`
}
