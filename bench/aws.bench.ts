import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { atLeast, atMost, type Benchmark, CLI, median, scratchFolder, timeNode, times } from './harness.ts'

// OpenTofu's provider sleeps for minutes on queues. ANNEAL_BENCH_PEERS=0 leaves it out.

const STEPS = ['create', 'noop', 'update-one', 'update-all', 'replace-third']
const WORKLOADS = [
  { label: 'wide 48', kind: 'wide', each: 8 },
  { label: 'wide 480', kind: 'wide', each: 80 },
  { label: 'serverless', kind: 'serverless', each: 1 },
]
const PORT = 5800
const ROUNDS = 3

const medians = (rounds: readonly number[][]) =>
  (rounds[0] ?? []).map((_, step) => median(rounds.map((round) => round[step] ?? Number.NaN)))

const seconds = (value: number | undefined) => `${((value ?? Number.NaN) / 1000).toFixed(2)} s`

export default (async function* () {
  const hasPeers = process.env.ANNEAL_BENCH_PEERS !== '0'
  const tools = process.env.LAB_TOOLS ?? join(tmpdir(), 'aws-lab-tools')
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('AWS_'))),
    LAB_TOOLS: tools,
    LAB_DIR: scratchFolder(),
    LAB_PORT: String(PORT),
    LAB_DELAY_MS: '50',
    STEPS: STEPS.join(' '),
    AWS_ENDPOINT_URL: `http://127.0.0.1:${PORT}`,
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
  }
  const lab = (script: string, ...args: string[]) =>
    execFileSync(`labs/aws/${script}`, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })
  const workload = (...args: string[]) => {
    const folder = scratchFolder()
    lab('workloads', ...args, folder)
    return folder
  }
  const anneal = (ANNEAL_STATE: string, ...args: string[]) =>
    timeNode([CLI, ...args, '--yes'], { env: { ...env, ANNEAL_STATE }, memory: true })

  /** Empties moto. It then sets up each service on its first call, which is no tool's time. */
  async function reset(kind: string): Promise<void> {
    await fetch(`http://127.0.0.1:${PORT + 1}/moto-api/reset`, { method: 'POST', headers: { connection: 'close' } })
    const folder = workload(kind, '--each', '1', '--name', 'warm')
    anneal(scratchFolder(), 'deploy', 'warm', join(folder, 'create', 'template.json'))
  }

  if (!existsSync(join(tools, 'bin/tofu'))) lab('lab', 'install', 'all')
  lab('lab', 'up')
  try {
    for (const { label, kind, each } of WORKLOADS) {
      const folder = workload(kind, '--each', String(each))
      const templates = STEPS.map((step) => join(folder, step, 'template.json'))
      const consent = Object.keys(JSON.parse(readFileSync(templates[0] ?? '', 'utf8')).Resources).flatMap((id) => [
        '--allow-data-loss',
        id,
      ])
      const floors: number[][] = []
      const runs: ReturnType<typeof anneal>[][] = []
      for (let round = 0; round < ROUNDS; round++) {
        if (kind === 'wide') {
          await reset(kind)
          floors.push(JSON.parse(timeNode(['--import', 'tsx', 'bench/aws-floor.ts', ...templates], { env }).stdout))
        }
        await reset(kind)
        const state = scratchFolder()
        runs.push(templates.map((template) => anneal(state, 'deploy', 'bench', template, ...consent)))
      }
      const [floor, ours] = [medians(floors), medians(runs.map((steps) => steps.map(({ ms }) => ms)))]
      await reset(kind)
      const peer = hasPeers
        ? lab('time-opentofu', folder, '-parallelism=64')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line).wallS * 1000)
        : []

      for (const [index, time] of ours.entries()) {
        const [name, least, theirs] = [`${label}: ${STEPS[index]}`, floor[index], peer[index]]
        if (least !== undefined)
          yield {
            name,
            measured: `${seconds(time)}, floor ${seconds(least)}: ${seconds(time - least)} over`,
            goal: atMost((time - least) / 1000, 0.5, ' s over'),
          }
        if (theirs !== undefined)
          yield {
            name,
            measured: `${seconds(time)}, OpenTofu ${seconds(theirs)}: ${times(theirs / time)}`,
            goal: atLeast(theirs / time, 2, 'x'),
          }
        if (least === undefined && theirs === undefined) yield { name, measured: seconds(time) }
      }
      const megabytes = Math.max(...runs.flat().map((run) => run.megabytes))
      yield {
        name: `${label}: peak memory`,
        measured: `${Math.round(megabytes)} MB`,
        goal: atMost(megabytes, 200, ' MB'),
      }
    }
  } finally {
    lab('lab', 'down')
  }
} satisfies Benchmark)
