import { sql } from 'kysely'
import type { Backend } from './backend.ts'
import { scan } from './scan.ts'

/** The ids of the stacks that were deleted before a time, by tenant. */
export async function expiredStacks({ db }: Backend, before: number): Promise<Map<string, Set<string>>> {
  const rows = await db.selectFrom('stacks').select(['tenant', 'id']).where('deleted_at', '<', before).execute()
  const byTenant = new Map<string, Set<string>>()
  for (const { tenant, id } of rows) byTenant.set(tenant, (byTenant.get(tenant) ?? new Set<string>()).add(id))
  return byTenant
}

/** Removes some deleted stacks, with the tenant's records whose key is a stack's id or starts with it and a space. */
export function forgetStacks(backend: Backend, tenant: string, ids: readonly string[]): Promise<void> {
  return backend.transact(async (tx) => {
    for (const table of ['events', 'versions', 'instances'] as const)
      await tx.deleteFrom(table).where('stack_id', 'in', ids).execute()
    for (const table of ['messages', 'leases'] as const)
      await tx.deleteFrom(table).where('root_id', 'in', ids).execute()
    const spaces = await tx.selectFrom('records').select('space').distinct().execute()
    for (const { space } of spaces.filter((row) => row.space.endsWith(` of ${tenant}`))) {
      await tx
        .deleteFrom('records')
        .where('space', '=', space)
        .where(({ or, between }) => or(ids.map((id) => between('key', id, `${id} \u{10FFFF}`))))
        .execute()
    }
    await tx.deleteFrom('stacks').where('id', 'in', ids).execute()
  })
}

/** Removes the events from before a time. Those of each stack's last operation stay, since they explain its status. */
export async function pruneEvents({ db }: Backend, before: number): Promise<number> {
  let count = 0
  for await (const stacks of scan(db, 'stacks', sql`created_at < ${before}`)) {
    const { numDeletedRows } = await db
      .deleteFrom('events')
      .where(
        'stack_id',
        'in',
        stacks.map(({ id }) => String(id)),
      )
      .where('time', '<', before)
      .where(
        sql<boolean>`coalesce(operation_id, '') != (select coalesce(last.operation_id, '') from events last
          where last.stack_id = events.stack_id order by last.seq desc limit 1)`,
      )
      .executeTakeFirstOrThrow()
    count += Number(numDeletedRows)
  }
  return count
}
