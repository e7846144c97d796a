import { type Rehearsal, type RehearsalOptions, rehearseOffline } from '../../facade/rehearse.ts'
import type { TimelineStep } from '../../facade/timeline.ts'
import { type BaselineOptions, baselineOf, withStack } from '../baseline.ts'
import { planText } from '../plan-text.ts'
import { oneLine, out, statusStyle } from '../terminal.ts'

const PHASES: Record<TimelineStep['phase'], string> = {
  update: 'Update',
  cleanup: 'Cleanup',
  rollback: 'Rollback',
  'rollback-cleanup': 'Cleanup after the rollback',
}

function timelineText(steps: readonly TimelineStep[]): string[] {
  const rows = steps.map(({ wave, phase, action, logicalId, type, interrupts, failure }, n) => [
    steps[n - 1]?.wave === wave && steps[n - 1]?.phase === phase ? '' : `wave ${wave}`,
    action,
    logicalId,
    type,
    failure === undefined ? (interrupts ? 'interrupted' : '') : `FAILED: ${failure}`,
  ])
  const lines = out.table(rows, (cell) =>
    cell === 'interrupted' ? 'yellow' : cell.startsWith('FAILED: ') ? 'red' : undefined,
  )
  return steps.flatMap(({ phase }, n) => [
    ...(steps[n - 1]?.phase === phase ? [] : ['', out.paint('bold', PHASES[phase])]),
    `  ${lines[n]}`,
  ])
}

function rehearsalText({ plan, status, reason, timeline, notes }: Rehearsal): string[] {
  const [notice = '', ...rest] = notes.map((note) => out.paint('dim', oneLine(note)))
  if (status === undefined) return [notice, '', ...planText(plan, out), ...rest]
  const ending = `It would end in ${out.paint(statusStyle(status), status)}.${reason ? ` ${oneLine(reason)}` : ''}`
  return [
    notice,
    out.paint('bold', oneLine(plan.verdict)),
    ...timelineText(timeline),
    '',
    out.paint('dim', 'The steps of one wave run side by side.'),
    ...rest,
    ending,
  ]
}

export async function rehearse(template: string, options: BaselineOptions & RehearsalOptions): Promise<void> {
  const { fail, maxInterruptions } = options
  const baseline = await baselineOf(template, options)
  const rehearsal =
    'offline' in baseline
      ? await rehearseOffline({ ...baseline.offline, fail, maxInterruptions })
      : await withStack(options, (anneal) => anneal.rehearse({ ...baseline.online, fail, maxInterruptions }))
  if (options.format === 'json') out.json(rehearsal)
  else out.print(rehearsalText(rehearsal))
  if (rehearsal.plan.blockers.length > 0) process.exitCode = 3
  else if (!rehearsal.asExpected) process.exitCode = 1
}
