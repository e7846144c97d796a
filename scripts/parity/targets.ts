import { existsSync, readdirSync } from 'node:fs'
import type { Support } from '../../src/resource/target.ts'

/** What one target declares of one type. */
export interface Handler extends Support {
  readonly target: string
}

/** The declarations of every target that has a `support.ts`, by type. */
export async function declaredHandlers(providers: URL): Promise<Map<string, Handler[]>> {
  const handlers = new Map<string, Handler[]>()
  for (const target of readdirSync(providers).sort()) {
    const file = new URL(`${target}/support.ts`, providers)
    if (!existsSync(file)) continue
    const { support }: { support: () => Promise<Support[]> } = await import(file.href)
    for (const one of await support()) handlers.set(one.type, [...(handlers.get(one.type) ?? []), { ...one, target }])
  }
  return new Map([...handlers].sort(([a], [b]) => (a < b ? -1 : 1)))
}
