import { isIP } from 'node:net'
import type { MiddlewareHandler } from 'hono'
import { contentPolicy } from './assets.ts'

const HEADERS = {
  'Content-Security-Policy': `${contentPolicy({ script: "'self'", style: "'self'", connect: "'self'" })}; frame-ancestors 'none'`,
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
}

/** Another site can point a name of its own at this server, but not an address or `localhost`. */
function isOwnHost(host: string, names: readonly string[]): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1')
  return isIP(name) !== 0 || ['localhost', ...names].some((known) => known.toLowerCase() === name)
}

/** Refuses a request under a name that is not the server's, or from a page that is not the console. */
export function guard(names: readonly string[]): MiddlewareHandler {
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value)
    const [host = '', origin] = [context.req.header('host')?.toLowerCase(), context.req.header('origin')]
    if (!isOwnHost(host, names))
      return context.json({ message: 'The console is not served under this name. Add it with --allow-host.' }, 403)
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`)
      return context.json({ message: 'Requests from another origin are refused.' }, 403)
    return next()
  }
}
