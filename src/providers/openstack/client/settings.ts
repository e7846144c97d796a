import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { FAILSAFE_SCHEMA, load, mergeTag, YAMLException } from 'js-yaml'
import { InputError } from '../../../model/errors.ts'
import { isMap, type Json, type JsonMap, own } from '../../../model/value.ts'

/** Options by their names in clouds.yaml, such as `auth_url`. */
export type Settings = { readonly [option: string]: string | undefined }

/** What variables may add to an entry of clouds.yaml. The rest may be left over from another cloud. */
const FILLED_IN = ['region_name', 'interface', 'password', 'cacert', 'cert', 'key']

function findFile(name: string, chosen: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  if (chosen && !existsSync(chosen)) throw new InputError(`${chosen} does not exist`)
  const folders = ['.', join(env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'openstack'), '/etc/openstack']
  return chosen || folders.flatMap((folder) => [`${folder}/${name}.yaml`, `${folder}/${name}.yml`]).find(existsSync)
}

function parse(file: string): Json {
  try {
    // Every scalar stays text, so that a password of digits keeps its leading zeros.
    return load(readFileSync(file, 'utf8'), { schema: FAILSAFE_SCHEMA.withTags(mergeTag) }) as Json
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    // The full message quotes nearby lines, which may hold a password.
    const { line = 0, column = 0 } = error.mark ?? {}
    throw new InputError(error.reason, { file, line: line + 1, column: column + 1 })
  }
}

function mapAt(parent: Json | undefined, key: string): JsonMap | undefined {
  const value = isMap(parent) ? own(parent, key) : undefined
  return isMap(value) ? value : undefined
}

function fromFiles(name: string, env: NodeJS.ProcessEnv): Settings {
  const files = [findFile('clouds', env.OS_CLIENT_CONFIG_FILE, env), findFile('secure', env.OS_CLIENT_SECURE_FILE, env)]
  const entries = files.map((file) => (file ? mapAt(mapAt(parse(file), 'clouds'), name) : undefined))
  if (!entries[0]) throw new InputError(`OS_CLOUD is "${name}", but ${files[0] ?? 'clouds.yaml'} has no such cloud`)
  const options = entries.flatMap((entry) => Object.entries({ ...entry, ...mapAt(entry, 'auth') }))
  return Object.fromEntries(options.filter((option): option is [string, string] => typeof option[1] === 'string'))
}

/** The cloud that OS_CLOUD names, or else the OS_* variables. */
export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const variables = Object.entries(env).filter(([name, value]) => name.startsWith('OS_') && value)
  const options = variables.map(([name, value]) => [name.slice(3).toLowerCase(), value] as const)
  if (!env.OS_CLOUD) return Object.fromEntries(options)
  return {
    ...Object.fromEntries(options.filter(([name]) => FILLED_IN.includes(name))),
    ...fromFiles(env.OS_CLOUD, env),
  }
}
