import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { privateFile } from '../model/private-file.ts'

export function newToken(): string {
  return randomBytes(32).toString('base64url')
}

/** ANNEAL_TOKEN, or else the token in the state folder, which the first start makes. */
export function serverToken(folder: string): { token: string; file?: string } {
  if (process.env.ANNEAL_TOKEN) return { token: process.env.ANNEAL_TOKEN }
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const file = join(folder, 'token')
  return { token: privateFile(file, newToken), file }
}

const digestOf = (text: string) => createHash('sha256').update(text).digest()

/** Compares in constant time. */
export function isToken(token: string, given: string | undefined): boolean {
  return token !== '' && timingSafeEqual(digestOf(token), digestOf(given ?? ''))
}
