import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely'
import Libsql from 'libsql'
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
    prepare(sql) {
      let statement = statements.get(sql)
      if (!statement) {
        // A transaction that starts by reading cannot wait for the write lock later; it fails at once.
        const prepared = connection.prepare(sql === 'begin' ? 'begin immediate' : sql)
        // SQLite ends a transaction by itself when the disk is full, and that error is the one to report.
        const isMoot = () => sql === 'rollback' && !connection.inTransaction
        statement = {
          reader: prepared.reader,
          all: (parameters) => prepared.all(parameters),
          run: (parameters) => (isMoot() ? { changes: 0, lastInsertRowid: 0 } : prepared.run(parameters)),
          iterate: (parameters) => prepared.iterate(parameters),
        }
        if (statements.size >= MOST_STATEMENTS) statements.clear()
        statements.set(sql, statement)
      }
      return statement
    },
  }
}

/** `:memory:` gives a database that is gone once it is closed. */
export async function openSqlite(file: string): Promise<Database> {
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: connect(file) }) })
  await migrate(db, { serial: 'integer' })
  return db
}
