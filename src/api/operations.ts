import { setTimeout as sleep } from 'node:timers/promises'
import { Hono, type MiddlewareHandler } from 'hono'
import { type Logger, pino } from 'pino'
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { Running } from '../engine/launch.ts'
import type { Workspace } from '../facade/workspace.ts'
import { messageOf } from '../model/errors.ts'

const READY_WITHIN_MS = 2000

/** Resolves to `undefined` when the database fails or is slow: a probe must be answered in an outage too. */
function promptly<T>(work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work.catch(() => undefined), sleep(READY_WITHIN_MS, undefined, { ref: false })])
}

/** What an operator sees of a server or a worker: its log, its metrics and its readiness. */
export class Monitor {
  /** The workspace whose operations are logged and counted. */
  readonly workspace: Workspace
  readonly log: Logger = pino({ formatters: { level: (level) => ({ level }) } }, process.stderr)
  isDraining = false
  readonly #registry = new Registry()
  readonly #registers = [this.#registry]
  readonly #started = this.#counter('operations_started', 'Operations that this process began or took up', ['how'])
  readonly #faults = this.#counter('faults', "Faults of this process's own, each in the log", [])
  readonly #operations = new Histogram({
    name: 'anneal_operation_duration_seconds',
    help: 'Time that this process spent on an operation, by the status that it ended in',
    labelNames: ['status'],
    buckets: [0.1, 1, 5, 30, 120, 600, 3600],
    registers: this.#registers,
  })
  readonly #requests = new Histogram({
    name: 'anneal_request_duration_seconds',
    help: 'Time taken to answer an API request, by HTTP status',
    labelNames: ['code'],
    registers: this.#registers,
  })
  readonly #running = this.#gauge('operations_running', 'Operations that this process is running')
  readonly #waiting = this.#gauge('operations_waiting', 'Unfinished operations that no live process is running')
  readonly #stateUp = this.#gauge('state_up', '1 when the database answers')

  constructor(workspace: Workspace) {
    this.workspace = { ...workspace, observe: (running) => void this.#observe(running) }
    collectDefaultMetrics({ register: this.#registry })
  }

  readonly onFault = (subject: string, error: unknown): void => {
    this.#faults.inc()
    this.log.error({ subject }, messageOf(error))
  }

  readonly timeRequests: MiddlewareHandler = async (context, next) => {
    const stop = this.#requests.startTimer()
    await next()
    stop({ code: context.res.status })
  }

  /** They name no stack, and so need no credentials. */
  routes(): Hono {
    const { store, running } = this.workspace
    return new Hono()
      .get('/healthz', (context) => context.text('ok\n'))
      .get('/readyz', async (context) => {
        if (this.isDraining) return context.text('draining\n', 503)
        const isUp = await promptly(store.backend.ping().then(() => true))
        return isUp ? context.text('ok\n') : context.text('the database does not answer\n', 503)
      })
      .get('/metrics', async (context) => {
        const unfinished = await promptly(store.backend.ping().then(() => store.leases.unfinished()))
        this.#running.set(running.size)
        this.#stateUp.set(unfinished ? 1 : 0)
        if (unfinished) this.#waiting.set(unfinished.filter(({ isHeld }) => !isHeld).length)
        return context.text(await this.#registry.metrics(), 200, { 'content-type': this.#registry.contentType })
      })
  }

  async #observe(running: Running): Promise<void> {
    const { name: stack, id: stackId } = running.state.stack
    const log = this.log.child({ operationId: running.id, stack, stackId })
    const how = running.isResumed ? 'resumed' : 'begun'
    const stop = this.#operations.startTimer()
    this.#started.inc({ how })
    log.info(`operation ${how}`)
    // An event's reason has been cleared of secrets.
    for await (const { path, status, reason } of running.events())
      if (path !== '' && status.endsWith('_FAILED')) log.warn({ resource: path, status, reason }, 'resource failed')
    try {
      const { status } = await running.ended
      log.info({ status, seconds: stop({ status }) }, 'operation ended')
    } catch (error) {
      log.warn({ reason: messageOf(error), seconds: stop({ status: 'INTERRUPTED' }) }, 'operation interrupted')
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `anneal_${name}_total`, help, labelNames, registers: this.#registers })
  }

  #gauge(name: string, help: string): Gauge {
    return new Gauge({ name: `anneal_${name}`, help, registers: this.#registers })
  }
}
