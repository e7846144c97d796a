import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'

/** One measured figure. With a `goal`, the run fails when it is missed. */
export interface Figure {
  readonly name: string
  readonly measured: string
  readonly goal?: { readonly text: string; readonly met: boolean }
}

/** What each `NAME.bench.ts` exports as its default. */
export type Benchmark = () => AsyncGenerator<Figure>

export const CLI = resolve('dist/cli.js')

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN
}

export function atMost(value: number, limit: number, unit: string): NonNullable<Figure['goal']> {
  return { text: `at most ${limit}${unit}`, met: value <= limit }
}

export function atLeast(value: number, limit: number, unit: string): NonNullable<Figure['goal']> {
  return { text: `at least ${limit}${unit}`, met: value >= limit }
}

export const ms = (value: number): string => `${Math.round(value)} ms`
export const times = (value: number): string => `${value.toFixed(2)}x`

let scratchRoot: string | undefined

export function scratchFolder(): string {
  if (scratchRoot === undefined) {
    const root = mkdtempSync(join(tmpdir(), 'anneal-bench-'))
    process.on('exit', () => rmSync(root, { recursive: true, force: true }))
    scratchRoot = root
  }
  return mkdtempSync(join(scratchRoot, 'run-'))
}

const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>process.getBuiltinModule("fs").writeSync(3,String(process.resourceUsage().maxRSS)))'

/** Runs Node as a whole process. With `memory`, a hook reports its peak resident size. */
export function timeNode(
  args: readonly string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv; memory?: boolean } = {},
): { ms: number; megabytes: number; stdout: string } {
  const start = performance.now()
  const { status, output } = spawnSync(
    process.execPath,
    [...(options.memory ? ['--import', REPORT_MEMORY] : []), ...args],
    {
      cwd: options.cwd,
      env: { ...process.env, ...options.env },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      encoding: 'utf8',
      maxBuffer: 1 << 30,
    },
  )
  const elapsed = performance.now() - start
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}: ${output[2]?.slice(-2000)}`)
  return { ms: elapsed, megabytes: Number(output[3]) / 1024, stdout: output[1] ?? '' }
}

export const CREDENTIALS = { accessKeyId: 'bench', secretAccessKey: 'bench' }

/** Starts `anneal serve` on the sandbox, for requests that are signed with `CREDENTIALS`. */
export async function startServer(settings: NodeJS.ProcessEnv): Promise<{ server: ChildProcess; url: string }> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'
  const env = {
    ...process.env,
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_SESSION_TOKEN: '',
    AWS_EC2_METADATA_DISABLED: 'true',
    ...settings,
  }
  const args = [CLI, 'serve', '--target', 'sandbox', '--port', '0']
  const server = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'ignore'] })
  return { server, url: /http:\/\/[^\s/]+/.exec(String(await once(server.stdout, 'data')))?.[0] ?? '' }
}
