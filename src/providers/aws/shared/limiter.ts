import { setTimeout as sleep } from 'node:timers/promises'

const WIDEST = 128
/** A service that took a call this recently is only slow. */
const TAKING_MS = 2000
/** After this long with no throttling, what was learnt of a service is out of date. */
const FORGET_MS = 30_000

/** Bounds the calls in flight to one service: half as many after throttling, one more after each full round without. */
export class Limiter {
  #limit = WIDEST
  #inFlight = 0
  #cuts = 0
  #lastCut = 0
  #lastTaken = 0
  readonly #waiting: (() => void)[] = []

  /** A throttled call queues again while the service takes others, so that a long queue does not use up its tries. */
  async run<T>(task: () => Promise<T>, isThrottling: (error: unknown) => boolean): Promise<T> {
    for (;;) {
      try {
        return await this.#inTurn(task, isThrottling)
      } catch (error) {
        if (!isThrottling(error) || Date.now() - this.#lastTaken > TAKING_MS) throw error
      }
      await sleep(50 + Math.random() * 100)
    }
  }

  async #inTurn<T>(task: () => Promise<T>, isThrottling: (error: unknown) => boolean): Promise<T> {
    await new Promise<void>((admit) => {
      this.#waiting.push(admit)
      this.#admit()
    })
    const cuts = this.#cuts
    try {
      const result = await task()
      this.#lastTaken = Date.now()
      this.#limit = Math.min(WIDEST, this.#limit + 1 / this.#limit)
      return result
    } catch (error) {
      // Calls sent before the last cut say nothing about the new limit.
      if (isThrottling(error) && cuts === this.#cuts) {
        this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight) / 2)
        this.#cuts++
        this.#lastCut = Date.now()
      }
      throw error
    } finally {
      this.#inFlight--
      this.#admit()
    }
  }

  #admit(): void {
    if (Date.now() - this.#lastCut > FORGET_MS) this.#limit = WIDEST
    while (this.#inFlight + 1 <= this.#limit && this.#waiting.length > 0) {
      this.#inFlight++
      this.#waiting.shift()?.()
    }
  }
}
