import { codeOf, messageOf } from '../../../model/errors.ts'
import type { StackContext } from '../../../model/stack-context.ts'
import type { Json } from '../../../model/value.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import { Fault, unless } from './faults.ts'
import { type Method, onlyReads, type Reply } from './http.ts'
import { type Grant, type Session, sessionFor } from './keystone.ts'

interface ServiceFacts {
  readonly types: readonly string[]
  /** The version path, which catalogs usually leave out. */
  readonly suffix?: string
  readonly microversion?: string
}

const SERVICES = {
  // Stein. It takes user data in a rebuild, tags in a create, and rules in a server group.
  Nova: { types: ['compute'], microversion: 'compute 2.64' },
  Neutron: { types: ['network'], suffix: '/v2.0' },
  // Pike, the first to grow an attached volume.
  Cinder: { types: ['block-storage', 'volumev3'], microversion: 'volume 3.42' },
  Glance: { types: ['image'], suffix: '/v2' },
  Swift: { types: ['object-store'] },
} satisfies Record<string, ServiceFacts>

export type Service = keyof typeof SERVICES

/** A REST collection of `T`. */
export interface Collection<T> {
  readonly service: Service
  readonly path: string
  /** The keys that wrap one item, and a list of them. */
  readonly one: string
  readonly many: string
  /** Never set: it carries the item's type. */
  readonly item?: T
}

type Page = { readonly [key: string]: unknown; readonly next?: string }
type Links = readonly { readonly rel: string; readonly href: string }[]

/** Escapes one part of a path. Dots too, or `..` would name another resource. */
export function segment(text: string): string {
  return encodeURIComponent(text).replace(/^\.\.?$/, (dots) => '%2E'.repeat(dots.length))
}

/** The cloud as one step of a handler sees it. It knows whether the step has changed anything yet. */
export class Cloud {
  readonly #session: Session
  readonly #signal: AbortSignal | undefined
  #writes = 0

  constructor(session: Session, signal?: AbortSignal) {
    this.#session = session
    this.#signal = signal
  }

  failure(message: string, options: { retry?: boolean; cause?: unknown } = {}): ResourceError {
    return new ResourceError(message, { ...options, untouched: this.#writes === 0 })
  }

  async #grant(refused?: Grant): Promise<Grant> {
    try {
      return await this.#session.grant(refused)
    } catch (error) {
      throw error instanceof ResourceError ? this.failure(error.message, { retry: error.retry }) : error
    }
  }

  async project(): Promise<string> {
    return (await this.#grant()).project
  }

  async endpoint(service: Service): Promise<string> {
    const { types, suffix = '' }: ServiceFacts = SERVICES[service]
    const { endpoints, region } = await this.#grant()
    const url = types.map((type) => endpoints.get(type)?.replace(/\/$/, '')).find(Boolean)
    if (!url) throw this.failure(`The cloud has no ${service} (${types[0]}) endpoint in ${region}`)
    return url.endsWith(suffix) ? url : url + suffix
  }

  async send(
    service: Service,
    method: Method,
    path: string,
    body?: Json,
    extra: Record<string, string> = {},
  ): Promise<Reply> {
    const { microversion }: ServiceFacts = SERVICES[service]
    const base = await this.endpoint(service)
    const weight = onlyReads(method) ? 0 : 1
    const attempt = async ({ token }: Grant) => {
      const headers = {
        ...extra,
        'x-auth-token': token,
        ...(microversion && { 'openstack-api-version': microversion }),
      }
      this.#writes += weight
      try {
        const reply = await this.#session.send({ method, base, path, headers, body, signal: this.#signal })
        if (reply.status >= 300 && reply.status < 500) this.#writes -= weight
        return reply
      } catch (cause) {
        if (codeOf(cause) === 'ECONNREFUSED') this.#writes -= weight
        throw this.failure(`${service} cannot be reached: ${messageOf(cause)}`, {
          retry: !this.#signal?.aborted,
          cause,
        })
      }
    }
    const grant = await this.#grant()
    let reply = await attempt(grant)
    if (reply.status === 401) reply = await attempt(await this.#grant(grant))
    if (reply.status >= 300) throw new Fault(service, reply, this.#writes === 0)
    return reply
  }

  async json<T>(service: Service, method: Method, path: string, body?: Json): Promise<T> {
    return JSON.parse((await this.send(service, method, path, body)).text || 'null') as T
  }

  async #item<T>(of: Collection<T>, method: Method, path: string, body?: Json): Promise<T> {
    const answer = await this.json<Record<string, T>>(of.service, method, of.path + path, body)
    return (of.one ? answer[of.one] : answer) as T
  }

  get<T>(of: Collection<T>, id: string): Promise<T> {
    return this.#item(of, 'GET', `/${segment(id)}`)
  }

  /** `undefined` when there is no such item. */
  find<T>(of: Collection<T>, id: string): Promise<T | undefined> {
    return unless([404], this.get(of, id))
  }

  /** `beside` goes next to the item in the request, as scheduler hints do. */
  create<T>(of: Collection<T>, fields: Json, beside: Record<string, Json | undefined> = {}): Promise<T> {
    return this.#item(of, 'POST', '', { [of.one]: fields, ...beside })
  }

  update<T>(of: Collection<T>, id: string, fields: Json): Promise<T> {
    return this.#item(of, 'PUT', `/${segment(id)}`, { [of.one]: fields })
  }

  /** False when it was gone already. */
  async remove(of: Collection<unknown>, id: string): Promise<boolean> {
    return (await unless([404], this.act(of, id, 'DELETE', ''))) !== undefined
  }

  /** A request to a path below an item. */
  act(of: Collection<unknown>, id: string, method: Method, path: string, body?: Json): Promise<Reply> {
    return this.send(of.service, method, `${of.path}/${segment(id)}${path}`, body)
  }

  async list<T>(of: Collection<T>, filter: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = []
    for (let query: string | undefined = String(new URLSearchParams(filter)); query !== undefined; ) {
      const page: Page = await this.json(of.service, 'GET', `${of.path}?${query}`)
      items.push(...(page[of.many] as T[]))
      const next = page.next ?? (page[`${of.many}_links`] as Links | undefined)?.find(({ rel }) => rel === 'next')?.href
      // Only the link's query is followed, so the token goes to no host outside the catalog.
      query = next?.slice(next.indexOf('?') + 1)
    }
    return items
  }
}

const clouds = new WeakMap<object, Cloud>()

/** The same for one call, so that a failure knows of all that the step has changed. */
export function cloudOf(call: { readonly stack: StackContext; readonly signal?: AbortSignal }): Cloud {
  const cloud = clouds.get(call) ?? new Cloud(sessionFor(call.stack.access), call.signal)
  clouds.set(call, cloud)
  return cloud
}
