import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'

/** Tells a process from any later one that is given the same pid. */
export type ProcessIdentity = { readonly pid: number; readonly started: string }

const isLinux = process.platform === 'linux'
let machine: string | undefined

/** Equal for processes that can see each other's pids. */
export function machineId(): string {
  machine ??= isLinux ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname()
  return machine
}

/** The fields of /proc/PID/stat after the command's name: state, parent, group and so on. */
function statOf(pid: number | string): string[] {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ')
}

/** When a process started; `undefined` when it is gone or has ended. */
function startOf(pid: number): string | undefined {
  try {
    if (!isLinux) {
      const line = execFileSync('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], {
        encoding: 'utf8',
        env: { ...process.env, TZ: 'UTC', LC_ALL: 'C' },
      })
      return /^[^Z\s]\S*\s+(.+)$/.exec(line.trim())?.[1]
    }
    const fields = statOf(pid)
    return fields[0] === 'Z' || fields[0] === 'X'
      ? undefined
      : `${readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()} ${fields[19]}`
  } catch {
    return undefined
  }
}

export function identify(pid: number): ProcessIdentity | undefined {
  const started = startOf(pid)
  return started === undefined ? undefined : { pid, started }
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return startOf(pid) === started
}

/** Whether any process of a group has yet to end. One that has ended and that nobody has reaped does not count. */
export function isGroupRunning(group: number): boolean {
  const holds = (test: () => boolean) => {
    try {
      return test()
    } catch {
      return false
    }
  }
  const isLiveMember = ([state, , itsGroup]: readonly string[]) => state !== 'Z' && Number(itsGroup) === group
  return (
    holds(() => process.kill(-group, 0)) &&
    (!isLinux || readdirSync('/proc').some((pid) => /^\d+$/.test(pid) && holds(() => isLiveMember(statOf(pid)))))
  )
}
