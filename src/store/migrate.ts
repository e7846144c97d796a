import { Refusal } from '../model/errors.ts'
import { type ColumnTypes, type Database, MIGRATIONS } from './schema.ts'

async function formatOf(db: Database): Promise<number> {
  await db.schema.createTable('format').ifNotExists().addColumn('version', 'integer').execute()
  const version = (await db.selectFrom('format').select('version').executeTakeFirst())?.version ?? 0
  if (version > MIGRATIONS.length) {
    throw new Refusal(
      'state',
      `The state has format ${version}, and this anneal reads up to ${MIGRATIONS.length}. Upgrade anneal; the state was not changed.`,
    )
  }
  return version
}

/** Brings a database to the present format, in one transaction. */
export async function migrate(db: Database, types: ColumnTypes): Promise<void> {
  if ((await formatOf(db)) === MIGRATIONS.length) return
  await db.transaction().execute(async (tx) => {
    for (const migration of MIGRATIONS.slice(await formatOf(tx))) await migration(tx, types)
    await tx.deleteFrom('format').execute()
    await tx.insertInto('format').values({ version: MIGRATIONS.length }).execute()
  })
}
