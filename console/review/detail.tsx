import type { ReactNode } from 'react'
import type { GraphResource } from '../../src/facade/review.ts'
import type { Cause, Change } from '../../src/plan/plan.ts'
import { detailsOf, OUTCOME_WORDS, remarksOn } from '../../src/plan/wording.ts'
import { Diff } from '../diff.tsx'
import { capital } from '../format.ts'
import { useFirst } from '../parts.tsx'
import { Effect, Mark } from './effect.tsx'

function CauseDetail({ cause }: { cause: Cause }): ReactNode {
  const { path, effect, before, after, because } = cause
  return (
    <div className="cause">
      {path && (
        <div className="spread">
          <code>{path}</code>
          <Mark kind={effect} label={OUTCOME_WORDS[effect].label} />
        </div>
      )}
      <Diff before={before} after={after} />
      {because.length > 0 && (
        <ol className="chain" aria-label="Chain of causes">
          {because.map((link, n) => (
            <li key={n}>
              <span className="soft">because</span> {link}
            </li>
          ))}
        </ol>
      )}
      {detailsOf({ ...cause, because: [] }).map((detail) => (
        <p key={detail} className="soft">
          {capital(detail)}
        </p>
      ))}
    </div>
  )
}

export function Detail({ resource, change }: { resource: GraphResource; change: Change | undefined }): ReactNode {
  const [causes, more] = useFirst(change?.causes ?? [])
  const remarks = change ? remarksOn({ ...change, constructPath: undefined }) : ['the plan does not touch it']
  return (
    <>
      <header>
        <div>
          <h2>{resource.logicalId}</h2>
          <p className="soft">{[resource.type, change?.constructPath].filter(Boolean).join(' · ')}</p>
        </div>
        <Effect change={change} />
      </header>
      <div className="padded">
        {remarks.length > 0 && <p>{remarks.map((remark) => `${capital(remark)}.`).join(' ')}</p>}
        {causes.map((cause, n) => (
          <CauseDetail key={n} cause={cause} />
        ))}
        {more}
        {change?.physicalId && (
          <p className="soft">
            Physical id <span className="mono">{change.physicalId}</span>
          </p>
        )}
      </div>
    </>
  )
}
