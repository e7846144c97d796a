import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Session } from '../src/providers/openstack/client/keystone.ts'
import { readSettings } from '../src/providers/openstack/client/settings.ts'
import { atLeast, type Benchmark, CLI, type Figure, ms, scratchFolder, times } from './harness.ts'

// The same requests to a real Heat and to anneal, with the same Keystone token. The lab must be installed.

const LAB = 'labs/openstack'
const lab = (...args: string[]) => execFileSync(`${LAB}/lab`, args, { encoding: 'utf8', stdio: 'pipe' })

type Timings = Record<string, Record<string, { median_s: number; median_rss_mib: number }>>

async function timeApi(
  endpoint: string,
  token: string,
  cases: string,
  runs: number,
  pids: readonly string[],
): Promise<Timings> {
  const args = [
    endpoint,
    '--poll',
    '0.01',
    '--cases',
    cases,
    '--runs',
    String(runs),
    ...pids.flatMap((pid) => ['--watch', pid]),
  ]
  const env = { ...process.env, OS_AUTH_TOKEN: token }
  return JSON.parse((await promisify(execFile)(`${LAB}/time-heat-api`, args, { env })).stdout).cases
}

/** The milliseconds of each step in the life of the lab's example stack. */
async function timeExample(endpoint: string, token: string): Promise<Map<string, number>> {
  const [template, stack_name] = [readFileSync(`${LAB}/example.yaml`, 'utf8'), `bench-${Date.now()}`]
  const headers = { 'x-auth-token': token, 'content-type': 'application/json' }
  const spent = new Map<string, number>()
  let url = `${endpoint}/stacks`
  async function timed(name: string, action: string, method: string, body?: object): Promise<void> {
    const start = performance.now()
    const reply = await fetch(url, { method, headers, body: body && JSON.stringify(body) })
    const text = await reply.text()
    if (!reply.ok) throw new Error(`${name}: ${text}`)
    if (method === 'POST') url += `/${stack_name}/${JSON.parse(text).stack.id}`
    for (let status = ''; status !== `${action}_COMPLETE`; ) {
      await sleep(50)
      const { stack } = JSON.parse(await (await fetch(`${url}?resolve_outputs=false`, { headers })).text())
      status = stack.stack_status
      if (status.endsWith('_FAILED')) throw new Error(`${name}: ${stack.stack_status_reason}`)
    }
    spent.set(name, performance.now() - start)
  }
  await timed('create', 'CREATE', 'POST', { stack_name, template })
  try {
    await timed('update nothing', 'UPDATE', 'PUT', { template })
    await timed('resize and grow', 'UPDATE', 'PUT', { template, parameters: { flavor: 'medium', size: 2 } })
  } finally {
    await timed('delete', 'DELETE', 'DELETE')
  }
  return spent
}

function beside(name: string, mine: number, heats: number, goal: number | undefined): Figure {
  const measured = `${ms(mine)}, Heat ${ms(heats)}: ${times(heats / mine)}`
  return { name, measured, goal: goal === undefined ? goal : atLeast(heats / mine, goal, 'x') }
}

async function* compare(env: NodeJS.ProcessEnv, url: string, pid: string): AsyncGenerator<Figure> {
  const { token, project, endpoints } = await new Session(readSettings(env), {}).grant()
  const [heat, anneal] = [endpoints.get('orchestration') ?? '', `${url}/v1/${project}`]
  const heatPids = Array.from(lab('status').matchAll(/^heat-\w+ +pid (\d+)/gm), ([, found = '']) => found)
  const cases = 'chain:50,diamond:100'
  // Each loads its code on first use.
  for (const endpoint of [heat, anneal]) await timeApi(endpoint, token, 'chain:3', 1, [])
  const [heats, mine] = [await timeApi(heat, token, cases, 1, heatPids), await timeApi(anneal, token, cases, 5, [pid])]
  for (const [shape, operations] of Object.entries(mine)) {
    for (const [name, { median_s }] of Object.entries(operations)) {
      yield beside(`${shape} ${name}`, median_s * 1000, (heats[shape]?.[name]?.median_s ?? 0) * 1000, 20)
    }
  }
  const [used, heatUsed] = [mine, heats].map((all) => Math.round(all['diamond:100']?.delete?.median_rss_mib ?? 0))
  yield { name: 'memory', measured: `${used} MB, Heat ${heatUsed} MB` }
  // Heat takes minutes for each of these.
  const large = await timeApi(anneal, token, 'diamond:1000', 3, [])
  for (const [name, { median_s }] of Object.entries(large['diamond:1000'] ?? {}))
    yield { name: `diamond:1000 ${name}`, measured: ms(median_s * 1000) }

  // The first round warms the cloud's own services.
  await timeExample(anneal, token)
  const [theirs, ours] = [await timeExample(heat, token), await timeExample(anneal, token)]
  for (const [name, time] of ours) yield beside(`example stack, ${name}`, time, theirs.get(name) ?? 0, 2)
}

export default (async function* () {
  const wasUp = /pid \d/.test(lab('status'))
  const settings = Array.from(lab('env').matchAll(/^export (\w+)=(.*)$/gm), ([, name, value]) => [name, value])
  const env = { PATH: process.env.PATH, ANNEAL_STATE: scratchFolder(), ...Object.fromEntries(settings) }
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0'], { env, stdio: ['ignore', 'pipe', 'ignore'] })
  try {
    const [line] = await once(server.stdout, 'data', { signal: AbortSignal.timeout(30_000) })
    lab('up', 'all')
    yield* compare(env, /http\S+/.exec(String(line))?.[0] ?? '', String(server.pid))
  } finally {
    server.kill()
    if (!wasUp) lab('down')
  }
} satisfies Benchmark)
