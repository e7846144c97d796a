import { GetChangeCommand, Route53Client } from '@aws-sdk/client-route-53'
import { Service } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

export const route53 = new Service('ROUTE_53', (config) => new Route53Client(config), {
  missing: /^(NoSuchHostedZone|VPCAssociationNotFound):/,
  passing: /^ConcurrentModification:/,
})

/** Route 53 puts `/hostedzone/` or `/change/` before its ids. */
export function bareId(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1)
}

/** Route 53 keeps a name in lower case, with a final dot, and with octal escapes such as `\052` for `*`. */
export function canonicalName(name: string): string {
  const plain = name.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
  return plain.toLowerCase().replace(/\.?$/, '.')
}

/** A live name, as the template writes it if the two are the same. */
export function asWritten(live: string | undefined, declared: string | undefined): string | undefined {
  return live !== undefined && declared !== undefined && canonicalName(live) === canonicalName(declared)
    ? declared
    : live
}

/** Whether a change has reached all of Route 53's name servers. */
export async function isInSync(caller: Caller, change: string): Promise<boolean> {
  return (await route53.get(caller, new GetChangeCommand({ Id: bareId(change) }))).ChangeInfo?.Status === 'INSYNC'
}
