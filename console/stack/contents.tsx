import { type ReactNode, useState } from 'react'
import type { ResourceSummary } from '../../src/facade/describe.ts'
import type { ShownVersion } from '../../src/facade/shown-version.ts'
import { type JsonMap, MASK } from '../../src/model/value.ts'
import { useAnswer } from '../api.ts'
import { matches, valueText } from '../format.ts'
import { Empty, Loaded, Search, Status, statusWords, Table, useFirst } from '../parts.tsx'

function resourceCells({ logicalId, type, status, reason, physicalId }: ResourceSummary): ReactNode {
  return (
    <>
      <td className="lead">{logicalId}</td>
      <td className="soft">{type}</td>
      <td>
        <Status status={status} />
        {reason && <p className="soft">{reason}</p>}
      </td>
      <td className="mono soft">{physicalId}</td>
    </>
  )
}

export function Resources({ resources }: { resources: readonly ResourceSummary[] }): ReactNode {
  const [search, setSearch] = useState('')
  if (resources.length === 0) return <Empty title="This stack has no resources" />
  const found = resources.filter(({ logicalId, type, status, physicalId }) =>
    matches(search, logicalId, type, statusWords(status), physicalId),
  )
  return (
    <>
      <div className="tools">
        <Search label="Search resources" value={search} onChange={setSearch} />
        <span className="soft">
          {found.length.toLocaleString()} of {resources.length.toLocaleString()}
        </span>
      </div>
      {found.length > 0 ? (
        <Table head={['Resource', 'Type', 'Status', 'Physical id']} rows={found} cells={resourceCells} />
      ) : (
        <Empty title="No resource matches" />
      )}
    </>
  )
}

export function Values({ what, values }: { what: string; values: JsonMap }): ReactNode {
  const rows = Object.entries(values)
  if (rows.length === 0) return <Empty title={`This stack has no ${what}`} />
  return (
    <Table
      head={['Name', 'Value']}
      rows={rows}
      cells={([name, value]) => (
        <>
          <td className="lead">{name}</td>
          <td className="mono wide">{valueText(value)}</td>
        </>
      )}
    />
  )
}

const PAGE_LINES = 1000

function Listing({ number, template, isMasked }: ShownVersion): ReactNode {
  const [lines, more] = useFirst(template.trimEnd().split('\n'), PAGE_LINES)
  return (
    <section className="card">
      <header>
        <h2>Version {number}</h2>
        {isMasked && <span className="soft">Secret values read {MASK}</span>}
      </header>
      <div className="listing" tabIndex={0} role="region" aria-label="Template">
        <pre aria-hidden="true">{lines.map((_, n) => n + 1).join('\n')}</pre>
        <pre>{lines.join('\n')}</pre>
      </div>
      {more}
    </section>
  )
}

export function Template({ name }: { name: string }): ReactNode {
  const answer = useAnswer<ShownVersion>(`stacks/${name}/versions/current`)
  return <Loaded answer={answer}>{(version) => <Listing {...version} />}</Loaded>
}
