import type { Change, Plan } from '../../plan/plan.ts'
import { gravity } from '../../resource/facts.ts'
import { type BaselineOptions, baselineOf, withStack } from '../baseline.ts'
import { planText } from '../plan-text.ts'
import { out } from '../terminal.ts'

interface PlanOptions extends BaselineOptions {
  readonly failOn?: readonly ('interruption' | 'replacement' | 'data-loss')[]
}

/** A threshold is met by anything as grave, and by what only may happen. */
const THRESHOLDS = {
  interruption: ({ effect, dataLoss }: Change) =>
    dataLoss || (effect !== undefined && gravity(effect) >= gravity('some-interruption')),
  replacement: ({ effect, dataLoss }: Change) =>
    dataLoss || (effect !== undefined && gravity(effect) >= gravity('replacement')),
  'data-loss': ({ dataLoss }: Change) => dataLoss,
}

async function show(plan: Plan, { format, failOn = [] }: PlanOptions): Promise<void> {
  if (format === 'json') out.json(plan)
  else if (format === 'markdown') out.print((await import('../../plan/markdown.ts')).planMarkdown(plan))
  else out.print(planText(plan, out))
  if (plan.blockers.length > 0 || failOn.some((threshold) => plan.changes.some(THRESHOLDS[threshold])))
    process.exitCode = 3
}

export async function plan(template: string, options: PlanOptions): Promise<void> {
  const baseline = await baselineOf(template, options)
  const made =
    'offline' in baseline
      ? await (await import('../../facade/offline.ts')).planOffline(baseline.offline)
      : await withStack(options, (anneal) => anneal.plan(baseline.online))
  await show(made, options)
}
