import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { CloudFormation } from '@aws-sdk/client-cloudformation'
import type * as Library from '../src/index.ts'
import { atLeast, atMost, type Benchmark, CLI, type Figure, median, timeNode, times } from './harness.ts'
import { type Cluster, startCluster, withClient } from './workers/cluster.ts'

const PLUGIN = resolve('bench/workers/slow-type.mjs')
const { Anneal }: typeof Library = await import(pathToFileURL('dist/index.js').href)
const { default: slow } = await import(pathToFileURL(PLUGIN).href)

interface Load {
  readonly stacks: number
  /** Each stack is `depth` layers of `width` resources, and each resource needs one of the layer before. */
  readonly width: number
  readonly depth: number
  readonly latencyMs: number
}

async function submit(state: string, { stacks, width, depth, latencyMs }: Load): Promise<void> {
  const resources = Array.from({ length: width * depth }, (_, n) => [
    `R${n}`,
    { Type: slow.type, Properties: { Latency: latencyMs, Needs: n < width ? [] : [{ Ref: `R${n - width}` }] } },
  ])
  const template = { text: JSON.stringify({ Resources: Object.fromEntries(resources) }) }
  const anneal = await Anneal.open({ state, plugins: [slow] })
  let next = 0
  const lane = async () => {
    while (next < stacks) await anneal.detach(await anneal.plan({ stack: `seed-${next++}`, template }))
  }
  await Promise.all([lane(), lane(), lane(), lane()]).finally(() => anneal.close())
}

/** Has workers empty the queue, and gives the operations a second. */
function work(cluster: Cluster, state: string, workers: number, stacks: number): Promise<number> {
  return withClient(state, async (client) => {
    // The lock holds every worker back until all have started.
    await client.query('begin; lock table anneal.leases')
    await Promise.all(
      Array.from({ length: workers }, () => cluster.start(state, 'worker', '--concurrency', '8', '--plugin', PLUGIN)),
    )
    await sleep(1000)
    await client.query('commit')
    const start = performance.now()
    while ((await client.query('select from anneal.stacks where operation_id is not null limit 1')).rowCount) {
      if (performance.now() - start > 60_000) throw new Error('the workers did not finish')
      await sleep(25)
    }
    const rate = (stacks * 1000) / (performance.now() - start)
    const { rowCount } = await client.query("select from anneal.stacks where status = 'CREATE_COMPLETE'")
    if (rowCount !== stacks) throw new Error(`${rowCount} of ${stacks} stacks were created`)
    await cluster.stopProcesses()
    return rate
  })
}

async function run(cluster: Cluster, workers: number, load: Load): Promise<{ state: string; rate: number }> {
  const state = await cluster.newDatabase()
  await submit(state, load)
  return { state, rate: await work(cluster, state, workers, load.stacks) }
}

async function* scaling(cluster: Cluster): AsyncGenerator<Figure> {
  const load = { stacks: 64, width: 1, depth: 3, latencyMs: 1000 }
  const [one, four] = [(await run(cluster, 1, load)).rate, (await run(cluster, 4, load)).rate]
  yield {
    name: 'operations a second: 1 worker, 4 workers',
    measured: `${one.toFixed(1)}, ${four.toFixed(1)}: ${times(four / one)}`,
    goal: atLeast(four / one, 3, 'x'),
  }
}

/** What an operation costs the database when nothing waits on a provider. */
async function* cost(cluster: Cluster): AsyncGenerator<Figure> {
  const load = { stacks: 100, width: 4, depth: 5, latencyMs: 0 }
  const state = await cluster.newDatabase()
  await (await Anneal.open({ state })).close()
  const totals = async () => {
    const { rows } = await withClient(state, (client) =>
      client.query(`select pg_current_xact_id()::text::float as commits, pg_database_size(current_database()) as stored,
        pg_current_wal_lsn() - '0/0' as wal`),
    )
    return { ...rows[0], cpu: await cluster.cpuMs() }
  }
  const before = await totals()
  await submit(state, load)
  const rate = await work(cluster, state, 2, load.stacks)
  const after = await totals()
  const each = (key: string, unit = 1) => Math.round((after[key] - before[key]) / load.stacks / unit)
  yield { name: '20 resources, no latency: operations a second', measured: rate.toFixed(1) }
  yield {
    name: '  what each costs PostgreSQL',
    measured: `${each('cpu')} ms of CPU, ${each('commits')} commits, ${each('wal', 1000)} kB of WAL, ${each('stored', 1000)} kB stored`,
  }
}

/** Stores each stack a hundred times, with its resources and events. */
function multiply(state: string): Promise<unknown> {
  const renamed = (...columns: string[]) => columns.map((column) => `replace(${column}, 'seed-', copy)`).join(', ')
  const copies = "(select 'copy' || n || '-' as copy from generate_series(1, 99) n) copies"
  return withClient(state, (client) =>
    client.query(`set search_path = anneal;
      insert into stacks (id, name, live_name, root_id, data, tenant, status, created_at, summary)
        select ${renamed('id', 'name', 'live_name', 'root_id', 'data')}, tenant, status, created_at, summary
        from stacks, ${copies};
      insert into instances (id, stack_id, data) select copy || id, ${renamed('stack_id')}, data from instances, ${copies};
      insert into events (stack_id, root_id, data, logical_id, operation_id, time)
        select ${renamed('stack_id', 'root_id', 'data')}, logical_id, operation_id, time from events, ${copies};
      analyze`),
  )
}

async function* reading(cluster: Cluster): AsyncGenerator<Figure> {
  const load = { stacks: 100, width: 3, depth: 1, latencyMs: 0 }
  const states = [(await run(cluster, 1, load)).state, (await run(cluster, 1, load)).state] as const
  await multiply(states[1])
  const sides = await Promise.all(
    states.map(async (state) => {
      const [endpoint] = /http:\S+/.exec(await cluster.start(state, 'serve', '--port', '0')) ?? []
      return { state, api: new CloudFormation({ endpoint, region: 'us-east-1' }) }
    }),
  )
  type Read = (side: (typeof sides)[number], StackName: string) => unknown
  const command = (state: string, ...args: string[]) => timeNode([CLI, ...args], { env: { ANNEAL_STATE: state } })
  const reads: [name: string, rounds: number, read: Read][] = [
    ['ListStacks, a page', 50, ({ api }) => api.listStacks({})],
    ['DescribeStacks', 100, ({ api }, StackName) => api.describeStacks({ StackName })],
    ['DescribeStackEvents', 100, ({ api }, StackName) => api.describeStackEvents({ StackName })],
    ['anneal status', 5, ({ state }, name) => command(state, 'status', name)],
    ['anneal list, all', 5, ({ state }) => command(state, 'list')],
  ]
  for (const [name, rounds, read] of reads) {
    const samples = sides.map((): number[] => [])
    for (let round = 0; round < rounds; round++) {
      for (const [n, side] of sides.entries()) {
        const start = performance.now()
        await read(side, `seed-${round}`)
        samples[n]?.push(performance.now() - start)
      }
    }
    const [few = 0, many = 0] = samples.map(median)
    yield {
      name: `${name}: 100, 10,000 stacks`,
      measured: `${few.toFixed(1)} ms, ${many.toFixed(1)} ms: ${times(many / few)}`,
      goal: atMost(many / few, 2, 'x'),
    }
  }
}

export default (async function* () {
  const cluster = await startCluster()
  try {
    for (const part of [scaling, cost, reading]) yield* part(cluster)
  } finally {
    await cluster.stop()
  }
} satisfies Benchmark)
