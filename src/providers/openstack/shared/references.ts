import type { Cloud, Collection } from '../client/cloud.ts'
import { flavors, type Named, networks, securityGroups, servers, volumeTypes } from '../client/collections.ts'

export function isUuid(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text)
}

/** Everything that a template may mean by a name or an id. */
export async function candidates(cloud: Cloud, of: Collection<Named>, reference: string): Promise<Named[]> {
  if (isUuid(reference)) {
    const item = await cloud.find(of, reference)
    if (item) return [item]
  }
  // An administrator is shown private flavors and types only on request.
  const filter: Record<string, string> =
    of === flavors || of === volumeTypes ? { is_public: 'None' } : { name: reference }
  // Nova reads the name as a regular expression.
  if (of === servers) filter.name = reference.replace(/[\\^$.*+?()[\]{}|]/g, '.')
  // An administrator sees the groups of every project, and each has one named "default".
  if (of === securityGroups) filter.project_id = await cloud.project()
  const items = await cloud.list(of, filter)
  const byId = items.filter(({ id }) => id === reference)
  return byId.length > 0 ? byId : items.filter(({ name }) => name === reference)
}

export async function resolve(cloud: Cloud, of: Collection<Named>, reference: string): Promise<Named> {
  const [first, ...others] = await candidates(cloud, of, reference)
  const noun = of.many.slice(0, -1).replaceAll('_', ' ')
  if (!first) throw cloud.failure(`There is no ${noun} "${reference}"`)
  if (others.length > 0) throw cloud.failure(`More than one ${noun} is named "${reference}". Give its id.`)
  return first
}

/** A UUID is taken on trust: the service that receives it says when it is wrong. */
export async function idOf(cloud: Cloud, of: Collection<Named>, reference: string): Promise<string> {
  return isUuid(reference) ? reference : (await resolve(cloud, of, reference)).id
}

export async function optionalId(cloud: Cloud, of: Collection<Named>, reference?: string): Promise<string | undefined> {
  return reference ? idOf(cloud, of, reference) : undefined
}

export function idsOf(cloud: Cloud, of: Collection<Named>, references: readonly string[]): Promise<string[]> {
  return Promise.all(references.map((reference) => idOf(cloud, of, reference)))
}

/** A live id as the template spells it, so that a name is no drift. */
export async function spelled(
  cloud: Cloud,
  of: Collection<Named>,
  id: string,
  ...given: (string | undefined)[]
): Promise<string> {
  const names = given.filter((reference) => reference !== undefined && !isUuid(reference))
  const name = names.length > 0 ? (await cloud.find(of, id))?.name : undefined
  return name !== undefined && names.includes(name) ? name : id
}

export function allSpelled(
  cloud: Cloud,
  of: Collection<Named>,
  ids: readonly string[],
  given: readonly string[],
): Promise<string[]> {
  return Promise.all(ids.map((id) => spelled(cloud, of, id, ...given)))
}

/** The network that leads out of the cloud, for the types that cannot name one. */
export async function externalNetwork(cloud: Cloud): Promise<string> {
  const all = await cloud.list(networks, { 'router:external': 'true' })
  const chosen = all.length === 1 ? all[0] : all.find((network) => network.is_default)
  if (!chosen) throw cloud.failure(`The cloud has ${all.length} external networks, and none is its default`)
  return chosen.id
}
