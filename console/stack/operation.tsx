import { type ReactNode, useEffect, useState } from 'react'
import type { StackPage, Started } from '../../src/api/console/app.ts'
import type { OperationProgress } from '../../src/facade/progress.ts'
import { ask, useAction, useAnswer } from '../api.ts'
import { capital, duration, moment } from '../format.ts'
import { Loaded, Notice, Problem, Status, Ticks } from '../parts.tsx'
import { showOperation } from '../route.ts'
import { Timeline } from './timeline.tsx'

/** A large operation takes longer to send, so it is asked for less often. */
const pause = ({ endedAt, steps }: OperationProgress) => (endedAt ? undefined : 250 + steps.length / 2)

function Cancel({ name }: { name: string }): ReactNode {
  const { run, error, isBusy } = useAction()
  const [isAsked, setAsked] = useState(false)
  const cancel = () => ask(`stacks/${name}/cancel`, {}).then(() => setAsked(true))
  return (
    <>
      <button type="button" disabled={isBusy || isAsked} onClick={() => run(cancel)}>
        {isAsked ? 'Cancelling…' : 'Cancel and roll back'}
      </button>
      <Problem title="It was not cancelled" error={error} />
    </>
  )
}

function Rollback({ stack: { name, status, resources } }: { stack: StackPage }): ReactNode {
  const { run, error, isBusy } = useAction()
  const [skip, setSkip] = useState<readonly string[]>([])
  const hasBegun = status.includes('ROLLBACK')
  const failed = resources.flatMap((resource) => (resource.status.endsWith('_FAILED') ? resource.logicalId : []))
  // A nested stack fails with what is inside it, and only that can be skipped.
  const skippable = failed.filter((path) => hasBegun && !failed.some((inner) => inner.startsWith(`${path}/`)))
  async function rollBack(): Promise<void> {
    showOperation(name, (await ask<Started>(`stacks/${name}/rollback`, { skip })).operationId)
  }
  return (
    <Notice tone="warn" title={hasBegun ? 'The rollback has stopped' : 'The stack has stopped where it failed'}>
      {hasBegun && <p>Mend the cause and continue, or skip what cannot go back.</p>}
      <Ticks
        names={skippable}
        ticked={skip}
        onChange={setSkip}
        label={(path) => `Skip ${path}, and leave it as it is`}
      />
      <button type="button" disabled={isBusy} onClick={() => run(rollBack)}>
        {hasBegun ? 'Continue the rollback' : 'Roll back'}
      </button>
      <Problem title="The rollback did not start" error={error} />
    </Notice>
  )
}

export function Operation(props: { stack: StackPage; operationId: string; onChange(): void }): ReactNode {
  const { stack, operationId, onChange } = props
  const answer = useAnswer<OperationProgress>(`stacks/${stack.name}/operations/${operationId}`, pause)
  useEffect(onChange, [onChange, answer.data?.status])
  const mayAct = !stack.locked && stack.history.at(-1)?.operationId === operationId
  return (
    <Loaded answer={answer}>
      {(progress) => {
        const { action, version, status, summary, startedAt, elapsed, firstFailure } = progress
        return (
          <>
            {firstFailure && (
              <Problem
                title={firstFailure.logicalId ? `${firstFailure.logicalId} failed first` : 'It was stopped'}
                error={firstFailure.reason}
              />
            )}
            {mayAct && /(?<!DELETE)_FAILED$/.test(status) && <Rollback stack={stack} />}
            <section className="card" aria-label="Operation">
              <header>
                <div>
                  <div className="title" aria-live="polite">
                    <h2>
                      {capital(action)}, version {version}
                    </h2>
                    <Status status={status} />
                  </div>
                  <p className="soft">{[moment(startedAt), duration(elapsed), summary].filter(Boolean).join(' · ')}</p>
                </div>
                {mayAct && /^(CREATE|UPDATE|IMPORT)_IN_PROGRESS$/.test(status) && <Cancel name={stack.name} />}
              </header>
              <Timeline progress={progress} />
            </section>
          </>
        )
      }}
    </Loaded>
  )
}
