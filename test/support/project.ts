import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { onTestFinished } from 'vitest'
import { Anneal } from '../../src/index.ts'

/** The built command; `npm test` builds it first. */
export const CLI = resolve(import.meta.dirname, '../../dist/cli.js')

/** A scratch folder with a state of its own, removed when the test ends. */
export function project(extraEnv = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'anneal-test-')))
  const state = join(folder, '.state')
  const env = { ...process.env, ANNEAL_STATE: state, ANNEAL_KEY: '', FORCE_COLOR: undefined, ...extraEnv }
  const cleanups = []
  onTestFinished(async () => {
    for (const cleanup of cleanups.toReversed()) await cleanup()
    rmSync(folder, { recursive: true, force: true })
  })
  const path = (name) => join(folder, name)

  /** Starts the command. `ended` gives its exit status and output; `stdout` and `stderr` grow as it runs. */
  function start(args, options = {}) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: folder, env: { ...env, ...options.env } })
    const running = { child, stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        running[name] += text
      })
    }
    child.stdin.on('error', () => {}).end(options.input)
    running.ended = once(child, 'close').then(([code]) => ({ code, stdout: running.stdout, stderr: running.stderr }))
    // Not `ended`: a grandchild may hold the pipes open.
    cleanups.push(() => child.kill('SIGKILL') && once(child, 'exit'))
    return running
  }

  return {
    folder,
    state,
    env,
    path,
    start,
    defer: (cleanup) => cleanups.push(cleanup),
    run: (...args) => start(args).ended,
    async json(...args) {
      const { stdout, stderr } = await start([...args, '--format', 'json']).ended
      if (stdout === '') throw new Error(stderr)
      return JSON.parse(stdout)
    },
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(
        path(name),
        typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2),
      )
      return path(name)
    },
    read: (name) => (existsSync(path(name)) ? readFileSync(path(name), 'utf8') : undefined),
    /** Every byte that is stored, as text. */
    storedBytes: () =>
      readdirSync(state, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
        .join(),
    /** The library, on the same state. */
    async open(options = {}) {
      const anneal = await Anneal.open({ state, key: '', retry: { firstDelayMs: 1 }, ...options })
      cleanups.push(() => anneal.close())
      return anneal
    },
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

export async function collect(iterable) {
  const items = []
  for await (const item of iterable) items.push(item)
  return items
}
