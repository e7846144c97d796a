import { pathOf } from '../plan/moves.ts'
import type { Plan } from '../plan/plan.ts'
import { plansIn, type StackPlan } from '../plan/stack-plan.ts'

export interface GraphResource {
  readonly logicalId: string
  readonly type: string
  readonly needs: readonly string[]
}

/** A plan with the dependency graph around it. It holds no secret. */
export interface Review {
  readonly plan: Plan
  readonly resources: readonly GraphResource[]
}

/** The resources of one stack, as its new template has them or else as they stand. */
function resourcesIn({ resources, state, prefix }: StackPlan, changed: ReadonlySet<string>): GraphResource[] {
  const resource = (logicalId: string, type: string, needs: readonly string[]) => ({
    logicalId: pathOf(prefix, logicalId),
    type,
    needs: needs.length > 0 || !prefix ? needs.map((need) => pathOf(prefix, need)) : [prefix],
  })
  const leaving = [...(state?.instances.values() ?? [])].filter(
    ({ logicalId }) => !resources.has(logicalId) && changed.has(pathOf(prefix, logicalId)),
  )
  return [
    ...Array.from(resources, ([logicalId, { vertex }]) => resource(logicalId, vertex.resource.type, vertex.needs)),
    ...leaving.map(({ logicalId, type, uses }) =>
      resource(
        logicalId,
        type,
        uses.flatMap((id) => state?.instances.get(id)?.logicalId ?? []),
      ),
    ),
  ]
}

/** Without the planner's `detail`, the graph has only the resources that change. */
export function reviewOf(plan: Plan, detail?: StackPlan): Review {
  const changed = new Set(plan.changes.map(({ logicalId }) => logicalId))
  const all = [
    ...plan.changes.map(({ logicalId, type, needs = [] }) => ({ logicalId, type, needs })),
    ...(detail ? plansIn(detail) : []).flatMap((inner) => resourcesIn(inner, changed)),
  ]
  return { plan, resources: [...new Map(all.map((resource) => [resource.logicalId, resource])).values()] }
}
