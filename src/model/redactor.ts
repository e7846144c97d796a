import { isScalar, MASK, mapLeaves, Secret, someLeaf, type Value } from './value.ts'

/** A shorter secret turns up inside other words by chance, so it counts only where it stands alone. */
const SHORTEST_ANYWHERE = 4

/** The ways in which a service may quote a text. */
function spellingsOf(text: string): string[] {
  const lines = text
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter((line) => line.length >= SHORTEST_ANYWHERE)
  const bytes = Buffer.from(text)
  return [
    text,
    text.toLowerCase(),
    text.toUpperCase(),
    ...lines,
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    bytes.toString('base64').replace(/=+$/, ''),
  ]
}

function hide(text: string, secret: string): string {
  const pieces = text.split(secret)
  if (secret.length >= SHORTEST_ANYWHERE) return pieces.join(MASK)
  return pieces.reduce(
    (head, tail) => head + (/[a-z\d]/i.test(head.slice(-1) + tail.slice(0, 1)) ? secret : MASK) + tail,
  )
}

/** Finds known secrets in text that comes from outside, such as a provider's error. */
export class Redactor {
  readonly #texts = new Set<string>()
  #longestFirst: string[] | undefined

  /** Learns each secret in a value. */
  learn(value: Value | undefined): void {
    someLeaf(value, (leaf) => {
      if (!(leaf instanceof Secret)) return false
      return someLeaf(leaf.reveal(), (inner) => {
        const text = isScalar(inner) ? String(inner) : ''
        if (text.trim() === '' || this.#texts.has(text)) return false
        // A list is given as one text, and used item by item.
        const items = text.includes(',') ? text.split(',').map((item) => item.trim()) : []
        for (const part of [text, ...items].filter(Boolean))
          for (const spelling of spellingsOf(part)) this.#texts.add(spelling)
        this.#longestFirst = undefined
        return false
      })
    })
  }

  redact(text: string): string {
    this.#longestFirst ??= [...this.#texts].sort((a, b) => b.length - a.length)
    return this.#longestFirst.reduce((rest, secret) => hide(rest, secret), text)
  }

  /** Seals each part of a value that holds a known secret. */
  taint(value: string): string | Secret
  taint(value: Value): Value
  taint(value: Value): Value {
    return mapLeaves(value, (leaf) =>
      isScalar(leaf) && this.redact(String(leaf)) !== String(leaf) ? new Secret(leaf) : leaf,
    )
  }
}
