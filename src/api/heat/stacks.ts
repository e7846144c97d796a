import { goalOfStack, shownVersion, standingOutputs } from '../../facade/standing.ts'
import type { Stack } from '../../model/state.ts'
import { type Json, type JsonMap, MASK, mapValues, masked, own, unseal } from '../../model/value.ts'
import { defaultsOf, environmentOf } from '../../template/hot/environment.ts'
import { isInternal } from '../../template/hot/references.ts'
import { dataOf, textOf } from '../../template/hot/scalars.ts'
import { parse } from '../../template/parse.ts'
import { type Answer, type Call, countOf, isAsked, partsOf, queryFlag, timeOf, urlOf } from './call.ts'
import { badRequest, notFound } from './errors.ts'
import { filesOf } from './request.ts'
import { stackStatusOf } from './statuses.ts'

// What can be read of a stack.

const HIDDEN = '******'

const tagsOf = ({ inputs }: Stack) =>
  Object.entries(inputs?.tags ?? {}).map(([tag, value]) => (value ? `${tag}=${value}` : tag))

function summaryOf(call: Call, stack: Stack) {
  const [{ status, reason }, tags] = [stackStatusOf(stack), tagsOf(stack)]
  return {
    id: stack.id,
    stack_name: stack.name,
    description: stack.description ?? 'No description',
    stack_status: status,
    stack_status_reason: reason,
    creation_time: timeOf(stack.createdAt),
    updated_time: timeOf(stack.updatedAt),
    deletion_time: timeOf(stack.deletedAt),
    parent: stack.parentId ?? null,
    stack_owner: null,
    stack_user_project_id: null,
    tags: tags.length > 0 ? tags : null,
    links: [{ href: urlOf(call, stack), rel: 'self' }],
  }
}

function parameterText(value: Json): string {
  if (JSON.stringify(value).includes(`"${MASK}"`)) return HIDDEN
  return Array.isArray(value) && value.every((item) => typeof item === 'string') ? value.join(',') : textOf(value)
}

function detailOf(call: Call, stack: Stack) {
  return {
    ...summaryOf(call, stack),
    template_description: stack.description ?? 'No description',
    parameters: {
      ...mapValues(stack.inputs?.parameters ?? {}, parameterText),
      'OS::stack_id': stack.id,
      'OS::stack_name': stack.name,
      'OS::project_id': call.project,
    },
    disable_rollback: stack.rollbackDisabled ?? true,
    timeout_mins: stack.inputs?.settings.timeoutMinutes ?? null,
    capabilities: [],
    notification_topics: [],
  }
}

/** An output is shown even when its author made it of a secret. */
async function outputsOf({ workspace }: Call, stack: Stack, only?: string) {
  const outputs = (await standingOutputs(workspace, stack, only)).filter(({ name }) => !isInternal(name))
  return outputs.map(({ name, description = 'No description given', value, error }) => ({
    output_key: name,
    description,
    output_value: masked(unseal(value)),
    output_error: error,
  }))
}

export async function showStack(call: Call, stack: Stack): Promise<Answer> {
  const outputs = queryFlag(call, 'resolve_outputs') === false ? undefined : await outputsOf(call, stack)
  return [200, { stack: { ...detailOf(call, stack), outputs } }]
}

const SORT_KEYS = ['stack_name', 'stack_status', 'creation_time', 'updated_time'] as const

function hasTagsAsked({ query }: Call, stack: Stack): boolean {
  const has = (tag: string) => tagsOf(stack).includes(tag)
  const test = (name: string, holds: (tags: string[]) => boolean) =>
    !query.get(name) || holds(query.getAll(name).flatMap((tags) => tags.split(',')))
  return (
    test('tags', (tags) => tags.every(has)) &&
    test('tags_any', (tags) => tags.some(has)) &&
    test('not_tags', (tags) => !tags.every(has)) &&
    test('not_tags_any', (tags) => !tags.some(has))
  )
}

export async function listStacks(call: Call, inDetail = false): Promise<Answer> {
  const { workspace, query } = call
  const options = { includeDeleted: queryFlag(call, 'show_deleted'), rootsOnly: !queryFlag(call, 'show_nested') }
  const stacks = (await workspace.store.stacks.list(workspace.tenant, options))
    .filter((stack) => {
      const { status } = stackStatusOf(stack)
      const [action, state] = partsOf(status)
      const fields = { id: stack.id, name: stack.name, stack_name: stack.name, owner_id: stack.parentId, action }
      return (
        stack.dialect === 'hot' &&
        Object.entries(fields).every(([name, value]) => isAsked(call, name, value)) &&
        ['status', 'stack_status'].every((name) => isAsked(call, name, state) || isAsked(call, name, status)) &&
        hasTagsAsked(call, stack)
      )
    })
    .map((stack) => (inDetail ? detailOf(call, stack) : summaryOf(call, stack)))
  if (query.get('sort_dir') === 'asc') stacks.reverse()
  for (const name of query.getAll('sort_keys').reverse()) {
    const key = SORT_KEYS.find((known) => known === name)
    if (!key) throw badRequest(`sort_keys takes ${SORT_KEYS.join(', ')}.`)
    stacks.sort((a, b) => (a[key] ?? '').localeCompare(b[key] ?? '') * (query.get('sort_dir') === 'asc' ? 1 : -1))
  }
  const page = stacks.slice(stacks.findIndex(({ id }) => id === query.get('marker')) + 1)
  const count = queryFlag(call, 'with_count') ? stacks.length : undefined
  return [200, { stacks: page.slice(0, countOf('limit', query.get('limit'))), count }]
}

export async function listOutputs({ workspace }: Call, stack: Stack): Promise<Answer> {
  const outputs = (await goalOfStack(workspace, stack))?.template.outputs.filter(({ name }) => !isInternal(name)) ?? []
  return [
    200,
    { outputs: outputs.map(({ name, description = 'No description given' }) => ({ output_key: name, description })) },
  ]
}

export async function showOutput(call: Call, stack: Stack, name: string): Promise<Answer> {
  const [output] = await outputsOf(call, stack, name)
  if (!output) throw notFound('Output', name)
  return [200, { output }]
}

export async function showTemplate({ workspace }: Call, stack: Stack): Promise<Answer> {
  const version = await shownVersion(workspace, stack)
  return [200, version ? (dataOf(parse(version.source)) as JsonMap) : {}]
}

export async function showFiles({ workspace }: Call, stack: Stack): Promise<Answer> {
  return [200, filesOf((await shownVersion(workspace, stack))?.answers)]
}

/** A default is shown only where this template declares it and does not hide it: a nested one might. */
export async function showEnvironment({ workspace }: Call, stack: Stack): Promise<Answer> {
  const goal = await goalOfStack(workspace, stack)
  if (!goal) return [200, {}]
  const { source, given, parameters } = goal.definition
  const environment = environmentOf(source)
  const shown = (value: Json, name: string) => (goal.document.parameters.get(name)?.secret === false ? value : HIDDEN)
  return [
    200,
    {
      parameters: Object.fromEntries(given.map((name) => [name, shown(masked(own(parameters, name) ?? null), name)])),
      parameter_defaults: mapValues(defaultsOf(environment), shown),
      resource_registry: { resources: {}, ...environment.registry },
      encrypted_param_names: [],
      event_sinks: [],
    },
  ]
}
