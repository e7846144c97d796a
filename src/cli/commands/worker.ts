import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { createAdaptorServer } from '@hono/node-server'
import type { Monitor } from '../../api/operations.ts'
import { keepResuming } from '../../facade/takeover.ts'
import { AnnealError, InputError, messageOf } from '../../model/errors.ts'
import { isDatabaseUrl } from '../../store/location.ts'
import { runService, type ServiceOptions } from '../service.ts'
import { out } from '../terminal.ts'

interface WorkerOptions extends ServiceOptions {
  readonly host: string
  readonly port?: number
}

/** It answers through the drain, and does not keep the process from ending. */
async function serveProbes(monitor: Monitor, host: string, port: number): Promise<void> {
  const server = createAdaptorServer({ fetch: monitor.routes().fetch }).unref()
  server.on('connection', (socket) => socket.unref())
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new AnnealError(`Cannot listen on ${host} port ${port}: ${messageOf(error)}`)
  })
  monitor.log.info({ host, port: (server.address() as AddressInfo).port }, 'listening')
}

export async function worker(options: WorkerOptions): Promise<void> {
  if (!isDatabaseUrl(process.env.ANNEAL_STATE ?? ''))
    throw new InputError('a worker takes its operations from PostgreSQL: set ANNEAL_STATE to a postgres:// URL')
  await runService(options, async (monitor) => {
    if (options.port !== undefined) await serveProbes(monitor, options.host, options.port)
    const stopTaking = keepResuming(monitor.workspace, monitor.onFault, options.concurrency)
    out.print(`anneal is taking operations from ${monitor.workspace.location}`)
    return stopTaking
  })
}
