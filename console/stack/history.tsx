import { type ReactNode, useState } from 'react'
import type { StackPage } from '../../src/api/console/app.ts'
import type { ShownVersion } from '../../src/facade/shown-version.ts'
import { useAnswer } from '../api.ts'
import { Diff } from '../diff.tsx'
import { capital, duration, moment } from '../format.ts'
import { Loaded, Status, Table } from '../parts.tsx'
import { stackLink } from '../route.ts'

const PARTS = ['parameters', 'tags', 'template'] as const

function Differences({ before, after }: { before: ShownVersion; after: ShownVersion }): ReactNode {
  const parts = PARTS.filter((part) => JSON.stringify(before[part]) !== JSON.stringify(after[part]))
  if (parts.length === 0) return <p className="soft">Nothing differs, unless it is a secret value.</p>
  return parts.map((part) => (
    <div key={part} className="cause">
      <h3>{capital(part)}</h3>
      <Diff before={before[part]} after={after[part]} />
    </div>
  ))
}

function Comparison({ name, versions }: { name: string; versions: readonly number[] }): ReactNode {
  const [from, setFrom] = useState(versions.at(-2))
  const [to, setTo] = useState(versions.at(-1))
  const before = useAnswer<ShownVersion>(`stacks/${name}/versions/${from}`)
  const after = useAnswer<ShownVersion>(`stacks/${name}/versions/${to}`)
  const choice = (label: string, value: number | undefined, set: (version: number) => void) => (
    <select aria-label={label} value={value} onChange={({ target }) => set(Number(target.value))}>
      {versions.map((version) => (
        <option key={version} value={version}>
          Version {version}
        </option>
      ))}
    </select>
  )
  return (
    <section className="card" aria-label="Comparison">
      <header>
        <h2>Compare</h2>
        <div className="tools">
          {choice('From version', from, setFrom)} <span className="soft">to</span> {choice('To version', to, setTo)}
        </div>
      </header>
      <div className="padded">
        <Loaded answer={before}>
          {(old) => <Loaded answer={after}>{(now) => <Differences before={old} after={now} />}</Loaded>}
        </Loaded>
      </div>
    </section>
  )
}

export function History({ stack: { name, history } }: { stack: StackPage }): ReactNode {
  const versions = [...new Set(history.map(({ version }) => version))].filter(Boolean).sort((a, b) => a - b)
  return (
    <>
      <Table
        head={['Operation', 'Status', 'Started', 'Took']}
        rows={history.toReversed()}
        cells={({ operationId, action, version, summary, status, startedAt, endedAt }) => (
          <>
            <td className="lead">
              <a href={stackLink(name, 'timeline', operationId)}>
                {capital(action)}, version {version}
              </a>
              {summary && <p className="soft">{summary}</p>}
            </td>
            <td>
              <Status status={status} />
            </td>
            <td className="soft whole">{moment(startedAt)}</td>
            <td className="soft whole">{endedAt && duration(Date.parse(endedAt) - Date.parse(startedAt))}</td>
          </>
        )}
      />
      {versions.length > 1 && <Comparison name={name} versions={versions} />}
    </>
  )
}
