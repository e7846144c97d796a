import { EC2Client } from '@aws-sdk/client-ec2'
import { anyOf } from '../shared/errors.ts'
import { type Command, Service } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

const PASSING = [
  // Something new is unknown to parts of EC2 for a while. An image is never that new.
  /^(Invalid(?!AMI|Snapshot)[\w.]+\.(Version)?NotFound(Exception)?|NatGatewayNotFound|Gateway\.NotAttached):/,
  /Invalid IAM Instance Profile|has no associated IAM Roles|belong to different networks/,
  // Something else is still changing, or letting go.
  /^(DependencyViolation|Incorrect(Instance|Modification)?State|Invalid(IPAddress|Group)\.InUse|VolumeInUse):/,
  // The listing that said it was free lags behind an earlier try.
  /^(RouteAlreadyExists|NetworkAclEntryAlreadyExists|Resource\.AlreadyAssociated|InvalidPermission\.Duplicate):/,
]

export const ec2 = new Service('EC2', (config) => new EC2Client(config), {
  missing: /^(Invalid[\w.]+\.NotFound(Exception)?|NatGatewayNotFound):/,
  passing: anyOf(PASSING),
})

export const where = (filters: { readonly [name: string]: string }) => ({
  Filters: Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] })),
})

/** EC2 filters page by page, so even the one match may come after an empty page. */
export function everyPage<Page extends { NextToken?: string }, Item>(
  caller: Caller,
  command: (NextToken: string | undefined) => Command<Page>,
  items: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  return ec2.list(caller, command, (page) => [items(page), page.NextToken])
}
