import type { Anneal } from '../facade/anneal.ts'
import { readSource } from '../facade/files.ts'
import type { StackRequest } from '../facade/propose.ts'
import { InputError } from '../model/errors.ts'
import { loadPlugin } from '../providers/plugins.ts'
import type { ResourceType } from '../resource/handlers.ts'
import { readParameterFile } from '../template/parameter-file.ts'
import type { Shared, TemplateOptions } from './options.ts'

export async function pluginsOf({ plugin = [] }: Pick<Shared, 'plugin'>): Promise<ResourceType[]> {
  return (await Promise.all(plugin.map(loadPlugin))).flat()
}

export async function withAnneal(options: Shared, work: (anneal: Anneal) => Promise<void>): Promise<void> {
  // An offline plan shares this file, and must not load the store.
  const facade = await import('../facade/anneal.ts')
  const anneal = await facade.Anneal.open({ plugins: await pluginsOf(options) })
  try {
    await work(anneal)
  } finally {
    await anneal.close()
  }
}

export function assignments(
  option: string,
  words: readonly string[] | undefined,
  form = 'Key=Value',
): Record<string, string> | undefined {
  const pairs = new Map<string, string>()
  for (const word of words ?? []) {
    const equals = word.indexOf('=')
    // The word is not quoted back: it may be a secret that lost its key.
    if (equals < 1) throw new InputError(`${option} takes ${form}`)
    const [key, value] = [word.slice(0, equals), word.slice(equals + 1)]
    if ((pairs.get(key) ?? value) !== value) throw new InputError(`${option} gives ${key} two different values`)
    pairs.set(key, value)
  }
  return words && Object.fromEntries(pairs)
}

/** What the options say of a stack. `-p` wins over a parameter file, and a later file over an earlier one. */
export async function requestOf(
  options: TemplateOptions,
): Promise<
  Pick<StackRequest, 'parameters' | 'environments' | 'tags' | 'target' | 'moves' | 'stackPolicyDuringUpdate'>
> {
  const files = await Promise.all(
    (options.parameters ?? []).map(async (path) => readParameterFile(await readSource(path.replace(/^file:\/\//, '')))),
  )
  return {
    parameters: Object.fromEntries(
      [...files, assignments('-p', options.parameter) ?? {}].flatMap((values) => Object.entries(values)),
    ),
    environments: options.environment?.filter(Boolean),
    tags: assignments('--tag', options.tag?.filter(Boolean)),
    target: options.target,
    stackPolicyDuringUpdate: options.policyDuringUpdate && (await readSource(options.policyDuringUpdate)).text,
    moves: assignments('--move', options.move, 'OLD=NEW'),
  }
}
