import { Refusal } from '../model/errors.ts'
import { identify, isRunning, machineId, type ProcessIdentity } from '../model/process-identity.ts'
import { runPrepared } from './prepared.ts'
import type { Database } from './schema.ts'

/** The right to change a root stack and those nested in it. */
export interface Lease {
  readonly rootId: string
  readonly epoch: number
}

export interface LeaseState {
  /** 0 until the lease is first taken. */
  readonly epoch: number
  /** Who has it, in words, unless it is free. */
  readonly holder?: string
}

export const LEASE_MS = 10_000

type Holder = ProcessIdentity & { readonly machine: string }

export class LeaseLost extends Refusal {
  constructor() {
    super('busy', 'Another process has taken over this stack, so this one has stopped.')
  }
}

export class Leases {
  readonly #db: Database
  #self: string | undefined

  constructor(db: Database) {
    this.#db = db
  }

  async state(rootId: string, db = this.#db): Promise<LeaseState> {
    const row = await db.selectFrom('leases').selectAll().where('root_id', '=', rootId).executeTakeFirst()
    if (!row?.holder) return { epoch: row?.epoch ?? 0 }
    const holder: Holder = JSON.parse(row.holder)
    // On this machine the holder can be looked at, so a kill needs no waiting out.
    const isNear = holder.machine === machineId()
    const isAlive = isNear ? isRunning(holder) : row.expires_at > Date.now()
    return {
      epoch: row.epoch,
      holder: isAlive ? `process ${holder.pid}${isNear ? '' : ` on ${holder.machine.split(' ')[0]}`}` : undefined,
    }
  }

  /** Takes a free lease. With `seenEpoch`, only if nobody has had it since then. */
  acquire(rootId: string, stackName: string, seenEpoch?: number): Promise<Lease> {
    this.#self ??= JSON.stringify({ ...identify(process.pid), machine: machineId() })
    const holder = this.#self
    return this.#db.transaction().execute(async (tx) => {
      const now = await this.state(rootId, tx)
      if (now.holder) throw busy(stackName, now.holder)
      if (seenEpoch !== undefined && seenEpoch !== now.epoch)
        throw new Refusal('stale-plan', `The stack ${stackName} has changed since this plan was made. Plan again.`)
      const taken = { epoch: now.epoch + 1, holder, expires_at: Date.now() + LEASE_MS }
      const { numInsertedOrUpdatedRows } = await tx
        .insertInto('leases')
        .values({ root_id: rootId, ...taken })
        .onConflict((conflict) => conflict.column('root_id').doUpdateSet(taken).where('leases.epoch', '=', now.epoch))
        .executeTakeFirstOrThrow()
      if (!numInsertedOrUpdatedRows) throw busy(stackName, 'another process')
      return { rootId, epoch: taken.epoch }
    })
  }

  /** Extends a lease, or throws LeaseLost. Inside a transaction this fences all its writes. */
  async renew({ rootId, epoch }: Lease, db = this.#db): Promise<void> {
    const expiry = Date.now() + LEASE_MS
    const { numAffectedRows } = await runPrepared(db, 'renew', [expiry, rootId, epoch], () =>
      db.updateTable('leases').set({ expires_at: expiry }).where('root_id', '=', rootId).where('epoch', '=', epoch),
    )
    if (!numAffectedRows) throw new LeaseLost()
  }

  async release({ rootId, epoch }: Lease, db = this.#db): Promise<void> {
    await db
      .updateTable('leases')
      .set({ holder: null })
      .where('root_id', '=', rootId)
      .where('epoch', '=', epoch)
      .execute()
  }
}

export function busy(stackName: string, holder: string): Refusal {
  return new Refusal(
    'busy',
    `The stack ${stackName} is being changed by ${holder}. Wait for that to end, or cancel it.`,
  )
}
