import type { Change, Plan } from '../../plan/plan.ts'
import { gravity } from '../../resource/facts.ts'
import { type BaselineOptions, baselineOf, withStack } from '../baseline.ts'
import { planText } from '../plan-text.ts'
import { out } from '../terminal.ts'

type Baseline = Awaited<ReturnType<typeof baselineOf>>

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

async function made(baseline: Baseline, options: PlanOptions): Promise<Plan> {
  return 'offline' in baseline
    ? (await import('../../facade/offline.ts')).planOffline(baseline.offline)
    : withStack(options, (anneal) => anneal.plan(baseline.online))
}

async function shown(baseline: Baseline, options: PlanOptions): Promise<Plan> {
  const plan = await made(baseline, options)
  if (options.format === 'json') out.json(plan)
  else if (options.format === 'markdown') out.print((await import('../../plan/markdown.ts')).planMarkdown(plan))
  else out.print(planText(plan, out))
  return plan
}

async function shownAsPage(baseline: Baseline, options: PlanOptions): Promise<Plan> {
  const { planHtml, reviewOfStack } = await import('../plan-html.ts')
  const review =
    'online' in baseline
      ? await reviewOfStack(baseline.online, options)
      : (await import('../../facade/review.ts')).reviewOf(await made(baseline, options))
  out.print(planHtml(review))
  return review.plan
}

export async function plan(template: string, options: PlanOptions): Promise<void> {
  const { format, failOn = [] } = options
  const { blockers, changes } = await (format === 'html' ? shownAsPage : shown)(
    await baselineOf(template, options),
    options,
  )
  if (blockers.length > 0 || failOn.some((threshold) => changes.some(THRESHOLDS[threshold]))) process.exitCode = 3
}
