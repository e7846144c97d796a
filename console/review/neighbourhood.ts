import type { GraphResource } from '../../src/facade/review.ts'

/** The `centres` in their order, and then what each of them needs or is needed by. */
export function neighbourhood(resources: readonly GraphResource[], centres: Iterable<string>): string[] {
  const neighbours = new Map(resources.map(({ logicalId, needs }) => [logicalId, [...needs]]))
  for (const { logicalId, needs } of resources) for (const need of needs) neighbours.get(need)?.push(logicalId)
  const ids = [...centres]
  return [...new Set([...ids, ...ids.flatMap((id) => neighbours.get(id) ?? [])])].filter((id) => neighbours.has(id))
}
