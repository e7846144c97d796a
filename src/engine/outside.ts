import { PastLimit } from '../model/errors.ts'
import type { Source } from '../model/source.ts'
import type { LookupKind } from '../model/stack-context.ts'
import { own, type Props, Unknown, type Value } from '../model/value.ts'
import type { World } from '../plan/goal.ts'
import type { Facts } from '../resource/facts.ts'
import type { RunnableType } from '../resource/handlers.ts'
import type { Document } from '../template/template.ts'

export interface Fetchers<Type> {
  lookup(kind: LookupKind, key: string): Promise<Value | undefined>
  type(name: string): Promise<Type | undefined>
  read(source: Source): Document
}

export function answerKey(kind: LookupKind, key: string): string {
  return `${kind} ${key}`
}

/** The keys of one kind of lookup among stored answers. */
export function askedFor(kind: LookupKind, answers: Props): string[] {
  const prefix = answerKey(kind, '')
  return Object.keys(answers).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []))
}

export function pendingAnswer(kind: LookupKind, key: string): Unknown {
  return Unknown.named(`${kind === 'export' ? 'import' : kind} ${key}`)
}

/** Lets pure code use what has to be fetched: `settle` runs it, fetches all that it asked for at once, and runs it again. */
export class Outside<Type extends Facts = RunnableType> implements World<Type> {
  readonly answers: Record<string, Value | undefined>
  readonly #fetchers: Fetchers<Type>
  readonly #types = new Map<string, Type | undefined>()
  readonly #fetches = new Map<string, Promise<void>>()
  #awaited = new Set<Promise<void>>()

  constructor(fetchers: Fetchers<Type>, answers: Props = {}) {
    this.#fetchers = fetchers
    this.answers = { ...answers }
  }

  readonly lookup = (kind: LookupKind, key: string): Value | undefined => {
    const name = answerKey(kind, key)
    const answer = own(this.answers, name)
    if (answer !== undefined) return answer ?? undefined
    this.#want(name, async () => {
      this.answers[name] = (await this.#fetchers.lookup(kind, key)) ?? null
    })
    return pendingAnswer(kind, key)
  }

  read(source: Source): Document {
    return this.#fetchers.read(source)
  }

  hasTypes(names: Iterable<string>): boolean {
    const missing = [...names].filter((name) => !this.#types.has(name))
    for (const name of missing)
      this.#want(`type ${name}`, async () => void this.#types.set(name, await this.#fetchers.type(name)))
    return missing.length === 0
  }

  type(name: string): Type | undefined {
    return this.#types.get(name)
  }

  async loadTypes(names: Iterable<string>): Promise<void> {
    const distinct = new Set(names)
    await this.settle(() => this.hasTypes(distinct))
  }

  async settle<T>(compute: () => T): Promise<T> {
    for (;;) {
      const awaited = new Set<Promise<void>>()
      this.#awaited = awaited
      try {
        const result = compute()
        if (awaited.size === 0) return result
      } catch (error) {
        // A fault that rests on a stand-in may be gone once the answer is there.
        if (awaited.size === 0 || error instanceof PastLimit) throw error
      }
      await Promise.all(awaited)
    }
  }

  #want(name: string, fetch: () => Promise<void>): void {
    let fetching = this.#fetches.get(name)
    if (!fetching) {
      fetching = fetch()
      fetching.catch(() => this.#fetches.delete(name))
      this.#fetches.set(name, fetching)
    }
    this.#awaited.add(fetching)
  }
}
