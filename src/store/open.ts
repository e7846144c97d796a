import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { AnnealError, codeOf, InputError, messageOf, Refusal } from '../model/errors.ts'
import { privateFile } from '../model/private-file.ts'
import { Keyring, type KeySource, newKey } from './keyring.ts'
import { isDatabaseUrl, shownLocation } from './location.ts'
import { Store } from './store.ts'

/** Says what to do about a failure of the database or its folder. */
export function stateFault(error: unknown, location: string): Error {
  if (error instanceof AnnealError) return error
  const fault = `${codeOf(error)} ${messageOf(error)}`
  const advice = isDatabaseUrl(location)
    ? 'Check ANNEAL_STATE and that PostgreSQL is running, then run the same command again.'
    : /FULL|ENOSPC|EDQUOT|IOERR/.test(fault)
      ? 'Free some space on that disk, then run the same command again; it goes on where it stopped.'
      : /CORRUPT|NOTADB|not a database|malformed/.test(fault)
        ? 'The state is damaged. Restore the folder from a backup; nothing in it was changed.'
        : 'Check that ANNEAL_STATE names a folder that you may write to, then run the same command again.'
  return new Refusal('state', `Cannot use the state in ${location}: ${messageOf(error)}. ${advice}`)
}

const openSqlite = async (file: string) => (await import('./sqlite.ts')).openSqlite(file)

export const keyFileOf = (folder: string): string => join(folder, 'key')

export async function openFolder(folder: string, key: string | undefined): Promise<Store> {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    const [keyFile, database] = [keyFileOf(folder), join(folder, 'state.db')]
    const keyring = new Keyring(() => {
      const keys: KeySource[] = key ? [['ANNEAL_KEY', key]] : []
      if (!key || existsSync(keyFile)) keys.push([keyFile, privateFile(keyFile, newKey)])
      return keys
    })
    // Only a new file is opened here: closing one that SQLite has open would drop this process's locks on it.
    if (!existsSync(database)) closeSync(openSync(database, 'a', 0o600))
    return new Store(await openSqlite(database), keyring)
  } catch (error) {
    throw stateFault(error, folder)
  }
}

export async function openDatabase(url: string, key: string | undefined, checksKey = true): Promise<Store> {
  const location = shownLocation(url)
  if (!key)
    throw new InputError(
      'ANNEAL_KEY must be set with PostgreSQL, to the same key on every machine. `openssl rand -base64 32` makes one',
    )
  const keyring = new Keyring(() => [['ANNEAL_KEY', key]])
  let store: Store | undefined
  try {
    store = new Store(await (await import('./postgres/backend.ts')).openPostgres(url, location), keyring)
    if (checksKey) await checkKey(store)
    return store
  } catch (error) {
    await store?.close()
    throw stateFault(error, location)
  }
}

/** The records that hold nothing but proof of the key. */
export const KEY_CHECK = 'key check'

/** Refuses a key that the other users of a shared state do not have: they could not read what it encrypts. */
async function checkKey(store: Store): Promise<void> {
  const check = store.records<boolean>(KEY_CHECK)
  if (!(await check.get(''))) await check.claim('', true)
}

/** A store that is gone once it is closed. */
export async function openScratch(): Promise<Store> {
  const key = newKey()
  return new Store(await openSqlite(':memory:'), new Keyring(() => [['the key', key]]))
}
