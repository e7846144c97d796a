import { EventEmitter, once } from 'node:events'
import { Refusal } from '../model/errors.ts'
import { type Operation, type Stack, type StackEvent, type StackState, statesIn } from '../model/state.ts'
import { LEASE_MS, type Lease } from '../store/leases.ts'
import { execute } from './execute.ts'
import { Run, type Services } from './run.ts'

export class Suspended extends Refusal {
  constructor() {
    super('busy', 'The operation was suspended. It goes on when it is resumed.')
  }
}

/** An operation that this process is carrying out. */
export interface Running {
  readonly id: string
  readonly state: StackState
  /** The stack as the operation left it. It rejects only when this process could not go on. */
  readonly ended: Promise<Stack>
  /** Every event of the operation that this process has made durable, from the first. */
  events(): AsyncGenerator<StackEvent>
  /** Stops without ending the operation, so that another process can resume it. */
  suspend(): void
}

async function checkTypes(run: Run): Promise<void> {
  const types = new Set(
    statesIn(run.root.state).flatMap(({ instances }) => Array.from(instances.values(), ({ type }) => type)),
  )
  await run.world.loadTypes(types)
  const missing = [...types].filter((type) => !run.world.type(type))
  if (missing.length > 0)
    throw new Refusal(
      'blocked',
      `The stack holds resources of a type that is not loaded: ${missing.join(', ')}. Name its module with --plugin.`,
    )
}

/** Starts an operation under a lease, which it frees in the end. `begin` writes its first records; without it, it resumes. */
export async function launch(
  services: Services,
  lease: Lease,
  state: StackState,
  operation: Operation,
  begin?: (run: Run) => void,
): Promise<Running> {
  const { store } = services
  const events: StackEvent[] = []
  const news = new EventEmitter().setMaxListeners(0)
  let notified: Promise<unknown> = Promise.resolve()
  const run: Run = new Run(services, lease, state, operation, (durable) => {
    const contexts = new Map(run.root.tree().map((ledger) => [ledger.stack.id, run.contextOf(ledger)]))
    for (const event of durable) {
      events.push(event)
      const stack = contexts.get(event.stackId) ?? run.contextOf(run.root)
      // As on AWS, a topic that cannot be reached does not fail the stack.
      if (stack.notificationTopics.length > 0)
        notified = notified.then(() => services.notify?.(event, stack)).catch(() => {})
    }
    news.emit('news')
  })

  const letGo = async (error: unknown): Promise<never> => {
    run.halt(error)
    await run.journal.durable().catch(() => {})
    await store.leases.release(lease).catch(() => {})
    throw run.halted.reason
  }
  const prepare = async () => {
    await checkTypes(run)
    if (begin) {
      run.root.update({ operation, operationId: operation.id })
      begin(run)
    }
    await run.journal.durable()
    return store.messages.listen(lease.rootId, operation.id, (message) => run.receive(message))
  }
  const stopListening = await prepare().catch(letGo)

  const heartbeat = setInterval(() => void run.journal.held().catch(() => {}), LEASE_MS / 4)
  let isOver = false
  const ended = execute(run)
    .then(() => notified, letGo)
    .then(() => run.root.stack)
    .finally(() => {
      clearInterval(heartbeat)
      stopListening()
      isOver = true
      news.emit('news')
    })
  ended.catch(() => {})

  return {
    id: operation.id,
    state,
    ended,
    async *events() {
      for (let next = 0; next < events.length || !isOver; ) {
        if (next < events.length) yield events[next++] as StackEvent
        else await once(news, 'news')
      }
    },
    suspend: () => run.halt(new Suspended()),
  }
}
