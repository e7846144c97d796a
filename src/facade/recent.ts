/** A map that forgets its oldest entry once it is full. */
export class Recent<Value> extends Map<string, Value> {
  readonly #room: number

  constructor(room: number) {
    super()
    this.#room = room
  }

  override set(key: string, value: Value): this {
    super.set(key, value)
    const [oldest] = this.keys()
    if (this.size > this.#room && oldest !== undefined) this.delete(oldest)
    return this
  }
}
