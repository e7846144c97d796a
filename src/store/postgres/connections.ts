import { setTimeout as sleep } from 'node:timers/promises'
import type { PostgresPool, PostgresPoolClient } from 'kysely'
import pg from 'pg'
import { messageOf, Refusal } from '../../model/errors.ts'
import { LEASE_MS } from '../leases.ts'

export const SCHEMA = 'anneal'

/** How long a statement waits for a database that has gone away. */
const PATIENCE_MS = 30_000
const POOL_SIZE = 8

// A stopped process must not keep its locks, and the locking here counts on each statement seeing earlier commits.
const SESSION = `set search_path = ${SCHEMA};
  set idle_in_transaction_session_timeout = ${LEASE_MS / 2};
  set default_transaction_isolation = 'read committed';
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`

/** Connection faults, deadlocks, shutdowns, a full house, and a primary that has become a standby. */
const PASSING = /^(08|40|57P0[1-3]|25P03|25006|53300)/

class Unavailable extends Refusal {}

// PostgreSQL's text cannot hold NUL. This escape keeps order and prefixes, and never touches JSON.
const [NUL, ESCAPE] = ['\u0000', '\u0001']
const encode = (value: unknown) =>
  typeof value === 'string' ? value.replaceAll(ESCAPE, '\u0001\u0003').replaceAll(NUL, '\u0001\u0002') : value
const decode = (text: string) => text.replaceAll('\u0001\u0002', NUL).replaceAll('\u0001\u0003', ESCAPE)

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)
types.setTypeParser(pg.types.builtins.TEXT, decode)

export function clientConfig(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: 'anneal',
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
  }
}

/** A pool whose lost connections fail their statements, and not the process. */
export function newPool(config: pg.PoolConfig): pg.Pool {
  return new pg.Pool(config).on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
}

/** Connections that ride out a restart: a statement outside a transaction is sent again on a new one. */
export class Connections implements PostgresPool {
  readonly pool: pg.Pool
  /** False until the database has been reached once, so that a wrong URL fails at once, and again when closing. */
  isPatient = false
  readonly #location: string
  readonly #ready = new WeakSet<pg.PoolClient>()

  constructor(url: string, location: string) {
    this.pool = newPool({ ...clientConfig(url), max: POOL_SIZE, types })
    this.#location = location
  }

  async retry<T>(work: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS
    for (let delay = 10; ; delay = Math.min(delay * 2, 250)) {
      try {
        return await work()
      } catch (error) {
        if (!(error instanceof Unavailable && this.isPatient && Date.now() < deadline)) throw error
      }
      await sleep(delay * (0.5 + Math.random()))
    }
  }

  async connect(): Promise<PostgresPoolClient> {
    let client: pg.PoolClient | undefined
    let isInTransaction = false
    const release = (isBroken = false) => {
      client?.release(isBroken)
      client = undefined
    }
    const send = async (text: string, parameters: readonly unknown[]) => {
      try {
        if (!client && isInTransaction) throw new Error('the connection was lost')
        client ??= await this.pool.connect()
        if (!this.#ready.has(client)) await client.query(SESSION)
        this.#ready.add(client)
        return await client.query(text, parameters.map(encode))
      } catch (error) {
        if (error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '')) throw error
        release(true)
        throw new Unavailable('state', `Cannot use the state in ${this.#location}: ${messageOf(error)}.`)
      }
    }
    const query = async (text: string, parameters: readonly unknown[]) => {
      // A transaction whose connection is gone has been rolled back, and the first error is the one to report.
      if (text === 'rollback') return send(text, parameters).catch(() => ({ command: 'ROLLBACK', rows: [] }))
      if (isInTransaction) return send(text, parameters)
      const result = await this.retry(() => send(text, parameters))
      isInTransaction = /^(begin|start transaction)/.test(text)
      return result
    }
    // Kysely passes a cursor only when it is given a class for one.
    return { query: query as unknown as PostgresPoolClient['query'], release: () => release() }
  }

  end(): Promise<void> {
    return this.pool.end()
  }
}
