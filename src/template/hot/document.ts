import { InputError } from '../../model/errors.ts'
import type { Source } from '../../model/source.ts'
import { own } from '../../model/value.ts'
import { Shape } from '../cloudformation/shape.ts'
import { checkConditions } from '../conditions.ts'
import { Evaluator } from '../evaluate.ts'
import { type Expression, literal, Misuse } from '../expression.ts'
import { checkResourceCount } from '../limits.ts'
import type { Locator } from '../locator.ts'
import type { Document, Inputs, OutputTemplate, Parameter, Template } from '../template.ts'
import { isNull, type MapNode, type Node, nameOf } from '../tree.ts'
import { defaultsOf, type Environment, environmentOf, resolveType } from './environment.ts'
import { ExpressionCompiler, type Scope } from './expressions.ts'
import { engineType } from './implementation.ts'
import { readParameter } from './parameters.ts'
import { pseudo } from './pseudo.ts'
import { EXTERNAL, isInternal, MEMBERS, membersOf } from './references.ts'
import { compileResource, type Declared } from './resources.ts'
import { VERSIONS, versionNamed, WITH_CONDITIONS } from './versions.ts'

const SECTIONS = ['heat_template_version', 'description', 'parameter_groups', 'parameters', 'resources', 'outputs']
const RESOURCE_FIELDS = [
  'type',
  'properties',
  'metadata',
  'depends_on',
  'deletion_policy',
  'update_policy',
  'description',
]

interface Header {
  readonly version: string
  readonly shape: Shape
  readonly sections: ReadonlyMap<string, Node>
  readonly environment: Environment
  readonly parameters: ReadonlyMap<string, Parameter>
  readonly resources: ReadonlyMap<string, Declared>
}

export function emptyTemplate(locator: Locator): Template {
  const [resources, conditions] = [new Map(), new Map()]
  return { locator, resources, outputs: [], conditions, assertions: [], macros: [], dynamicReferences: false, pseudo }
}

function declare(
  logicalId: string,
  node: Node,
  shape: Shape,
  known: readonly string[],
  environment: Environment,
): Declared {
  const refuse = (reason: string) => shape.locator.error(node.at, reason)
  if (!/^[^/]{1,255}$/.test(logicalId)) throw refuse('the name of a resource must be 1 to 255 characters, without "/"')
  const fields = shape.entries(node, `resource ${logicalId}`, known)
  const written = shape.text(fields.get('type'), 'type')
  if (!written) throw refuse(`resource ${logicalId} has no type`)
  try {
    const resolved = resolveType(environment, logicalId, written)
    const isExternal = fields.has('external_id') && !isNull(fields.get('external_id'))
    return {
      logicalId,
      at: node.at,
      fields,
      written,
      resolved,
      type: (isExternal ? EXTERNAL : '') + engineType(resolved),
    }
  } catch (error) {
    throw error instanceof InputError ? refuse(error.reason) : error
  }
}

function checkGroups(node: Node | undefined, { shape, parameters }: Pick<Header, 'shape' | 'parameters'>): void {
  if (!node || isNull(node)) return
  if (node.kind !== 'list') throw shape.locator.error(node.at, 'parameter_groups must be a list')
  for (const group of node.items) {
    const names = shape.entries(group, 'a parameter group').get('parameters')
    const stranger = (names?.kind === 'list' ? names.items : []).find((name) => !parameters.has(nameOf(name) ?? ''))
    if (stranger) throw shape.locator.error(stranger.at, `there is no parameter ${nameOf(stranger)} to group`)
  }
}

function compileOutput(
  name: string,
  node: Node,
  compiler: ExpressionCompiler,
  { shape, version }: Scope,
): OutputTemplate {
  const known = ['value', 'description', ...(version >= WITH_CONDITIONS ? ['condition'] : [])]
  const fields = shape.entries(node, `output ${name}`, known)
  const [written, condition, { at }] = [fields.get('value'), fields.get('condition'), node]
  if (!written) throw shape.locator.error(at, `output ${name} has no value`)
  if (isInternal(name)) throw shape.locator.error(at, `an output cannot be named ${name}`)
  const value = compiler.compile(written)
  return {
    name,
    at,
    description: nameOf(fields.get('description')),
    // An output whose condition is false is there, and null.
    value: condition
      ? { kind: 'if', test: compiler.test(condition), whenTrue: value, whenFalse: literal(null, at), at }
      : value,
  }
}

function compile({ version, shape, sections, environment, parameters, resources }: Header, inputs: Inputs): Template {
  const conditions = new Map<string, Expression>()
  const early = { ...emptyTemplate(shape.locator), conditions }
  const evaluator = new Evaluator(early, inputs, (logicalId) => {
    throw new Misuse(`the resource ${logicalId} does not exist yet when this is worked out`)
  })
  const [written, absent] = [shape.entries(sections.get('conditions'), 'conditions'), new Set<string>()]
  const scope: Scope = {
    version,
    shape,
    parameters,
    conditions: written,
    resources,
    absent,
    facade: environment.facade,
    constant: (expression) => evaluator.resolve(expression),
  }
  const compiler = new ExpressionCompiler(scope)
  for (const [name, node] of written) conditions.set(name, compiler.test(node))
  checkConditions(conditions, (name, reason) => shape.locator.error(written.get(name)?.at ?? 0, reason))

  const tests = new Map<string, Expression>()
  for (const { logicalId, fields } of resources.values()) {
    const node = fields.get('condition')
    if (node && evaluator.truth(tests.set(logicalId, compiler.test(node)).get(logicalId)) === false)
      absent.add(logicalId)
  }
  const outputs = Array.from(shape.entries(sections.get('outputs'), 'outputs'), ([name, node]) =>
    compileOutput(name, node, compiler, scope),
  )
  if (environment.exposed) {
    const present = [...resources.values()].filter(({ logicalId }) => !absent.has(logicalId))
    outputs.push({ name: MEMBERS, at: 0, value: membersOf(present) })
  }
  const compiled = new Map(
    Array.from(resources, ([id, declared]) => [id, compileResource(declared, tests.get(id), compiler, scope)]),
  )
  return { ...early, resources: compiled, outputs }
}

export function readHot(root: MapNode, source: Source, locator: Locator): Document {
  const shape = new Shape(locator)
  const named = root.entries.get('heat_template_version')
  const version = versionNamed(nameOf(named))
  if (!version)
    throw locator.error(named?.at ?? 0, `heat_template_version must be one of ${Object.keys(VERSIONS).join(', ')}`)
  const isRecent = version >= WITH_CONDITIONS
  const sections = shape.entries(
    root,
    `a template of version ${version}`,
    isRecent ? [...SECTIONS, 'conditions'] : SECTIONS,
  )
  const environment = environmentOf(source)
  const defaults = defaultsOf(environment)

  const parameters = new Map<string, Parameter>()
  for (const [name, node] of shape.entries(sections.get('parameters'), 'parameters'))
    parameters.set(name, readParameter(name, node, shape, own(defaults, name)))
  checkGroups(sections.get('parameter_groups'), { shape, parameters })

  const written = shape.entries(sections.get('resources'), 'resources')
  checkResourceCount(written.size, locator, sections.get('resources')?.at ?? 0)
  const known = isRecent ? [...RESOURCE_FIELDS, 'condition', 'external_id'] : RESOURCE_FIELDS
  const resources = new Map(Array.from(written, ([id, node]) => [id, declare(id, node, shape, known, environment)]))
  return {
    dialect: 'hot',
    source,
    locator,
    description: nameOf(sections.get('description')),
    transforms: [],
    parameters,
    types: new Set(Array.from(resources.values(), ({ type }) => type)),
    compile: (inputs) => compile({ version, shape, sections, environment, parameters, resources }, inputs),
  }
}
