import type { Context } from 'hono'
import { InputError } from '../../model/errors.ts'
import { isList, isMap, type Json, type JsonMap } from '../../model/value.ts'
import { readBody } from '../host.ts'

/** Checks a field of a request. One that is left out is `undefined`. */
type Field<T> = (value: Json, name: string) => T

const isText = (value: Json | undefined) => typeof value === 'string'

function field<T extends Json>(shape: string, fits: (value: Json) => boolean): Field<T> {
  return (value, name) => {
    if (!fits(value)) throw new InputError(`${name} must be ${shape}`)
    return value as T
  }
}

export const text = field<string>('text', isText)
export const texts = field<string[]>('a list of texts', (value) => isList(value) && value.every(isText))
export const textMap = field<Record<string, string>>(
  'a map of texts',
  (value) => isMap(value) && Object.values(value).every(isText),
)

function parsed(body: Buffer): JsonMap {
  try {
    const value: Json = JSON.parse(body.toString())
    if (isMap(value)) return value
  } catch {
    // The parser's message quotes the body, which may hold a secret.
  }
  throw new InputError('the request must be a JSON object')
}

/** Reads a JSON body that has these fields and no others. */
export async function fieldsOf<Shape>(
  context: Context,
  fields: { readonly [Name in keyof Shape]: Field<Shape[Name]> },
): Promise<Partial<Shape>> {
  const entries = Object.entries(parsed(await readBody(context))).map(([name, value]) => {
    if (!Object.hasOwn(fields, name)) throw new InputError(`this request has no field ${name}`)
    return [name, fields[name as keyof Shape](value ?? null, name)]
  })
  return Object.fromEntries(entries)
}
