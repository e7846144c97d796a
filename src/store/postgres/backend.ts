import { Kysely, PostgresDialect, sql } from 'kysely'
import { Refusal } from '../../model/errors.ts'
import type { Backend, Work } from '../backend.ts'
import { migrate, type Setup } from '../migrate.ts'
import type { Database, Tables } from '../schema.ts'
import { Connections, SCHEMA } from './connections.ts'
import { News } from './news.ts'
import { graphileQueue, installQueue } from './queue.ts'

function setupOf(url: string): Setup {
  return {
    async hasFormat(db) {
      const found = sql`select from pg_tables where schemaname = ${SCHEMA} and tablename = 'format'`
      return (await found.execute(db)).rows.length > 0
    },
    async prepare(tx) {
      const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(tx)
      if (rows[0]?.server_encoding !== 'UTF8')
        throw new Refusal('state', 'The database must have the encoding UTF8. Nothing was changed.')
      await installQueue(url)
      await tx.schema.createSchema(SCHEMA).ifNotExists().execute()
    },
  }
}

const unhurried =
  <T>(work: Work<T>) =>
  async (tx: Database) => {
    await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(tx)
    return work(tx)
  }

/** `location` is the URL as messages may show it. */
export async function openPostgres(url: string, location: string): Promise<Backend> {
  const connections = new Connections(url, location)
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: connections }) })
  const news = new News(url, connections.pool)
  const queue = graphileQueue(db, url)
  const backend: Backend = {
    db,
    // Byte order, as in SQLite, whatever the database's own collation is.
    columnTypes: { serial: 'bigserial', text: 'text collate "C"' },
    now: sql`(date_part('epoch', clock_timestamp()) * 1000)`,
    queue,
    transact: (work) => connections.retry(() => db.transaction().execute(work)),
    transactSlowly: (work) => db.transaction().execute(unhurried(work)),
    snapshot: (work) =>
      db.transaction().setIsolationLevel('repeatable read').setAccessMode('read only').execute(unhurried(work)),
    async lock(tx, name, mode) {
      const take = sql.raw(mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock')
      await sql`select ${take}(hashtextextended(${`${SCHEMA} ${name}`}, 0))`.execute(tx)
    },
    announce: (topic) => news.announce(topic),
    watch: (topic, wake) => news.watch(topic, wake),
    ping: () => connections.pool.query('select'),
    async close() {
      connections.isPatient = false
      await Promise.all([news.close(), queue.idle()])
      await db.destroy()
    },
  }
  try {
    await migrate(backend, setupOf(url))
  } catch (error) {
    await backend.close()
    throw error
  }
  connections.isPatient = true
  return backend
}
