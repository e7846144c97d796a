import { EventEmitter, once } from 'node:events'
import { Refusal, Suspended } from '../model/errors.ts'
import { type Operation, type Stack, type StackEvent, type StackState, statesIn } from '../model/state.ts'
import { LEASE_MS, type Lease } from '../store/leases.ts'
import { execute } from './execute.ts'
import { Run, type Services } from './run.ts'

class LeaseLapsed extends Refusal {
  constructor() {
    super(
      'busy',
      'This process was out of touch with the state for too long, so it has stopped. A worker goes on with the operation, or `anneal resume` does.',
    )
  }
}

/** An operation that this process is carrying out. */
export interface Running {
  readonly id: string
  /** Another process began it, or it was detached. */
  readonly isResumed: boolean
  readonly state: StackState
  /** The stack as the operation left it. It rejects only when this process could not go on. */
  readonly ended: Promise<Stack>
  /** Every event of the operation that this process has made durable, from the first. */
  events(): AsyncGenerator<StackEvent>
  /** Stops without ending the operation, so that another process can resume it. */
  suspend(): void
}

async function checkTypes(run: Run): Promise<void> {
  const types = new Set([
    ...statesIn(run.root.state).flatMap(({ instances }) => Array.from(instances.values(), ({ type }) => type)),
    ...(run.operation.types ?? []),
  ])
  await run.world.loadTypes(types)
  const missing = [...types].filter((type) => !run.world.type(type))
  if (missing.length > 0)
    throw new Refusal(
      'blocked',
      `The stack holds resources of a type that is not loaded: ${missing.join(', ')}. Name its module with --plugin.`,
    )
}

function open(run: Run, begin: (run: Run) => void, isDetached: boolean): void {
  const { root, operation, lease } = run
  root.update({ operation, operationId: operation.id })
  begin(run)
  run.journal.batch.opening = {
    job: { rootId: lease.rootId, tenant: root.stack.tenant, operationId: operation.id },
    isDetached,
  }
}

/** Stops a run that cannot go on, and frees its lease. */
async function letGo(run: Run, error: unknown): Promise<never> {
  run.halt(error)
  await run.journal.durable().catch(() => {})
  await run.services.store.leases.release(run.lease).catch(() => {})
  throw run.halted.reason
}

function keepLease(run: Run): NodeJS.Timeout {
  return setInterval(() => {
    // Another process may have the stack by now, so calls under way are cut off before the database is asked.
    if (run.services.store.isShared && run.journal.unconfirmedMs >= LEASE_MS) run.halt(new LeaseLapsed())
    else run.journal.held().catch(() => {})
  }, LEASE_MS / 10)
}

/** Writes an operation's first records with its job, and frees the lease for a worker. */
export async function handOver(
  services: Services,
  lease: Lease,
  state: StackState,
  operation: Operation,
  begin: (run: Run) => void,
): Promise<void> {
  const run = new Run(services, lease, state, operation, () => {})
  try {
    await checkTypes(run)
    open(run, begin, true)
    await run.journal.durable()
  } catch (error) {
    await letGo(run, error)
  }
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

  const giveUp = (error: unknown) => letGo(run, error)
  const prepare = async () => {
    await checkTypes(run)
    if (begin) open(run, begin, false)
    await run.journal.durable()
    return store.messages.listen(lease.rootId, operation.id, (message) => run.receive(message))
  }
  const stopListening = await prepare().catch(giveUp)

  const heartbeat = keepLease(run)
  let isOver = false
  const ended = execute(run)
    .then(() => notified, giveUp)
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
    isResumed: !begin,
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
