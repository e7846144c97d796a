import { InputError } from '../../model/errors.ts'
import type { Change, Plan } from '../../plan/plan.ts'
import { gravity } from '../../resource/facts.ts'
import type { TemplateOptions } from '../options.ts'
import { planText } from '../plan-text.ts'
import { requestOf, withAnneal } from '../session.ts'
import { out } from '../terminal.ts'

interface PlanOptions extends TemplateOptions {
  readonly stack?: string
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

function show(plan: Plan, { format, failOn = [] }: PlanOptions): void {
  if (format === 'json') out.json(plan)
  else out.print(planText(plan, out))
  if (plan.blockers.length > 0 || failOn.some((threshold) => plan.changes.some(THRESHOLDS[threshold])))
    process.exitCode = 3
}

export async function plan(template: string, options: PlanOptions): Promise<void> {
  const { stack } = options
  if (stack === undefined) throw new InputError('say what to compare the template with: --stack NAME')
  const request = { ...(await requestOf(options)), stack, template }
  await withAnneal(options, async (anneal) => show(await anneal.plan(request), options))
}
