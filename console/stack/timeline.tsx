import type { CSSProperties, ReactNode } from 'react'
import type { OperationProgress, Outage, Period, TimedStep } from '../../src/facade/progress.ts'
import { duration } from '../format.ts'
import { PAGE_ROWS, useFirst } from '../parts.tsx'

interface Row {
  readonly logicalId: string
  readonly steps: TimedStep[]
  readonly outages: Outage[]
}

const LEGEND = {
  update: 'Change',
  rollback: 'Rollback',
  cleanup: 'Cleanup',
  failed: 'Failed',
  critical: 'Critical path',
  outage: 'Interruption',
}

function rowsOf({ steps, outages }: OperationProgress): Row[] {
  const rows = new Map<string, Row>()
  for (const step of steps) {
    const { logicalId } = step
    if (!rows.get(logicalId)?.steps.push(step)) rows.set(logicalId, { logicalId, steps: [step], outages: [] })
  }
  for (const outage of outages) rows.get(outage.logicalId)?.outages.push(outage)
  // Where not all fit, those that need a look come first.
  const urgency = (row: Row) =>
    [
      row.steps.some(({ failure }) => failure !== undefined),
      row.outages.length > 0,
      row.steps.some(({ end }) => end === undefined),
      row.steps.some(({ critical }) => critical),
    ].reduce((sum, holds) => sum * 2 + Number(holds), 0)
  return rows.size > PAGE_ROWS ? [...rows.values()].sort((a, b) => urgency(b) - urgency(a)) : [...rows.values()]
}

/** Round times that divide the axis into four parts at most. */
function ticksOf(total: number): number[] {
  const unit = total > 240_000 ? 60_000 : 1
  const power = unit * 10 ** Math.max(0, Math.floor(Math.log10(total / unit / 4)))
  const step = power * ([1, 2, 5].find((factor) => power * factor * 4 >= total) ?? 10)
  return Array.from({ length: Math.ceil((total * 0.9) / step) }, (_, n) => n * step)
}

function wordsOf({ phase, action, failure, end }: TimedStep): string {
  const verb = phase === 'rollback' && action === 'update' ? 'roll back' : action
  return `${verb}${failure === undefined ? '' : ' failed'}${end === undefined ? '…' : ''}`
}

function kindOf({ phase, failure, critical, end }: TimedStep): string {
  const kind = failure === undefined ? phase.replace('rollback-', '') : 'failed'
  return `bar ${kind}${critical ? ' critical' : ''}${end === undefined ? ' running' : ''}`
}

export function Timeline({ progress }: { progress: OperationProgress }): ReactNode {
  const [rows, more] = useFirst(rowsOf(progress))
  const total = Math.max(progress.elapsed, 1)
  const ticks = ticksOf(total)
  const lengthOf = ({ start, end = total }: Period) => end - start
  const share = (time: number) => `${(time / total) * 100}%`
  const place = (period: Period): CSSProperties => ({ left: share(period.start), width: share(lengthOf(period)) })
  if (rows.length === 0) return <p className="padded soft">No resource has been touched.</p>
  return (
    <>
      <div className="lane axis" aria-hidden="true">
        <div className="track">
          {ticks.map((time) => (
            <span key={time} style={{ left: share(time) }}>
              {time === 0 ? 0 : duration(time)}
            </span>
          ))}
        </div>
      </div>
      <ol>
        {rows.map(({ logicalId, steps, outages }) => (
          <li key={logicalId} className="lane">
            <div className="who">
              <strong>{logicalId}</strong>
              <p className="soft">{steps[0]?.type}</p>
            </div>
            <div className="track" aria-hidden="true">
              {ticks.map((time) => (
                <span key={time} className="rule" style={{ left: share(time) }} />
              ))}
              {outages.map((outage) => (
                <span key={outage.start} className="bar outage" style={place(outage)} />
              ))}
              {steps.map((step, n) => (
                <span
                  key={n}
                  className={kindOf(step)}
                  style={place(step)}
                  title={[wordsOf(step), duration(lengthOf(step)), step.failure].filter(Boolean).join(', ')}
                />
              ))}
            </div>
            <div className="story">
              {steps.map(wordsOf).join(', ')}
              <p className="soft">
                {[
                  outages.length > 0 && `interrupted ${duration(outages.reduce((sum, one) => sum + lengthOf(one), 0))}`,
                  outages.length === 0 && duration(steps.reduce((sum, step) => sum + lengthOf(step), 0)),
                  steps.some(({ critical }) => critical) && 'critical path',
                ]
                  .filter(Boolean)
                  .join(' · ')}
              </p>
            </div>
            {steps.map(
              ({ failure }, n) =>
                failure !== undefined &&
                failure !== progress.firstFailure?.reason && (
                  <p key={n} className="failure">
                    {failure}
                  </p>
                ),
            )}
          </li>
        ))}
      </ol>
      {more}
      <ul className="legend" aria-hidden="true">
        {Object.entries(LEGEND).map(([kind, label]) => (
          <li key={kind}>
            <span className={`bar ${kind}`} /> {label}
          </li>
        ))}
      </ul>
    </>
  )
}
