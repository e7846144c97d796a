import { randomUUID } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { privateFile } from '../../model/private-file.ts'

/** What local stacks are bound to. A host's name can change, so the folder that it keeps its state in names it. */
export function hostOf(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  return `host ${privateFile(join(folder, 'host'), randomUUID)}`
}
