import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { AnnealError, codeOf, messageOf, Refusal } from '../model/errors.ts'
import { privateFile } from '../model/private-file.ts'
import { Keyring, newKey } from './keyring.ts'
import { openSqlite } from './sqlite.ts'
import { Store } from './store.ts'

/** Says what to do about a failure of the database or its folder. */
export function stateFault(error: unknown, location: string): Error {
  if (error instanceof AnnealError) return error
  const fault = `${codeOf(error)} ${messageOf(error)}`
  const advice = /FULL|ENOSPC|EDQUOT|IOERR/.test(fault)
    ? 'Free some space on that disk, then run the same command again; it goes on where it stopped.'
    : /CORRUPT|NOTADB|not a database|malformed/.test(fault)
      ? 'The state is damaged. Restore the folder from a backup; nothing in it was changed.'
      : 'Check that ANNEAL_STATE names a folder that you may write to, then run the same command again.'
  return new Refusal('state', `Cannot use the state in ${location}: ${messageOf(error)}. ${advice}`)
}

export async function openFolder(folder: string, key: string | undefined): Promise<Store> {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    const [keyFile, database] = [join(folder, 'key'), join(folder, 'state.db')]
    const keys: [string, string][] = key ? [['ANNEAL_KEY', key]] : []
    if (!key || existsSync(keyFile)) keys.push([keyFile, privateFile(keyFile, newKey)])
    const keyring = new Keyring(keys)
    // Only a new file is opened here: closing one that SQLite has open would drop this process's locks on it.
    if (!existsSync(database)) closeSync(openSync(database, 'a', 0o600))
    return new Store(await openSqlite(database), keyring)
  } catch (error) {
    throw stateFault(error, folder)
  }
}

/** A store that is gone once it is closed. */
export async function openScratch(): Promise<Store> {
  return new Store(await openSqlite(':memory:'), new Keyring([['the key', newKey()]]))
}
