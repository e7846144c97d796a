import type { Json } from '../model/value.ts'
import type { Codec } from './codec.ts'
import type { Database } from './schema.ts'

interface Queued {
  run(tx: Database): Promise<() => void>
  reject(error: unknown): void
}

/** Encrypted records under a key. The writes of one turn of the event loop share a transaction. */
export class RecordSpace<T extends object | Json = Json> {
  readonly #db: Database
  readonly #codec: Codec
  readonly #space: string
  #queue: Queued[] = []

  constructor(db: Database, codec: Codec, space: string) {
    this.#db = db
    this.#codec = codec
    this.#space = space
  }

  async get(key: string, db = this.#db): Promise<T | undefined> {
    const row = await db
      .selectFrom('records')
      .select(['data', 'secrets'])
      .where('space', '=', this.#space)
      .where('key', '=', key)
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
    return this.#write(async (tx) => {
      const { numInsertedOrUpdatedRows } = await this.#insert(tx, key, value)
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow()
      return numInsertedOrUpdatedRows ? value : ((await this.get(key, tx)) ?? value)
    })
  }

  put(key: string, value: T): Promise<void> {
    return this.#write(async (tx) => {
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
    return this.#write(async (tx) => {
      await tx.deleteFrom('records').where('space', '=', this.#space).where('key', '=', key).execute()
    })
  }

  #insert(tx: Database, key: string, value: T) {
    return tx.insertInto('records').values({ space: this.#space, key, ...this.#codec.packWhole(value) })
  }

  #write<R>(work: (tx: Database) => Promise<R>): Promise<R> {
    return new Promise((resolve, reject) => {
      const run = (tx: Database) => work(tx).then((result) => () => resolve(result))
      if (this.#queue.push({ run, reject }) === 1) setImmediate(() => void this.#flush())
    })
  }

  async #flush(): Promise<void> {
    const queue = this.#queue
    this.#queue = []
    try {
      const settle: (() => void)[] = []
      await this.#db.transaction().execute(async (tx) => {
        for (const { run } of queue) settle.push(await run(tx))
      })
      for (const resolve of settle) resolve()
    } catch (error) {
      for (const { reject } of queue) reject(error)
    }
  }
}
