import { own } from '../../../model/value.ts'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { memberChange } from '../shared/changes.ts'
import { recall } from '../shared/memory.ts'
import { type TagList, tagMap } from '../shared/tags.ts'

// Defaults differ by the kind of load balancer and change with time. So the values that a resource was born with are
// kept in its memory, and a removed attribute goes back to those. An imported one has only this table.
const USUAL: { readonly [key: string]: string } = {
  'access_logs.s3.enabled': 'false',
  'access_logs.s3.bucket': '',
  'access_logs.s3.prefix': '',
  'deletion_protection.enabled': 'false',
  'deregistration_delay.timeout_seconds': '300',
  'idle_timeout.timeout_seconds': '60',
  'load_balancing.algorithm.type': 'round_robin',
  'routing.http.drop_invalid_header_fields.enabled': 'false',
  'routing.http2.enabled': 'true',
  'slow_start.duration_seconds': '0',
  'stickiness.enabled': 'false',
}

export type Attributes = TagList

/** The attributes to set, and a note that names any removed one whose default is not known. */
export function attributeChange<P>(call: UpdateCall<P>, of: (props: P) => Attributes | undefined) {
  const { put, drop } = memberChange(call, of, ({ Key }) => Key)
  const born = { ...USUAL, ...tagMap(recall(call, 'born') as Attributes | undefined) }
  const reset = drop.map(({ Key = '' }) => ({ Key, Value: own(born, Key) }))
  const unknown = reset.filter(({ Value }) => Value === undefined).map(({ Key }) => Key)
  return {
    Attributes: [...put, ...reset.filter(({ Value }) => Value !== undefined)],
    note: unknown.length > 0 ? `The default of ${unknown.join(', ')} is not known, so the value stays.` : undefined,
  }
}

export function declaredAttributes(declared: Attributes = [], live: Attributes = []): Attributes {
  return live.filter(({ Key }) => declared.some((attribute) => attribute.Key === Key))
}
