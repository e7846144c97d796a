import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import type { Consumer, Job, Queue } from '../backend.ts'
import type { Database } from '../schema.ts'
import { clientConfig, newPool } from './connections.ts'

const JOB_SCHEMA = 'anneal_jobs'
const TASK = 'operate'
const jobs = sql.id(JOB_SCHEMA)

/** Only a process that takes jobs, or makes the schema, loads graphile-worker. Jobs are added in plain SQL. */
async function withGraphile(url: string, onFault: (error: unknown) => void) {
  const graphile = await import('graphile-worker')
  const logger = new graphile.Logger(() => (level, message) => {
    if (`${level}` === 'error') onFault(new Error(message))
  })
  return { graphile, options: { pgPool: newPool({ ...clientConfig(url), max: 3 }), schema: JOB_SCHEMA, logger } }
}

export async function installQueue(url: string): Promise<void> {
  const { graphile, options } = await withGraphile(url, () => {})
  await graphile.runMigrations(options).finally(() => options.pgPool.end())
}

/** Takes jobs until `stopping` is aborted and those under way have ended. */
async function consume(url: string, consumer: Consumer, stopping: AbortSignal): Promise<void> {
  const onFault = (error: unknown) => consumer.onFault(error)
  const { graphile, options } = await withGraphile(url, onFault)
  const runOnce = async () => {
    const runner = await graphile.run({
      ...options,
      concurrency: consumer.concurrency,
      noHandleSignals: true,
      parsedCronItems: [],
      forbiddenFlags: () => consumer.refused(),
      taskList: { [TASK]: (job) => consumer.run(job as Job) },
    })
    await Promise.race([runner.promise, stopping.aborted || once(stopping, 'abort')])
    if (stopping.aborted) await runner.stop()
  }
  // A runner ends itself when it cannot report on a job, as in a long outage.
  while (!stopping.aborted) {
    await runOnce().catch(onFault)
    await sleep(1000, undefined, { signal: stopping }).catch(() => {})
  }
  await options.pgPool.end()
}

export function graphileQueue(db: Database, url: string): Queue & { idle(): Promise<unknown> } {
  const consumers: Promise<void>[] = []
  return {
    // A job is tried once. An operation that is left without a holder gets a new job under the same key.
    async add({ rootId, tenant, operationId }, { delayMs = 0, isUrgent }, tx = db) {
      await sql`select ${jobs}.add_job(${TASK}, ${JSON.stringify({ rootId, tenant, operationId })}::json,
        run_at => now() + ${delayMs} * interval '1 millisecond', max_attempts => 1, priority => ${isUrgent ? -1 : 0},
        job_key => ${rootId}, flags => array[${operationId}])`.execute(tx)
    },
    async remove(rootId, tx) {
      await sql`select ${jobs}.remove_job(${rootId})`.execute(tx)
    },
    async offered() {
      const { rows } = await sql<{ key: string }>`select key from ${jobs}.jobs
        where (attempts = 0 and run_at <= now()) or locked_at > now() - interval '2 seconds'`.execute(db)
      return new Set(rows.map(({ key }) => key))
    },
    async tidy() {
      await sql`select ${jobs}.complete_jobs(array(select id from ${jobs}.jobs where key is null))`.execute(db)
    },
    consume(consumer) {
      const stop = new AbortController()
      consumers.push(consume(url, consumer, stop.signal))
      return () => stop.abort()
    },
    idle: () => Promise.all(consumers),
  }
}
