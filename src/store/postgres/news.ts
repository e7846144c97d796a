import { EventEmitter } from 'node:events'
import pg from 'pg'
import { clientConfig } from './connections.ts'

const CHANNEL = 'anneal'
/** A notification can be lost with a connection, so watchers also look for themselves this often. */
const FALLBACK_MS = 2000

/** Wakes watchers across processes, by LISTEN and NOTIFY. */
export class News {
  readonly #url: string
  readonly #pool: pg.Pool
  readonly #watchers = new EventEmitter().setMaxListeners(0)
  readonly #unsent = new Set<string>()
  #sent = Promise.resolve()
  #listener: pg.Client | undefined

  constructor(url: string, pool: pg.Pool) {
    this.#url = url
    this.#pool = pool
  }

  /** Sent apart from the commit that it tells of: transactions that notify commit one at a time. */
  announce(topic: string): void {
    if (this.#unsent.size === 0) this.#sent = this.#sent.then(() => this.#send())
    this.#unsent.add(topic)
  }

  async #send(): Promise<void> {
    const topics = [...this.#unsent]
    this.#unsent.clear()
    await this.#pool.query('select pg_notify($1, unnest($2::text[]))', [CHANNEL, topics]).catch(() => {})
  }

  watch(topic: string, wake: () => void): () => void {
    this.#watchers.on(topic, wake)
    this.#listen()
    const timer = setInterval(() => {
      this.#listen()
      wake()
    }, FALLBACK_MS)
    return () => {
      clearInterval(timer)
      this.#watchers.off(topic, wake)
    }
  }

  #listen(): void {
    if (this.#listener) return
    const client = new pg.Client(clientConfig(this.#url))
    this.#listener = client
    const drop = () => {
      if (this.#listener === client) this.#listener = undefined
      client.end().catch(() => {})
    }
    client.on('error', drop).on('notification', ({ payload = '' }) => this.#watchers.emit(payload))
    client
      .connect()
      .then(() => client.query(`listen ${CHANNEL}`))
      .then(() => {
        for (const topic of this.#watchers.eventNames()) this.#watchers.emit(topic)
      }, drop)
  }

  async close(): Promise<void> {
    await Promise.all([this.#sent, this.#listener?.end()])
  }
}
