import type { Props } from './value.ts'

/** A template as the user gave it. */
export interface Source {
  /** The name that messages use. */
  readonly file: string
  readonly text: string
  /** Of a nested template: its folder, seen from the root template's. */
  readonly base?: string
  /** What else the dialect reads beside the text. */
  readonly environment?: Props
  /** Of a template that anneal made: the line of `file` that it was made for. */
  readonly line?: number
}

export function isUrl(location: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(location)
}
