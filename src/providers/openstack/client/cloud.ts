import { codeOf } from '../../../model/errors.ts'
import type { StackContext } from '../../../model/stack-context.ts'
import { isList, isMap, type Json, type JsonMap } from '../../../model/value.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import { endpointOf, factsOf, type Service } from './catalog.ts'
import { Fault, unless, unreachable } from './faults.ts'
import { type Method, onlyReads, type Reply } from './http.ts'
import { type Grant, type Session, sessionFor } from './keystone.ts'

/** How often a listing steps back over an item that was deleted under it. */
const MOST_LOST_MARKERS = 20

/** A REST collection of `T`. */
export interface Collection<T> {
  readonly service: Service
  readonly path: string
  /** The keys that wrap one item, and a list of them. */
  readonly one: string
  readonly many: string
  /** Its plain list gives only names and ids. */
  readonly isBrief?: boolean
  /** Never set: it carries the item's type. */
  readonly item?: T
}

type Page = { readonly [key: string]: unknown; readonly next?: string }
type Links = readonly { readonly rel: string; readonly href: string }[]

type Fields = { readonly [field: string]: string | { readonly [key: string]: string } }

function holds(live: Json | undefined, wanted: Fields[string]): boolean {
  if (typeof wanted === 'string') return isList(live) ? live.includes(wanted) : live === wanted
  return isMap(live) && Object.entries(wanted).every(([key, value]) => holds(live[key], value))
}

/** Only the query of a page's link is followed, so the token goes to no host outside the catalog. */
function nextQuery(page: Page): string | undefined {
  const links = Object.entries(page).find(([key]) => key.endsWith('_links'))?.[1] as Links | undefined
  const next = page.next ?? links?.find(({ rel }) => rel === 'next')?.href
  return next?.slice(next.indexOf('?') + 1)
}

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

  failure(message: string, options: { retry?: boolean; suspend?: boolean; cause?: unknown } = {}): ResourceError {
    return new ResourceError(message, { ...options, untouched: this.#writes === 0 })
  }

  async #grant(refused?: Grant): Promise<Grant> {
    try {
      return await this.#session.grant(refused)
    } catch (error) {
      if (!(error instanceof ResourceError)) throw error
      throw this.failure(error.message, { retry: error.retry, suspend: error.suspend })
    }
  }

  async user(): Promise<string> {
    return (await this.#grant()).user
  }

  async project(): Promise<string> {
    return (await this.#grant()).project
  }

  async endpoint(service: Service): Promise<string> {
    const grant = await this.#grant()
    const url = endpointOf(service, grant)
    if (!url)
      throw this.failure(`The cloud has no ${service} (${factsOf(service).types[0]}) endpoint in ${grant.region}`)
    return url
  }

  async send(
    service: Service,
    method: Method,
    path: string,
    body?: Json,
    extra: Record<string, string> = {},
  ): Promise<Reply> {
    const { microversion } = factsOf(service)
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
        const { message, retry } = unreachable(service, cause)
        throw this.failure(message, { retry: retry && !this.#signal?.aborted, cause })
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
    const pages: { readonly query: string; readonly items: T[] }[] = []
    let lost = 0
    for (let query: string | undefined = String(new URLSearchParams(filter)); query !== undefined; ) {
      // A page starts after the last item of the one before, and is refused once that item is gone.
      const mayBeLost = pages.length > 0 && lost < MOST_LOST_MARKERS
      const page: Page | undefined = await unless(
        mayBeLost ? [400, 404] : [],
        this.json<Page>(of.service, 'GET', `${of.path}?${query}`),
      )
      if (page) pages.push({ query, items: page[of.many] as T[] })
      else lost++
      query = page ? nextQuery(page) : pages.pop()?.query
    }
    return pages.flatMap(({ items }) => items)
  }

  /**
   * The items that have these fields. A service ignores a filter that it does not know, so each item is checked:
   * what is found here may be deleted.
   */
  async where<T extends JsonMap>(of: Collection<T>, fields: Fields): Promise<T[]> {
    const wanted = Object.entries(fields)
    const filter = wanted.map(
      ([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)] as const,
    )
    const items = await this.list(of.isBrief ? { ...of, path: `${of.path}/detail` } : of, Object.fromEntries(filter))
    return items.filter((item) => wanted.every(([key, value]) => holds(item[key], value)))
  }
}

const clouds = new WeakMap<object, Cloud>()

/** The same for one call, so that a failure knows of all that the step has changed. */
export function cloudOf(call: { readonly stack: StackContext; readonly signal?: AbortSignal }): Cloud {
  const cloud = clouds.get(call) ?? new Cloud(sessionFor(call.stack.access), call.signal)
  clouds.set(call, cloud)
  return cloud
}
