import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs'
import { get } from 'node:http'
import { connect } from 'node:net'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { codeOf } from '../../model/errors.ts'
import { identify, isGroupRunning, isRunning, type ProcessIdentity } from '../../model/process-identity.ts'

export const HOST = '127.0.0.1'
/** All else stays behind, anneal's key and cloud credentials among it. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR']
const STOP_GRACE_MS = 10_000

export interface Launch {
  readonly command: readonly string[]
  readonly environment: Readonly<Record<string, string>>
  readonly folder: string
  readonly log: string
}

/**
 * Starts a shell that becomes the command once `open` is called. If anneal dies before that, the shell exits,
 * so no command ever runs whose pid is not on record.
 */
export async function spawnGated(
  { command, environment, folder, log }: Launch,
  signal: AbortSignal,
): Promise<{ identity: ProcessIdentity; open(): Promise<void> }> {
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 })
  const output = openSync(log, 'w', 0o600)
  const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...environment }
  const child = spawn('/bin/sh', ['-c', 'read -r _ && exec "$@" </dev/null', 'sh', ...command], {
    cwd: folder,
    env,
    detached: true,
    stdio: ['pipe', output, output],
  })
  closeSync(output)
  await once(child, 'spawn')
  child.unref()
  const gate = child.stdin?.on('error', () => {})
  signal.addEventListener('abort', () => gate?.destroy())
  const identity = identify(child.pid ?? 0)
  if (!identity || !gate) throw new Error('The process ended as it started')
  return { identity, open: () => new Promise((resolve) => gate.end('\n', resolve)) }
}

function send(pid: number, signal: string): void {
  try {
    process.kill(pid, signal)
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error
  }
}

/** A pid is signalled only while the process that it was recorded for is seen to have it. */
export function signalProcess(identity: ProcessIdentity, signal: string): void {
  if (isRunning(identity)) send(identity.pid, signal)
}

/** Ends a process and its children. A group's number cannot be reused while the group has members. */
export async function stop(identity: ProcessIdentity): Promise<void> {
  if (!isRunning(identity)) return
  send(-identity.pid, 'SIGTERM')
  const deadline = Date.now() + STOP_GRACE_MS
  for (let pause = 2; isRunning(identity) || isGroupRunning(identity.pid); pause = Math.min(pause * 1.5, 50)) {
    if (Date.now() > deadline) send(-identity.pid, 'SIGKILL')
    await sleep(pause)
  }
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, HOST)
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}

/** What is wrong with the answer to a health check, if anything. */
export function probe(port: number, path: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    get({ host: HOST, port, path, agent: false, signal: AbortSignal.timeout(2000) }, (response) => {
      resolve((response.statusCode ?? 500) < 400 ? undefined : `status ${response.statusCode}`)
      response.on('error', () => {}).resume()
    }).on('error', (error) => resolve(codeOf(error) === 'ECONNREFUSED' ? 'nothing is listening' : 'no answer'))
  })
}

/** The last whole lines of a log. A cut line could show the rest of a secret that would no longer be recognised. */
export function lastLines(log: string): string {
  const descriptor = openSync(log, 'a+', 0o600)
  const buffer = Buffer.alloc(4096)
  const start = Math.max(fstatSync(descriptor).size - buffer.length, 0)
  const lines = buffer.toString('utf8', 0, readSync(descriptor, buffer, 0, buffer.length, start)).split('\n')
  closeSync(descriptor)
  return lines
    .slice(start > 0 ? 1 : 0)
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .slice(-4)
    .join('\n')
}
