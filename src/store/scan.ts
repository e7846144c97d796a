import { type Expression, type SqlBool, sql } from 'kysely'
import { type Database, TABLES, type TableName } from './schema.ts'

export type Row = Record<string, string | number | null>

const PAGE = 200

/** Compares a table's key with that of one row. */
export function byKey(table: TableName, operator: '=' | '>', row: Row): Expression<SqlBool> {
  const { key } = TABLES[table]
  return sql`(${sql.join(key.map((column) => sql.ref(column)))}) ${sql.raw(operator)} (${sql.join(key.map((column) => row[column]))})`
}

/** Reads a table of any size, a page at a time in the order of its key. */
export async function* scan(db: Database, table: TableName, filter?: Expression<SqlBool>): AsyncGenerator<Row[]> {
  let query = db.selectFrom(table).selectAll().limit(PAGE)
  for (const column of TABLES[table].key) query = query.orderBy(sql.ref(column))
  if (filter) query = query.where(filter)
  for (let last: Row | undefined; ; ) {
    const rows = (await (last ? query.where(byKey(table, '>', last)) : query).execute()) as Row[]
    if (rows.length > 0) yield rows
    last = rows[PAGE - 1]
    if (!last) return
  }
}
