import { isDeepStrictEqual } from 'node:util'
import {
  EVENT_ID,
  type Event,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from 'js-yaml'
import { InputError } from '../model/errors.ts'
import type { Source } from '../model/source.ts'
import type { Scalar } from '../model/value.ts'
import { checkResourceCount, LIMITS } from './limits.ts'
import { Locator } from './locator.ts'
import { slipIn } from './syntax-hints.ts'
import { type Node, nameOf, type ScalarNode, toJson } from './tree.ts'

const spellings = (word: string) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]

// AWS and Heat both read YAML 1.1.
const KEYWORDS = new Map<string, Scalar>([
  ...['true', 'yes', 'on'].flatMap(spellings).map((word) => [word, true] as const),
  ...['false', 'no', 'off'].flatMap(spellings).map((word) => [word, false] as const),
  ...['null', '~', ''].flatMap(spellings).map((word) => [word, null] as const),
])

const STANDARD_TAGS = new Set(['!', '!!str', '!!int', '!!float', '!!bool', '!!null', '!!seq', '!!map'])
/** The sections above a property's value: Resources, the logical id, Properties, and the document itself. */
const TEMPLATE_DEPTH = 4
const DEEPEST = LIMITS.valueDepth + TEMPLATE_DEPTH
const TOO_DEEP = `values are nested more than ${LIMITS.valueDepth} levels deep`

function plainValue(text: string): Scalar {
  const keyword = text.length <= 5 ? KEYWORDS.get(text) : undefined
  if (keyword !== undefined) return keyword
  const number = text.length <= 24 ? Number(text) : Number.NaN
  return Number.isFinite(number) && String(number) === text ? number : text
}

interface Anchored {
  readonly node: Node
  readonly values: number
  readonly characters: number
  readonly height: number
}

class TreeBuilder {
  readonly #text: string
  readonly #events: readonly Event[]
  readonly #locator: Locator
  readonly #anchors = new Map<string, Anchored>()
  #next = 0
  #offset = 0
  #values = 0
  #characters = 0
  #deepest = 0

  constructor(text: string, events: readonly Event[], locator: Locator) {
    this.#text = text
    this.#events = events
    this.#locator = locator
  }

  document(): Node {
    const documents: Node[] = []
    while (this.#next < this.#events.length) {
      this.#next++
      if (!this.#closes()) {
        const node = this.#node(0)
        if (node.kind !== 'scalar' || node.text !== '') documents.push(node)
        this.#next++
      }
    }
    const [first, second] = documents
    if (second) throw this.#locator.error(second.at, 'the file holds a second YAML document, and only one is allowed')
    return first ?? { kind: 'scalar', value: null, text: '', plain: true, at: 0 }
  }

  #closes(): boolean {
    const closes = this.#events[this.#next]?.type === EVENT_ID.POP
    if (closes) this.#next++
    return closes
  }

  #reach(depth: number): void {
    if (depth > DEEPEST) throw this.#locator.error(this.#offset, TOO_DEEP)
    this.#deepest = Math.max(this.#deepest, depth)
  }

  #node(depth: number, key?: ScalarNode): Node {
    const keyAt = key?.at
    const event = this.#events[this.#next++] as Exclude<Event, { type: typeof EVENT_ID.POP | typeof EVENT_ID.DOCUMENT }>
    const anchor = event.anchorStart < 0 ? undefined : this.#text.slice(event.anchorStart, event.anchorEnd)
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor ?? '', depth, keyAt ?? event.anchorStart)

    const tag = event.tagStart < 0 ? undefined : this.#text.slice(event.tagStart, event.tagEnd)
    const start = tag ? event.tagStart : event.type === EVENT_ID.SCALAR ? event.valueStart : event.start
    if (start >= 0) this.#offset = start
    const at = keyAt ?? this.#offset
    const [values, characters, deepest] = [this.#values++, this.#characters, this.#deepest]
    this.#deepest = 0
    this.#reach(depth)

    let node: Node
    if (event.type === EVENT_ID.SCALAR) node = this.#scalar(event, tag, at)
    else
      node =
        event.type === EVENT_ID.SEQUENCE
          ? this.#list(depth, at)
          : this.#map(depth, at, depth === 1 && key?.text.toLowerCase() === 'resources')
    if (tag && !STANDARD_TAGS.has(tag)) node = this.#shortForm(tag, node)

    if (anchor !== undefined) {
      const height = this.#deepest - depth
      this.#anchors.set(anchor, {
        node,
        values: this.#values - values,
        characters: this.#characters - characters,
        height,
      })
    }
    this.#deepest = Math.max(this.#deepest, deepest)
    return node
  }

  #alias(name: string, depth: number, at: number): Node {
    const anchored = this.#anchors.get(name)
    if (!anchored) throw this.#locator.error(at, `the alias *${name} has no anchor before it`)
    this.#offset = at
    this.#reach(depth + anchored.height)
    this.#values += anchored.values
    this.#characters += anchored.characters
    if (this.#values - this.#next > LIMITS.expandedValues || this.#characters - at > LIMITS.expandedCharacters) {
      throw this.#locator.error(at, 'aliases expand past the limit of a million values or 32 MB of text')
    }
    return { ...anchored.node, at }
  }

  #scalar(event: ScalarEvent, tag: string | undefined, at: number): Node {
    const text = getScalarValue(this.#text, event)
    this.#characters += text.length
    const plain = tag ? tag.startsWith('!!') && tag !== '!!str' : event.style === SCALAR_STYLE.PLAIN
    return { kind: 'scalar', value: plain ? plainValue(text) : text, text, plain, at }
  }

  #list(depth: number, at: number): Node {
    const items: Node[] = []
    while (!this.#closes()) items.push(this.#node(depth + 1))
    return { kind: 'list', items, at }
  }

  #map(depth: number, at: number, holdsResources: boolean): Node {
    const entries = new Map<string, Node>()
    let merged: readonly Node[] = []
    while (!this.#closes()) {
      const key = this.#node(depth + 1)
      if (key.kind !== 'scalar')
        throw this.#locator.error(key.at, 'a key must be text; a value that starts with { or [ needs quotes')
      const value = this.#node(depth + 1, key)
      const earlier = entries.get(key.text)
      // An entry that is repeated word for word has one meaning, unless it is a resource that was meant to be a second.
      if (earlier && (holdsResources || !isDeepStrictEqual(toJson(earlier), toJson(value)))) {
        const { line } = this.#locator.position(earlier.at)
        throw this.#locator.error(key.at, `duplicate key ${key.text}, first given on line ${line}`)
      }
      if (key.plain && key.text === '<<') merged = merged.concat(value.kind === 'list' ? value.items : [value])
      else entries.set(key.text, value)
      if (holdsResources) checkResourceCount(entries.size, this.#locator, at)
    }
    for (const base of merged) {
      if (base.kind !== 'map') throw this.#locator.error(base.at, '<< merges only maps')
      for (const [key, value] of base.entries) if (!entries.has(key)) entries.set(key, value)
    }
    return { kind: 'map', entries, at }
  }

  /** `!Sub x` is short for `Fn::Sub: x`. */
  #shortForm(tag: string, node: Node): Node {
    const name = tag.slice(1)
    if (!/^[A-Za-z][\w:]*$/.test(name)) throw this.#locator.error(node.at, `the YAML tag ${tag} is not supported`)
    const key = name === 'Ref' || name === 'Condition' ? name : `Fn::${name}`
    const text = nameOf(node)
    const argument: Node = node.kind === 'scalar' && text !== undefined ? { ...node, value: text } : node
    return { kind: 'map', entries: new Map([[key, argument]]), at: node.at }
  }
}

export function tooLarge(file: string): InputError {
  return new InputError(`the file is larger than the limit of ${LIMITS.templateBytes / 2 ** 20} MB`, {
    file,
    line: 1,
    column: 1,
  })
}

/** How much text may be read again for the sake of lines that are indented too little. */
const REREAD_CHARACTERS = 4_000_000

class TooManyValues extends Error {}

/** The parser keeps every value and has no limit on their number, but it reads its limit on depth once for each. */
function depthLimit(text: string): number {
  const deepest = 2 * DEEPEST
  if (text.length <= LIMITS.values) return deepest
  let values = 0
  const valueOf = () => {
    if (++values > LIMITS.values) throw new TooManyValues()
    return deepest
  }
  return { valueOf } as unknown as number
}

/** AWS and Heat let a quoted text or a [...] go on at any indentation, where YAML 1.2 does not. It means nothing there. */
function parseLeniently(original: string): { text: string; events: Event[] } {
  let first: unknown
  for (let [text, spent] = [original, 0]; ; spent += text.length + 1000) {
    try {
      return { text, events: parseEvents(text, { maxDepth: depthLimit(text) }) }
    } catch (error) {
      first ??= error
      const mark = error instanceof YAMLException && error.reason === 'deficient indentation' && error.mark
      if (!mark || mark.position >= text.length || spent > REREAD_CHARACTERS) throw first
      text = `${text.slice(0, mark.position - mark.column)}        ${text.slice(mark.position - mark.column)}`
    }
  }
}

/** Reads JSON or YAML into a tree with positions. */
export function parse(source: Source, locator = new Locator(source)): Node {
  const { text, file } = source
  if (Buffer.byteLength(text) > LIMITS.templateBytes) throw tooLarge(file)
  let read: ReturnType<typeof parseLeniently>
  try {
    read = parseLeniently(text)
  } catch (error) {
    if (error instanceof TooManyValues) throw locator.error(0, 'the file holds more than the limit of a million values')
    if (!(error instanceof YAMLException)) throw error
    const at = { file, line: (error.mark?.line ?? 0) + 1, column: (error.mark?.column ?? 0) + 1 }
    const format = /^\s*\{/.test(text) ? 'JSON' : 'YAML'
    const official = `Template format error: ${format} not well-formed. (line ${at.line}, column ${at.column})`
    if (error.reason.includes('maxDepth')) throw new InputError(TOO_DEEP, at, official)
    const slip = slipIn(text, at.line)
    if (slip) throw new InputError(slip.cause, { file, line: slip.line, column: 1 }, official)
    throw new InputError(`not valid ${format}: ${error.reason}`, at, official)
  }
  if (read.text !== text) locator.reindented(read.text)
  return new TreeBuilder(read.text, read.events, locator).document()
}
