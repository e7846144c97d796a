export type Scalar = string | number | boolean | null
export type Json = Scalar | readonly Json[] | JsonMap
export type JsonMap = { readonly [key: string]: Json | undefined }

/** What an expression comes to: JSON, in which any part may be secret or not known yet. */
export type Value = Scalar | Unknown | Secret | readonly Value[] | Props
export type Props = { readonly [key: string]: Value | undefined }

export const MASK = '****'

/** A value that is never printed, and is stored only encrypted. */
export class Secret {
  readonly #value: Json

  constructor(value: Json) {
    this.#value = value
  }

  reveal(): Json {
    return this.#value
  }

  toJSON(): string {
    return MASK
  }

  toString(): string {
    return MASK
  }
}

// Private-use characters set the unknown parts of a text apart from the known ones.
export const HOLE_START = '\u{E000}'
export const HOLE_END = '\u{E001}'

function spellHoles(text: string): string {
  return text.includes(HOLE_START) || text.includes(HOLE_END)
    ? text.replaceAll(HOLE_START, '${').replaceAll(HOLE_END, '}')
    : text
}

/** The two outcomes of a condition that cannot be decided. `undefined` is a property left out. */
export interface Choice {
  /** Equal for equal conditions, whatever they are called. */
  readonly condition: string
  readonly label: string
  readonly whenTrue: Value | undefined
  readonly whenFalse: Value | undefined
}

/** The values of a mapping among which a key that is not known picks. */
export interface Cases {
  readonly key: string
  readonly values: Props
}

/** A value that is not known yet. Two unknowns with the same `text` stand for the same value. */
export class Unknown {
  readonly text: string
  /** Sure to differ from every earlier value, as the id of a resource that is yet to be made. */
  readonly fresh: boolean
  readonly choice: Choice | undefined
  readonly cases: Cases | undefined
  /** Made from a secret, so `text` must not be shown. */
  readonly secret: boolean

  constructor(text: string, traits: { fresh?: boolean; choice?: Choice; cases?: Cases; secret?: boolean } = {}) {
    this.text = text
    this.fresh = traits.fresh ?? false
    this.choice = traits.choice
    this.cases = traits.cases
    this.secret = traits.secret ?? false
  }

  static named(name: string, traits: ConstructorParameters<typeof Unknown>[1] = {}): Unknown {
    return new Unknown(HOLE_START + spellHoles(name) + HOLE_END, traits)
  }

  toJSON(): string {
    return this.toString()
  }

  toString(): string {
    return this.secret ? MASK : spellHoles(this.text)
  }
}

export function isList<T>(value: T): value is Extract<T, readonly unknown[]> {
  return Array.isArray(value)
}

export function isMap(value: Json | undefined): value is JsonMap
export function isMap(value: Value | undefined): value is Props
export function isMap(value: Value | undefined): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof Secret) &&
    !(value instanceof Unknown)
  )
}

export function isScalar(value: Value | undefined): value is string | number | boolean {
  return value !== undefined && typeof value !== 'object'
}

/** Reads a key that a user chose, so that `constructor` is a name like any other. */
export function own<T>(map: { readonly [key: string]: T } | undefined, key: string): T | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined
}

/** Sets a key that a user chose. It is several times faster than `Object.fromEntries`. */
export function put<T>(map: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') map[key] = value
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true })
}

export function mapValues<T, U>(
  map: { readonly [key: string]: T | undefined },
  change: (value: T, key: string) => U | undefined,
): Record<string, U> {
  const result: Record<string, U> = {}
  for (const key of Object.keys(map)) {
    const value = map[key]
    const changed = value === undefined ? undefined : change(value, key)
    if (changed !== undefined) put(result, key, changed)
  }
  return result
}

type Leaf = Scalar | Unknown | Secret

export function someLeaf(value: Value | undefined, test: (leaf: Leaf) => boolean): boolean {
  if (value === undefined) return false
  if (isList(value)) return value.some((item) => someLeaf(item, test))
  if (!isMap(value)) return test(value)
  for (const key in value) if (someLeaf(value[key], test)) return true
  return false
}

export function mapLeaves(value: Value, change: (leaf: Leaf) => Value): Value {
  if (isList(value)) return value.map((item) => mapLeaves(item, change))
  return isMap(value) ? mapValues(value, (item: Value) => mapLeaves(item, change)) : change(value)
}

export function hasUnknown(value: Value | undefined): boolean {
  return someLeaf(value, (leaf) => leaf instanceof Unknown)
}

export function hasSecret(value: Value | undefined): boolean {
  return someLeaf(value, (leaf) => leaf instanceof Secret || (leaf instanceof Unknown && leaf.secret))
}

/** Opens the secrets in a value and leaves its unknowns as they are. */
export function unseal(value: Props): Props
export function unseal(value: Value): Value
export function unseal(value: Value): Value {
  return hasSecret(value) ? mapLeaves(value, (leaf) => (leaf instanceof Secret ? leaf.reveal() : leaf)) : value
}

/** The real value, for a provider. */
export function reveal(value: string | Secret): string
export function reveal(value: Props): JsonMap
export function reveal(value: Value): Json
export function reveal(value: Value): Json {
  if (hasUnknown(value)) throw new Error(`${JSON.stringify(value)} is not known yet`)
  return unseal(value) as Json
}

/** The value as it may be shown: secrets masked, unknowns by name. */
export function masked(value: string | Secret): string
export function masked(value: Props): JsonMap
export function masked(value: Value): Json
export function masked(value: Value): Json {
  const isOpaque = (leaf: Leaf): leaf is Secret | Unknown => typeof leaf === 'object' && leaf !== null
  return (
    someLeaf(value, isOpaque) ? mapLeaves(value, (leaf) => (isOpaque(leaf) ? leaf.toJSON() : leaf)) : value
  ) as Json
}

/** Marks a value as secret. Lists and maps keep their shape, so that functions can still take them apart. */
export function seal(value: Value): Value {
  return mapLeaves(value, (leaf) => {
    if (leaf instanceof Unknown) return new Unknown(leaf.text, { fresh: leaf.fresh, secret: true })
    return leaf instanceof Secret ? leaf : new Secret(leaf)
  })
}

/** A text that is the same for equal values, whatever their key order and scalar types. It holds secrets in clear. */
export function fingerprint(value: Value | undefined): string {
  if (value instanceof Secret) return fingerprint(value.reveal())
  if (value instanceof Unknown) return value.text
  if (isList(value)) return `[${value.map(fingerprint).join(', ')}]`
  if (isMap(value)) {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined)
    return `{${keys
      .sort()
      .map((key) => `${JSON.stringify(key)}: ${fingerprint(value[key])}`)
      .join(', ')}}`
  }
  return value === undefined || value === null ? String(value) : JSON.stringify(String(value))
}
