import { InputError, type Position } from '../model/errors.ts'
import type { Source } from '../model/source.ts'

function lineStartsOf(text: string): number[] {
  const starts = [0]
  for (const lineEnd = /\r\n?|\n/g; lineEnd.test(text); ) starts.push(lineEnd.lastIndex)
  return starts
}

/** Turns offsets into lines and columns. */
export class Locator {
  #source: Source
  #lineStarts: number[] | undefined

  constructor(source: Source) {
    this.#source = source
  }

  /** Offsets are from now on in this text, which has the same lines. */
  reindented(text: string): void {
    this.#source = { ...this.#source, text }
    this.#lineStarts = undefined
  }

  position(offset: number): Position {
    if (this.#source.line) return { file: this.#source.file, line: this.#source.line, column: 1 }
    this.#lineStarts ??= lineStartsOf(this.#source.text)
    const starts = this.#lineStarts
    let [low, high] = [0, starts.length - 1]
    while (low < high) {
      const middle = (low + high + 1) >> 1
      if ((starts[middle] ?? 0) <= offset) low = middle
      else high = middle - 1
    }
    return { file: this.#source.file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 }
  }

  error(offset: number, reason: string, official?: string): InputError {
    return new InputError(reason, this.position(offset), official)
  }
}
