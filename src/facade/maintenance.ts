import { createReadStream, statSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { InputError } from '../model/errors.ts'
import { hostOf } from '../providers/local/host.ts'
import { readBackup, writeBackup } from '../store/backup.ts'
import { chunks } from '../store/batch.ts'
import { expiredStacks, forgetStacks, pruneEvents } from '../store/retention.ts'
import { reencrypt, renewKeyFile } from '../store/rotate.ts'
import { ChangeSets } from './change-sets.ts'
import type { Workspace } from './workspace.ts'

export const DAY_MS = 86_400_000

/** Removes the events and the deleted stacks that are older than some days. It may be stopped anywhere. */
export async function prune(workspace: Workspace, keepDays: number): Promise<{ stacks: number; events: number }> {
  const { backend } = workspace.store
  const before = Date.now() - keepDays * DAY_MS
  let stacks = 0
  for (const [tenant, ids] of await expiredStacks(backend, before)) {
    await new ChangeSets({ ...workspace, tenant }).deleteAllOf(ids)
    for (const chunk of chunks([...ids])) await forgetStacks(backend, tenant, chunk)
    stacks += ids.size
  }
  await backend.queue?.tidy()
  return { stacks, events: await pruneEvents(backend, before) }
}

/** Encrypts every secret under the first key. With `makeKey`, that is a new one, put in the folder's key file. */
export async function rotateKey(
  { store, folder }: Workspace,
  makeKey: boolean,
): Promise<{ key: string; rows: number }> {
  if (makeKey) await renewKeyFile(store, folder)
  return { rows: await reencrypt(store), key: store.keyring.id }
}

/** Gives the number of stacks. */
export function exportState({ store, folder }: Workspace, write: (text: string) => Promise<void>): Promise<number> {
  return writeBackup(store, hostOf(folder), write)
}

/** `-` is standard input. Gives the number of stacks. */
export function importState({ store, folder }: Workspace, file: string): Promise<number> {
  if (file !== '-' && statSync(file, { throwIfNoEntry: false })?.isDirectory() !== false)
    throw new InputError(`${file} is not a file`)
  const lines = () => createInterface({ input: file === '-' ? process.stdin : createReadStream(file) })
  return readBackup(store, hostOf(folder), file, lines)
}
