import { execFile } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { posix, relative, resolve, sep } from 'node:path'
import { codeOf, InputError } from '../model/errors.ts'
import type { Folder } from '../packaging/folder.ts'
import { decode } from './files.ts'

function git(cwd: string, args: readonly string[], input = ''): Promise<Buffer> {
  return new Promise((succeed, fail) => {
    const options = { cwd, encoding: 'buffer', maxBuffer: 2 ** 30 } as const
    const child = execFile('git', ['--literal-pathspecs', ...args], options, (error, stdout, stderr) => {
      if (!error) return succeed(stdout)
      const said = stderr.toString().split('\n')[0]?.replace('fatal: ', '') ?? ''
      fail(new InputError(codeOf(error) === 'ENOENT' ? '--from-git needs git, which is not installed' : `git: ${said}`))
    })
    child.stdin?.on('error', () => {}).end(input)
  })
}

/** The content of each path at a commit; `undefined` for what is not a file there. */
async function blobs(top: string, commit: string, paths: readonly string[]): Promise<(Buffer | undefined)[]> {
  const input = paths.map((path) => `${commit}:${path.replaceAll('\n', ' ')}\n`).join('')
  const output = await git(top, ['cat-file', '--batch=%(objecttype) %(objectsize)', '--follow-symlinks'], input)
  let at = 0
  return paths.map(() => {
    const start = output.indexOf('\n', at) + 1
    const [, kind, size] = /^(\w+) (\d+)\n$/.exec(output.toString('utf8', at, start)) ?? []
    at = size === undefined ? start : start + Number(size) + 1
    return kind === 'blob' ? output.subarray(start, at - 1) : undefined
  })
}

/** A folder of a git working tree, as it was at a commit. The working tree is not touched. */
export async function folderAtRef(folder: string, ref: string): Promise<Folder> {
  const top = (await git(folder, ['rev-parse', '--show-toplevel'])).toString().trimEnd()
  const found = await git(top, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]).catch(() => {
    throw new InputError(`git has no commit ${ref} here. In a shallow clone, fetch it first`)
  })
  const commit = found.toString().trim()
  const inRepository = (path: string) => {
    const inner = relative(top, resolve(realpathSync(folder), path)).replaceAll(sep, '/')
    return inner.split('/')[0] === '..' ? undefined : inner
  }
  return {
    async text(path) {
      const inner = inRepository(path)
      const [bytes] = inner === undefined ? [] : await blobs(top, commit, [inner])
      return bytes && decode(bytes, `${ref}:${path}`)
    },
    async files(path) {
      const inner = inRepository(path)
      if (inner === undefined) return undefined
      const listing = await git(top, ['ls-tree', '-r', '-z', commit, '--', inner || '.'])
      const entries = listing.toString().split('\0').filter(Boolean)
      const paths = entries.map((entry) => entry.slice(entry.indexOf('\t') + 1))
      const files = (await blobs(top, commit, paths)).flatMap((bytes, n) => {
        const name = posix.relative(`/${inner}`, `/${paths[n]}`)
        return bytes ? { name, executable: entries[n]?.startsWith('100755') ?? false, bytes } : []
      })
      // A submodule, or a link to a folder, leaves the content unknown.
      return files.length === paths.length ? files : undefined
    },
  }
}
