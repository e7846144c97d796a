import { GetChangeCommand, Route53Client } from '@aws-sdk/client-route-53'
import type { Call, Wait } from '../../../resource/handlers.ts'
import { AwsError } from '../shared/errors.ts'
import { Service } from '../shared/service.ts'
import { poll } from '../shared/waiting.ts'

const CHANGE_POLL_MS = 10_000

export const route53 = new Service('ROUTE_53', (config) => new Route53Client(config), {
  missing: /^(NoSuchHostedZone|VPCAssociationNotFound):/,
  passing: /^(ConcurrentModification|NoSuchChange):/,
})

/** Route 53 puts `/hostedzone/` or `/change/` before its ids. */
export function bareId(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1)
}

/** A name to list from. Its escapes stay, since the characters that they stand for are refused. */
export function absoluteName(name: string): string {
  return name.toLowerCase().replace(/\.?$/, '.')
}

/** Route 53 keeps a name in lower case, with a final dot, and with octal escapes such as `\052` for `*`. */
export function canonicalName(name: string): string {
  const plain = name.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
  return absoluteName(plain)
}

/** A live name, as the template writes it if the two are the same. */
export function asWritten(live: string | undefined, declared: string | undefined): string | undefined {
  return live !== undefined && declared !== undefined && canonicalName(live) === canonicalName(declared)
    ? declared
    : live
}

/**
 * `undefined` once a change has reached all of Route 53's name servers. That takes up to a minute, and an account has
 * five calls a second, so looks are few, and one that is throttled is no failure.
 */
export async function spreading(call: Call<unknown>, change: string): Promise<Wait | undefined> {
  try {
    const { ChangeInfo } = await route53.get(call, new GetChangeCommand({ Id: bareId(change) }))
    return ChangeInfo?.Status === 'INSYNC' ? undefined : { ...poll(call), ms: CHANGE_POLL_MS }
  } catch (error) {
    if (error instanceof AwsError && error.throttled) return poll(call)
    throw error
  }
}
