import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto'
import { InputError, Refusal } from '../model/errors.ts'

const KEY_BYTES = 32
const CIPHER = 'aes-256-gcm'

export function newKey(): string {
  return randomBytes(KEY_BYTES).toString('base64')
}

/** Keys in base64 with commas between them, and the name of their origin for messages. */
export type KeySource = readonly [origin: string, keys: string]

/** Encrypts under its first key, and decrypts under whichever key a text names. */
export class Keyring {
  readonly #read: () => readonly KeySource[]
  #keys = new Map<string, Buffer>()

  constructor(read: () => readonly KeySource[]) {
    this.#read = read
    this.reload()
  }

  reload(): void {
    const keys = new Map<string, Buffer>()
    for (const [origin, list] of this.#read()) {
      for (const text of list.split(',')) {
        const key = Buffer.from(text, 'base64')
        if (key.length !== KEY_BYTES)
          throw new InputError(
            `${origin} must hold ${KEY_BYTES} bytes in base64, as \`openssl rand -base64 32\` prints`,
          )
        keys.set(createHash('sha256').update(key).digest('hex').slice(0, 8), key)
      }
    }
    this.#keys = keys
  }

  /** Names the key that encrypts. Each text that it has encrypted starts with this. */
  get id(): string {
    const [id = ''] = this.#keys.keys()
    return id
  }

  encrypt(text: string): string {
    const [entry] = this.#keys
    if (!entry) throw new Refusal('state', 'A secret cannot be stored without a key. Set ANNEAL_KEY.')
    const iv = randomBytes(12)
    const cipher = createCipheriv(CIPHER, entry[1], iv)
    const body = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()])
    return `${entry[0]}.${Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64')}`
  }

  decrypt(sealed: string): string {
    const [id = '', base64 = ''] = sealed.split('.')
    // Another process may have rotated the key file.
    if (!this.#keys.has(id)) this.reload()
    const key = this.#keys.get(id)
    if (!key) {
      throw new Refusal(
        'state',
        `The stored secrets were encrypted with a key (${id}) that is not here. Set ANNEAL_KEY to that key, or restore the key file of the state folder.`,
      )
    }
    const bytes = Buffer.from(base64, 'base64')
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, 12)).setAuthTag(bytes.subarray(12, 28))
    return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString('utf8')
  }
}
