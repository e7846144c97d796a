import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { CLI, scratchFolder } from '../harness.ts'

export type Cluster = Awaited<ReturnType<typeof startCluster>>

export async function withClient<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(url)
  await client.connect()
  return work(client).finally(() => client.end())
}

/** A private PostgreSQL, and the anneal processes that use it. It sets this process's environment to match. */
export async function startCluster() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  const folder = mkdtempSync(join(tmpdir(), 'anneal-bench-pg-'))
  const env = { ...process.env, PG_LAB_DIR: folder, PG_LAB_PORT: String(port) }
  const lab = (...args: string[]) => execFileSync('labs/postgres/lab', args, { env, encoding: 'utf8' }).trim()
  lab('up')
  const original = { ...process.env }
  Object.assign(process.env, {
    ANNEAL_KEY: randomBytes(32).toString('base64'),
    XDG_STATE_HOME: scratchFolder(),
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_SESSION_TOKEN: '',
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  })
  const children = new Set<ChildProcess>()
  let databases = 0

  async function stopProcesses(): Promise<void> {
    await Promise.all([...children].filter((child) => child.kill()).map((child) => once(child, 'exit')))
    children.clear()
  }

  return {
    stopProcesses,
    async newDatabase(): Promise<string> {
      const name = `bench${databases++}`
      await withClient(lab('url'), (client) => client.query(`create database ${name}`))
      return lab('url', name)
    },
    /** Gives the line that the command prints once it is ready. */
    async start(state: string, ...args: string[]): Promise<string> {
      const child = spawn(process.execPath, [CLI, ...args], {
        env: { ...process.env, ANNEAL_STATE: state },
        stdio: ['ignore', 'pipe', 'ignore'],
      })
      children.add(child)
      return String(await once(child.stdout, 'data', { signal: AbortSignal.timeout(30_000) }))
    },
    /** The processor time of all the connections that have been closed. */
    async cpuMs(): Promise<number> {
      await sleep(300)
      const [pid] = readFileSync(join(folder, 'data/postmaster.pid'), 'utf8').split('\n')
      const [user = '', system = ''] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(15, 17)
      return (Number(user) + Number(system)) * 10
    },
    async stop(): Promise<void> {
      await stopProcesses()
      lab('down', 'immediate')
      rmSync(folder, { recursive: true })
      for (const name of Object.keys(process.env)) delete process.env[name]
      Object.assign(process.env, original)
    },
  }
}
