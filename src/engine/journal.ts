import type { StackEvent } from '../model/state.ts'
import { Batch } from '../store/batch.ts'
import { LEASE_MS, type Lease } from '../store/leases.ts'
import type { Store } from '../store/store.ts'

/** How long writes that nobody waits for are gathered, since each commit stops the process for a sync to disk. */
const LINGER_MS = 25

/** Gathers writes into transactions, and commits them in order: at the end of the turn in which one is waited for. */
export class Journal {
  readonly #store: Store
  readonly #lease: Lease
  readonly #onDurable: (events: readonly StackEvent[]) => void
  readonly #onFailure: (error: unknown) => void
  #open: Batch | undefined
  #last: Promise<void> = Promise.resolve()
  #hurry = (): void => {}
  #fencedAt = Date.now()

  constructor(
    store: Store,
    lease: Lease,
    onDurable: (events: readonly StackEvent[]) => void,
    onFailure: (error: unknown) => void,
  ) {
    this.#store = store
    this.#lease = lease
    this.#onDurable = onDurable
    this.#onFailure = onFailure
  }

  /** What is added to this without an `await` in between is committed together. */
  get batch(): Batch {
    return this.#open ?? this.#begin()
  }

  #begin(): Batch {
    const batch = new Batch()
    this.#open = batch
    const due = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LINGER_MS)
      this.#hurry = () => {
        clearTimeout(timer)
        resolve()
      }
    })
    // After a failed commit every later one fails too, so that the journal never has a gap.
    this.#last = this.#last.then(async () => {
      await due
      await new Promise(setImmediate)
      this.#open = undefined
      const startedAt = Date.now()
      await this.#store.commit(this.#lease, batch)
      this.#fencedAt = startedAt
      this.#onDurable(batch.events)
    })
    this.#last.catch(this.#onFailure)
    return batch
  }

  /** Resolves once everything written so far is on disk. */
  durable(): Promise<void> {
    this.#hurry()
    return this.#last
  }

  /** Makes sure that the lease is still held, by an empty commit if the last one is not recent. */
  async held(): Promise<void> {
    // Asked again after the commit, since this process may have been stopped while it waited.
    for (let limit = LEASE_MS / 4; this.unconfirmedMs >= limit; limit = LEASE_MS * 0.75) {
      if (!this.#open) this.#begin()
      await this.durable()
    }
  }

  /** How long ago the lease was last known to be held. */
  get unconfirmedMs(): number {
    return Math.abs(Date.now() - this.#fencedAt)
  }
}
