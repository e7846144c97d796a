import { createHash } from 'node:crypto'
import { basename, extname } from 'node:path'
import type { PackedFile } from './folder.ts'

/** `zip` makes an archive unless the path already is one; `file` takes one file as it is. */
export type Packing = 'zip' | 'file'

/** What is uploaded for one path. Compressing costs time, so it waits until the bytes are wanted. */
export interface Archive {
  /** Follows from the content alone. */
  readonly key: string
  bytes(): Promise<Uint8Array>
}

function digest(files: readonly PackedFile[]): string {
  const hash = createHash('sha256')
  for (const { name, executable, bytes } of files)
    hash.update(JSON.stringify([name, executable, bytes.length])).update(bytes)
  return hash.digest('hex')
}

async function zip(files: readonly PackedFile[]): Promise<Uint8Array> {
  const { zipSync } = await import('fflate')
  // Whoever runs the code has to be able to read it, and equal files have to give equal bytes.
  const traits = (executable: boolean) => ({
    os: 3,
    attrs: (executable ? 0o100755 : 0o100644) * 2 ** 16,
    mtime: new Date(2000, 0, 1),
  })
  return zipSync(Object.fromEntries(files.map(({ name, executable, bytes }) => [name, [bytes, traits(executable)]])))
}

/** `undefined` when there is nothing to upload, or a folder where one file is needed. */
export function archiveOf(path: string, found: readonly PackedFile[], packing: Packing): Archive | undefined {
  const [first] = found
  if (first?.name === '' && (packing === 'file' || /\.(zip|jar)$/i.test(path)))
    return { key: digest([{ ...first, executable: false }]) + extname(path), bytes: async () => first.bytes }
  if (!first || packing === 'file') return undefined
  const files = found
    .map((file) => ({ ...file, name: file.name || basename(path) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
  return { key: `${digest(files)}.zip`, bytes: () => zip(files) }
}
