import type { Export, Stack, StandingExport } from '../model/state.ts'
import type { Backend } from './backend.ts'
import { chunks } from './batch.ts'
import type { Codec } from './codec.ts'
import type { Lease, Leases } from './leases.ts'
import type { Database } from './schema.ts'
import { shortKey } from './short-key.ts'

type Owner = Pick<Stack, 'tenant' | 'binding'>

/** Export names are unique in an account and region. */
function namespaceOf({ tenant, binding }: Owner): string {
  return JSON.stringify([tenant, binding.target, binding.endpoint, binding.account, binding.region])
}

function isOf(tenant: string, { namespace }: { namespace: string }): boolean {
  return JSON.parse(namespace)[0] === tenant
}

/** Exports, and the locks that imports hold on them. */
export class Exports {
  readonly #backend: Backend
  readonly #db: Database
  readonly #codec: Codec
  readonly #leases: Leases

  constructor(backend: Backend, codec: Codec, leases: Leases) {
    this.#backend = backend
    this.#db = backend.db
    this.#codec = codec
    this.#leases = leases
  }

  #select(owner: Owner, db = this.#db) {
    return db.selectFrom('exports').selectAll().where('namespace', '=', namespaceOf(owner)).orderBy('name')
  }

  /** Every export of a tenant, wherever its stack lives. */
  async list(tenant: string): Promise<Export[]> {
    const rows = await this.#db.selectFrom('exports').selectAll().orderBy('name').execute()
    return rows.filter((row) => isOf(tenant, row)).map((row) => this.#codec.unpack(row))
  }

  async importersIn(tenant: string, name: string): Promise<string[]> {
    const rows = await this.#db
      .selectFrom('imports')
      .selectAll()
      .where('name', '=', shortKey(name))
      .orderBy('stack_name')
      .execute()
    return rows.filter((row) => isOf(tenant, row)).map((row) => row.stack_name)
  }

  async get(owner: Owner, name: string, db = this.#db): Promise<Export | undefined> {
    const row = await this.#select(owner, db).where('name', '=', shortKey(name)).executeTakeFirst()
    return row && this.#codec.unpack(row)
  }

  async #importers(owner: Owner, name: string, exceptRoot = '', db = this.#db): Promise<string[]> {
    const rows = await db
      .selectFrom('imports')
      .select('stack_name')
      .where('namespace', '=', namespaceOf(owner))
      .where('name', '=', shortKey(name))
      .where('root_id', '!=', exceptRoot)
      .orderBy('stack_name')
      .execute()
    return rows.map((row) => row.stack_name)
  }

  /** Reads an export and locks it, in one step, so that it cannot change under the importer. */
  import(lease: Lease, importer: Stack, name: string): Promise<Export | undefined> {
    return this.#backend.transact(async (tx) => {
      await this.#backend.lock(tx, namespaceOf(importer), 'shared')
      await this.#leases.renew(lease, tx)
      const found = await this.get(importer, name, tx)
      const lock = {
        namespace: namespaceOf(importer),
        name: shortKey(name),
        root_id: lease.rootId,
        stack_name: importer.name,
      }
      if (found)
        await tx
          .insertInto('imports')
          .values(lock)
          .onConflict((conflict) => conflict.doNothing())
          .execute()
      return found
    })
  }

  /** The exports of a tree, and those of other stacks that have one of the wanted names. */
  async standing(
    root: Owner & { readonly id: string },
    wanted: readonly Export[],
    db = this.#db,
  ): Promise<StandingExport[]> {
    const rows = await this.#select(root, db).where('root_id', '=', root.id).execute()
    for (const chunk of chunks(wanted.map(({ name }) => shortKey(name)))) {
      rows.push(...(await this.#select(root, db).where('name', 'in', chunk).where('root_id', '!=', root.id).execute()))
    }
    const standing: StandingExport[] = []
    for (const row of rows) {
      const entry = this.#codec.unpack<Export>(row)
      standing.push({
        ...entry,
        own: row.root_id === root.id,
        importers: await this.#importers(root, entry.name, root.id, db),
      })
    }
    return standing
  }

  /** Replaces the exports of a tree, unless `object` has something against it, which is then returned. */
  async publish<T>(
    lease: Lease,
    root: Stack,
    wanted: readonly Export[],
    object: (standing: StandingExport[]) => T | undefined,
  ): Promise<T | undefined> {
    // Most stacks export nothing, and need not queue for the lock.
    if (wanted.length === 0 && (await this.standing(root, [])).length === 0) return object([])
    return this.#backend.transact(async (tx) => {
      await this.#backend.lock(tx, namespaceOf(root))
      await this.#leases.renew(lease, tx)
      const objection = object(await this.standing(root, wanted, tx))
      if (objection !== undefined) return objection
      await tx.deleteFrom('exports').where('root_id', '=', root.id).execute()
      for (const chunk of chunks(wanted)) {
        await tx
          .insertInto('exports')
          .values(
            chunk.map((entry) => ({
              namespace: namespaceOf(root),
              name: shortKey(entry.name),
              root_id: root.id,
              ...this.#codec.pack(entry),
            })),
          )
          .execute()
      }
      return undefined
    })
  }
}
