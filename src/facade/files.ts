import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs'
import { dirname, join, posix, resolve } from 'node:path'
import { codeOf, InputError, messageOf } from '../model/errors.ts'
import type { Source } from '../model/source.ts'
import type { AssemblyStack } from '../packaging/assembly.ts'
import type { Folder } from '../packaging/folder.ts'
import { LIMITS } from '../template/limits.ts'
import { tooLarge } from '../template/parse.ts'

/** A file, a cdk.out folder, or the text itself. Files that the text names are read only if it has a `folder`. */
export type TemplateInput = string | { readonly text: string; readonly file?: string; readonly folder?: string }

export interface LoadedTemplate {
  readonly source: Source
  readonly folder: string | undefined
  /** Reads the paths that the template names. */
  readonly files: Folder | undefined
  /** Of a cdk.out folder: the stack that was chosen, and whether it had others. */
  readonly cdk?: AssemblyStack & { readonly isAlone: boolean }
}

export function decode(bytes: Uint8Array, name: string): string {
  if (bytes.length > LIMITS.templateBytes) throw tooLarge(name)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new InputError('the file is not UTF-8 text; save it as UTF-8', { file: name, line: 1, column: 1 })
  }
}

/** Without streams, which take longer to load than a template takes to read. */
function* chunksOf(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r')
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(1 << 18)
      const length = readSync(descriptor, chunk)
      if (length === 0) return
      yield chunk.subarray(0, length)
    }
  } finally {
    closeSync(descriptor)
  }
}

/** Reads a file as UTF-8, or standard input for `-`. `undefined` when there is no such file. */
export async function readTextIfAny(path: string, name = path): Promise<string | undefined> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of path === '-' ? process.stdin : chunksOf(path)) {
      size += chunk.length
      if (size > LIMITS.templateBytes) throw tooLarge(name)
      chunks.push(chunk)
    }
    return decode(Buffer.concat(chunks), name)
  } catch (error) {
    if (error instanceof InputError) throw error
    if (codeOf(error) === 'ENOENT') return undefined
    throw new InputError(`cannot read ${name}: ${codeOf(error) === 'EISDIR' ? 'it is a folder' : messageOf(error)}`)
  }
}

export async function readSource(path: string): Promise<Source> {
  const file = path === '-' ? '(standard input)' : path
  const text = await readTextIfAny(path, file)
  if (text === undefined) throw new InputError(`cannot read ${path}: there is no such file`)
  return { file, text }
}

export function folderOnDisk(folder: string): Folder {
  return {
    text: (path) => readTextIfAny(resolve(folder, path), path),
    files: async (path) => (await import('./disk.ts')).filesAt(resolve(folder, path), path),
  }
}

/** One stack of the cdk.out folder at `path`; `undefined` when `choose` finds none. */
export async function loadAssembly(
  assembly: Folder,
  path: string,
  label: string,
  choose: (stacks: readonly AssemblyStack[]) => AssemblyStack | undefined,
): Promise<LoadedTemplate | undefined> {
  const { stacksIn, withLocalNesting } = await import('../packaging/assembly.ts')
  const stacks = await stacksIn(assembly, label)
  const stack = choose(stacks)
  if (!stack) return undefined
  const base = posix.dirname(stack.template)
  const inside = (name: string) => (posix.isAbsolute(name) ? name : posix.join(base, name))
  const files: Folder = {
    text: (name) => assembly.text(inside(name)).then((text) => text && withLocalNesting(text, stack)),
    files: (name) => assembly.files(inside(name)),
  }
  const [file, text] = [posix.join(label, stack.template), await files.text(posix.basename(stack.template))]
  if (text === undefined) throw new InputError(`cannot read ${file}: there is no such file`)
  return { source: { file, text }, folder: resolve(path, base), files, cdk: { ...stack, isAlone: stacks.length === 1 } }
}

export function isAssembly(input: TemplateInput): input is string {
  return typeof input === 'string' && existsSync(join(input, 'manifest.json')) && statSync(input).isDirectory()
}

/** `stack` chooses among the stacks of a cdk.out folder. */
export async function loadTemplate(input: TemplateInput | LoadedTemplate, stack?: string): Promise<LoadedTemplate> {
  if (typeof input !== 'string' && 'source' in input) return input
  if (typeof input !== 'string') {
    const folder = input.folder && resolve(input.folder)
    const source = { file: input.file ?? 'template', text: input.text }
    return { source, folder, files: folder ? folderOnDisk(folder) : undefined }
  }
  if (isAssembly(input)) {
    const { chooseStack } = await import('../packaging/assembly.ts')
    const choose = (stacks: readonly AssemblyStack[]) => chooseStack(stacks, stack, input)
    return (await loadAssembly(folderOnDisk(input), input, input, choose)) as LoadedTemplate
  }
  const folder = resolve(dirname(input))
  return { source: await readSource(input), folder, files: folderOnDisk(folder) }
}
