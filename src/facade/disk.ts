import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { codeOf, InputError, messageOf } from '../model/errors.ts'
import type { PackedFile } from '../packaging/folder.ts'

/** No property takes more. */
const MOST_BYTES = 2 ** 30

/** One file, or all that are below a folder. Links are followed. `name` is the path as the template gives it. */
export async function filesAt(root: string, name: string): Promise<PackedFile[] | undefined> {
  const files: PackedFile[] = []
  let size = 0
  async function visit(inner: string, above: readonly string[]): Promise<void> {
    const path = join(root, inner)
    const info = await stat(path)
    if (info.isFile()) {
      size += info.size
      if (size > MOST_BYTES) throw new Error('it holds more than the limit of 1 GB')
      files.push({ name: inner, executable: (info.mode & 0o100) !== 0, bytes: await readFile(path) })
    } else if (info.isDirectory()) {
      const real = await realpath(path)
      if (above.includes(real)) throw new Error(`the link ${inner} leads to a folder that holds it`)
      for (const entry of await readdir(path)) await visit(posix.join(inner, entry), [...above, real])
    }
  }
  try {
    await visit('', [])
    return files
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && !(await stat(root).catch(() => undefined))) return undefined
    throw new InputError(`cannot read ${name}: ${messageOf(error)}`)
  }
}
