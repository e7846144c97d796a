import { messageOf } from '../../../model/errors.ts'
import { isMap, type Json } from '../../../model/value.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import type { Reply } from './http.ts'
import { tlsAdvice } from './tls.ts'

const LONGEST_REASON = 1000

/** Neutron's refusals that end once another resource of the stack has been made or removed. */
const PASSING_KINDS =
  /^((Network|Subnet|Port|Router|SecurityGroup)InUse|\w+InUseBy\w+|ExternalGatewayForFloatingIPNotFound|InvalidIpForNetwork|RouterInterfaceAttachmentConflict)$/

/** Nova's conflicts that last until someone acts on the server. */
const LASTING_STATE = /vm_state (paused|suspended|shelved|rescued)|is locked/

export function parse(body: string): Json {
  try {
    return JSON.parse(body) as Json
  } catch {
    return null
  }
}

/** Each service wraps its message in a key of its own. Swift and proxies answer in HTML. */
function explain({ text }: Reply): { reason: string; kind?: string } {
  const body = parse(text)
  const fault = isMap(body)
    ? [body, ...Object.values(body)].filter((part) => isMap(part)).find((part) => part.message)
    : undefined
  const reason = typeof fault?.message === 'string' ? fault.message : text.slice(0, 4000).replace(/<[^<>]*>/g, ' ')
  return {
    // Nova repeats a value that it refuses, which may be a secret.
    reason: reason
      .replace(/\. Value: .*/s, '.')
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, LONGEST_REASON),
    kind: typeof fault?.type === 'string' ? fault.type : undefined,
  }
}

/** A service's refusal. */
export class Fault extends ResourceError {
  readonly status: number

  constructor(service: string, reply: Reply, untouched: boolean) {
    const { status } = reply
    const { reason, kind = '' } = explain(reply)
    const retry =
      status === 429 ||
      // Swift's rate limiter has a status of its own.
      status === 498 ||
      (status >= 500 && status !== 501) ||
      PASSING_KINDS.test(kind) ||
      (service === 'Nova' && status === 409 && !LASTING_STATE.test(reason)) ||
      // Nova passes on Cinder's refusal of a volume that is busy.
      (status === 400 && /status must be/i.test(reason))
    super(`${service} answered ${status}: ${reason}`, { retry, untouched })
    this.status = status
  }
}

/** A request that got no answer. */
export function unreachable(service: string, cause: unknown): { message: string; retry: boolean } {
  const advice = tlsAdvice(cause)
  return { message: `${service} cannot be reached: ${messageOf(cause)}${advice ? `. ${advice}` : ''}`, retry: !advice }
}

/** Gives `undefined` in place of a refusal with one of these statuses. */
export async function unless<T>(statuses: readonly number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request
  } catch (error) {
    if (error instanceof Fault && statuses.includes(error.status)) return undefined
    throw error
  }
}
