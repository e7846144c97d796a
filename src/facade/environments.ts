import { dirname, resolve } from 'node:path'
import { InputError } from '../model/errors.ts'
import { isUrl, type Source } from '../model/source.ts'
import type { JsonMap } from '../model/value.ts'
import { environmentOf, mergeSettings, readSettings, toEnvironment } from '../template/hot/environment.ts'
import { type LoadedTemplate, readTextIfAny } from './files.ts'

export interface EnvironmentRequest {
  /** Heat's environment files, of which a later one wins. Left out, a stack keeps the environment that it has. */
  readonly environments?: readonly string[]
}

/** A template under the given environment files, with the parameters that they set. `atCommit` reads them as it was read. */
export async function underEnvironments(
  loaded: LoadedTemplate,
  { environments }: EnvironmentRequest,
  atCommit = false,
): Promise<LoadedTemplate & { readonly parameters?: JsonMap }> {
  if (!environments) return loaded
  const read = async (file: string) => {
    const text = await (atCommit ? loaded.files?.text(resolve(file)) : readTextIfAny(file))
    if (text === undefined && !atCommit) throw new InputError(`cannot read ${file}: there is no such file`)
    return readSettings({ file, text: text ?? '' }, (path) => (isUrl(path) ? path : resolve(dirname(file), path)))
  }
  const settings = mergeSettings(await Promise.all(environments.map(read)))
  return {
    ...loaded,
    source: { ...loaded.source, environment: toEnvironment(settings) },
    parameters: settings.parameters,
  }
}

/** What an update runs: the new template or else the old one, under the old environment unless it brings its own. */
export function nextSource(given: Source | undefined, previous: Source | undefined): Source | undefined {
  if (!previous?.environment || given?.environment) return given ?? previous
  const { defaults, registry, fileNames } = environmentOf(previous)
  return { ...(given ?? previous), environment: { defaults, registry, fileNames: given ? undefined : fileNames } }
}
