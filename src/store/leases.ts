import { sql } from 'kysely'
import { Refusal } from '../model/errors.ts'
import { identify, isRunning, machineId, type ProcessIdentity } from '../model/process-identity.ts'
import type { Backend, Job } from './backend.ts'
import { runPrepared } from './prepared.ts'
import type { Database } from './schema.ts'

/** The right to change a root stack and those nested in it. */
export interface Lease {
  readonly rootId: string
  readonly epoch: number
}

export interface LeaseState {
  /** 0 until the lease is first taken. It rises with each write, so a holder that lapsed and came back shows too. */
  readonly epoch: number
  /** Who has it, in words, unless it is free. */
  readonly holder?: string
  /** It was freed for a worker to take, and none has yet. */
  readonly isHandedOver?: boolean
}

export const LEASE_MS = 10_000

/** In place of an expiry. */
const HANDED_OVER = -1

type Holder = ProcessIdentity & { readonly machine: string }

export class LeaseLost extends Refusal {
  constructor() {
    super('busy', 'Another process has taken over this stack, so this one has stopped.')
  }
}

export class Leases {
  readonly #backend: Backend
  readonly #db: Database
  readonly #expiry
  #self: string | undefined

  constructor(backend: Backend) {
    this.#backend = backend
    this.#db = backend.db
    this.#expiry = sql<number>`${backend.now} + ${sql.lit(LEASE_MS)}`
  }

  #select(db: Database) {
    return db
      .selectFrom('leases')
      .select(['revision', 'holder', sql<number>`expires_at - ${this.#backend.now}`.as('left'), 'expires_at'])
  }

  /** Who holds a lease, in words, unless it has lapsed. */
  #liveHolder(row: { holder: string | null; left: number }): string | undefined {
    if (!row.holder) return undefined
    const holder: Holder = JSON.parse(row.holder)
    // On this machine the holder can be looked at, so a kill needs no waiting out.
    if (holder.machine !== machineId())
      return row.left > 0 ? `process ${holder.pid} on ${holder.machine.split(' ')[0]}` : undefined
    return (row.left > 0 || !this.#backend.queue) && isRunning(holder) ? `process ${holder.pid}` : undefined
  }

  async state(rootId: string, db = this.#db): Promise<LeaseState> {
    const row = await this.#select(db).where('root_id', '=', rootId).executeTakeFirst()
    if (!row) return { epoch: 0 }
    return { epoch: row.revision, holder: this.#liveHolder(row), isHandedOver: row.expires_at === HANDED_OVER }
  }

  /** Every unfinished operation, of any tenant, and whether a live process is running it. */
  async unfinished(): Promise<(Job & { readonly isHeld: boolean })[]> {
    const rows = await this.#select(this.#db)
      .innerJoin('stacks', 'stacks.id', 'leases.root_id')
      .select(['id', 'tenant', 'operation_id'])
      .where('operation_id', 'is not', null)
      .$narrowType<{ operation_id: string }>()
      .execute()
    return rows.map((row) => ({
      rootId: row.id,
      tenant: row.tenant,
      operationId: row.operation_id,
      isHeld: this.#liveHolder(row) !== undefined,
    }))
  }

  /** Takes a free lease. With `seenEpoch`, only if nobody has had it or written under it since then. */
  acquire(rootId: string, stackName: string, seenEpoch?: number): Promise<Lease> {
    this.#self ??= JSON.stringify({ ...identify(process.pid), machine: machineId() })
    const holder = this.#self
    return this.#backend.transact(async (tx) => {
      const now = await this.state(rootId, tx)
      if (now.holder) throw busy(stackName, now.holder)
      if (seenEpoch !== undefined && seenEpoch !== now.epoch)
        throw new Refusal('stale-plan', `The stack ${stackName} has changed since this plan was made. Plan again.`)
      const taken = { epoch: now.epoch + 1, revision: now.epoch + 1, holder, expires_at: this.#expiry }
      const { numInsertedOrUpdatedRows } = await tx
        .insertInto('leases')
        .values({ root_id: rootId, ...taken })
        .onConflict((conflict) =>
          conflict.column('root_id').doUpdateSet(taken).where('leases.revision', '=', now.epoch),
        )
        .executeTakeFirstOrThrow()
      if (!numInsertedOrUpdatedRows) throw busy(stackName, 'another process')
      return { rootId, epoch: taken.epoch }
    })
  }

  /**
   * Extends a lease, or throws LeaseLost. Inside a transaction this fences all its writes. It also locks the row,
   * so the events of one root stack become visible in the order of their numbers.
   */
  async renew({ rootId, epoch }: Lease, db = this.#db, batchId: string | null = null): Promise<void> {
    const { numAffectedRows } = await runPrepared(db, 'renew', [batchId, rootId, epoch], () =>
      db
        .updateTable('leases')
        .set({
          expires_at: this.#expiry,
          revision: sql`revision + 1`,
          last_batch: sql`coalesce(${batchId}, last_batch)`,
        })
        .where('root_id', '=', rootId)
        .where('epoch', '=', epoch)
        .where('holder', 'is not', null),
    )
    if (!numAffectedRows) throw new LeaseLost()
  }

  /** Whether a batch was the last to be committed. It waits for a commit that is still under way. */
  async hasCommitted({ rootId }: Lease, batchId: string, tx: Database): Promise<boolean> {
    const row = await tx
      .updateTable('leases')
      .set({ last_batch: sql`last_batch` })
      .where('root_id', '=', rootId)
      .returning('last_batch')
      .executeTakeFirst()
    return row?.last_batch === batchId
  }

  async release({ rootId, epoch }: Lease, db = this.#db, isHandedOver = false): Promise<void> {
    await db
      .updateTable('leases')
      .set({ holder: null, expires_at: isHandedOver ? HANDED_OVER : 0 })
      .where('root_id', '=', rootId)
      .where('epoch', '=', epoch)
      .execute()
  }
}

/** Another process got to the stack first. */
export function wasOvertaken(error: unknown): boolean {
  return error instanceof Refusal && (error.code === 'busy' || error.code === 'stale-plan')
}

export function busy(stackName: string, holder: string): Refusal {
  return new Refusal(
    'busy',
    `The stack ${stackName} is being changed by ${holder}. Wait for that to end, or cancel it.`,
  )
}
