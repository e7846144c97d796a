import { createReadStream } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { codeOf, InputError, messageOf } from '../model/errors.ts'
import type { Source } from '../model/source.ts'
import { LIMITS } from '../template/limits.ts'
import { tooLarge } from '../template/parse.ts'

/** A path, or the text itself. Files that the text names are read only if it has a `folder`. */
export type TemplateInput = string | { readonly text: string; readonly file?: string; readonly folder?: string }

/** Reads a file as UTF-8, or standard input for `-`. `undefined` when there is no such file. */
export async function readTextIfAny(path: string, name = path): Promise<string | undefined> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) {
      size += chunk.length
      if (size > LIMITS.templateBytes) throw tooLarge(name)
      chunks.push(chunk)
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))
  } catch (error) {
    if (error instanceof InputError) throw error
    if (codeOf(error) === 'ENOENT') return undefined
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw new InputError('the file is not UTF-8 text; save it as UTF-8', { file: name, line: 1, column: 1 })
    throw new InputError(`cannot read ${name}: ${codeOf(error) === 'EISDIR' ? 'it is a folder' : messageOf(error)}`)
  }
}

export async function readSource(path: string): Promise<Source> {
  const file = path === '-' ? '(standard input)' : path
  const text = await readTextIfAny(path, file)
  if (text === undefined) throw new InputError(`cannot read ${path}: there is no such file`)
  return { file, text }
}

export async function loadTemplate(input: TemplateInput): Promise<{ source: Source; folder: string | undefined }> {
  if (typeof input === 'string') return { source: await readSource(input), folder: resolve(dirname(input)) }
  return { source: { file: input.file ?? 'template', text: input.text }, folder: input.folder && resolve(input.folder) }
}
