import { randomUUID } from 'node:crypto'
import type { Json } from '../model/value.ts'
import { AuditTrail } from './audit.ts'
import type { Backend } from './backend.ts'
import { type Batch, chunks, writeBatch } from './batch.ts'
import { Codec } from './codec.ts'
import { Exports } from './exports.ts'
import type { Keyring } from './keyring.ts'
import { LEASE_MS, type Lease, Leases } from './leases.ts'
import { Messages } from './messages.ts'
import { RecordSpace } from './records.ts'
import type { Database } from './schema.ts'
import { shortKey } from './short-key.ts'
import { Stacks } from './stacks.ts'

/** All stored state, over any database that has the schema. */
export class Store {
  readonly backend: Backend
  readonly keyring: Keyring
  readonly stacks: Stacks
  readonly leases: Leases
  readonly exports: Exports
  readonly messages: Messages
  readonly audit: AuditTrail
  readonly #codec: Codec

  constructor(backend: Backend, keyring: Keyring) {
    this.backend = backend
    this.keyring = keyring
    this.#codec = new Codec(keyring)
    this.stacks = new Stacks(backend.db, this.#codec)
    this.leases = new Leases(backend)
    this.exports = new Exports(backend, this.#codec, this.leases)
    this.messages = new Messages(backend, this.#codec)
    this.audit = new AuditTrail(backend.db)
  }

  /** Several machines may use it, and workers take its operations over. */
  get isShared(): boolean {
    return this.backend.queue !== undefined
  }

  records<T extends object | Json = Json>(space: string): RecordSpace<T> {
    return new RecordSpace<T>(this.backend, this.#codec, space)
  }

  /** Makes state and events durable together and once, unless the lease has passed to someone else. */
  async commit(lease: Lease, batch: Batch): Promise<void> {
    const { rootId } = lease
    const batchId = randomUUID()
    let tries = 0
    await this.backend.transact(async (tx) => {
      if (tries++ > 0 && (await this.leases.hasCommitted(lease, batchId, tx))) return
      await this.leases.renew(lease, tx, batchId)
      await writeBatch(tx, this.#codec, rootId, batch)
      if (batch.protection) await this.stacks.protect(rootId, batch.protection, tx)
      if (batch.opening) {
        const { job, isDetached } = batch.opening
        await this.backend.queue?.add(job, { delayMs: isDetached ? 0 : LEASE_MS }, tx)
        if (isDetached) await this.leases.release(lease, tx, true)
      }
      if (batch.closing) await this.#close(lease, batch.closing.imports, tx)
    })
    if (batch.events.length > 0 || batch.closing) this.backend.announce(rootId)
  }

  async #close(lease: Lease, imports: readonly string[] | undefined, tx: Database): Promise<void> {
    const { rootId } = lease
    if (imports) {
      const kept = new Set(imports.map(shortKey))
      const held = await tx.selectFrom('imports').select('name').where('root_id', '=', rootId).execute()
      for (const names of chunks(held.map(({ name }) => name).filter((name) => !kept.has(name)))) {
        await tx.deleteFrom('imports').where('root_id', '=', rootId).where('name', 'in', names).execute()
      }
    }
    await tx.deleteFrom('messages').where('root_id', '=', rootId).execute()
    await this.backend.queue?.remove(rootId, tx)
    await this.leases.release(lease, tx)
  }

  close(): Promise<void> {
    return this.backend.close()
  }
}
