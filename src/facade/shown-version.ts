import { EVENT_ID, getScalarValue, parseEvents, SCALAR_STYLE } from 'js-yaml'
import { Refusal } from '../model/errors.ts'
import { Redactor } from '../model/redactor.ts'
import type { Source } from '../model/source.ts'
import type { Tags, Version } from '../model/state.ts'
import { type JsonMap, MASK, masked, Secret } from '../model/value.ts'
import { mayHoldSecret } from '../store/batch.ts'
import { parse } from '../template/parse.ts'
import { readTemplate } from '../template/read.ts'
import { childrenOf, type Node, nameOf } from '../template/tree.ts'
import { findStack, type Workspace } from './workspace.ts'

/** One version of a stack, with every secret masked, also inside the template's text. */
export interface ShownVersion {
  readonly number: number
  readonly template: string
  /** The text is not the one that was deployed, so it must not be deployed again. */
  readonly isMasked: boolean
  readonly parameters: JsonMap
  readonly tags: Tags
}

const HOLDS_VALUES = /^(default|allowed_?values)$/i

function textsIn(node: Node, isValue: boolean): string[] {
  if (node.kind === 'scalar') return isValue ? [nameOf(node) ?? ''] : []
  return Array.from(childrenOf(node)).flatMap(([key, child]) => textsIn(child, isValue || HOLDS_VALUES.test(`${key}`)))
}

/** The defaults and allowed values of a template's secret parameters, as they were typed. */
function declaredSecrets(source: Source): string[] {
  const { parameters } = readTemplate(source)
  const sections = Array.from(childrenOf(parse(source))).filter(([key]) => /^parameters$/i.test(`${key}`))
  return sections
    .flatMap(([, section]) => Array.from(childrenOf(section)))
    .flatMap(([name, declaration]) => (parameters.get(`${name}`)?.secret ? textsIn(declaration, false) : []))
}

/** A scalar can spell a secret with escapes or folded lines, which a search of the text would miss. */
function maskTemplate(text: string, redactor: Redactor): string {
  const pieces: string[] = []
  let end = 0
  for (const event of parseEvents(text, { maxDepth: Number.MAX_SAFE_INTEGER })) {
    if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) continue
    const [value, typed] = [getScalarValue(text, event), text.slice(event.valueStart, event.valueEnd)]
    const isSpelledOut = value === typed || event.style === SCALAR_STYLE.LITERAL_BLOCK
    if (isSpelledOut || redactor.redact(value) === value) continue
    pieces.push(text.slice(end, event.valueStart), typed.replace(/\S(.*\S)?/s, MASK))
    end = event.valueEnd
  }
  return redactor.redact(pieces.join('') + text.slice(end))
}

/** Knows what was secret in any version: a value may have been in clear before its parameter was marked. */
function redactorOf(versions: readonly Version[]): Redactor {
  const redactor = new Redactor()
  for (const { parameters } of versions) redactor.learn(parameters)
  const sources = new Map(versions.filter(mayHoldSecret).map(({ source }) => [source.text, source]))
  for (const source of sources.values()) redactor.learn(new Secret(declaredSecrets(source)))
  return redactor
}

/** Without a `number`, the version that the stack shows. */
export async function shownVersion(workspace: Workspace, name: string, number?: number): Promise<ShownVersion> {
  const { stacks } = workspace.store
  const stack = await findStack(workspace, name)
  const ids = [stack.id, ...(await stacks.nestedIds(stack.rootId))]
  const [own = [], ...nested] = await Promise.all(ids.map((id) => stacks.versions(id, undefined, true)))
  const version = own.find((candidate) => candidate.number === (number ?? stack.version))
  if (!version) throw new Refusal('not-found', `The stack ${stack.name} has no version ${number ?? 'yet'}.`)
  const redactor = redactorOf([...own, ...nested.flat()])
  const template = maskTemplate(version.source.text, redactor)
  return {
    number: version.number,
    template,
    isMasked: template !== version.source.text,
    parameters: masked(redactor.taint(version.parameters)) as JsonMap,
    tags: version.tags,
  }
}
