import { type ReactNode, useState } from 'react'
import type { StackSummary } from '../src/facade/describe.ts'
import { useAnswer } from './api.ts'
import { matches, moment } from './format.ts'
import { Empty, Loaded, Search, Status, statusWords, Table } from './parts.tsx'
import { stackLink } from './route.ts'

const pause = () => 3000

function cells({ name, description, status, target, createdAt, updatedAt }: StackSummary): ReactNode {
  return (
    <>
      <td className="lead">
        <a href={stackLink(name)}>{name}</a>
        {description && <p className="soft">{description}</p>}
      </td>
      <td>
        <Status status={status} />
      </td>
      <td className="soft whole">{target}</td>
      <td className="soft whole">{moment(updatedAt ?? createdAt)}</td>
    </>
  )
}

export function Stacks(): ReactNode {
  const answer = useAnswer<StackSummary[]>('stacks', pause)
  const [search, setSearch] = useState('')
  const found = (answer.data ?? []).filter(({ name, description, status, target }) =>
    matches(search, name, description, statusWords(status), target),
  )
  return (
    <>
      <div className="heading">
        <h1>Stacks</h1>
        <div className="tools">
          <Search label="Search by name or status" value={search} onChange={setSearch} />
          <a className="button primary" href="#/new">
            New stack
          </a>
        </div>
      </div>
      <Loaded answer={answer}>
        {(stacks) =>
          found.length > 0 ? (
            <Table head={['Stack', 'Status', 'Target', 'Last change']} rows={found} cells={cells} />
          ) : stacks.length > 0 ? (
            <Empty title="No stack matches" />
          ) : (
            <Empty title="No stacks yet">
              Choose New stack, or run <code>anneal deploy STACK TEMPLATE</code>.
            </Empty>
          )
        }
      </Loaded>
    </>
  )
}
