import { type ReactNode, useState } from 'react'
import type { OpenReview } from '../../src/facade/approvals.ts'
import { ask, useAction } from '../api.ts'
import { Problem } from '../parts.tsx'
import { PlanReview } from '../review/review.tsx'
import { Approval } from './approval.tsx'
import { Parameters, useParameterFields } from './parameters.tsx'
import { type Draft, TemplateChoice } from './template-choice.tsx'

/** From a template and its parameters to an approved plan. Without a `stack` it asks for the name of a new one. */
export function Update({ stack: existing }: { stack?: string }): ReactNode {
  const [stack, setStack] = useState(existing ?? '')
  const [draft, setDraft] = useState<Draft | undefined>(existing ? undefined : { template: '' })
  const [edits, setEdits] = useState<ReadonlyMap<string, string>>(new Map())
  const [shown, setShown] = useState<{ review: OpenReview; moves: Record<string, string> }>()
  const fields = useParameterFields(stack, draft)
  const { run, error, isBusy } = useAction()

  const plan = (moves: Record<string, string>) =>
    run(async () => {
      const declared = [...edits].filter(([name]) => fields.data?.some((field) => field.name === name))
      const request = { stack, ...draft, parameters: Object.fromEntries(declared), moves }
      setShown({ review: await ask<OpenReview>('plans', request), moves })
      scrollTo(0, 0)
    })
  const problem = <Problem title="No plan could be made" error={error} />

  if (shown) {
    const { review, moves } = shown
    return (
      <>
        {problem}
        <PlanReview key={review.id} review={review} onMove={(from, to) => plan({ ...moves, [from]: to })} />
        <Approval
          key={`approve ${review.id}`}
          stack={stack}
          review={review}
          onEdit={() => setShown(undefined)}
          onPlanAgain={() => plan(moves)}
        />
      </>
    )
  }
  return (
    <form
      className="flow"
      onSubmit={(event) => {
        event.preventDefault()
        plan({})
      }}
    >
      {!existing && (
        <label className="field short">
          Stack name
          <input required autoFocus value={stack} onChange={({ target }) => setStack(target.value)} />
        </label>
      )}
      <div className="columns">
        <TemplateChoice stack={existing} draft={draft} onChange={setDraft} />
        <Parameters fields={fields} edits={edits} onChange={setEdits} />
      </div>
      <div className="actions">
        {problem}
        <span className="soft">Nothing changes until you approve the plan.</span>
        <button type="submit" className="primary" disabled={isBusy || !fields.isCurrent}>
          {isBusy ? 'Planning…' : 'Review the plan'}
        </button>
      </div>
    </form>
  )
}
