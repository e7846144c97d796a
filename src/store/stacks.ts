import { type RawBuilder, sql } from 'kysely'
import type { Instance, Protection, Stack, StackEvent, StackState, StackStatus, Version } from '../model/state.ts'
import { reveal } from '../model/value.ts'
import type { Codec } from './codec.ts'
import type { Database } from './schema.ts'
import { shortKey } from './short-key.ts'

export type StoredStack = Stack & { readonly protection: Protection }
export type StoredEvent = StackEvent & { readonly seq: number }

export type Listed = Pick<Stack, 'id' | 'name' | 'status' | 'description' | 'createdAt' | 'updatedAt'> & {
  readonly binding: Pick<Stack['binding'], 'target'>
}

export interface StackQuery {
  readonly statuses?: readonly StackStatus[]
  readonly includeDeleted?: boolean
  readonly rootsOnly?: boolean
  /** The id of the last stack on the page before. */
  readonly after?: string
  readonly limit?: number
}

export interface EventQuery {
  /** Of a root stack: with the events of the stacks nested in it. */
  readonly nested?: boolean
  /** Leave out the events of its resources. */
  readonly ownOnly?: boolean
  /** Leave out the events of its other resources. */
  readonly logicalId?: string
  readonly operationId?: string
  /** A `seq`: only later events or, when `newestFirst`, earlier ones. */
  readonly after?: number
  readonly newestFirst?: boolean
  readonly limit?: number
}

/** Passes every instance that has this field, and few others, without parsing any. */
function mayHave(field: keyof Instance, value: string): RawBuilder<boolean> {
  const text = `"${field}":${JSON.stringify(value)}`.replace(/[\\%_]/g, '\\$&')
  return sql`instances.data like ${`%${text}%`} escape '\\'`
}

/** Reads stacks. Unless a method says otherwise, secrets come back masked. */
export class Stacks {
  readonly #db: Database
  readonly #codec: Codec

  constructor(db: Database, codec: Codec) {
    this.#db = db
    this.#codec = codec
  }

  #select() {
    return this.#db.selectFrom('stacks').select(['data', 'secrets', 'protection'])
  }

  #unpack(row: { data: string; secrets: string | null; protection: string }, open: boolean): StoredStack {
    return { ...this.#codec.unpack<Stack>(row, open), protection: JSON.parse(row.protection) }
  }

  /** A deleted stack is found by its id, but not by its name. */
  async find(tenant: string, nameOrId: string, open = false): Promise<StoredStack | undefined> {
    const ofTenant = this.#select().where('tenant', '=', tenant)
    const row =
      (await ofTenant.where('live_name', '=', nameOrId).executeTakeFirst()) ??
      (await ofTenant.where('id', '=', nameOrId).executeTakeFirst())
    return row && this.#unpack(row, open)
  }

  /** Newest first. */
  async list(
    tenant: string,
    { statuses, includeDeleted, rootsOnly, after, limit }: StackQuery = {},
    open = false,
  ): Promise<StoredStack[]> {
    let query = this.#select().where('tenant', '=', tenant).orderBy('created_at', 'desc').orderBy('id', 'desc')
    if (statuses?.length) query = query.where('status', 'in', statuses)
    if (!includeDeleted) query = query.where('status', '!=', 'DELETE_COMPLETE')
    if (rootsOnly) query = query.whereRef('root_id', '=', 'id')
    if (after !== undefined) {
      const last = await this.#db.selectFrom('stacks').select('created_at').where('id', '=', after).executeTakeFirst()
      query = query.where(({ eb, refTuple, tuple }) =>
        eb(refTuple('created_at', 'id'), '<', tuple(last?.created_at ?? 0, after)),
      )
    }
    return (await (limit === undefined ? query : query.limit(limit)).execute()).map((row) => this.#unpack(row, open))
  }

  /** Every root stack that has not been deleted, in the order of their names. */
  async roots(tenant: string): Promise<Listed[]> {
    const rows = await this.#db
      .selectFrom('stacks')
      .select(['id', 'name', 'status', 'created_at', 'summary'])
      .where('tenant', '=', tenant)
      .where('live_name', 'is not', null)
      .whereRef('root_id', '=', 'id')
      .orderBy('live_name')
      .execute()
    return rows.map(({ id, name, status, created_at: createdAt, summary }) => {
      const [target, description, updatedAt] = JSON.parse(summary)
      return {
        id,
        name,
        status: status as StackStatus,
        createdAt,
        binding: { target },
        description: description ?? undefined,
        updatedAt: updatedAt ?? undefined,
      }
    })
  }

  async nestedIds(rootId: string): Promise<string[]> {
    const rows = await this.#db
      .selectFrom('stacks')
      .select('id')
      .where('root_id', '=', rootId)
      .where('id', '!=', rootId)
      .execute()
    return rows.map(({ id }) => id)
  }

  /** The stack that holds a physical resource. This reads every instance, so it is for rare questions. */
  async holderOf(tenant: string, physicalId: string, type?: string): Promise<string | undefined> {
    const rows = await this.#db
      .selectFrom('instances')
      .innerJoin('stacks', 'stacks.id', 'instances.stack_id')
      .select(['stack_id', 'instances.data'])
      .where('tenant', '=', tenant)
      .where(mayHave('physicalId', physicalId))
      .execute()
    const isSought = (instance: Instance) =>
      instance.physicalId === physicalId && (type ?? instance.type) === instance.type
    return rows.find(({ data }) => isSought(JSON.parse(data)))?.stack_id
  }

  async stackOfOperation(operationId: string): Promise<string | undefined> {
    const events = this.#db.selectFrom('events').where('logical_id', 'is', null)
    return (await events.select('root_id').where('operation_id', '=', operationId).executeTakeFirst())?.root_id
  }

  /** With `logicalId`, only those of one resource. */
  async instances(stackId: string, open = false, logicalId?: string): Promise<Instance[]> {
    const query = this.#db.selectFrom('instances').select(['data', 'secrets']).where('stack_id', '=', stackId)
    const rows = await (logicalId === undefined ? query : query.where(mayHave('logicalId', logicalId))).execute()
    return rows
      .map((row) => this.#codec.unpack<Instance>(row, open))
      .filter((instance) => instance.logicalId === (logicalId ?? instance.logicalId))
  }

  /** Oldest first; all of them without `numbers`. */
  async versions(stackId: string, numbers?: readonly number[], open = false): Promise<Version[]> {
    const query = this.#db
      .selectFrom('versions')
      .select(['data', 'secrets'])
      .where('stack_id', '=', stackId)
      .orderBy('number')
    return (await (numbers ? query.where('number', 'in', numbers) : query).execute()).map((row) =>
      this.#codec.unpack<Version>(row, open),
    )
  }

  /** A root stack with all that is nested in it, secrets open. */
  async tree(rootId: string): Promise<StackState | undefined> {
    const rows = await this.#select().where('root_id', '=', rootId).where('status', '!=', 'DELETE_COMPLETE').execute()
    const states = new Map<string, StackState>()
    for (const { protection, ...stack } of rows.map((row) => this.#unpack(row, true))) {
      const instances = await this.instances(stack.id, true)
      const versions = await this.versions(stack.id, [stack.version, stack.stableVersion ?? 0], true)
      states.set(stack.id, {
        stack,
        instances: new Map(instances.map((instance) => [instance.id, instance])),
        versions: new Map(versions.map((version) => [version.number, version])),
        stackPolicy: protection.stackPolicy === undefined ? undefined : JSON.parse(protection.stackPolicy),
        children: new Map(),
      })
    }
    for (const state of states.size > 1 ? states.values() : []) {
      for (const { id, physicalId } of state.instances.values()) {
        const child = physicalId === undefined ? undefined : states.get(reveal(physicalId))
        if (child?.stack.parentId === state.stack.id) state.children.set(id, child)
      }
    }
    return states.get(rootId)
  }

  async events(
    stackId: string,
    { nested, ownOnly, logicalId, operationId, after, newestFirst, limit }: EventQuery = {},
  ): Promise<StoredEvent[]> {
    let query = this.#db
      .selectFrom('events')
      .select(['seq', 'data'])
      .where(nested ? 'root_id' : 'stack_id', '=', stackId)
      .orderBy('seq', newestFirst ? 'desc' : 'asc')
    if (ownOnly) query = query.where('logical_id', 'is', null)
    if (logicalId !== undefined)
      query = query.where((row) => row.or([row('logical_id', '=', logicalId), row('logical_id', 'is', null)]))
    if (operationId !== undefined) query = query.where('operation_id', '=', operationId)
    if (after !== undefined) query = query.where('seq', newestFirst ? '<' : '>', after)
    return (await (limit === undefined ? query : query.limit(limit)).execute()).map(({ seq, data }) => ({
      ...JSON.parse(data),
      seq: Number(seq),
    }))
  }

  /** The first event of the operation that was started on a stack with a client's token. */
  async firstEventWith(rootId: string, clientToken: string): Promise<StackEvent | undefined> {
    const row = await this.#db
      .selectFrom('events')
      .select('data')
      .where('client_token', '=', shortKey(clientToken))
      .where('stack_id', '=', rootId)
      .orderBy('seq')
      .executeTakeFirst()
    return row && JSON.parse(row.data)
  }

  protect(stackId: string, change: Protection, db = this.#db): Promise<void> {
    const apply = async (tx: Database) => {
      // Read by a write, which locks the row in either database.
      const { protection } = await tx
        .updateTable('stacks')
        .set({ protection: sql`protection` })
        .where('id', '=', stackId)
        .returning('protection')
        .executeTakeFirstOrThrow()
      const merged = JSON.stringify({ ...JSON.parse(protection), ...JSON.parse(JSON.stringify(change)) })
      await tx.updateTable('stacks').set({ protection: merged }).where('id', '=', stackId).execute()
    }
    return db.isTransaction ? apply(db) : db.transaction().execute(apply)
  }
}
