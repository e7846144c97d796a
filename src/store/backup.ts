import { createHash } from 'node:crypto'
import { sql } from 'kysely'
import { InputError, messageOf, Refusal } from '../model/errors.ts'
import { machineId } from '../model/process-identity.ts'
import { own } from '../model/value.ts'
import { KEY_CHECK } from './open.ts'
import { type Row, scan } from './scan.ts'
import { type Database, MIGRATIONS, TABLE_NAMES, TABLES, type TableName } from './schema.ts'
import type { Store } from './store.ts'

// A backup is JSON lines: a header, one line for each row, and the digest of all that came before.

interface Line {
  readonly annealState?: number
  readonly machine?: string
  readonly host?: string
  readonly table?: TableName
  readonly row?: Row
  readonly sha256?: string
}

const ROWS_AN_INSERT = 50

const isData = (table: TableName) => (table === 'records' ? sql<boolean>`space != ${KEY_CHECK}` : sql<boolean>`true`)

/** Writes the state as of one moment, secrets encrypted as they are stored. `host` is what local stacks here are bound to. */
export function writeBackup({ backend }: Store, host: string, write: (text: string) => Promise<void>): Promise<number> {
  const digest = createHash('sha256')
  const put = (lines: readonly object[]) => {
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('')
    digest.update(text)
    return write(text)
  }
  return backend.snapshot(async (db) => {
    await put([{ annealState: MIGRATIONS.length, machine: machineId(), host }])
    let stacks = 0
    for (const table of TABLE_NAMES) {
      for await (const rows of scan(db, table, isData(table))) {
        // Rows are numbered anew in the same order, and no process holds a lease on the copy.
        await put(
          rows.map((row) => ({ table, row: { ...row, seq: undefined, ...(table === 'leases' && { holder: null }) } })),
        )
        if (table === 'stacks') stacks += rows.length
      }
    }
    await write(`${JSON.stringify({ sha256: digest.digest('hex') })}\n`)
    return stacks
  })
}

async function checkEmpty(tx: Database): Promise<void> {
  for (const table of ['stacks', 'records'] as const) {
    if (await tx.selectFrom(table).select('data').where(isData(table)).limit(1).executeTakeFirst())
      throw new Refusal(
        'already-exists',
        'This state is not empty, and an import overwrites nothing. Import into a new one.',
      )
  }
}

function checkRow(table: TableName | undefined, row: Row | undefined): asserts table is TableName {
  const columns = Object.entries<string>(own(TABLES, table ?? '')?.columns ?? {}).filter(([name]) => name !== 'seq')
  const fits = ([name, type]: [string, string]) =>
    row?.[name] === null ? type.endsWith('?') : typeof row?.[name] === (type.startsWith('text') ? 'string' : 'number')
  if (columns.length === 0 || !columns.every(fits) || Object.keys(row ?? {}).length !== columns.length)
    throw new Error('this is not a row of the state')
}

/** Fills an empty state from a backup, wholly or not at all. On the machine that made it, local stacks move to `host`. */
export function readBackup(
  store: Store,
  host: string,
  file: string,
  lines: () => AsyncIterable<string>,
): Promise<number> {
  return store.backend.transactSlowly(async (tx) => {
    await store.backend.lock(tx, 'import')
    await checkEmpty(tx)
    await tx.deleteFrom('records').where('space', '=', KEY_CHECK).execute()
    const digest = createHash('sha256')
    let [number, stacks, isWhole] = [0, 0, false]
    let oldHost: string | undefined
    let pending: { table: TableName; rows: Row[] } = { table: 'stacks', rows: [] }
    const fault = (reason: string) =>
      new InputError(`${reason}; nothing was imported`, { file, line: number || 1, column: 1 })
    const flush = async (next: TableName) => {
      if (pending.rows.length > 0) await tx.insertInto(pending.table).values(pending.rows).execute()
      pending = { table: next, rows: [] }
    }
    const take = async (text: string) => {
      const line: Line = JSON.parse(oldHost ? text.replaceAll(oldHost, host) : text)
      if (isWhole) throw new Error('the backup has ended before this line')
      if (number === 1) {
        if (line.annealState === undefined) throw new Error('this is not a file that `anneal state export` wrote')
        if (line.annealState !== MIGRATIONS.length)
          throw new Error(`the backup has format ${line.annealState}, and this anneal reads ${MIGRATIONS.length}`)
        oldHost = line.machine === machineId() ? line.host : undefined
      } else if (line.sha256 === undefined) {
        const { table, row = {} } = line
        checkRow(table, row)
        if (typeof row.secrets === 'string') store.keyring.decrypt(row.secrets)
        if (table !== pending.table || pending.rows.length === ROWS_AN_INSERT) await flush(table)
        pending.rows.push(row)
        if (table === 'stacks') stacks++
      } else {
        if (line.sha256 !== digest.copy().digest('hex')) throw new Error('the backup does not match its digest')
        await flush('stacks')
        isWhole = true
      }
      digest.update(`${text}\n`)
    }
    for await (const text of lines()) {
      number++
      await take(text).catch((error: unknown) => {
        if (error instanceof Refusal) throw error
        throw fault(error instanceof SyntaxError ? 'this line is not JSON' : messageOf(error))
      })
    }
    if (!isWhole) throw fault('the backup is cut short')
    return stacks
  })
}
