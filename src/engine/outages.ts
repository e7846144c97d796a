/** Keeps the number of resources that are down at once within a limit. */
export class Outages {
  #free: number
  /** The slots that are not held for good by a resource that stayed down. */
  #usable: number
  readonly #waiting: ((granted: boolean) => void)[] = []

  constructor(limit = Number.POSITIVE_INFINITY) {
    this.#free = limit
    this.#usable = limit
  }

  /** False when the limit is used up by resources that will not come back. */
  async begin(): Promise<boolean> {
    if (this.#usable <= 0) return false
    if (this.#free <= 0) return new Promise((resolve) => this.#waiting.push(resolve))
    this.#free--
    return true
  }

  end(isBack: boolean): void {
    if (!isBack) {
      if (--this.#usable <= 0) for (const resolve of this.#waiting.splice(0)) resolve(false)
      return
    }
    const next = this.#waiting.shift()
    if (next) next(true)
    else this.#free++
  }
}
