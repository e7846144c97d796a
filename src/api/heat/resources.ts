import { goalOfStack, standingInstances } from '../../facade/standing.ts'
import { type Desired, heatStatusOf, type Instance, lastDesired, type Stack } from '../../model/state.ts'
import { mapValues, masked, type Value } from '../../model/value.ts'
import { ANY_ATTRIBUTE } from '../../resource/facts.ts'
import { isInternal } from '../../template/hot/references.ts'
import { type Answer, type Call, isAsked, nestedDepth, partsOf, queryFlag, stackNamed, timeOf, urlOf } from './call.ts'
import { HeatError } from './errors.ts'

/** A resource of the template, which has an instance once its creation has begun. */
export interface Resource {
  readonly name: string
  readonly type: string
  readonly instance?: Instance
  readonly users: readonly string[]
}

/** The type as the template gives it. */
export function shownType(type: string, { wording }: Pick<Desired, 'wording'> = {}): string {
  return typeof wording?.type === 'string' ? wording.type : type
}

async function resourcesOf({ workspace }: Pick<Call, 'workspace'>, stack: Stack): Promise<Resource[]> {
  const all = await workspace.store.stacks.instances(stack.id)
  const instances = standingInstances(stack, all)
  const users = new Map(all.map(({ id }) => [id, [] as string[]]))
  for (const { uses, logicalId } of instances.values()) for (const id of uses) users.get(id)?.push(logicalId)
  const made = Array.from(instances, ([name, instance]) => ({
    name,
    type: shownType(instance.type, lastDesired(instance)),
    instance,
    users: users.get(instance.id) ?? [],
  }))
  const graph = stack.phase === 'forward' ? (await goalOfStack(workspace, stack))?.graph : undefined
  const awaited = [...(graph ?? [])]
    .filter(([name]) => !instances.has(name))
    .map(([name, { resource }]) => ({ name, type: shownType(resource.type, resource), users: [] }))
  return [...made, ...awaited].sort((a, b) => (a.name < b.name ? -1 : 1))
}

export async function resourceNamed(call: Pick<Call, 'workspace'>, stack: Stack, name: string): Promise<Resource> {
  const all = await resourcesOf(call, stack)
  const resource = all.find((one) => one.name === name) ?? all.find(({ instance }) => instance?.physicalId === name)
  if (!resource)
    throw new HeatError(404, 'ResourceNotFound', `The Resource (${name}) could not be found in Stack ${stack.name}.`)
  return resource
}

async function childOf(call: Call, { instance }: Resource, nestedIds: readonly string[]): Promise<Stack | undefined> {
  const id = nestedIds.find((nested) => nested === instance?.physicalId)
  return id === undefined ? undefined : stackNamed(call, id)
}

function viewOf(call: Call, stack: Stack, { name, type, instance, users }: Resource, child: Stack | undefined) {
  const url = urlOf(call, stack)
  return {
    resource_name: name,
    logical_resource_id: name,
    physical_resource_id: masked(instance?.physicalId ?? ''),
    resource_type: type,
    resource_status: instance ? heatStatusOf(instance) : 'INIT_COMPLETE',
    resource_status_reason: instance ? (instance.check?.reason ?? instance.reason ?? 'state changed') : '',
    updated_time: timeOf(instance?.updatedAt ?? stack.createdAt),
    required_by: users,
    links: [
      { href: `${url}/resources/${encodeURIComponent(name)}`, rel: 'self' },
      { href: url, rel: 'stack' },
      ...(child ? [{ href: urlOf(call, child), rel: 'nested' }] : []),
    ],
  }
}

function detailsOf({ instance }: Resource) {
  const attributes = mapValues(instance?.attributes ?? {}, (value: Value, name) =>
    isInternal(name) || name === ANY_ATTRIBUTE || name === 'show' ? undefined : masked(value),
  )
  return { description: '', attributes }
}

export async function listResources(call: Call, root: Stack): Promise<Answer> {
  const nestedIds = await call.workspace.store.stacks.nestedIds(root.rootId)
  const [deepest, inDetail] = [nestedDepth(call), queryFlag(call, 'with_detail')]
  const resources: object[] = []
  async function visit(stack: Stack, depth: number, parent_resource?: string): Promise<void> {
    for (const resource of await resourcesOf(call, stack)) {
      const child = await childOf(call, resource, nestedIds)
      const view = viewOf(call, stack, resource, child)
      const [action, status] = partsOf(view.resource_status)
      const fields = {
        name: resource.name,
        type: resource.type,
        physical_resource_id: view.physical_resource_id,
        action,
        status,
      }
      if (Object.entries(fields).every(([name, value]) => isAsked(call, name, value)))
        resources.push({ ...view, ...(inDetail && detailsOf(resource)), parent_resource })
      if (child && depth < deepest) await visit(child, depth + 1, resource.name)
    }
  }
  await visit(root, 0)
  return [200, { resources }]
}

export async function showResource(call: Call, stack: Stack, name: string): Promise<Answer> {
  const resource = await resourceNamed(call, stack, name)
  const child = await childOf(call, resource, await call.workspace.store.stacks.nestedIds(stack.rootId))
  return [200, { resource: { ...viewOf(call, stack, resource, child), ...detailsOf(resource) } }]
}

export async function showMetadata(call: Call, stack: Stack, name: string): Promise<Answer> {
  const { instance } = await resourceNamed(call, stack, name)
  return [200, { metadata: masked((instance && lastDesired(instance).metadata) ?? {}) }]
}
