import type { Json } from './value.ts'

/** A template as the user gave it. */
export interface Source {
  /** The name that messages use. */
  readonly file: string
  readonly text: string
  /** Of a nested template: its folder, seen from the root template's. */
  readonly base?: string
  /** What else the dialect reads beside the text. */
  readonly environment?: Json
}

export function isUrl(location: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(location)
}
