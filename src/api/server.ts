import { once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { keepResuming } from '../facade/takeover.ts'
import { AnnealError, messageOf } from '../model/errors.ts'
import { receiveSignal, SIGNAL_PATH } from '../providers/builtin/wait-handle.ts'
import { answerCloudFormation } from './cloudformation/app.ts'
import type { Credentials } from './cloudformation/signature.ts'
import { consoleApp } from './console/app.ts'
import { acceptedKeys } from './credentials.ts'
import { auditedHeatApi } from './heat-audit.ts'
import { type Host, readBody } from './host.ts'
import type { Monitor } from './operations.ts'

export interface ServerOptions extends Host {
  readonly hostname: string
  /** 0 takes a free one. */
  readonly port: number
  readonly tls?: { readonly cert: Buffer; readonly key: Buffer }
  /** A private server has none. It then leaves the operations of a shared state to others. */
  readonly monitor?: Monitor
  /** How many operations it takes from a shared state's queue at once. */
  readonly concurrency?: number
  /** Other names that the console is reached by. */
  readonly allowedHosts?: readonly string[]
  /** Opens the Heat API and the console. */
  readonly token: string
  /** What may sign CloudFormation requests, beside the keys that were issued. */
  credentials(): Promise<Credentials | undefined>
}

export interface Server {
  readonly url: string
  /** Stops taking requests, and resolves once those under way have been answered. Operations go on. */
  close(): Promise<void>
}

const LARGEST_SIGNAL = 8192
const CLOSE_GRACE_MS = 5000

function routes(host: Host, options: ServerOptions): Hono {
  const { store } = host.workspace
  const keys = acceptedKeys(host.workspace, options.credentials)
  const { monitor, token, hostname, allowedHosts = [] } = options
  return (monitor?.routes().use(monitor.timeRequests) ?? new Hono())
    .on(['PUT', 'POST'], `${SIGNAL_PATH}:id`, async (context) => {
      const body = await readBody(context, LARGEST_SIGNAL)
        .then((bytes) => JSON.parse(bytes.toString()))
        .catch(() => null)
      return context.body(null, await receiveSignal(store.records('providers'), context.req.param('id') ?? '', body))
    })
    .all('/v1/*', auditedHeatApi(host, token))
    .route('/', consoleApp(host, { token, hostnames: [hostname, ...allowedHosts] }))
    .on(['GET', 'POST'], '/', (context) => answerCloudFormation(context, host, keys))
    .onError((error, context) => {
      host.onFault(context.req.path, error)
      return context.text('The request could not be processed; the server log has the cause\n', 500)
    })
}

/** Serves the APIs, and resumes the operations that a dead process has left. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { hostname, port, tls } = options
  const server = tls ? createTlsServer(tls) : createServer()
  // Longer than a client keeps an idle connection, so that it never sends a request on one that is being closed.
  server.keepAliveTimeout = 65_000
  await once(server.listen(port, hostname), 'listening').catch((error: unknown) => {
    throw new AnnealError(`Cannot listen on ${hostname} port ${port}: ${messageOf(error)}`)
  })
  const url = `${tls ? 'https' : 'http'}://${hostname.includes(':') ? `[${hostname}]` : hostname}:${(server.address() as AddressInfo).port}`
  const workspace = { ...options.workspace, access: { ...options.workspace.access, serverUrl: url } }
  const listener = getRequestListener(routes({ ...options, workspace }, options).fetch)
  server.on('request', (request, response) => void listener(request, response))
  const stopResuming =
    options.monitor || !workspace.store.isShared
      ? keepResuming(workspace, options.onFault, options.concurrency)
      : undefined

  return {
    url,
    async close() {
      const closed = once(server.close(), 'close')
      const idle = setInterval(() => server.closeIdleConnections(), 20)
      const impatience = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS)
      await Promise.all([closed, stopResuming?.()])
      clearInterval(idle)
      clearTimeout(impatience)
    },
  }
}
