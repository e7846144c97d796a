import type { Json } from '../model/value.ts'
import { type Batch, chunks, writeBatch } from './batch.ts'
import { Codec } from './codec.ts'
import { Exports } from './exports.ts'
import type { Keyring } from './keyring.ts'
import { type Lease, Leases } from './leases.ts'
import { Messages } from './messages.ts'
import { RecordSpace } from './records.ts'
import type { Database } from './schema.ts'
import { Stacks } from './stacks.ts'

/** All stored state, over any database that has the schema. */
export class Store {
  readonly stacks: Stacks
  readonly leases: Leases
  readonly exports: Exports
  readonly messages: Messages
  readonly #db: Database
  readonly #codec: Codec

  constructor(db: Database, keyring: Keyring) {
    this.#db = db
    this.#codec = new Codec(keyring)
    this.stacks = new Stacks(db, this.#codec)
    this.leases = new Leases(db)
    this.exports = new Exports(db, this.#codec, this.leases)
    this.messages = new Messages(db, this.#codec)
  }

  records<T extends object | Json = Json>(space: string): RecordSpace<T> {
    return new RecordSpace<T>(this.#db, this.#codec, space)
  }

  /** Makes state and events durable together, unless the lease has passed to someone else. */
  commit(lease: Lease, batch: Batch): Promise<void> {
    const { rootId } = lease
    return this.#db.transaction().execute(async (tx) => {
      await this.leases.renew(lease, tx)
      await writeBatch(tx, this.#codec, rootId, batch)
      if (batch.protection) await this.stacks.protect(rootId, batch.protection, tx)
      if (!batch.closing) return
      if (batch.closing.imports) {
        const kept = new Set(batch.closing.imports)
        const held = await tx.selectFrom('imports').select('name').where('root_id', '=', rootId).execute()
        for (const names of chunks(held.map(({ name }) => name).filter((name) => !kept.has(name)))) {
          await tx.deleteFrom('imports').where('root_id', '=', rootId).where('name', 'in', names).execute()
        }
      }
      await tx.deleteFrom('messages').where('root_id', '=', rootId).execute()
      await this.leases.release(lease, tx)
    })
  }

  close(): Promise<void> {
    return this.#db.destroy()
  }
}
