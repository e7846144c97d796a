import { InputError } from '../../model/errors.ts'
import type { Source } from '../../model/source.ts'
import { isList, isMap, type Json, type JsonMap, mapValues, own, type Props, Secret } from '../../model/value.ts'
import { Shape } from '../cloudformation/shape.ts'
import { Locator } from '../locator.ts'
import { parse } from '../parse.ts'
import { matchesWildcard } from '../pattern.ts'
import { childrenOf, isNull, type Node, nameOf } from '../tree.ts'
import { dataOf, wholeFloatText } from './scalars.ts'

/** What a HOT source carries beside its text. */
export type Environment = {
  /** `parameter_defaults`. Any of them may be for a hidden parameter of a nested template, so all are sealed. */
  readonly defaults?: Secret
  readonly registry?: JsonMap
  /** The files that came with a request. No other may be read. */
  readonly fileNames?: readonly string[]
  /** The size that a scaling policy has just given to a group, by the id of the group's stack. */
  readonly scaled?: { readonly [stackId: string]: number }
  /** What `resource_facade` reads. */
  readonly facade?: Props
  /** The parent reads this stack's resources. */
  readonly exposed?: boolean
  /** The text is a group's roster. */
  readonly isGroup?: boolean
}

/** An environment file. */
export interface Settings {
  readonly parameters: JsonMap
  readonly defaults: JsonMap
  readonly registry: JsonMap
}

export const HOOKS = ['pre-create', 'pre-update', 'pre-delete', 'post-create', 'post-update', 'post-delete'] as const
export type Hook = (typeof HOOKS)[number]

const GUARDS: Readonly<Record<string, readonly string[]>> = { hooks: HOOKS, restricted_actions: ['update', 'replace'] }
const UNSUPPORTED = ['event_sinks', 'encrypted_param_names', 'parameter_merge_strategies']
const SECTIONS = ['parameters', 'parameter_defaults', 'resource_registry', ...UNSUPPORTED]
const LONGEST_MAPPING_CHAIN = 20

const mapIn = (value: Json | undefined): JsonMap => (isMap(value) ? value : {})

export function environmentOf({ environment = {} }: Source): Environment {
  return environment as Environment
}

export function defaultsOf({ defaults }: Environment): JsonMap {
  return mapIn(defaults?.reveal())
}

export function namesTemplate(type: string): boolean {
  return /\.(ya?ml|template|json)$/.test(type)
}

function readRegistry(node: Node | undefined, shape: Shape, place: (path: string) => string, depth = 0): JsonMap {
  const entries = [...shape.entries(node, 'resource_registry')].map(([key, value]): [string, Json] => {
    const allowed = depth > 0 ? own(GUARDS, key) : undefined
    if (allowed) {
      const names = (value.kind === 'list' ? value.items : [value]).map((item) => nameOf(item) ?? '')
      if (names.every((name) => allowed.includes(name))) return [key, names]
      throw shape.locator.error(value.at, `${key} takes ${allowed.join(', ')}`)
    }
    if (value.kind === 'map' && (depth > 0 || key === 'resources'))
      return [key, readRegistry(value, shape, place, depth + 1)]
    if (key === 'base_url') throw shape.locator.error(value.at, 'base_url is not supported, since no URL is fetched')
    const target = isNull(value) ? undefined : shape.text(value, `what ${key} is mapped to`)
    return [key, target === undefined ? null : namesTemplate(target) ? place(target) : target]
  })
  return Object.fromEntries(entries)
}

/** `place` says where a template that the file names is to be found. */
export function readSettings(source: Source, place = (path: string) => path): Settings {
  const shape = new Shape(new Locator(source))
  const sections = shape.entries(parse(source, shape.locator), 'an environment', SECTIONS)
  for (const name of UNSUPPORTED) {
    const node = sections.get(name)
    if (node && [...childrenOf(node)].length > 0) throw shape.locator.error(node.at, `${name} is not supported`)
  }
  const values = (name: string) =>
    mapValues(Object.fromEntries(shape.entries(sections.get(name), name)), (node) =>
      isNull(node) ? undefined : (wholeFloatText(node) ?? dataOf(node)),
    )
  return {
    parameters: values('parameters'),
    defaults: values('parameter_defaults'),
    registry: readRegistry(sections.get('resource_registry'), shape, place),
  }
}

function mergeRegistries(earlier: JsonMap, later: JsonMap): JsonMap {
  return mapValues({ ...earlier, ...later }, (value: Json, key) =>
    isMap(value) ? mergeRegistries(mapIn(own(earlier, key)), value) : (value ?? undefined),
  )
}

/** A later one wins, and null takes a mapping away. */
export function mergeSettings(all: readonly Settings[]): Settings {
  return all.reduce(
    (earlier, later) => ({
      parameters: { ...earlier.parameters, ...later.parameters },
      defaults: { ...earlier.defaults, ...later.defaults },
      registry: mergeRegistries(earlier.registry, later.registry),
    }),
    { parameters: {}, defaults: {}, registry: {} },
  )
}

export function toEnvironment({ defaults, registry }: Settings): Environment {
  return { registry, ...(Object.keys(defaults).length > 0 && { defaults: new Secret(defaults) }) }
}

/** What `resource_registry.resources` says of one resource, under all the patterns that match its name. */
function entriesFor({ registry }: Environment, logicalId: string): JsonMap[] {
  if (!isMap(registry?.resources)) return []
  return Object.entries(registry.resources).flatMap(([pattern, entry]) =>
    isMap(entry) && matchesWildcard(pattern, logicalId) ? [entry] : [],
  )
}

/** Whether the environment sets a hook on a resource, or restricts an action on it. */
export function isGuarded(source: Source, logicalId: string, guard: Hook | 'update' | 'replace'): boolean {
  return entriesFor(environmentOf(source), logicalId).some((entry) =>
    [entry.hooks, entry.restricted_actions].some((names) => isList(names) && names.includes(guard)),
  )
}

function mappedOnce(tables: readonly JsonMap[], type: string): string | undefined {
  for (const table of tables) {
    const exact = own(table, type)
    if (typeof exact === 'string') return exact
    for (const [pattern, target] of Object.entries(table)) {
      const isMatch = typeof target === 'string' && pattern.endsWith('*') && type.startsWith(pattern.slice(0, -1))
      if (isMatch && target !== type) return target.replace(/\*$/, () => type.slice(pattern.length - 1))
    }
  }
  return undefined
}

/** The type or template that a type name stands for. */
export function resolveType(environment: Environment, logicalId: string, written: string): string {
  const tables = [...entriesFor(environment, logicalId), environment.registry ?? {}]
  let type = written
  for (let steps = 0; steps < LONGEST_MAPPING_CHAIN; steps++) {
    const next = namesTemplate(type) ? undefined : mappedOnce(tables, type)
    if (next === undefined || next === type) return type
    type = next
  }
  throw new InputError(`resource_registry maps ${written} in a circle`)
}

/** The environment of the stack that a resource nests. A template that stands in for a type may use the real one. */
export function environmentWithin(parent: Source, logicalId: string, template?: string): Environment {
  const environment = environmentOf(parent)
  const { defaults, registry = {}, fileNames, scaled } = environment
  const entry = entriesFor(environment, logicalId).reduce(mergeRegistries, {})
  const resources = mapValues(entry, (value: Json) => (isMap(value) ? value : undefined))
  const mappings = mapValues({ ...registry, ...entry }, (value: Json) =>
    typeof value === 'string' && value !== template ? value : undefined,
  )
  return { defaults, fileNames, scaled, registry: { ...mappings, resources } }
}
