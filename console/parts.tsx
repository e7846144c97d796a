import { type ReactNode, useState } from 'react'
import type { Answer } from './api.ts'
import { capital } from './format.ts'

type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'plain'

function toneOf(status: string): Tone {
  if (status.endsWith('_FAILED')) return 'bad'
  if (status.endsWith('_IN_PROGRESS')) return 'busy'
  return status.includes('ROLLBACK') ? 'warn' : status.startsWith('DELETE') ? 'plain' : 'good'
}

export const statusWords = (status: string): string => capital(status.toLowerCase().replace(/[_-]/g, ' '))

export function Status({ status, tone = toneOf(status) }: { status: string; tone?: Tone }): ReactNode {
  return <span className={`status ${tone}`}>{statusWords(status)}</span>
}

export function Notice(props: { tone: Tone; title: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <div className={`notice ${props.tone}`} role={props.tone === 'bad' ? 'alert' : 'note'}>
      <strong>{props.title}</strong>
      {props.children}
    </div>
  )
}

export function Problem({ title, error }: { title: string; error: string | undefined }): ReactNode {
  return (
    error !== undefined && (
      <Notice tone="bad" title={title}>
        <p>{error}</p>
      </Notice>
    )
  )
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="card empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  )
}

export function Loaded<T>({ answer, children }: { answer: Answer<T>; children(data: T): ReactNode }): ReactNode {
  const { data, error } = answer
  return (
    <>
      <Problem title="This could not be loaded" error={error} />
      {data === undefined ? error === undefined && <p className="loading">Loading…</p> : children(data)}
    </>
  )
}

export function Search(props: { label: string; value: string; onChange(value: string): void }): ReactNode {
  const { label, value, onChange } = props
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  )
}

export const PAGE_ROWS = 100

/** The first of a long list, and the button that shows more of it. */
export function useFirst<T>(items: readonly T[], page = PAGE_ROWS): [shown: readonly T[], more: ReactNode] {
  const [count, setCount] = useState(page)
  const more = items.length > count && (
    <button type="button" className="more" onClick={() => setCount(count * 4)}>
      Show more ({(items.length - count).toLocaleString()} left)
    </button>
  )
  return [items.slice(0, count), more]
}

/** On a narrow screen each row becomes a block. */
export function Table<T>(props: { head: readonly string[]; rows: readonly T[]; cells(row: T): ReactNode }): ReactNode {
  const [shown, more] = useFirst(props.rows)
  return (
    <div className="card">
      <table>
        <thead>
          <tr>
            {props.head.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row, n) => (
            <tr key={n}>{props.cells(row)}</tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  )
}

/** A box for each name. */
export function Ticks(props: {
  names: readonly string[]
  ticked: readonly string[]
  label(name: string): ReactNode
  onChange(ticked: readonly string[]): void
}): ReactNode {
  const { names, ticked, label, onChange } = props
  return names.map((name) => (
    <label key={name} className="tick">
      <input
        type="checkbox"
        checked={ticked.includes(name)}
        onChange={({ target }) =>
          onChange(target.checked ? [...ticked, name] : ticked.filter((other) => other !== name))
        }
      />
      <span>{label(name)}</span>
    </label>
  ))
}

export function Frame({ tools, children }: { tools?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <header className="top">
        <div>
          <a className="brand" href="#/">
            anneal
          </a>
          {tools}
        </div>
      </header>
      <main>{children}</main>
    </>
  )
}
