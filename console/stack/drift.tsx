import type { ReactNode } from 'react'
import type { DriftReport, ResourceDrift } from '../../src/facade/drift.ts'
import { useAnswer } from '../api.ts'
import { Diff } from '../diff.tsx'
import { Empty, Loaded, Status, Table } from '../parts.tsx'

const TONES = { 'in-sync': 'good', modified: 'warn', deleted: 'bad', unknown: 'plain' } as const

function cells({ logicalId, type, status, reason, differences }: ResourceDrift): ReactNode {
  return (
    <>
      <td className="lead">
        {logicalId}
        <p className="soft">{type}</p>
      </td>
      <td>
        <Status status={status} tone={TONES[status]} />
      </td>
      <td className="wide">
        {reason}
        {differences.map(({ path, expected, actual }) => (
          <div key={path} className="cause">
            <code>{path}</code>
            <Diff before={expected} after={actual} />
          </div>
        ))}
      </td>
    </>
  )
}

export function Drift({ name }: { name: string }): ReactNode {
  const answer = useAnswer<DriftReport>(`stacks/${name}/drift`)
  return (
    <Loaded answer={answer}>
      {({ resources, drifted }) => {
        const strays = resources.filter(({ status }) => status !== 'in-sync')
        return (
          <>
            <div className="tools">
              <button type="button" onClick={answer.reload}>
                Check again
              </button>
              <span className="soft">
                {resources.length - strays.length} of {resources.length} in sync.{' '}
                {drifted && (
                  <>
                    To undo the drift, run <code>anneal drift {name} --repair</code>.
                  </>
                )}
              </span>
            </div>
            {strays.length > 0 ? (
              <Table head={['Resource', 'Drift', 'Applied (-) and found (+)']} rows={strays} cells={cells} />
            ) : (
              <Empty title="No drift">Every resource that can be read is as it was applied.</Empty>
            )}
          </>
        )
      }}
    </Loaded>
  )
}
