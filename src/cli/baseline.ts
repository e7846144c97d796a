import type { Anneal } from '../facade/anneal.ts'
import type { OfflineRequest } from '../facade/offline.ts'
import type { StackRequest } from '../facade/propose.ts'
import { InputError } from '../model/errors.ts'
import { mapValues } from '../model/value.ts'
import type { Shared, TemplateOptions } from './options.ts'
import { pluginsOf, requestOf, withAnneal } from './session.ts'

export interface BaselineOptions extends TemplateOptions {
  readonly stack?: string
  readonly from?: string
  readonly fromGit?: string
  readonly fromCloudformation?: string
  readonly refresh?: boolean
}

/** What a template is to be compared with: a stack, or an earlier template. */
export async function baselineOf(
  template: string,
  options: BaselineOptions,
): Promise<{ online: StackRequest } | { offline: OfflineRequest }> {
  const { stack, from, fromGit, fromCloudformation, refresh } = options
  const request = { ...(await requestOf(options)), template }
  if ((from ?? fromGit ?? fromCloudformation) !== undefined) {
    if (refresh) throw new InputError('--refresh goes with --stack alone')
    if (fromCloudformation !== undefined && (from ?? fromGit) !== undefined)
      throw new InputError('give one of --from, --from-git and --from-cloudformation')
    const managed =
      fromCloudformation &&
      (await (await import('../facade/from-cloudformation.ts')).baselineFromCloudFormation(fromCloudformation))
    // With no stack to ask, a previous value is one that is not given.
    const parameters = mapValues(request.parameters ?? {}, (value) => (typeof value === 'symbol' ? undefined : value))
    return { offline: { ...request, parameters, stack, from, fromGit, ...managed, plugins: await pluginsOf(options) } }
  }
  if (stack === undefined)
    throw new InputError('say what to compare the template with: --stack NAME, --from OLD_TEMPLATE or --from-git REF')
  return { online: { ...request, stack, refresh } }
}

export async function withStack<T>(options: Shared, work: (anneal: Anneal) => Promise<T>): Promise<T> {
  let result: T | undefined
  await withAnneal(options, async (anneal) => {
    result = await work(anneal)
  })
  return result as T
}
