import { type ReactNode, useState } from 'react'
import type { Started } from '../../src/api/console/app.ts'
import type { OpenReview } from '../../src/facade/approvals.ts'
import { ask, useAction } from '../api.ts'
import { Problem, Ticks } from '../parts.tsx'
import { showOperation } from '../route.ts'

export function Approval(props: { stack: string; review: OpenReview; onEdit(): void; onPlanAgain(): void }): ReactNode {
  const { stack, review, onEdit, onPlanAgain } = props
  const { id, plan, hasWork } = review
  const [allowDataLoss, setAllowed] = useState<readonly string[]>([])
  const { run, error, isBusy } = useAction()
  const isBlocked = plan.blockers.length > 0
  const losses = isBlocked ? [] : plan.changes.flatMap(({ dataLoss, logicalId }) => (dataLoss ? logicalId : []))
  async function approve(): Promise<void> {
    showOperation(stack, (await ask<Started>(`plans/${id}/approve`, { allowDataLoss })).operationId)
  }
  return (
    <div className="actions">
      <Problem title="Nothing was changed" error={error} />
      <div className="consents">
        <Ticks
          names={losses}
          ticked={allowDataLoss}
          onChange={setAllowed}
          label={(logicalId) => (
            <>
              Destroy the data of <strong>{logicalId}</strong>
            </>
          )}
        />
        {losses.length === 0 && (
          <span className="soft">
            {isBlocked
              ? 'A blocked plan cannot run.'
              : hasWork
                ? 'Exactly this plan will run.'
                : 'There is nothing to do.'}
          </span>
        )}
      </div>
      <button type="button" onClick={onEdit}>
        Edit
      </button>
      {error === undefined ? (
        <button
          type="button"
          className={losses.length > 0 ? 'primary danger' : 'primary'}
          disabled={isBusy || isBlocked || !hasWork || allowDataLoss.length < losses.length}
          onClick={() => run(approve)}
        >
          Approve and {plan.action}
        </button>
      ) : (
        <button type="button" className="primary" onClick={onPlanAgain}>
          Plan again
        </button>
      )}
    </div>
  )
}
