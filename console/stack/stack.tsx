import type { ReactNode } from 'react'
import type { StackPage } from '../../src/api/console/app.ts'
import { isInProgress } from '../../src/model/state.ts'
import { useAnswer } from '../api.ts'
import { capital } from '../format.ts'
import { Empty, Loaded, Notice, Status } from '../parts.tsx'
import { stackLink } from '../route.ts'
import { Update } from '../update/update.tsx'
import { Resources, Template, Values } from './contents.tsx'
import { Drift } from './drift.tsx'
import { History } from './history.tsx'
import { Operation } from './operation.tsx'

const TABS = ['resources', 'parameters', 'outputs', 'template', 'drift', 'history', 'timeline']

const pause = ({ status }: StackPage) => (isInProgress(status) ? 500 : 3000)

function Tab(props: { stack: StackPage; tab: string; item: string | undefined; reload(): void }): ReactNode {
  const { stack, tab, item, reload } = props
  const operationId = item ?? stack.history.at(-1)?.operationId
  switch (tab) {
    case 'resources':
      return <Resources resources={stack.resources} />
    case 'parameters':
    case 'outputs':
      return <Values key={tab} what={tab} values={stack[tab]} />
    case 'template':
      return <Template key={stack.status} name={stack.name} />
    case 'drift':
      return stack.locked ? <Empty title="This server may not read the resources" /> : <Drift name={stack.name} />
    case 'history':
      return <History stack={stack} />
    case 'timeline':
      if (!operationId) return <Empty title="No operation has run yet" />
      return <Operation key={operationId} stack={stack} operationId={operationId} onChange={reload} />
    case 'update':
      return !stack.locked && <Update stack={stack.name} />
    default:
      return <Empty title="There is no such page" />
  }
}

export function Stack({ name, tab = 'resources', item }: { name: string; tab?: string; item?: string }): ReactNode {
  const answer = useAnswer<StackPage>(`stacks/${name}`, pause)
  const stack = answer.data
  return (
    <>
      <div className="heading">
        <div>
          <div className="title">
            <h1>
              <a className="up" href="#/">
                Stacks
              </a>{' '}
              <a href={stackLink(name)}>{name}</a>
            </h1>
            {stack && <Status status={stack.status} />}
            {stack && <span className="tag">{stack.target}</span>}
          </div>
          {stack?.description && <p className="soft">{stack.description}</p>}
        </div>
        {stack && !stack.locked && tab !== 'update' && !isInProgress(stack.status) && (
          <a className="button primary" href={stackLink(name, 'update')}>
            Plan an update
          </a>
        )}
      </div>
      <Loaded answer={answer}>
        {(loaded) => (
          <>
            {loaded.locked && (
              <Notice tone="plain" title="Read only">
                <p>{loaded.locked}</p>
              </Notice>
            )}
            {loaded.interrupted && (
              <Notice tone="warn" title="The process that ran this operation has died">
                <p>
                  A server that may change the stack takes it over. So does <code>anneal resume {name}</code>.
                </p>
              </Notice>
            )}
            {tab !== 'update' && (
              <nav className="tabs" aria-label="Stack">
                {TABS.map((each) => (
                  <a key={each} href={stackLink(name, each)} aria-current={each === tab ? 'page' : undefined}>
                    {capital(each)}
                  </a>
                ))}
              </nav>
            )}
            <Tab stack={loaded} tab={tab} item={item} reload={answer.reload} />
            {tab !== 'update' &&
              loaded.notes.map((note) => (
                <p key={note} className="soft">
                  {note}
                </p>
              ))}
          </>
        )}
      </Loaded>
    </>
  )
}
