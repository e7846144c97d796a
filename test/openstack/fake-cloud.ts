import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import { onTestFinished, vi } from 'vitest'
import { openstackTarget } from '../../src/providers/openstack/target.ts'
import { subject } from '../support/handlers.ts'

export const PROJECT = 'project1'
export const target = openstackTarget()
export const stack = { id: 'id', name: 'test', access: {} }

const PATHS = { compute: '/nova/v2.1', network: '/neutron', volumev3: '/cinder/v3', 'object-store': '/swift' }

/**
 * A Keystone, and services that answer as `routes` say: for what the lab's services cannot be made to do. A route's
 * key is a method and a path, and it gives `[status, body, headers]`. The OS_* variables lead here until the test ends.
 */
export async function fakeCloud(routes = {}, { paths = PATHS, tls } = {}) {
  const cloud = { requests: [], tokens: new Set(['issued']) }

  function signIn({ headers, body }) {
    const given = headers['x-subject-token'] ?? body.auth.identity.token?.id
    const token = given ?? body.auth.identity.password.user.password
    if (!cloud.tokens.has(token)) return [given && body ? 404 : 401, { error: { message: 'Not valid.' } }]
    const catalog = Object.entries(paths).map(([type, path]) => ({
      type,
      endpoints: [{ interface: 'public', region_id: 'One', url: cloud.url + path }],
    }))
    const expires_at = new Date(Date.now() + 60_000).toISOString()
    return [
      200,
      { token: { expires_at, user: { id: 'me' }, project: { id: PROJECT }, catalog } },
      { 'x-subject-token': token },
    ]
  }

  function answer(route, request) {
    cloud.requests.push(route)
    if (route.endsWith(' /v3/auth/tokens')) return signIn(request)
    if (!cloud.tokens.has(request.headers['x-auth-token'])) return [401]
    return routes[route]?.(request) ?? [404]
  }

  async function serve(incoming, outgoing) {
    const { pathname, searchParams: query } = new URL(incoming.url, cloud.url)
    const request = { query, headers: incoming.headers, body: JSON.parse((await text(incoming)) || 'null') }
    const [status, body, headers] = answer(`${incoming.method} ${pathname.replace(`/v3/${PROJECT}`, '')}`, request)
    outgoing.writeHead(status, headers).end(body && JSON.stringify(body))
  }

  const server = (tls ? https : http).createServer(tls ?? {}, (...exchange) => void serve(...exchange))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  cloud.url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
  for (const name of Object.keys(process.env)) if (name.startsWith('OS_')) vi.stubEnv(name, undefined)
  vi.stubEnv('OS_AUTH_URL', cloud.url)
  vi.stubEnv('OS_PASSWORD', 'issued')
  onTestFinished(() => {
    vi.unstubAllEnvs()
    server.close().closeAllConnections()
  })
  return cloud
}

/** Gives each answer in turn, and then the last for ever. */
export const inTurn =
  (...answers) =>
  () =>
    answers.length > 1 ? answers.shift() : answers[0]

export async function resourceOf(type, state = {}) {
  const resource = subject(await target.type(type), stack)
  Object.assign(resource.state, state)
  return resource
}
