import {
  type DatabaseConnection,
  Kysely,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
  sql,
} from 'kysely'
import Libsql from 'libsql'
import type { Backend } from './backend.ts'
import { migrate } from './migrate.ts'
import type { Database, Tables } from './schema.ts'

const BUSY_TIMEOUT_MS = 15_000
const MOST_STATEMENTS = 500

function connect(file: string): SqliteDatabase {
  const connection = new Libsql(file, { timeout: BUSY_TIMEOUT_MS })
  // FULL: an intent must outlive a power cut too, since the provider's resource will.
  connection.exec('pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = fast')
  const statements = new Map<string, SqliteStatement>()
  return {
    close: () => void connection.close(),
    prepare(text) {
      let statement = statements.get(text)
      if (!statement) {
        // A transaction that starts by reading cannot wait for the write lock later; it fails at once.
        const prepared = connection.prepare(text === 'begin' ? 'begin immediate' : text)
        // SQLite ends a transaction by itself when the disk is full, and that error is the one to report.
        const isMoot = () => text === 'rollback' && !connection.inTransaction
        statement = {
          reader: prepared.reader,
          all: (parameters) => prepared.all(parameters),
          run: (parameters) => (isMoot() ? { changes: 0, lastInsertRowid: 0 } : prepared.run(parameters)),
          iterate: (parameters) => prepared.iterate(parameters),
        }
        if (statements.size >= MOST_STATEMENTS) statements.clear()
        statements.set(text, statement)
      }
      return statement
    },
  }
}

/** Hands out the one connection in turn. Kysely's own lock wakes every waiter each time, which is quadratic. */
class QueueingDriver extends SqliteDriver {
  #last = Promise.resolve()
  #release = (): void => {}

  override async acquireConnection(): Promise<DatabaseConnection> {
    const turn = this.#last
    let release = this.#release
    this.#last = new Promise((resolve) => {
      release = resolve
    })
    await turn
    this.#release = release
    return super.acquireConnection()
  }

  override async releaseConnection(): Promise<void> {
    await super.releaseConnection()
    this.#release()
  }
}

/** `:memory:` gives a database that is gone once it is closed. */
export async function openSqlite(file: string): Promise<Backend> {
  const config = { database: connect(file) }
  const dialect = Object.assign(new SqliteDialect(config), { createDriver: () => new QueueingDriver(config) })
  const db = new Kysely<Tables>({ dialect })
  const transact: Backend['transact'] = (work) => db.transaction().execute(work)
  const backend: Backend = {
    db,
    columnTypes: { serial: 'integer', text: 'text' },
    now: sql`((julianday('now') - 2440587.5) * 86400000)`,
    transact,
    transactSlowly: transact,
    snapshot: (work) =>
      db.connection().execute(async (connection) => {
        await sql`begin deferred`.execute(connection)
        return work(connection).finally(() => sql`rollback`.execute(connection))
      }),
    // A transaction here is the only writer.
    lock: async () => {},
    announce() {},
    watch(_topic, wake, pollMs) {
      const timer = setInterval(wake, pollMs)
      return () => clearInterval(timer)
    },
    ping: () => db.selectFrom('format').select('version').execute(),
    close: () => db.destroy(),
  }
  await migrate(backend, { hasFormat })
  return backend
}

async function hasFormat(db: Database): Promise<boolean> {
  return (await sql`select 1 from sqlite_master where name = 'format'`.execute(db)).rows.length > 0
}
