import XmlBuilder from 'fast-xml-builder'
import { type ApiError, breaksConstraint, invalid } from './errors.ts'

// AWS's Query protocol: a form in, XML out.

const NAMESPACE = 'http://cloudformation.amazonaws.com/doc/2010-05-15/'
const DEEPEST = 8

type Fields = Map<string, Fields | string>
type Name<T> = keyof T & string
type Inner<T> = NonNullable<T> extends readonly (infer Item)[] ? Item : NonNullable<T>

export function parseForm(form: string): Fields {
  const root: Fields = new Map()
  for (const [key, value] of new URLSearchParams(form)) {
    const steps = key.split('.', DEEPEST)
    let holder = root
    for (const step of steps.slice(0, -1)) {
      const inner = holder.get(step) || new Map()
      if (typeof inner === 'string') throw invalid(`${step} is given both as a value and as a structure`)
      holder.set(step, inner)
      holder = inner
    }
    if (holder.has(steps.at(-1) ?? '')) throw invalid(`${key} is given twice`)
    holder.set(steps.at(-1) ?? '', value)
  }
  return root
}

/** The fields of a request, named as in the SDK's model `T`. */
export class Input<T> {
  readonly #fields: Fields

  /** A field that is not in `accepted` is refused, so that no option is silently ignored. */
  constructor(fields: Fields, accepted: readonly Name<T>[]) {
    this.#fields = fields
    const stranger = [...fields.keys()].find((name) => !accepted.includes(name as Name<T>))
    if (stranger !== undefined) throw invalid(`The parameter ${stranger} is not supported`)
  }

  has(name: Name<T>): boolean {
    return this.#fields.has(name)
  }

  text(name: Name<T>, pattern?: string): string | undefined {
    const value = this.#fields.get(name)
    if (typeof value === 'object') throw invalid(`${name} must be a string`)
    if (value !== undefined && pattern && !new RegExp(`^(?:${pattern})$`).test(value))
      throw breaksConstraint(name, value, `satisfy regular expression pattern: ${pattern}`)
    return value
  }

  required(name: Name<T>, pattern?: string): string {
    const value = this.text(name, pattern)
    if (value === undefined) throw breaksConstraint(name, value, 'not be null')
    return value
  }

  choice<const Choice extends string>(name: Name<T>, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(name)
    const chosen = choices.find((choice) => choice === value)
    if (value !== chosen) throw breaksConstraint(name, value, `satisfy enum value set: [${choices.join(', ')}]`)
    return chosen
  }

  flag(name: Name<T>): boolean | undefined {
    const value = this.text(name)?.toLowerCase()
    if (value !== undefined && value !== 'true' && value !== 'false') throw invalid(`${name} must be true or false`)
    return value === undefined ? value : value === 'true'
  }

  integer(name: Name<T>, least: number, most = 2 ** 31 - 1): number | undefined {
    const text = this.text(name, '-?\\d+')
    if (text === undefined) return undefined
    if (Number(text) < least) throw breaksConstraint(name, text, `have value greater than or equal to ${least}`)
    if (Number(text) > most) throw breaksConstraint(name, text, `have value less than or equal to ${most}`)
    return Number(text)
  }

  /** An empty list is sent as an empty value. */
  #members(name: Name<T>, tag = 'member'): (Fields | string)[] | undefined {
    const list = this.#fields.get(name)
    if (list === undefined || list === '') return list === '' ? [] : undefined
    const members = typeof list === 'object' && list.size === 1 ? list.get(tag) : undefined
    if (typeof members !== 'object') throw invalid(`${name} must be a list`)
    return [...members].sort(([a], [b]) => Number(a) - Number(b)).map(([, member]) => member)
  }

  texts(name: Name<T>): string[] | undefined {
    const members = this.#members(name)
    if (members?.some((member) => typeof member !== 'string')) throw invalid(`${name} must be a list of strings`)
    return members as string[] | undefined
  }

  structures<K extends Name<T>>(name: K, accepted: readonly Name<Inner<T[K]>>[]): Input<Inner<T[K]>>[] | undefined {
    return this.#members(name)?.map((member) => structure(name, member, accepted))
  }

  structure<K extends Name<T>>(name: K, accepted: readonly Name<Inner<T[K]>>[]): Input<Inner<T[K]>> | undefined {
    const value = this.#fields.get(name)
    return value === undefined ? value : structure(name, value, accepted)
  }

  map(name: Name<T>): Record<string, string> | undefined {
    const entries = this.#members(name, 'entry')?.map((entry) =>
      structure<{ key: string; value: string }>(name, entry, ['key', 'value']),
    )
    return entries && Object.fromEntries(entries.map((entry) => [entry.required('key'), entry.required('value')]))
  }
}

function structure<T>(name: string, value: Fields | string, accepted: readonly Name<T>[]): Input<T> {
  if (typeof value === 'string' && value !== '') throw invalid(`${name} must hold structures`)
  return new Input(value || new Map(), accepted)
}

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' }

/** XML has no way to write most control characters, and a parser would turn a bare carriage return into a line feed. */
function escapeText(text: string): string {
  return text.replace(
    /[&<>\r\ufffe\uffff]|[^\P{Cc}\t\n\u007f-\u009f]/gu,
    (character) => ENTITIES[character] ?? '\ufffd',
  )
}

function toTree(value: unknown): unknown {
  if (typeof value === 'string') return escapeText(value)
  if (value instanceof Date) return value.toISOString()
  if (Array.isArray(value)) return { member: value.map(toTree) }
  if (typeof value !== 'object' || value === null) return value
  const tree: Record<string, unknown> = {}
  for (const [key, inner] of Object.entries(value)) if (inner !== undefined) tree[key] = toTree(inner)
  return tree
}

const builder = new XmlBuilder({ processEntities: false })

function document(root: string, body: object): string {
  return `<${root} xmlns="${NAMESPACE}">${builder.build(toTree(body))}</${root}>`
}

export function resultXml(action: string, result: object | undefined, requestId: string): string {
  return document(`${action}Response`, { [`${action}Result`]: result, ResponseMetadata: { RequestId: requestId } })
}

export function errorXml({ code, message, status }: ApiError, requestId: string): string {
  return document('ErrorResponse', {
    Error: { Type: status < 500 ? 'Sender' : 'Receiver', Code: code, Message: message },
    RequestId: requestId,
  })
}
