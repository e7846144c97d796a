import { createHash } from 'node:crypto'

/** Values that look random but follow from a seed, so that a repeated call makes the same ones. */
export class Seeded {
  readonly #digest: Buffer

  constructor(...seed: readonly string[]) {
    this.#digest = createHash('sha512').update(seed.join('\0')).digest()
  }

  hex(length: number): string {
    return this.#digest.toString('hex').slice(0, length)
  }

  /** Lower-case letters and digits. */
  word(length: number): string {
    return Array.from({ length }, (_, n) => (this.byte(n) % 36).toString(36)).join('')
  }

  byte(index: number): number {
    return this.#digest.readUInt8(index % this.#digest.length)
  }

  /** A positive whole number of up to nine digits. */
  number(): number {
    return (this.#digest.readUInt32BE() % 999_999_999) + 1
  }

  uuid(): string {
    return this.hex(30).replace(/(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-')
  }
}
