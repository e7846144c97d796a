import type { Source } from '../../model/source.ts'
import { own } from '../../model/value.ts'
import { Evaluator } from '../evaluate.ts'
import { Misuse } from '../expression.ts'
import { checkResourceCount } from '../limits.ts'
import type { Locator } from '../locator.ts'
import type { Document, Inputs, Parameter, Template } from '../template.ts'
import { isNull, type MapNode, type Node, nameOf, toJson } from '../tree.ts'
import { ExpressionCompiler, type Names } from './expressions.ts'
import { IncludeExpander } from './includes.ts'
import { LoopExpander } from './loops.ts'
import { readParameter } from './parameters.ts'
import { PSEUDO_PARAMETERS } from './pseudo.ts'
import {
  checkLogicalId,
  compileConditions,
  compileMappings,
  compileOutput,
  compileResource,
  compileRules,
} from './sections.ts'
import { FORMAT_ERROR, Shape } from './shape.ts'

const EXTENSIONS = 'AWS::LanguageExtensions'
const SECTIONS = [
  'AWSTemplateFormatVersion',
  // Heat's name for CloudFormation's format in YAML.
  'HeatTemplateFormatVersion',
  'Description',
  'Metadata',
  'Transform',
  'Parameters',
  'Rules',
  'Mappings',
  'Conditions',
  'Resources',
  'Outputs',
]

interface Header {
  readonly root: MapNode
  readonly shape: Shape
  readonly parameters: ReadonlyMap<string, Parameter>
  readonly transforms: readonly Node[]
  readonly hasIncludes: boolean
}

function compile({ root, shape, parameters, transforms, hasIncludes }: Header, inputs: Inputs): Template {
  const { locator } = shape
  // Loops, includes and computed names are evaluated against the sections that are compiled so far.
  const template: { -readonly [K in keyof Template]: Template[K] } = {
    locator,
    resources: new Map(),
    outputs: [],
    conditions: new Map(),
    assertions: [],
    macros: [],
    dynamicReferences: true,
    pseudo: (name, stack) => own(PSEUDO_PARAMETERS, name)?.(stack, name),
  }
  const evaluator = new Evaluator(template, inputs, (logicalId) => {
    throw new Misuse(`the resource ${logicalId} does not exist yet when this is worked out`)
  })
  const extended = transforms.some((transform) => nameOf(transform) === EXTENSIONS)
  let names: Names = {
    locator,
    parameters,
    resources: new Map(),
    conditions: new Map(),
    extended,
    open: false,
    constant: (expression) => evaluator.resolve(expression),
  }
  const valueOf = (node: Node) => names.constant(new ExpressionCompiler(names, 'Conditions').compile(node))

  const includes = new IncludeExpander(locator, inputs.lookup, valueOf)
  let sections = hasIncludes ? shape.entries(includes.expand(root), 'the template') : root.entries
  for (const transform of transforms) {
    const name = nameOf(transform)
    const snippet = name === undefined ? includes.snippet(transform) : undefined
    if (snippet) sections = new Map([...sections, ...shape.entries(snippet, 'an included template')])
    else if (name !== undefined && name !== EXTENSIONS) includes.macros.push({ name, at: transform.at })
  }
  template.macros = includes.macros
  names = { ...names, open: template.macros.length > 0 }
  if (!names.open)
    shape.entries(
      { ...root, entries: sections },
      'a template',
      SECTIONS,
      (key) => `Invalid template property or properties [${key}]`,
    )

  const loops = new LoopExpander(locator, valueOf)
  const section = (name: string) => {
    const node = sections.get(name)
    const entries = shape.entries(node && extended ? loops.expand(node) : node, name)
    const loop = [...entries].find(([key]) => key.startsWith('Fn::ForEach'))
    if (loop && !names.open)
      throw locator.error(loop[1].at, `Fn::ForEach needs "Transform: ${EXTENSIONS}" in the template`)
    return names.open ? new Map([...entries].filter(([key]) => !key.startsWith('Fn::'))) : entries
  }

  template.mappings = compileMappings(sections.get('Mappings'), names, shape)
  const conditions = section('Conditions')
  names = { ...names, conditions, resources: shape.entries(sections.get('Resources'), 'Resources') }
  template.conditions = compileConditions(conditions, names)
  template.assertions = compileRules(sections.get('Rules'), names, shape)

  const resources = section('Resources')
  const at = sections.get('Resources')?.at ?? root.at
  if (resources.size === 0 && !names.open)
    throw locator.error(
      at,
      'the template has no Resources',
      `${FORMAT_ERROR}At least one Resources member must be defined.`,
    )
  checkResourceCount(resources.size, locator, at)
  names = { ...names, resources }
  template.resources = new Map(
    Array.from(resources, ([id, node]) => [id, compileResource(id, node, names, shape, loops.undecided.get(id))]),
  )
  template.outputs = Array.from(section('Outputs'), ([name, node]) => compileOutput(name, node, names, shape))
  return template
}

function typesIn(resources: Node | undefined): string[] {
  if (resources?.kind !== 'map') return []
  return [...resources.entries.values()].flatMap((node) => {
    if (node.kind === 'list') return typesIn(node.items[2])
    return (node.kind === 'map' && nameOf(node.entries.get('Type'))) || []
  })
}

export function readCloudFormation(root: Node, source: Source, locator: Locator): Document {
  if (root.kind !== 'map') {
    const reason = isNull(root) ? 'the template is empty' : 'a template must be a map with a Resources section'
    throw locator.error(root.at, reason, `${FORMAT_ERROR}unsupported structure.`)
  }
  const shape = new Shape(locator)
  for (const [name, node] of root.entries) if (!isNull(node) && name !== 'Metadata') shape.refuseNulls(node, `/${name}`)
  const version = root.entries.get('AWSTemplateFormatVersion')
  if (version && nameOf(version) !== '2010-09-09') {
    throw locator.error(
      version.at,
      'AWSTemplateFormatVersion must be 2010-09-09',
      `${FORMAT_ERROR}${nameOf(version)} is not a supported value for AWSTemplateFormatVersion.`,
    )
  }

  const parameters = new Map<string, Parameter>()
  for (const [name, node] of shape.entries(root.entries.get('Parameters'), 'Parameters')) {
    checkLogicalId(name, 'Parameter', node.at, shape)
    parameters.set(name, readParameter(name, node, shape))
  }
  const transform = root.entries.get('Transform')
  const transforms = transform?.kind === 'list' ? transform.items : transform && !isNull(transform) ? [transform] : []
  const [description, metadata] = [root.entries.get('Description'), root.entries.get('Metadata')]
  const hasIncludes = /(Fn::|!)Transform/.test(source.text)
  return {
    dialect: 'cloudformation',
    source,
    locator,
    description: isNull(description) ? undefined : shape.text(description, 'Description'),
    metadata: metadata && toJson(metadata),
    transforms: transforms.map((node) => nameOf(node.kind === 'map' ? node.entries.get('Name') : node) ?? ''),
    parameters,
    types: new Set(typesIn(root.entries.get('Resources'))),
    compile: (inputs) => compile({ root, shape, parameters, transforms, hasIncludes }, inputs),
  }
}
