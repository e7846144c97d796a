import { InputError } from '../model/errors.ts'

export const isDatabaseUrl = (location: string): boolean => /^postgres(ql)?:/i.test(location)

/** A database's URL without its password and its options, which may hold one too. */
export function shownLocation(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined
  // An @ further on means that an unescaped character has cut the password short, and spilled the rest of it.
  if (!parsed || `${parsed.pathname}${parsed.search}${parsed.hash}`.includes('@'))
    throw new InputError(
      'the state must be a URL of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded',
    )
  return `${parsed.protocol}//${parsed.host}${parsed.pathname}`
}
