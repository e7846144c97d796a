import type { ReactNode } from 'react'
import type { Change } from '../../src/plan/plan.ts'
import { type Outcome, outcomeOf } from '../../src/plan/view.ts'
import { labelOf } from '../../src/plan/wording.ts'

type Kind = Outcome | 'unchanged'

/** Each outcome has a shape of its own, so that colour is never all that tells them apart. */
const SHAPES: Record<Kind, string> = {
  'not-supported': 'M2.4.6 6 4.2 9.6.6l1.8 1.8L7.8 6l3.6 3.6-1.8 1.8L6 7.8l-3.6 3.6L.6 9.6 4.2 6 .6 2.4z',
  replacement: 'M6 0l6 6-6 6-6-6z',
  remove: 'M.5 4.5h11v3H.5z',
  'some-interruption': 'M6 .5 12 11H0z',
  'no-interruption': 'M6 1a5 5 0 1 0 0 10A5 5 0 0 0 6 1z',
  add: 'M4.7.5h2.6v4.2h4.2v2.6H7.3v4.2H4.7V7.3H.5V4.7h4.2z',
  move: 'M0 4.6h6V1l6 5-6 5V7.4H0z',
  import: 'M4.6 0h2.8v6H11l-5 6-5-6h3.6z',
  unchanged: 'M2 2v8h8V2zm1.3 1.3h5.4v5.4H3.3z',
}

export const kindOf = (change: Change | undefined): Kind => (change ? outcomeOf(change) : 'unchanged')

export function Mark({ kind, label }: { kind: Kind; label: string }): ReactNode {
  return (
    <span className={`effect ${kind}`}>
      <svg viewBox="0 0 12 12" aria-hidden="true">
        <path d={SHAPES[kind]} />
      </svg>
      {label}
    </span>
  )
}

export function Effect({ change }: { change: Change | undefined }): ReactNode {
  return (
    <span className="effects">
      <Mark kind={kindOf(change)} label={change ? labelOf(change) : 'unchanged'} />
      {change?.dataLoss && <span className="tag loss">data loss</span>}
    </span>
  )
}
