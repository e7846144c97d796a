import { Refusal } from '../model/errors.ts'
import type { Backend } from './backend.ts'
import { type Database, MIGRATIONS } from './schema.ts'

/** What a database needs around the tables. */
export interface Setup {
  hasFormat(db: Database): Promise<boolean>
  prepare?(tx: Database): Promise<void>
}

async function formatOf(db: Database, setup: Setup): Promise<number> {
  if (!(await setup.hasFormat(db))) return 0
  const version = (await db.selectFrom('format').select('version').executeTakeFirst())?.version ?? 0
  if (version > MIGRATIONS.length) {
    throw new Refusal(
      'state',
      `The state has format ${version}, and this anneal reads up to ${MIGRATIONS.length}. Upgrade anneal; the state was not changed.`,
    )
  }
  return version
}

/** Brings a database to the present format, in one transaction. Of processes that start together, one does it. */
export async function migrate(backend: Backend, setup: Setup): Promise<void> {
  if ((await formatOf(backend.db, setup)) === MIGRATIONS.length) return
  await backend.transactSlowly(async (tx) => {
    await backend.lock(tx, 'format')
    const due = MIGRATIONS.slice(await formatOf(tx, setup))
    if (due.length === 0) return
    await setup.prepare?.(tx)
    await tx.schema.createTable('format').ifNotExists().addColumn('version', 'integer').execute()
    for (const migration of due) await migration(tx, backend.columnTypes)
    await tx.deleteFrom('format').execute()
    await tx.insertInto('format').values({ version: MIGRATIONS.length }).execute()
  })
}
