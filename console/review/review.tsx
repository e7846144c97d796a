import { type ReactNode, useMemo, useRef, useState } from 'react'
import type { Review } from '../../src/facade/review.ts'
import type { Change, Plan } from '../../src/plan/plan.ts'
import { labelOf, remarksOn, renameAdvice } from '../../src/plan/wording.ts'
import { Diff } from '../diff.tsx'
import { matches } from '../format.ts'
import { Notice, Search, useFirst } from '../parts.tsx'
import { Detail } from './detail.tsx'
import { Effect } from './effect.tsx'
import { Graph } from './graph.tsx'

const FEW = 8

function Warnings({ plan }: { plan: Plan }): ReactNode {
  const [blockers, moreBlockers] = useFirst(plan.blockers, FEW)
  const [losses, moreLosses] = useFirst(
    plan.changes.filter(({ dataLoss }) => dataLoss),
    FEW,
  )
  return (
    <>
      {blockers.length > 0 && (
        <Notice tone="bad" title="Blocked">
          {blockers.map(({ kind, logicalId, message }, n) => (
            <p key={n}>
              <b>{logicalId}</b> ({kind}): {message}
            </p>
          ))}
          {moreBlockers}
        </Notice>
      )}
      {losses.length > 0 && (
        <Notice tone="bad" title="Data loss">
          {losses.map((change) => (
            <p key={change.logicalId}>
              <b>{change.logicalId}</b> ({labelOf(change)}): {remarksOn(change).join(', ')}.
            </p>
          ))}
          {moreLosses}
        </Notice>
      )}
    </>
  )
}

function Changes(props: { changes: readonly Change[]; selected?: string; onSelect(id: string): void }): ReactNode {
  const { changes, selected, onSelect } = props
  const [search, setSearch] = useState('')
  const [shown, more] = useFirst(
    changes.filter((change) => matches(search, change.logicalId, change.constructPath, change.type, labelOf(change))),
  )
  return (
    <section className="card changes" aria-label="Changes">
      <header>
        <h2>
          Changes <span className="soft">gravest first</span>
        </h2>
        {changes.length > FEW && <Search label="Search changes" value={search} onChange={setSearch} />}
      </header>
      {shown.map((change) => (
        <button
          key={change.logicalId}
          type="button"
          aria-pressed={change.logicalId === selected}
          onClick={() => onSelect(change.logicalId)}
        >
          <strong>{change.logicalId}</strong>
          <span className="soft">{change.type}</span>
          <Effect change={change} />
        </button>
      ))}
      {shown.length === 0 && <p className="padded soft">No change matches.</p>}
      {more}
    </section>
  )
}

export function PlanReview(props: { review: Review; onMove?(from: string, to: string): void }): ReactNode {
  const { review, onMove } = props
  const { plan, resources } = review
  const changes = useMemo(() => new Map(plan.changes.map((change) => [change.logicalId, change])), [plan])
  const [selected, setSelected] = useState(plan.changes[0]?.logicalId)
  const detail = useRef<HTMLElement>(null)
  const resource = resources.find(({ logicalId }) => logicalId === selected)
  function select(logicalId: string): void {
    setSelected(logicalId)
    requestAnimationFrame(() => detail.current?.scrollIntoView({ block: 'nearest' }))
  }
  return (
    <>
      <h2 className="verdict">{plan.verdict}</h2>
      <Warnings plan={plan} />
      {plan.renames.map((rename) => (
        <Notice key={rename.from} tone="warn" title="Renamed?">
          <p>{renameAdvice(rename)}</p>
          {onMove && (
            <button type="button" onClick={() => onMove(rename.from, rename.to)}>
              Plan it as a move
            </button>
          )}
        </Notice>
      ))}
      {resource && (
        <div className="columns">
          <div className="flow">
            <Graph resources={resources} changes={changes} selected={resource.logicalId} onSelect={select} />
            <Changes changes={plan.changes} selected={selected} onSelect={select} />
          </div>
          <section className="card detail" aria-label="Selected resource" aria-live="polite" tabIndex={0} ref={detail}>
            <Detail key={selected} resource={resource} change={changes.get(resource.logicalId)} />
          </section>
        </div>
      )}
      {plan.action === 'update' && plan.outputs.length > 0 && (
        <section className="card">
          <header>
            <h2>Outputs</h2>
          </header>
          <div className="padded">
            {plan.outputs.map(({ name, before, after }) => (
              <div key={name} className="cause">
                <code>{name}</code>
                <Diff before={before} after={after} />
              </div>
            ))}
          </div>
        </section>
      )}
      {plan.notes.map((note) => (
        <p key={note} className="soft">
          {note}
        </p>
      ))}
    </>
  )
}
