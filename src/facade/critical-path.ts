import type { TimelineStep } from './timeline.ts'

export type Needs = ReadonlyMap<string, readonly string[]>

/** A step, placed by the numbers of its first and last events: several can share a millisecond. */
export interface Stretch extends Pick<TimelineStep, 'phase' | 'logicalId' | 'action'> {
  readonly first: number
  /** Infinite while it runs. */
  readonly last: number
}

function add<T>(map: Map<string, T[]>, key: string, item: T): void {
  if (!map.get(key)?.push(item)) map.set(key, [item])
}

function latest<T extends Stretch>(steps: readonly T[]): T | undefined {
  return steps.reduce<T | undefined>((best, step) => (best && best.last >= step.last ? best : step), undefined)
}

/** The chain of steps that decided how long an operation took: the last to end, and what each had to wait for. */
export function criticalPath<T extends Stretch>(steps: readonly T[], graphs: readonly Needs[]): Set<T> {
  const [needs, users] = [new Map<string, string[]>(), new Map<string, string[]>()]
  for (const [logicalId, needed] of graphs.flatMap((graph) => [...graph]))
    for (const need of needed) {
      add(needs, logicalId, need)
      add(users, need, logicalId)
    }
  const byResource = new Map<string, T[]>()
  for (const step of steps) add(byResource, `${step.phase} ${step.logicalId}`, step)

  function awaited({ phase, logicalId, action, first }: T): T | undefined {
    const edges = action === 'delete' || action === 'retain' ? users : needs
    const reached = new Set([logicalId])
    const found: T[] = []
    for (const id of reached) {
      const ended = byResource.get(`${phase} ${id}`)?.filter(({ last }) => last < first) ?? []
      found.push(...ended)
      // A resource that was left alone hands the wait on to what is behind it.
      if (ended.length === 0) for (const next of edges.get(id) ?? []) reached.add(next)
    }
    return latest(found) ?? latest(steps.filter((step) => step.phase !== phase && step.last < first))
  }

  const path = new Set<T>()
  for (let step = latest(steps); step; step = awaited(step)) path.add(step)
  return path
}
