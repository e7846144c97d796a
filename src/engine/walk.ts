import { setImmediate as nextTurn } from 'node:timers/promises'

/** After this many starts the event loop gets a turn, so that a server goes on answering during a large update. */
const STARTS_A_TURN = 25

/**
 * Visits each node as soon as all that it waits for have succeeded, with no other limit on parallel work.
 * What waits for a failed node is not visited. True when every node succeeded.
 */
export async function walk<T>(
  waitsFor: ReadonlyMap<T, readonly T[]>,
  visit: (node: T) => Promise<boolean>,
): Promise<boolean> {
  const waiting = new Map<T, number>()
  const followers = new Map<T, T[]>()
  const ready: T[] = []
  for (const [node, needs] of waitsFor) {
    waiting.set(node, needs.length)
    if (needs.length === 0) ready.push(node)
    for (const need of needs) if (!followers.get(need)?.push(node)) followers.set(need, [node])
  }

  let [started, running, succeeded] = [0, 0, 0]
  let wake = () => {}
  const errors: unknown[] = []
  const start = async (node: T) => {
    running++
    try {
      if (!(await visit(node))) return
      succeeded++
      for (const follower of followers.get(node) ?? []) {
        const left = (waiting.get(follower) ?? 0) - 1
        waiting.set(follower, left)
        if (left === 0) ready.push(follower)
      }
    } catch (error) {
      errors.push(error)
    } finally {
      running--
      wake()
    }
  }

  for (;;) {
    if (started < ready.length && errors.length === 0) {
      void start(ready[started++] as T)
      if (started % STARTS_A_TURN === 0) await nextTurn()
    } else if (running > 0) {
      await new Promise<void>((resolve) => {
        wake = resolve
      })
    } else break
  }
  if (errors.length > 0) throw errors[0]
  return succeeded === waitsFor.size
}
