import type { RawBuilder } from 'kysely'
import type { Database } from './schema.ts'

/** An unfinished operation, as the workers are told of it. */
export interface Job {
  readonly rootId: string
  readonly tenant: string
  readonly operationId: string
}

export interface Consumer {
  readonly concurrency: number
  /** The operations that this process cannot run, and leaves to others. */
  refused(): string[]
  run(job: Job): Promise<void>
  onFault(error: unknown): void
}

/** Hands operations to workers. A stack has one job at most, and only the lease says who may act. */
export interface Queue {
  /** An urgent job goes before those that are waiting. */
  add(job: Job, when: { readonly delayMs?: number; readonly isUrgent?: boolean }, tx?: Database): Promise<void>
  remove(rootId: string, tx: Database): Promise<void>
  /** The stacks whose job is due, or has only just been taken. */
  offered(): Promise<Set<string>>
  /** Removes the jobs that dead workers left locked. */
  tidy(): Promise<void>
  /** The result stops taking jobs. Closing the backend waits for those under way. */
  consume(consumer: Consumer): () => void
}

export type Work<T> = (tx: Database) => Promise<T>

/** All that differs between the databases. */
export interface Backend {
  readonly db: Database
  readonly columnTypes: { readonly serial: string; readonly text: string }
  /** The database's clock, in milliseconds. */
  readonly now: RawBuilder<number>
  /** Only a database that several machines share has one. */
  readonly queue?: Queue
  /** `work` is run again after a lost connection, when it may have been committed already. */
  transact<T>(work: Work<T>): Promise<T>
  /** One transaction that is never run again, and may wait long between its statements. */
  transactSlowly<T>(work: Work<T>): Promise<T>
  /** Reads the state as of one moment, and holds up no writer. */
  snapshot<T>(work: Work<T>): Promise<T>
  /** Holds a named lock until the transaction ends. */
  lock(tx: Database, name: string, mode?: 'shared'): Promise<void>
  /** Wakes those who watch a topic, in any process. */
  announce(topic: string): void
  /** Calls `wake` whenever there may be news, until the result is called. `pollMs` is for a database that cannot tell. */
  watch(topic: string, wake: () => void, pollMs: number): () => void
  /** Rejects, without trying again, when the database does not answer. */
  ping(): Promise<unknown>
  close(): Promise<void>
}
