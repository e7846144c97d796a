import type { Database } from './schema.ts'

/** A request for a change. It holds no parameter, template or error text, and so no secret. */
export interface AuditEntry {
  readonly time: number
  readonly actor: string
  readonly action: string
  readonly tenant: string
  readonly stack?: string
  /** What the request named beside a stack, such as a change set or a key. */
  readonly subject?: string
  readonly operationId?: string
  /** `accepted`, or the code of the refusal. Absent when the process died before it answered. */
  readonly outcome?: string
}

const PAGE = 1000

/** Who asked for what. */
export class AuditTrail {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
  }

  /** The result adds to the entry what is known later. */
  async record(entry: AuditEntry): Promise<(more: Partial<AuditEntry>) => Promise<void>> {
    const rowOf = (whole: AuditEntry) => ({ time: whole.time, stack: whole.stack ?? null, data: JSON.stringify(whole) })
    const { seq } = await this.#db.insertInto('audit').values(rowOf(entry)).returning('seq').executeTakeFirstOrThrow()
    return async (more) => {
      await this.#db
        .updateTable('audit')
        .set(rowOf({ ...entry, ...more }))
        .where('seq', '=', seq)
        .execute()
    }
  }

  /** Oldest first. */
  async *entries({ stack, since = 0 }: { stack?: string; since?: number } = {}): AsyncGenerator<AuditEntry> {
    let query = this.#db
      .selectFrom('audit')
      .select(['seq', 'data'])
      .where('time', '>=', since)
      .orderBy('seq')
      .limit(PAGE)
    if (stack !== undefined) query = query.where('stack', '=', stack)
    for (let after: number | undefined = 0; after !== undefined; ) {
      const rows: { seq: number; data: string }[] = await query.where('seq', '>', after).execute()
      for (const { data } of rows) yield JSON.parse(data)
      after = rows[PAGE - 1]?.seq
    }
  }

  async prune(before: number): Promise<number> {
    const { numDeletedRows } = await this.#db.deleteFrom('audit').where('time', '<', before).executeTakeFirstOrThrow()
    return Number(numDeletedRows)
  }
}
