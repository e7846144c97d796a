import { Unknown } from '../model/value.ts'
import type { Evaluator } from './evaluate.ts'
import type { ResourceTemplate } from './template.ts'

export interface Vertex {
  readonly resource: ResourceTemplate
  /** Unknown when its condition cannot be decided. */
  readonly exists: true | Unknown
  readonly needs: readonly string[]
}

/** The resources whose condition holds, each after all that it needs. */
export type Graph = ReadonlyMap<string, Vertex>

export function unresolved(ids: readonly string[], block = 'Resources'): string {
  return `Template format error: Unresolved resource dependencies [${ids.join(', ')}] in the ${block} block of the template`
}

/** Orders names so that each follows what it needs, without recursion. Throws what `onCycle` makes of a cycle. */
export function sortByNeeds(
  names: Iterable<string>,
  needsOf: (name: string) => readonly string[],
  onCycle: (cycle: string[]) => Error,
): Set<string> {
  const sorted = new Set<string>()
  const open = new Set<string>()
  for (const start of names) {
    const trail = sorted.has(start) ? [] : [{ name: start, needs: needsOf(start), next: 0 }]
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      open.add(top.name)
      const need = top.needs[top.next++]
      if (need === undefined) {
        sorted.add(top.name)
        open.delete(top.name)
        trail.pop()
      } else if (open.has(need)) {
        const path = trail.map(({ name }) => name)
        throw onCycle(path.slice(path.indexOf(need)))
      } else if (!sorted.has(need)) trail.push({ name: need, needs: needsOf(need), next: 0 })
    }
  }
  return sorted
}

export function describeCycle(cycle: readonly string[]): string {
  const shown = cycle.length > 12 ? [...cycle.slice(0, 10), `(${cycle.length - 10} more)`] : cycle
  return [...shown, cycle[0]].join(' -> ')
}

export function buildGraph(evaluator: Evaluator): Graph {
  const { resources, outputs, locator } = evaluator.template
  const existing = new Map<string, true | Unknown>()
  for (const { logicalId, condition } of resources.values()) {
    const exists = evaluator.truth(condition)
    if (exists !== false) existing.set(logicalId, exists)
  }

  const checked = (found: Map<string, number>, user: string, exists: boolean | Unknown, block?: string): string[] => {
    for (const [logicalId, at] of found) {
      if (existing.has(logicalId)) continue
      if (exists instanceof Unknown) found.delete(logicalId)
      else
        throw locator.error(at, `${user} needs ${logicalId}, whose condition is false`, unresolved([logicalId], block))
    }
    return [...found.keys()]
  }

  const vertices = new Map<string, Vertex>()
  for (const [logicalId, exists] of existing) {
    const resource = resources.get(logicalId) as ResourceTemplate
    const found = new Map(resource.dependsOn.map((dependency) => [dependency.logicalId, dependency.at]))
    for (const part of [resource.properties, resource.metadata, resource.updatePolicy, resource.creationPolicy]) {
      evaluator.references(part, found)
    }
    vertices.set(logicalId, { resource, exists, needs: checked(found, logicalId, exists) })
  }
  for (const output of outputs) {
    const exists = evaluator.truth(output.condition)
    const found = new Map<string, number>()
    if (exists !== false) evaluator.references(output.value, found)
    checked(found, `output ${output.name}`, exists, 'Outputs')
  }

  const order = sortByNeeds(
    vertices.keys(),
    (logicalId) => vertices.get(logicalId)?.needs ?? [],
    (cycle) =>
      locator.error(
        resources.get(cycle[0] ?? '')?.at ?? 0,
        `resources depend on each other in a cycle: ${describeCycle(cycle)}`,
        `Circular dependency between resources: [${cycle.join(', ')}]`,
      ),
  )
  return new Map(Array.from(order, (logicalId) => [logicalId, vertices.get(logicalId) as Vertex]))
}
