import { type BigIntStats, lstatSync } from 'node:fs'
import { basename, dirname, join, normalize, resolve } from 'node:path'
import { codeOf, messageOf } from '../../model/errors.ts'
import { isMap, type Json, type Props, type Value } from '../../model/value.ts'
import { text } from '../../resource/define.ts'
import type { Attribute } from '../../resource/facts.ts'
import { ResourceError } from '../../resource/handlers.ts'

// What files and directories have in common.

const tidy = (path: Value | undefined) => (typeof path === 'string' ? normalize(path).replace(/(?<=.)\/$/, '') : path)

export const pathProperty = text({
  required: true,
  change: {
    worst: 'replacement',
    summary: 'replacement',
    decide: ({ before, after }) => (tidy(before) === tidy(after) ? 'unchanged' : 'replacement'),
  },
  check: (path) => (path === '' || path.includes('\0') ? 'must be a path' : undefined),
})

export function modeProperty(usual: string) {
  return text({
    default: usual,
    change: {
      worst: 'no-interruption',
      summary: 'no-interruption',
      decide: ({ before, after }) =>
        typeof before === 'string' && typeof after === 'string' && toMode(before) === toMode(after)
          ? 'unchanged'
          : 'no-interruption',
    },
    check: (mode) => (/^(0o?)?[0-7]{3,4}$/.test(mode) ? undefined : `must be octal digits, such as ${usual}`),
  })
}

export function toMode(mode: string): number {
  return Number.parseInt(mode.replace('0o', ''), 8)
}

/** The mode as it was typed, unless the real one differs. */
export function observedMode(stats: BigIntStats, typed: string): string {
  const mode = Number(stats.mode) & 0o7777
  return mode === toMode(typed) ? typed : mode.toString(8).padStart(4, '0')
}

export const pathName = (props: Props): Value | undefined => tidy(props.Path)

export const pathId: Attribute = {
  from: ['Path'],
  predict: ({ Path: path }, { directory }) =>
    typeof path === 'string' && directory ? resolve(directory, path) : undefined,
}

export function statOf(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true })
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/** Inode numbers are reused, so the time of birth is part of what tells one object from a later one. */
export function identityOf({ ino, birthtimeNs }: BigIntStats): Json {
  return { inode: String(ino), born: String(birthtimeNs) }
}

export function hasInode(stats: BigIntStats, memory: Json | undefined): boolean {
  return isMap(memory) && memory.inode === String(stats.ino)
}

export function hasIdentity(stats: BigIntStats, memory: Json | undefined): boolean {
  return hasInode(stats, memory) && isMap(memory) && stats.birthtimeNs > 0n && memory.born === String(stats.birthtimeNs)
}

/** Where an object is prepared before it takes its name. The token makes it this call's own. */
export function draftOf(path: string, token: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 40)}.anneal-${token}`)
}

export function occupied(path: string): ResourceError {
  return new ResourceError(`${path} already exists, and this stack did not create it`, { untouched: true })
}

export function cannotWrite(path: string, error: unknown): ResourceError {
  const why =
    codeOf(error) === 'ENOENT'
      ? `the folder ${dirname(path)} does not exist; declare it as a Local::Directory`
      : messageOf(error).replace(/, \w+ '.*/s, '')
  return new ResourceError(`Cannot write ${path}: ${why}`, { untouched: true, cause: error })
}
