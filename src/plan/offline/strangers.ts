import { isMap, type Json, own } from '../../model/value.ts'
import type { Facts } from '../../resource/facts.ts'
import { parse } from '../../template/parse.ts'
import { toJson } from '../../template/tree.ts'
import { compare } from '../compare.ts'
import type { Goal } from '../goal.ts'
import type { Change } from '../plan.ts'
import { inertFacts } from '../planner.ts'
import { plansIn, type StackPlan } from '../stack-plan.ts'

// Types that anneal does not know, and what transforms make.

const SERVERLESS = 'AWS::Serverless::'

const doubtAbout = (type: string) =>
  type.startsWith(SERVERLESS) ? 'it depends on what the transform makes of it' : `anneal does not know ${type}`

/** Any change may replace it. */
export function strangerFacts(type: string): Facts {
  const condition = doubtAbout(type)
  const decide = () => ({ effect: 'replacement', condition }) as const
  return {
    ...inertFacts(type),
    otherProperties: { kind: 'any', change: { worst: 'replacement', summary: condition, decide } },
  }
}

function globalsOf({ definition, template }: Goal): (type: string) => Json | undefined {
  const root = template.macros.length > 0 ? parse(definition.source) : undefined
  const section = root?.kind === 'map' ? root.entries.get('Globals') : undefined
  const globals = section && toJson(section)
  return (type) => (isMap(globals) && type.startsWith(SERVERLESS) ? own(globals, type.split('::')[2] ?? '') : undefined)
}

/** SAM copies its Globals into resources whose own text may not have changed. */
export function changesFromGlobals(before: StackPlan, after: StackPlan): Change[] {
  if (after.goal.template.macros.length === 0) return []
  const [old, next] = [globalsOf(before.goal), globalsOf(after.goal)]
  return [...after.resources].flatMap(([logicalId, { path, facts, step }]): Change | [] => {
    const { type } = facts
    if (step.kind === 'create' || compare(old(type), next(type)) === 'same') return []
    const cause = { path: 'Globals', before: old(type), after: next(type), because: [], condition: doubtAbout(type) }
    const effect = 'replacement'
    const causes = [{ ...cause, effect } as const]
    return before.resources.has(logicalId)
      ? { logicalId: path, type, action: 'modify', effect, certain: false, dataLoss: false, causes }
      : []
  })
}

/** What the plan could not see. */
export function notesOnStrangers(plans: readonly StackPlan[], isKnown: (type: string) => boolean): string[] {
  const all = plans.flatMap(plansIn)
  const resources = all.flatMap((plan) => [...plan.resources.values()])
  const listed = (names: readonly string[]) => [...new Set(names)].sort().join(', ')
  const macros = listed(all.flatMap(({ goal }) => goal.template.macros.map(({ name }) => name)))
  const types = listed(resources.map(({ facts }) => facts.type).filter((type) => !isKnown(type)))
  const opaque = listed(resources.filter((resource) => resource.opaque).map(({ path }) => path))
  return [
    macros && `Transforms are not run, so what ${macros} adds or changes is not in this plan.`,
    types && `anneal does not know ${types}: any change may replace such a resource, and it may hold data.`,
    opaque && `The template of ${opaque} is not a local file, so what is inside is not in this plan.`,
  ].filter(Boolean)
}
