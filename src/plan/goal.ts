import { posix } from 'node:path'
import { isUrl, type Source } from '../model/source.ts'
import type { Lookup, StackContext } from '../model/stack-context.ts'
import type { Definition, Tags } from '../model/state.ts'
import { Unknown, type Value } from '../model/value.ts'
import type { Facts } from '../resource/facts.ts'
import { Evaluator, type ResourceReader } from '../template/evaluate.ts'
import { buildGraph, type Graph } from '../template/graph.ts'
import { environmentOf } from '../template/hot/environment.ts'
import { resolveParameters } from '../template/parameters.ts'
import type { Document, Inputs, Template } from '../template/template.ts'
import { DIALECTS } from './dialects.ts'

/** What the planner may ask about things outside the template. It never waits: what is not fetched yet is unknown. */
export interface World<Type extends Facts = Facts> {
  readonly lookup: Lookup
  read(source: Source): Document
  /** Whether `type` can answer for all of these. */
  hasTypes(names: Iterable<string>): boolean
  /** `undefined` for a type that the target cannot serve. */
  type(name: string): Type | undefined
}

/** A definition, compiled for one stack. */
export interface Goal {
  readonly definition: Definition
  readonly document: Document
  readonly template: Template
  readonly inputs: Inputs
  readonly graph: Graph
}

export function evaluatorOf(goal: Pick<Goal, 'template' | 'inputs'>, readResource: ResourceReader): Evaluator {
  return new Evaluator(goal.template, goal.inputs, readResource)
}

/** Reads every resource as a name that stands for itself. */
export const symbolically: ResourceReader = (logicalId, attribute) =>
  Unknown.named(attribute ? `${logicalId}.${attribute}` : logicalId)

export function goalOf(definition: Definition, stack: StackContext, world: Pick<World, 'lookup' | 'read'>): Goal {
  const document = world.read(definition.source)
  const { base, file } = definition.source
  const { fileNames } = environmentOf(definition.source)
  const lookup: Lookup = (kind, key) => {
    // HOT reads the files that came with the request, or else those beside the template. It never fetches a URL.
    if (kind === 'document' && document.dialect === 'hot') {
      if (fileNames) return fileNames.includes(key) ? world.lookup(kind, key) : undefined
      if (isUrl(key)) return stack.binding.target ? undefined : Unknown.named(key)
    }
    const isUpload = kind === 'zip' || kind === 'file'
    // A template from a bucket has no files beside it.
    if (isUpload && isUrl(file)) return undefined
    const isRelative = (isUpload || kind === 'document') && !isUrl(key) && !posix.isAbsolute(key)
    return world.lookup(kind, base && isRelative ? posix.join(base, key) : key)
  }
  const inputs = { parameters: resolveParameters(document, definition.parameters, lookup), stack, lookup }
  const template = document.compile(inputs)
  const evaluator = evaluatorOf({ template, inputs }, symbolically)
  for (const { rule, when, test, description } of template.assertions) {
    if (evaluator.truth(when) === true && evaluator.truth(test) === false) {
      const reason = `the parameters break the rule ${rule}${description ? `: ${description}` : ''}`
      throw template.locator.error(
        test.at,
        reason,
        `Parameter validation failed: assertion error: ${description ?? rule}`,
      )
    }
  }
  return { definition, document, template, inputs, graph: buildGraph(evaluator) }
}

/** The stack's tags that spread to its resources. */
export function spreadTags({ definition, document }: Goal): Tags {
  return DIALECTS[document.dialect].spreadsTags ? definition.tags : {}
}

export function typesOf(goal: Goal): Set<string> {
  return new Set(Array.from(goal.graph.values(), ({ resource }) => resource.type))
}

/** Lets nested stacks import from their siblings before those exports are published. */
export function withExports(world: World, exports: ReadonlyMap<string, Value>): Pick<World, 'lookup' | 'read'> {
  return {
    read: (source) => world.read(source),
    lookup: (kind, key) => (kind === 'export' ? exports.get(key) : undefined) ?? world.lookup(kind, key),
  }
}
