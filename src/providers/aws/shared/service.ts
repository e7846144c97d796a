import type { JsonMap } from '../../../model/value.ts'
import { type ClientConfig, clientConfig, endpointFor, type Route } from './connection.ts'
import { AwsError, type FaultWords, ignoring } from './errors.ts'
import { Limiter } from './limiter.ts'
import type { Caller } from './step.ts'

/** Any SDK command, by the part of it that carries the type of its answer. */
export interface Command<Output> {
  resolveMiddleware(...context: never[]): (input: never) => Promise<{ output: Output }>
}

interface Client {
  send(command: never, options: never): unknown
}

function roleOf(access: JsonMap): string | undefined {
  return typeof access.roleArn === 'string' ? access.roleArn : undefined
}

/** The same caller, for a resource that lives in another region. */
export function inRegion<C extends Caller>(caller: C, region: string | undefined): C {
  return region ? { ...caller, stack: { ...caller.stack, binding: { ...caller.stack.binding, region } } } : caller
}

/** One AWS service: its clients, made on first use, and how it words its faults. */
export class Service<C extends Client = Client> {
  readonly #id: string
  readonly #connect: (config: ClientConfig) => C
  readonly #words: FaultWords
  readonly #connections = new Map<string, { client: C; limiter: Limiter }>()

  /** `id` is the service's name in `AWS_ENDPOINT_URL_<id>`. */
  constructor(id: string, connect: (config: ClientConfig) => C, words: FaultWords) {
    this.#id = id
    this.#connect = connect
    this.#words = words
  }

  client(caller: Caller): C {
    return this.#connection(caller).client
  }

  /** A call that changes nothing. */
  async get<Output>(caller: Caller, command: Command<Output>): Promise<Output> {
    const { client, limiter } = this.#connection(caller)
    const send = async () => {
      try {
        return (await client.send(command as never, { abortSignal: caller.signal } as never)) as Output
      } catch (error) {
        throw new AwsError(error, this.#words)
      }
    }
    return limiter.run(send, (error) => error instanceof AwsError && error.throttled)
  }

  /** A call that changes nothing, and gives `undefined` when there is no such resource. */
  find<Output>(caller: Caller, command: Command<Output>): Promise<Output | undefined> {
    return this.get(caller, command).catch(ignoring(this.#words.missing))
  }

  /** Every item of a paged listing. A missing resource has none. */
  async list<Output, Item>(
    caller: Caller,
    command: (token: string | undefined) => Command<Output>,
    read: (page: Output) => readonly [items: readonly Item[] | undefined, next: string | undefined],
  ): Promise<Item[]> {
    const all: Item[] = []
    let token: string | undefined
    do {
      const page = await this.find(caller, command(token))
      const [items = [], next] = page ? read(page) : []
      all.push(...items)
      token = next
    } while (token)
    return all
  }

  /** A call that changes something. */
  async send<Output>(caller: Caller, command: Command<Output>): Promise<Output> {
    let refused = false
    try {
      return await this.get(caller, command)
    } catch (error) {
      refused = error instanceof AwsError && error.refused
      throw error
    } finally {
      if (caller.trace && !refused) caller.trace.acted = true
    }
  }

  /** A call that takes something away, for which it is as good that it is gone already. */
  remove<Output>(caller: Caller, command: Command<Output>): Promise<Output | undefined> {
    return this.send(caller, command).catch(ignoring(this.#words.missing))
  }

  #connection({ stack: { binding, access } }: Caller): { client: C; limiter: Limiter } {
    const route: Route = { region: binding.region, endpoint: binding.endpoint, roleArn: roleOf(access) }
    const key = `${route.region} ${endpointFor(this.#id, route)} ${route.roleArn}`
    const connection = this.#connections.get(key) ?? {
      client: this.#connect(clientConfig(this.#id, route)),
      limiter: new Limiter(),
    }
    this.#connections.set(key, connection)
    return connection
  }
}
