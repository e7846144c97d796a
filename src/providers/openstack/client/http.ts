import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { codeOf } from '../../../model/errors.ts'
import type { Json } from '../../../model/value.ts'
import type { Settings } from './settings.ts'
import { tlsOptions } from './tls.ts'

export type Method = 'GET' | 'HEAD' | 'POST' | 'PUT' | 'DELETE'

export interface Request {
  readonly method: Method
  readonly base: string
  /** Sent as it is: a URL parser would resolve the `..` in an object's name. */
  readonly path: string
  readonly headers?: Readonly<Record<string, string>>
  readonly body?: Json
  readonly signal?: AbortSignal
}

export interface Reply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly text: string
}

export type Send = (request: Request) => Promise<Reply>

const SILENCE_LIMIT_MS = 120_000
const THROTTLE_LIMIT_MS = 300_000
const MOST_THROTTLES = 10
const POOL = { keepAlive: true, maxSockets: 32 }
const plainAgent = new http.Agent(POOL)

export function onlyReads(method: Method): boolean {
  return method === 'GET' || method === 'HEAD'
}

/** How long a rate limiter, which has not carried the request out, wants it held back. */
function retryAfterMs(method: Method, { status, headers }: Reply): number | undefined {
  const after = headers['retry-after']
  if (!after || !(status === 429 || (status === 503 && onlyReads(method)))) return undefined
  const ms = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now()
  return ms <= THROTTLE_LIMIT_MS ? Math.max(ms, 0) : undefined
}

function obeyingLimits(send: Send): Send {
  return async (request) => {
    for (let tries = 1; ; tries++) {
      const reply = await send(request)
      const ms = retryAfterMs(request.method, reply)
      if (ms === undefined || tries === MOST_THROTTLES) return reply
      // Requests that were refused together should not come back together.
      await sleep(ms * (1 + Math.random() / 4), undefined, { signal: request.signal })
    }
  }
}

/** Sends requests over kept-alive connections, with the TLS options of the settings. */
export function transport(settings: Settings): Send {
  const secureAgent = new https.Agent({ ...POOL, ...tlsOptions(settings) })

  const send: Send = async (request) => {
    const url = new URL(request.base)
    const body = request.body === undefined ? undefined : JSON.stringify(request.body)
    const secure = url.protocol === 'https:'
    const outgoing = (secure ? https : http).request(url, {
      method: request.method,
      path: url.pathname.replace(/\/$/, '') + request.path,
      headers: { accept: 'application/json', ...(body && { 'content-type': 'application/json' }), ...request.headers },
      agent: secure ? secureAgent : plainAgent,
      signal: request.signal,
      timeout: SILENCE_LIMIT_MS,
    })
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer in ${SILENCE_LIMIT_MS / 1000} seconds`)))
    try {
      const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
        outgoing.on('response', resolve).on('error', reject).end(body)
      })
      return { status: incoming.statusCode ?? 0, headers: incoming.headers, text: await text(incoming) }
    } catch (error) {
      // The service had closed an idle connection.
      if (outgoing.reusedSocket && codeOf(error) === 'ECONNRESET' && onlyReads(request.method)) return send(request)
      throw error
    }
  }
  return obeyingLimits(send)
}
