import type { Stack } from '../../model/state.ts'
import type { StoredEvent } from '../../store/stacks.ts'
import { type Answer, type Call, countOf, isAsked, nestedDepth, partsOf, timeOf, urlOf } from './call.ts'
import { notFound } from './errors.ts'
import { eventsOf } from './statuses.ts'

const PAGE = 1000

/** An event's id ends in its place in the stack's history, so that a marker leads straight back to it. */
function idOf({ id, seq }: StoredEvent, part: number): string {
  return `${id.slice(0, 22)}${part}-${seq.toString(16).padStart(12, '0')}`
}

function placeOf(id: string): { seq: number; part: number } {
  const [, part, seq] = /^[\da-f-]{22}(\d)-([\da-f]{12})$/.exec(id) ?? []
  if (seq === undefined) throw notFound('Event', id)
  return { seq: Number.parseInt(seq, 16), part: Number(part) }
}

function viewsOf(call: Call, event: StoredEvent, root: Stack | undefined) {
  const [name, url] = [event.logicalId ?? event.stackName, urlOf(call, { name: event.stackName, id: event.stackId })]
  const resource = `${url}/resources/${encodeURIComponent(name)}`
  return eventsOf(event).map(({ status, reason }, part) => ({
    id: idOf(event, part),
    event_time: timeOf(event.time),
    resource_name: name,
    logical_resource_id: name,
    physical_resource_id:
      (event.replacing !== 'made' && status === 'CREATE_IN_PROGRESS' && event.logicalId ? '' : event.physicalId) ?? '',
    resource_type: event.type ?? 'OS::Heat::Stack',
    resource_status: status,
    resource_status_reason: reason,
    links: [
      { href: `${resource}/events/${idOf(event, part)}`, rel: 'self' },
      { href: resource, rel: 'resource' },
      { href: url, rel: 'stack' },
      ...(root ? [{ href: urlOf(call, root), rel: 'root_stack' }] : []),
    ],
  }))
}

export async function listEvents(call: Call, stack: Stack, resourceName?: string): Promise<Answer> {
  const { workspace, query } = call
  const [deepest, limit] = [stack.parentId ? 0 : nestedDepth(call), countOf('limit', query.get('limit')) ?? Infinity]
  const newestFirst = query.get('sort_dir') === 'desc'
  const marker = query.get('marker') ? placeOf(query.get('marker') ?? '') : undefined
  const isWanted = (view: ReturnType<typeof viewsOf>[number]) => {
    const [action, status] = partsOf(view.resource_status)
    const { seq, part } = placeOf(view.id)
    return (
      (seq !== marker?.seq || (newestFirst ? part < marker.part : part > marker.part)) &&
      view.resource_name === (resourceName ?? view.resource_name) &&
      isAsked(call, 'resource_name', view.resource_name) &&
      isAsked(call, 'resource_type', view.resource_type) &&
      isAsked(call, 'resource_action', action) &&
      isAsked(call, 'resource_status', status)
    )
  }
  const events: object[] = []
  for (let after = marker && marker.seq + (newestFirst ? 1 : -1); events.length < limit; ) {
    const page = await workspace.store.stacks.events(stack.id, {
      nested: deepest > 0,
      logicalId: resourceName,
      newestFirst,
      after,
      limit: PAGE,
    })
    for (const event of page) {
      const depth = event.stackId === stack.id ? 0 : event.path.split('/').length - (event.logicalId ? 1 : 0)
      const views = depth > deepest ? [] : viewsOf(call, event, deepest > 0 ? stack : undefined).filter(isWanted)
      events.push(...(newestFirst ? views.reverse() : views))
    }
    if (page.length < PAGE) break
    after = page.at(-1)?.seq
  }
  return [200, { events: events.slice(0, limit) }]
}

export async function showEvent(call: Call, stack: Stack, id: string): Promise<Answer> {
  const [stored] = await call.workspace.store.stacks.events(stack.id, { after: placeOf(id).seq - 1, limit: 1 })
  const view = stored && viewsOf(call, stored, undefined).find((one) => one.id === id)
  if (!view) throw notFound('Event', id)
  return [200, { event: { ...view, resource_properties: stored.properties ?? {} } }]
}
