import { Refusal } from '../model/errors.ts'
import type { Instance, Protection, Stack, StackEvent, Version } from '../model/state.ts'
import type { Job } from './backend.ts'
import type { Codec } from './codec.ts'
import { runPrepared } from './prepared.ts'
import type { Database } from './schema.ts'
import { shortKey } from './short-key.ts'

/** Writes that become durable together. A later write of a record replaces an earlier one. */
export class Batch {
  readonly stacks = new Map<string, Stack>()
  readonly versions = new Map<string, { readonly stackId: string; readonly version: Version }>()
  /** `undefined` deletes. */
  readonly instances = new Map<string, { readonly stackId: string; readonly instance: Instance } | undefined>()
  readonly events: StackEvent[] = []
  /** Of the root stack. */
  protection: Protection | undefined
  /** Begins an operation. A detached one is for a worker to run, so this frees the lease. */
  opening: { readonly job: Job; readonly isDetached: boolean } | undefined
  /** Ends the operation: frees the lease, and keeps only these imports, if they are given. */
  closing: { readonly imports?: readonly string[] } | undefined
}

/** Small enough that statements of each length are prepared once and then reused. */
const ROWS_A_STATEMENT = 50

export function* chunks<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += ROWS_A_STATEMENT)
    yield items.slice(start, start + ROWS_A_STATEMENT)
}

/** A template that declares a secret may hold its default, so it is encrypted whole. */
export function mayHoldSecret({ source, answers }: Pick<Version, 'source' | 'answers'>): boolean {
  return (
    source.environment !== undefined ||
    [source.text, ...Object.values(answers)].some((text) => typeof text === 'string' && /NoEcho|hidden/.test(text))
  )
}

async function writeStack(tx: Database, codec: Codec, stack: Stack): Promise<void> {
  const { id, tenant, name, status } = stack
  const changing = {
    live_name: status === 'DELETE_COMPLETE' ? null : name,
    root_id: stack.rootId,
    status,
    summary: JSON.stringify([stack.binding.target, stack.description, stack.updatedAt]),
    deleted_at: status === 'DELETE_COMPLETE' ? (stack.deletedAt ?? Date.now()) : null,
    operation_id: stack.operation?.id ?? null,
    ...codec.pack(stack),
  }
  const { numUpdatedRows } = await tx.updateTable('stacks').set(changing).where('id', '=', id).executeTakeFirstOrThrow()
  if (numUpdatedRows > 0n) return
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto('stacks')
    .values({ id, tenant, name, created_at: stack.createdAt, ...changing })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow()
  if (!numInsertedOrUpdatedRows)
    throw new Refusal('already-exists', `Another process has just created a stack named ${name}.`)
}

export async function writeBatch(tx: Database, codec: Codec, rootId: string, batch: Batch): Promise<void> {
  for (const stack of batch.stacks.values()) await writeStack(tx, codec, stack)
  for (const { stackId, version } of batch.versions.values()) {
    const packed = mayHoldSecret(version) ? codec.packWhole(version) : codec.pack(version)
    await tx
      .insertInto('versions')
      .values({ stack_id: stackId, number: version.number, ...packed })
      .onConflict((conflict) => conflict.columns(['stack_id', 'number']).doUpdateSet(packed))
      .execute()
  }

  const written = [...batch.instances.values()].filter((entry) => entry !== undefined)
  for (const chunk of chunks(written)) {
    const rows = chunk.map(({ stackId, instance }) => ({ id: instance.id, stack_id: stackId, ...codec.pack(instance) }))
    await runPrepared(tx, `put ${rows.length} instances`, rows.flatMap(Object.values), () =>
      tx
        .insertInto('instances')
        .values(rows)
        .onConflict((conflict) =>
          conflict
            .column('id')
            .doUpdateSet((row) => ({ data: row.ref('excluded.data'), secrets: row.ref('excluded.secrets') })),
        ),
    )
  }
  const dropped = [...batch.instances].filter(([, entry]) => entry === undefined).map(([id]) => id)
  for (const chunk of chunks(dropped)) {
    await runPrepared(tx, `drop ${chunk.length} instances`, chunk, () =>
      tx.deleteFrom('instances').where('id', 'in', chunk),
    )
  }

  for (const chunk of chunks(batch.events)) {
    const rows = chunk.map((event) => ({
      stack_id: event.stackId,
      root_id: rootId,
      logical_id: event.logicalId ?? null,
      operation_id: event.operationId ?? null,
      client_token: event.path === '' && event.clientToken !== undefined ? shortKey(event.clientToken) : null,
      time: event.time,
      data: JSON.stringify(event),
    }))
    await runPrepared(tx, `add ${rows.length} events`, rows.flatMap(Object.values), () =>
      tx.insertInto('events').values(rows),
    )
  }
}
