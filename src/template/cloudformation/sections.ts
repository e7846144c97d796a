import { didYouMean } from '../../model/suggest.ts'
import { Unknown } from '../../model/value.ts'
import { checkConditions } from '../conditions.ts'
import { type Expression, literal } from '../expression.ts'
import { unresolved } from '../graph.ts'
import type { Assertion, OutputTemplate, ResourceTemplate } from '../template.ts'
import { type Node, toJson } from '../tree.ts'
import { ExpressionCompiler, type Names } from './expressions.ts'
import { FORMAT_ERROR, type Shape } from './shape.ts'

const RESOURCE_FIELDS = [
  'Type',
  'Properties',
  'Condition',
  'DependsOn',
  'Metadata',
  'DeletionPolicy',
  'UpdateReplacePolicy',
  'UpdatePolicy',
  'CreationPolicy',
  'Description',
  'Version',
]

export function checkLogicalId(
  name: string,
  what: 'Resource' | 'Parameter' | 'Outputs',
  at: number,
  shape: Shape,
): void {
  if (/^[A-Za-z0-9]{1,255}$/.test(name)) return
  throw shape.locator.error(
    at,
    `the name ${JSON.stringify(name.slice(0, 60))} must be 1 to 255 letters and digits`,
    `${FORMAT_ERROR}${what} name ${name} is non alphanumeric.`,
  )
}

export function compileResource(
  logicalId: string,
  node: Node,
  names: Names,
  shape: Shape,
  doubt?: Unknown,
): ResourceTemplate {
  checkLogicalId(logicalId, 'Resource', node.at, shape)
  const compiler = new ExpressionCompiler(names, 'Resources')
  const fields = shape.entries(
    node,
    `resource ${logicalId}`,
    names.open ? undefined : RESOURCE_FIELDS,
    (key) => `Invalid template resource property '${key}'`,
  )
  const type = shape.text(fields.get('Type'), 'Type')
  if (!type)
    throw shape.locator.error(
      node.at,
      `resource ${logicalId} has no Type`,
      `${FORMAT_ERROR}[/Resources/${logicalId}] Every Resources object must contain a Type member.`,
    )
  if (names.parameters.has(logicalId)) {
    throw shape.locator.error(
      node.at,
      `${logicalId} names both a parameter and a resource`,
      `Template error: all parameters and resources must have unique names. The following name is duplicated: ${logicalId}`,
    )
  }

  const dependsOnNode = fields.get('DependsOn')
  const dependsOn = (
    dependsOnNode?.kind === 'list' ? dependsOnNode.items : dependsOnNode ? [dependsOnNode] : []
  ).flatMap((item) => {
    const name = compiler.name(
      item,
      'what DependsOn refers to',
      `${FORMAT_ERROR}DependsOn must be a string or list of strings.`,
    )
    if (names.resources.has(name)) return [{ logicalId: name, at: item.at }]
    if (names.open) return []
    throw shape.locator.error(
      item.at,
      `${logicalId} depends on ${name}, and there is no such resource.${didYouMean(name, names.resources.keys())}`,
      unresolved([name]),
    )
  })

  const part = (key: string) => {
    const value = fields.get(key)
    return value && compiler.compile(value)
  }
  const policy = (key: string) => {
    const value = fields.get(key)
    return value && compiler.withoutResources(value, key)
  }
  const conditionNode = fields.get('Condition')
  const condition =
    conditionNode && compiler.condition(conditionNode, (name) => `${FORMAT_ERROR}Condition ${name} is not defined.`)
  return {
    logicalId,
    type,
    at: node.at,
    condition: doubt ? literal(Unknown.named(`the items of ${doubt.text}`), node.at) : condition,
    properties: part('Properties') ?? { kind: 'map', entries: new Map(), at: node.at },
    metadata: part('Metadata'),
    dependsOn,
    deletionPolicy: policy('DeletionPolicy'),
    replacePolicy: policy('UpdateReplacePolicy'),
    updatePolicy: part('UpdatePolicy'),
    creationPolicy: part('CreationPolicy'),
  }
}

export function compileOutput(name: string, node: Node, names: Names, shape: Shape): OutputTemplate {
  checkLogicalId(name, 'Outputs', node.at, shape)
  const compiler = new ExpressionCompiler(names, 'Outputs')
  const fields = shape.entries(
    node,
    `output ${name}`,
    ['Value', 'Description', 'Condition', 'Export'],
    (key) => `Invalid outputs property : [${key}]`,
  )
  const [value, condition, exported] = [fields.get('Value'), fields.get('Condition'), fields.get('Export')]
  if (!value)
    throw shape.locator.error(
      node.at,
      `output ${name} has no Value`,
      `${FORMAT_ERROR}Every Outputs member must contain a Value object`,
    )
  const exportName = shape.entries(exported, `the Export of ${name}`, ['Name']).get('Name')
  if (exported && !exportName)
    throw shape.locator.error(
      exported.at,
      `the Export of ${name} has no Name`,
      `${FORMAT_ERROR}Output ${name} is malformed. The Name field of Export must be specified.`,
    )
  return {
    name,
    at: node.at,
    value: compiler.compile(value),
    description: shape.text(fields.get('Description'), 'Description'),
    condition: condition && compiler.condition(condition),
    exportName: exportName && compiler.withoutResources(exportName, 'the Name of an Export'),
  }
}

export function compileConditions(nodes: ReadonlyMap<string, Node>, names: Names): Map<string, Expression> {
  const compiler = new ExpressionCompiler(names, 'Conditions')
  const conditions = new Map(Array.from(nodes, ([name, node]) => [name, compiler.test(node)]))
  checkConditions(conditions, (name, reason) => names.locator.error(nodes.get(name)?.at ?? 0, reason))
  return conditions
}

export function compileMappings(node: Node | undefined, names: Names, shape: Shape): Expression | undefined {
  for (const [name, mapping] of shape.entries(node, 'Mappings')) {
    for (const [key, row] of shape.entries(mapping, `mapping ${name}`)) {
      if (row.kind !== 'map' && !names.open)
        throw shape.locator.error(
          row.at,
          `${name}.${key} must be a map, since a mapping has two levels of keys`,
          `${FORMAT_ERROR}Every Mappings member ${key} must be a map`,
        )
      for (const value of shape.entries(row, `${name}.${key}`).values()) {
        if (names.open || (value.kind === 'list' ? value.items : [value]).every((item) => item.kind === 'scalar'))
          continue
        throw shape.locator.error(
          value.at,
          'a value in Mappings must be text or a list of texts',
          `${FORMAT_ERROR}Every Mappings attribute must be a String or a List.`,
        )
      }
    }
  }
  const data = (part: Node): Expression =>
    part.kind === 'map'
      ? { kind: 'map', entries: new Map(Array.from(part.entries, ([key, value]) => [key, data(value)])), at: part.at }
      : literal(toJson(part), part.at)
  return node && data(node)
}

export function compileRules(node: Node | undefined, names: Names, shape: Shape): Assertion[] {
  const compiler = new ExpressionCompiler(names, 'Rules')
  return [...shape.entries(node, 'Rules')].flatMap(([rule, body]) => {
    const fields = shape.entries(body, `rule ${rule}`, ['RuleCondition', 'Assertions'])
    const [when, assertions] = [fields.get('RuleCondition'), fields.get('Assertions')]
    if (assertions?.kind !== 'list') throw shape.locator.error(body.at, `rule ${rule} needs a list of Assertions`)
    return assertions.items.map((item) => {
      const assertion = shape.entries(item, `an assertion of ${rule}`, ['Assert', 'AssertDescription'])
      const test = assertion.get('Assert')
      if (!test) throw shape.locator.error(item.at, `an assertion of ${rule} has no Assert`)
      return {
        rule,
        when: when && compiler.test(when),
        test: compiler.test(test),
        description: shape.text(assertion.get('AssertDescription'), 'AssertDescription'),
      }
    })
  })
}
