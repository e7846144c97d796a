import type { Json } from '../model/value.ts'
import type { Backend } from './backend.ts'
import type { Codec } from './codec.ts'
import { runPrepared } from './prepared.ts'
import type { Database, Packed, Tables } from './schema.ts'
import { shortKey } from './short-key.ts'

interface Queued {
  readonly key: string
  run(tx: Database): Promise<() => void>
  reject(error: unknown): void
}

type Row = Tables['records']

/** Inserts a row, or else overwrites these columns of the one that has its key. */
function upsert(tx: Database, row: Row, columns: readonly (keyof Row)[]) {
  return tx
    .insertInto('records')
    .values(row)
    .onConflict((conflict) =>
      conflict
        .columns(['space', 'key'])
        .doUpdateSet(({ ref }) => Object.fromEntries(columns.map((column) => [column, ref(`excluded.${column}`)]))),
    )
}

/** Encrypted records under a key. The writes of one turn of the event loop share a transaction. */
export class RecordSpace<T extends object | Json = Json> {
  readonly #backend: Backend
  readonly #db: Database
  readonly #codec: Codec
  readonly #space: string
  #queue: Queued[] = []
  #flushed = Promise.resolve()

  constructor(backend: Backend, codec: Codec, space: string) {
    this.#backend = backend
    this.#db = backend.db
    this.#codec = codec
    this.#space = space
  }

  async get(key: string): Promise<T | undefined> {
    const [space, short] = [this.#space, shortKey(key)]
    const { rows } = await runPrepared(this.#db, 'get a record', [space, short], () =>
      this.#db.selectFrom('records').select(['data', 'secrets']).where('space', '=', space).where('key', '=', short),
    )
    const [row] = rows
    return row && this.#codec.unpack<T>(row)
  }

  /** The records whose key starts with `prefix`, in the order of their keys. */
  async list(prefix = ''): Promise<T[]> {
    const rows = await this.#db
      .selectFrom('records')
      .select(['data', 'secrets'])
      .where('space', '=', this.#space)
      .where('key', '>=', prefix)
      .where('key', '<', `${prefix}\u{10FFFF}`)
      .orderBy('key')
      .execute()
    return rows.map((row) => this.#codec.unpack<T>(row))
  }

  claim(key: string, value: T): Promise<T> {
    return this.#write(key, async (tx) => {
      const row = this.#row(key, value)
      // One statement, so that the record that stands in the way cannot be deleted before it is read.
      const { rows } = await runPrepared(tx, 'claim a record', Object.values(row), () =>
        upsert(tx, row, ['space']).returning(['data', 'secrets']),
      )
      return this.#codec.unpack<T>(rows[0] as Packed)
    })
  }

  put(key: string, value: T): Promise<void> {
    return this.#write(key, async (tx) => {
      const row = this.#row(key, value)
      await runPrepared(tx, 'put a record', Object.values(row), () => upsert(tx, row, ['data', 'secrets']))
    })
  }

  delete(key: string): Promise<void> {
    return this.#write(key, async (tx) => {
      const [space, short] = [this.#space, shortKey(key)]
      await runPrepared(tx, 'drop a record', [space, short], () =>
        tx.deleteFrom('records').where('space', '=', space).where('key', '=', short),
      )
    })
  }

  #row(key: string, value: T): Row {
    return { space: this.#space, key: shortKey(key), ...this.#codec.packWhole(value) }
  }

  #write<R>(key: string, work: (tx: Database) => Promise<R>): Promise<R> {
    return new Promise((resolve, reject) => {
      const run = (tx: Database) => work(tx).then((result) => () => resolve(result))
      if (this.#queue.push({ key, run, reject }) === 1) this.#flushed = this.#flushed.then(() => this.#flush())
    })
  }

  async #flush(): Promise<void> {
    await new Promise(setImmediate)
    // In the order of their keys, so that two processes cannot deadlock.
    const queue = this.#queue.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    this.#queue = []
    try {
      const settle = await this.#backend.transact(async (tx) => {
        const results: (() => void)[] = []
        for (const { run } of queue) results.push(await run(tx))
        return results
      })
      for (const resolve of settle) resolve()
    } catch (error) {
      for (const { reject } of queue) reject(error)
    }
  }
}
