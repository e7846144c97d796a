import type { Message } from '../model/state.ts'
import type { Backend } from './backend.ts'
import type { Codec } from './codec.ts'
import type { Database } from './schema.ts'

/** How soon a running operation hears of a message from another process, where the database cannot tell it. */
const POLL_MS = 200

/** Carries cancels and signals to a running operation, or keeps them for whoever resumes it. */
export class Messages {
  readonly #backend: Backend
  readonly #db: Database
  readonly #codec: Codec
  readonly #listeners = new Map<string, () => Promise<void>>()

  constructor(backend: Backend, codec: Codec) {
    this.#backend = backend
    this.#db = backend.db
    this.#codec = codec
  }

  async send(rootId: string, operationId: string, message: Message): Promise<void> {
    await this.#db
      .insertInto('messages')
      .values({ root_id: rootId, operation_id: operationId, ...this.#codec.pack(message) })
      .execute()
    this.#backend.announce(operationId)
    await this.#listeners.get(operationId)?.()
  }

  /** Delivers each message once: those already sent before it resolves, and later ones until the result is called. */
  async listen(rootId: string, operationId: string, deliver: (message: Message) => void): Promise<() => void> {
    const seen = new Set<number>()
    const poll = async () => {
      const rows = await this.#db
        .selectFrom('messages')
        .selectAll()
        .where('root_id', '=', rootId)
        .where('operation_id', '=', operationId)
        .orderBy('seq')
        .execute()
      for (const row of rows) if (seen.size < seen.add(row.seq).size) deliver(this.#codec.unpack(row))
    }
    await poll()
    // A failed poll is followed by another, and a store that stays broken fails the journal.
    const unwatch = this.#backend.watch(operationId, () => void poll().catch(() => {}), POLL_MS)
    this.#listeners.set(operationId, poll)
    return () => {
      unwatch()
      this.#listeners.delete(operationId)
    }
  }
}
