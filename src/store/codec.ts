import { hasSecret, isList, isMap, type Json, MASK, Secret, type Value } from '../model/value.ts'
import type { Keyring } from './keyring.ts'
import type { Packed } from './schema.ts'

type Place = readonly (string | number)[]
type Holder = Record<string | number, unknown>

function secretsIn(value: Value | undefined, place: Place): (readonly [Place, Json])[] {
  if (value instanceof Secret) return [[place, value.reveal()]]
  if (!hasSecret(value)) return []
  const parts = isList(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : []
  return parts.flatMap(([key, part]) => secretsIn(part, [...place, key]))
}

/** Turns records into columns. In `data` each secret reads as its mask, so that what is only shown needs no key. */
export class Codec {
  readonly #keyring: Keyring

  constructor(keyring: Keyring) {
    this.#keyring = keyring
  }

  pack(record: object | Json): Packed {
    const secrets = secretsIn(record as Value, [])
    return {
      data: JSON.stringify(record),
      secrets: secrets.length > 0 ? this.#keyring.encrypt(JSON.stringify(secrets)) : null,
    }
  }

  /** Encrypts all of a record, for text in which a secret cannot be told from the rest. */
  packWhole(record: object | Json): Packed {
    return { data: JSON.stringify(MASK), secrets: this.#keyring.encrypt(JSON.stringify(this.pack(record))) }
  }

  /** The same secrets under the present key. */
  reseal(secrets: string): string {
    const hidden: Packed | [Place, Json][] = JSON.parse(this.#keyring.decrypt(secrets))
    if (!Array.isArray(hidden) && hidden.secrets !== null) hidden.secrets = this.reseal(hidden.secrets)
    return this.#keyring.encrypt(JSON.stringify(hidden))
  }

  /** With `open` false, secrets stay masked and no key is needed, unless the record was packed whole. */
  unpack<T>({ data, secrets }: Packed, open = true): T {
    const record: unknown = JSON.parse(data)
    if (secrets === null || (!open && record !== MASK)) return record as T
    const hidden: Packed | [Place, Json][] = JSON.parse(this.#keyring.decrypt(secrets))
    if (!Array.isArray(hidden)) return this.unpack(hidden, open)
    const top: Holder = { record }
    for (const [place, value] of hidden) {
      const steps = ['record', ...place]
      const holder = steps.slice(0, -1).reduce<Holder>((outer, step) => outer[step] as Holder, top)
      holder[steps.at(-1) ?? ''] = new Secret(value)
    }
    return top.record as T
  }
}
