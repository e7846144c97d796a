import type { Json } from '../model/value.ts'
import type { Backend } from './backend.ts'
import type { Codec } from './codec.ts'
import type { Database } from './schema.ts'
import { shortKey } from './short-key.ts'

interface Queued {
  readonly key: string
  run(tx: Database): Promise<() => void>
  reject(error: unknown): void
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
    const row = await this.#db
      .selectFrom('records')
      .select(['data', 'secrets'])
      .where('space', '=', this.#space)
      .where('key', '=', shortKey(key))
      .executeTakeFirst()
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
      // One statement, so that the record that stands in the way cannot be deleted before it is read.
      const row = await this.#insert(tx, key, value)
        .onConflict((conflict) => conflict.columns(['space', 'key']).doUpdateSet({ space: this.#space }))
        .returning(['data', 'secrets'])
        .executeTakeFirstOrThrow()
      return this.#codec.unpack<T>(row)
    })
  }

  put(key: string, value: T): Promise<void> {
    return this.#write(key, async (tx) => {
      await this.#insert(tx, key, value)
        .onConflict((conflict) =>
          conflict
            .columns(['space', 'key'])
            .doUpdateSet((row) => ({ data: row.ref('excluded.data'), secrets: row.ref('excluded.secrets') })),
        )
        .execute()
    })
  }

  delete(key: string): Promise<void> {
    return this.#write(key, async (tx) => {
      await tx.deleteFrom('records').where('space', '=', this.#space).where('key', '=', shortKey(key)).execute()
    })
  }

  #insert(tx: Database, key: string, value: T) {
    return tx.insertInto('records').values({ space: this.#space, key: shortKey(key), ...this.#codec.packWhole(value) })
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
