import { setImmediate as nextTurn } from 'node:timers/promises'
import { type Call, type Progress, ResourceError, type ResourceType } from '../../resource/handlers.ts'

/** The engine on a store in memory waits for nothing but turns of the event loop, and never for this many. */
const QUIET_TURNS = 20

/** Makes every call take one tick, so that the order of an operation shows what waits for what. */
export class Lockstep {
  tick = 0
  /** Why a call is to fail, if it is. */
  faultOf: (call: Call, handler: 'create' | 'update' | 'delete') => string | undefined = () => undefined
  readonly #waiting: (() => void)[] = []
  #quiet = 0

  /** Says that the engine is still at work, and may make more calls in this tick. */
  stir(): void {
    this.#quiet = 0
  }

  paced(type: ResourceType): ResourceType {
    const pace =
      <C extends Call, R extends { kind: string }>(
        name: 'create' | 'update' | 'delete',
        handler: (call: C) => R | Promise<R>,
      ) =>
      async (call: C): Promise<R> => {
        await this.#nextTick()
        const fault = this.faultOf(call, name)
        if (fault !== undefined) throw new ResourceError(fault)
        // A record's checkpoints are no steps of their own.
        for (let next = call; ; ) {
          const result = await handler(next)
          this.stir()
          if (result.kind !== 'wait') return result
          const { memory = next.memory, resume } = result as R & Extract<Progress, { kind: 'wait' }>
          next = { ...next, memory, resume }
        }
      }
    return {
      ...type,
      create: pace('create', type.create.bind(type)),
      update: type.update && pace('update', type.update.bind(type)),
      delete: pace('delete', type.delete.bind(type)),
    }
  }

  #nextTick(): Promise<void> {
    this.stir()
    return new Promise((resume) => {
      if (this.#waiting.push(resume) === 1) void this.#advance()
    })
  }

  async #advance(): Promise<void> {
    while (this.#quiet++ < QUIET_TURNS) await nextTurn()
    this.tick++
    for (const resume of this.#waiting.splice(0)) resume()
  }
}
