import { InputError } from '../../../model/errors.ts'
import type { JsonMap } from '../../../model/value.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import { Fault, parse, unreachable } from './faults.ts'
import { type Request, type Send, transport } from './http.ts'
import { readSettings, type Settings } from './settings.ts'

interface Endpoint {
  readonly interface: string
  readonly region_id: string | null
  readonly url: string
}

interface TokenBody {
  readonly expires_at: string
  readonly user: { readonly id: string }
  readonly project?: { readonly id: string }
  readonly catalog?: readonly { readonly type: string; readonly endpoints: readonly Endpoint[] }[]
}

/** A token, with what it opens. */
export interface Grant {
  readonly token: string
  readonly expiresAt: number
  readonly renewAt: number
  readonly user: string
  readonly project: string
  readonly region: string
  /** The URL of each service type, in the chosen region and interface. */
  readonly endpoints: ReadonlyMap<string, string>
}

const RENEWAL_MARGIN_MS = 120_000
const MOST_SESSIONS = 1000

function domain(settings: Settings, owner: 'user' | 'project'): JsonMap {
  const id = settings[`${owner}_domain_id`] ?? settings.domain_id
  const name = settings[`${owner}_domain_name`] ?? settings.domain_name
  return name && !id ? { name } : { id: id ?? settings.default_domain ?? 'default' }
}

/** The way to sign in: the one that `auth_type` names, or else the first that has its secret. */
function methodOf(settings: Settings): string {
  const { auth_type: type, application_credential_secret: secret, password, token } = settings
  const method =
    type?.replace(/^v3/, '') ?? (secret ? 'applicationcredential' : token && !password ? 'token' : 'password')
  if (!['password', 'token', 'applicationcredential'].includes(method) || settings.trust_id)
    throw new InputError(
      `OpenStack sign-in by ${settings.trust_id ? 'a trust' : type} is not supported. Use a password, an application credential or a token.`,
    )
  return method
}

function authentication(settings: Settings): JsonMap {
  const method = methodOf(settings)
  const { user_id, username, password, token, application_credential_secret: secret } = settings
  const user = user_id ? { id: user_id } : { name: username, domain: domain(settings, 'user') }
  const by = (name: string, proof: JsonMap) => ({ methods: [name], [name]: proof })
  if (secret && method === 'applicationcredential') {
    const { application_credential_id: id, application_credential_name: name } = settings
    return { identity: by('application_credential', id ? { id, secret } : { name, user, secret }) }
  }
  const [id, name] = [settings.project_id ?? settings.tenant_id, settings.project_name ?? settings.tenant_name]
  const project = id ? { id } : name && { name, domain: domain(settings, 'project') }
  const scope = project ? { project } : undefined
  if (token && method === 'token') return { identity: by('token', { id: token }), scope }
  if (password && method === 'password') return { identity: by('password', { user: { ...user, password } }), scope }
  throw new InputError(
    'OpenStack needs a password, an application credential or a token. Set OS_CLOUD or the OS_* variables.',
  )
}

function toGrant(token: string, body: TokenBody, settings: Settings): Grant {
  if (!body.project) throw new InputError('The OpenStack credentials name no project. Set OS_PROJECT_NAME.')
  const wanted = (settings.interface ?? settings.endpoint_type ?? 'public').replace(/URL$/, '')
  const offered = (body.catalog ?? []).flatMap(({ type, endpoints }) =>
    endpoints.filter((endpoint) => endpoint.interface === wanted).map((endpoint) => ({ type, ...endpoint })),
  )
  const regions = [...new Set(offered.map((endpoint) => endpoint.region_id ?? ''))]
  const region = settings.region_name ?? (regions.length === 1 ? regions[0] : undefined)
  if (region === undefined || !regions.includes(region))
    throw new InputError(
      `Set OS_REGION_NAME to a region with ${wanted} endpoints: ${regions.join(', ') || 'there is none'}`,
    )
  const local = offered.filter((endpoint) => (endpoint.region_id ?? '') === region)
  const overrides = Object.entries(settings).flatMap(([option, url]) => {
    const [, type] = /^(\w+)_endpoint_override$/.exec(option) ?? []
    return type && url ? [{ type: type.replaceAll('_', '-'), url }] : []
  })
  const expiresAt = Date.parse(body.expires_at)
  return {
    token,
    expiresAt,
    // A token got for another expires with it, so asking again would gain nothing.
    renewAt: expiresAt - Date.now() > RENEWAL_MARGIN_MS ? expiresAt - RENEWAL_MARGIN_MS : expiresAt,
    user: body.user.id,
    project: body.project.id,
    region,
    endpoints: new Map([...local, ...overrides].map(({ type, url }) => [type, url])),
  }
}

/** One identity's standing with Keystone. */
export class Session {
  readonly authUrl: string
  readonly send: Send
  readonly #settings: Settings
  readonly #access: JsonMap
  /** Keystone has refused these credentials. */
  isLockedOut = false
  #grant: Grant | undefined
  #pending: Promise<Grant> | undefined

  constructor(settings: Settings, access: JsonMap) {
    if (!settings.auth_url) throw new InputError('No OpenStack cloud is set. Set OS_CLOUD or OS_AUTH_URL.')
    if (!/^https?:\/\//.test(settings.auth_url))
      throw new InputError("OpenStack's auth URL must start with https:// or http://")
    this.authUrl = `${settings.auth_url.replace(/(\/v3|\/v2\.0)?\/*$/, '')}/v3`
    this.send = transport(settings)
    this.#settings = settings
    this.#access = access
  }

  /** A current token, other than one that a service has just `refused`. */
  async grant(refused?: Grant): Promise<Grant> {
    if (this.#grant && this.#grant !== refused && Date.now() < this.#grant.renewAt) return this.#grant
    this.#pending ??= this.#signIn().finally(() => {
      this.#pending = undefined
    })
    this.#grant = await this.#pending
    return this.#grant
  }

  async #signIn(): Promise<Grant> {
    const { token, project } = this.#access
    // A caller's token is only inspected: the server's own credentials never stand in for it.
    const request: Pick<Request, 'method' | 'headers' | 'body'> =
      typeof token === 'string'
        ? { method: 'GET', headers: { 'x-auth-token': token, 'x-subject-token': token } }
        : { method: 'POST', body: { auth: authentication(this.#settings) } }
    const reply = await this.send({ ...request, base: this.authUrl, path: '/auth/tokens' }).catch((cause: unknown) => {
      const { message, retry } = unreachable(`Keystone at ${this.authUrl}`, cause)
      throw new ResourceError(message, { retry, untouched: true, cause })
    })
    if (reply.status >= 300) throw this.#refusal(new Fault('Keystone', reply, true))
    const body = (parse(reply.text) as { token?: TokenBody } | null)?.token
    if (!body) throw new InputError(`${this.authUrl} gave no token. Is OpenStack's auth URL that of Keystone?`)
    const grant = toGrant(String(reply.headers['x-subject-token']), body, this.#settings)
    if (token !== undefined && project !== undefined && project !== grant.project)
      throw new InputError("The caller's token belongs to another project")
    return grant
  }

  /** Without a token a rollback would fail too, so the operation waits for other credentials. */
  #refusal(fault: Fault): ResourceError {
    const isCallers = this.#access.token !== undefined
    const byToken = isCallers || methodOf(this.#settings) === 'token'
    // Keystone does not find a token that has expired.
    if (fault.status !== 401 && !(fault.status === 404 && byToken)) return fault
    this.isLockedOut = true
    const advice = isCallers
      ? "The caller's token has expired or is not valid: send the request again with a new one"
      : byToken
        ? 'The token has expired or is not valid: set a new one in OS_TOKEN or clouds.yaml'
        : 'Check the credentials in the OS_* variables or clouds.yaml'
    return new ResourceError(`${fault.message.replace(/\.?$/, '.')} ${advice}`, { suspend: true, untouched: true })
  }
}

const sessions = new Map<string, Session>()

/** The session of a caller's token when `access` has one, and otherwise of this process's own credentials. */
export function sessionFor(access: JsonMap): Session {
  const { env } = process
  const variables = Object.keys(env).flatMap((name) => (name.startsWith('OS_') ? [name, env[name]] : []))
  const key = JSON.stringify([access.token, access.project, variables])
  let session = sessions.get(key)
  // The credentials in clouds.yaml may have been mended since.
  if (!session || session.isLockedOut) {
    if (sessions.size >= MOST_SESSIONS) sessions.clear()
    session = new Session(readSettings(), access)
    sessions.set(key, session)
  }
  return session
}
