import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { sql } from 'kysely'
import { Codec } from './codec.ts'
import { newKey } from './keyring.ts'
import { keyFileOf } from './open.ts'
import { byKey, scan } from './scan.ts'
import { TABLE_NAMES, TABLES } from './schema.ts'
import type { Store } from './store.ts'

/** Puts a new key first in a folder's key file. The old ones stay, for backups and for processes that are running. */
export async function renewKeyFile({ backend, keyring }: Store, folder: string): Promise<void> {
  const file = keyFileOf(folder)
  // The transaction keeps two rotations from losing each other's key.
  await backend.transact(async () => {
    writeFileSync(`${file}.new`, `${newKey()},${readFileSync(file, 'utf8')}`, { mode: 0o600, flush: true })
    renameSync(`${file}.new`, file)
    const handle = openSync(folder, 'r')
    fsyncSync(handle)
    closeSync(handle)
  })
  keyring.reload()
}

/** Encrypts under the first key whatever is under another, and gives the number of rows. It may be stopped anywhere. */
export async function reencrypt({ backend, keyring }: Store): Promise<number> {
  const codec = new Codec(keyring)
  let count = 0
  for (const table of TABLE_NAMES.filter((name) => 'secrets' in TABLES[name].columns)) {
    for await (const rows of scan(backend.db, table, sql`secrets not like ${`${keyring.id}.%`}`)) {
      await backend.transact(async (tx) => {
        // A row that has been written since it was read is left as it is.
        for (const row of rows)
          await sql`update ${sql.table(table)} set secrets = ${codec.reseal(String(row.secrets))}
            where ${byKey(table, '=', row)} and secrets = ${row.secrets}`.execute(tx)
      })
      count += rows.length
    }
  }
  return count
}
