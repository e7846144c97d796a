import { createHash } from 'node:crypto'
import type { Call } from '../../../resource/handlers.ts'

type Owner = Pick<Call, 'instanceId'>

const MARK = / ?\banneal:[0-9a-f-]{36}$/
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567'

/** The ownership mark of one physical object. */
export function markOf({ instanceId }: Owner): string {
  return `anneal:${instanceId}`
}

export function hasMark(text: string | null | undefined): boolean {
  return MARK.test(text ?? '')
}

/** The user's text, then the mark. */
export function marked(owner: Owner, text?: string): string {
  return text ? `${text} ${markOf(owner)}` : markOf(owner)
}

export function unmarked(text: string | null | undefined): string | undefined {
  return text?.replace(MARK, '') || undefined
}

/** The services allow 255 characters, of which the mark takes 44. */
export function leavesRoomForMark(text: string): string | undefined {
  return text.length > 211 ? 'must be at most 211 characters long' : undefined
}

/** A name in Heat's manner, for a resource that was given none. It follows from the instance. */
export function defaultName(call: Pick<Call, 'instanceId' | 'logicalId' | 'stack'>): string {
  const bytes = createHash('sha256').update(call.instanceId).digest().subarray(0, 12)
  const suffix = Array.from(bytes, (byte) => BASE32[byte % 32]).join('')
  return `${`${call.stack.name}-${call.logicalId}`.slice(0, 190)}-${suffix}`
}

/** A live name in template form. */
export function givenName(call: Parameters<typeof defaultName>[0], name: string | undefined): string | undefined {
  return name === defaultName(call) ? undefined : name
}
