import type { Proposal } from '../../facade/propose.ts'
import { masked } from '../../model/value.ts'
import type { Change } from '../../plan/plan.ts'
import { type PlannedResource, plansIn, type StackPlan } from '../../plan/stack-plan.ts'
import { type Call, flagOf, queryFlag } from './call.ts'
import { shownType } from './resources.ts'

type Verdict = 'unchanged' | 'updated' | 'replaced' | 'added' | 'deleted'

/** An update goes through every nested stack, whether or not anything in it changes. */
function verdictOf(change: Change | undefined, planned: PlannedResource | undefined): Verdict {
  if (!change) return planned?.facts.nesting ? 'updated' : 'unchanged'
  if (change.action !== 'modify') return change.action === 'remove' ? 'deleted' : 'added'
  return change.effect === 'replacement' ? 'replaced' : 'updated'
}

function entryOf(call: Call, plan: StackPlan, path: string, change: Change | undefined, planned?: PlannedResource) {
  const { name: stack_name, id: stack_id } = plan.goal.inputs.stack
  const name = path.slice(path.lastIndexOf('/') + 1)
  const physicalId = planned && planned.step.kind !== 'create' ? planned.step.instance.physicalId : change?.physicalId
  return {
    resource_name: name,
    resource_type: shownType(planned?.facts.type ?? change?.type ?? '', planned?.desired),
    resource_identity: { stack_name, stack_id, tenant: call.project, path: `/resources/${name}` },
    physical_resource_id: masked(physicalId ?? ''),
    stack_name,
    properties: planned && masked(planned.desired.props),
    // What Heat does not say.
    path,
    effect: change?.effect ?? null,
    certain: change?.certain ?? true,
    data_loss: change?.dataLoss ?? false,
    causes: change?.causes ?? [],
  }
}

export function previewOfUpdate(call: Call, { detail, plan: whole }: Proposal): object {
  const isDeep = queryFlag(call, 'show_nested') ?? flagOf('show_nested', call.body.show_nested)
  const changes = new Map(whole.changes.map((change) => [change.logicalId, change]))
  const lists: Record<Verdict, object[]> = { unchanged: [], updated: [], replaced: [], added: [], deleted: [] }
  const plans = isDeep ? plansIn(detail) : [detail]
  for (const plan of plans) {
    for (const planned of plan.resources.values()) {
      const change = changes.get(planned.path)
      lists[verdictOf(change, planned)].push(entryOf(call, plan, planned.path, change, planned))
    }
  }
  for (const change of whole.changes) {
    if (change.action !== 'remove' || (!isDeep && change.logicalId.includes('/'))) continue
    const holder = plans.findLast(({ prefix }) => change.logicalId.startsWith(`${prefix}/`)) ?? detail
    lists.deleted.push(entryOf(call, holder, change.logicalId, change))
  }
  return { resource_changes: lists, verdict: whole.verdict, blockers: whole.blockers }
}

export function previewOfCreate(call: Call, { detail, definition }: Proposal): object {
  const entriesOf = (plan: StackPlan): object[] =>
    Array.from(plan.resources.values(), (planned) =>
      planned.child ? entriesOf(planned.child) : entryOf(call, plan, planned.path, planned.change, planned),
    )
  return {
    id: 'None',
    stack_name: detail.goal.inputs.stack.name,
    description: detail.goal.document.description ?? 'No description',
    parameters: masked(definition.parameters),
    resources: entriesOf(detail),
    links: [],
  }
}
