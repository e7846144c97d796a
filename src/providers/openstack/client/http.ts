import { readFileSync } from 'node:fs'
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { codeOf } from '../../../model/errors.ts'
import type { Json } from '../../../model/value.ts'
import type { Settings } from './settings.ts'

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
const POOL = { keepAlive: true, maxSockets: 32 }
const plainAgent = new http.Agent(POOL)

export function onlyReads(method: Method): boolean {
  return method === 'GET' || method === 'HEAD'
}

/** Sends requests over kept-alive connections, with the TLS options of the settings. */
export function transport(settings: Settings): Send {
  const [ca, cert, key] = [settings.cacert, settings.cert, settings.key].map((file) => file && readFileSync(file))
  const rejectUnauthorized = settings.verify?.toLowerCase() !== 'false' && settings.insecure?.toLowerCase() !== 'true'
  const secureAgent = new https.Agent({ ...POOL, ca, cert, key, rejectUnauthorized })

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
  return send
}
