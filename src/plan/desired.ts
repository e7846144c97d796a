import type { Desired, Output, RemovalPolicy, Tags } from '../model/state.ts'
import { didYouMean } from '../model/suggest.ts'
import { hasSecret, hasUnknown, isMap, isScalar, own, type Props, reveal, Unknown } from '../model/value.ts'
import { conform, type Path } from '../resource/conform.ts'
import type { Facts } from '../resource/facts.ts'
import type { Evaluator } from '../template/evaluate.ts'
import type { Expression } from '../template/expression.ts'
import type { ResourceTemplate } from '../template/template.ts'
import { compare } from './compare.ts'
import { withPlaces } from './local-paths.ts'
import type { Obstacle } from './plan.ts'

const DELETION_POLICIES: readonly RemovalPolicy[] = ['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot']
const REPLACE_POLICIES: readonly RemovalPolicy[] = ['Delete', 'Retain', 'Snapshot']

/** The innermost expression that gives the value at a path. */
export function expressionAt(expression: Expression, path: Path): Expression {
  const [step, ...rest] = path
  // An item that may be left out moves the ones after it, so the index no longer says which one is meant.
  const isCounted =
    expression.kind === 'list' &&
    expression.items.every((item) => item.kind !== 'if' && (item.kind !== 'literal' || item.value !== undefined))
  const inner =
    typeof step === 'number'
      ? isCounted
        ? expression.items[step]
        : undefined
      : expression.kind === 'map' && step !== undefined
        ? expression.entries.get(step)
        : undefined
  return inner ? expressionAt(inner, rest) : expression
}

function mapOf(evaluator: Evaluator, expression: Expression | undefined, what: string): Props | undefined {
  const value = evaluator.resolve(expression)
  if (!expression || value === undefined || value === null || isMap(value)) return isMap(value) ? value : undefined
  const choice = value instanceof Unknown ? value.choice : undefined
  const [whenTrue = {}, whenFalse = {}] = [choice?.whenTrue, choice?.whenFalse]
  if (choice && value instanceof Unknown && isMap(whenTrue) && isMap(whenFalse)) {
    const keys = Object.keys({ ...whenTrue, ...whenFalse })
    return Object.fromEntries(
      keys.map((key) => [
        key,
        Unknown.named(`${key} of ${value.text}`, {
          choice: { ...choice, whenTrue: whenTrue[key], whenFalse: whenFalse[key] },
        }),
      ]),
    )
  }
  if (value instanceof Unknown) return { [UNREADABLE]: value }
  throw evaluator.template.locator.error(expression.at, `${what} must be a map`)
}

/** Stands for all the keys of a map that a macro makes. */
const UNREADABLE = '*'

function policyOf(
  evaluator: Evaluator,
  expression: Expression | undefined,
  what: string,
  allowed: readonly RemovalPolicy[],
): RemovalPolicy | undefined {
  const value = evaluator.resolve(expression)
  if (!expression || value === undefined) return undefined
  // A policy that cannot be decided counts as the one that loses most.
  if (value instanceof Unknown) return 'Delete'
  const policy = allowed.find((name) => name === value)
  if (policy) return policy
  const hint = typeof value === 'string' ? didYouMean(value, allowed) : ''
  throw evaluator.template.locator.error(
    expression.at,
    `${what} must be one of ${allowed.join(', ')}.${hint}`,
    `Template format error: Unsupported ${what}: ${JSON.stringify(value)}`,
  )
}

/** The properties that are written out at their default. */
function spelledDefaults({ properties }: Facts, given: Props): string[] | undefined {
  const keys = Object.keys(given).filter((key) => compare(own(properties, key)?.default, given[key]) === 'same')
  return keys.length > 0 ? keys.sort() : undefined
}

/** Resolves one resource of a template, and checks it against its type. */
export function desiredOf(
  evaluator: Evaluator,
  resource: ResourceTemplate,
  facts: Facts,
  tags: Tags,
): { desired: Desired; obstacles: Obstacle[] } {
  const placed = withPlaces(evaluator, resource, mapOf(evaluator, resource.properties, 'Properties') ?? {})
  const given = placed.props
  const { props, problems } = UNREADABLE in given ? { props: given, problems: [] } : conform(facts, given)
  const desired: Desired = {
    props,
    tags: facts.taggable && Object.keys(tags).length > 0 ? tags : undefined,
    metadata: evaluator.resolve(resource.metadata),
    deletionPolicy: policyOf(evaluator, resource.deletionPolicy, 'DeletionPolicy', DELETION_POLICIES),
    replacePolicy: policyOf(evaluator, resource.replacePolicy, 'UpdateReplacePolicy', REPLACE_POLICIES),
    updatePolicy: mapOf(evaluator, resource.updatePolicy, 'UpdatePolicy'),
    creationPolicy: mapOf(evaluator, resource.creationPolicy, 'CreationPolicy'),
    wording: resource.wording && { ...resource.wording, defaults: spelledDefaults(facts, given) },
  }

  const obstacles: Obstacle[] = []
  const invalid = (expression: Expression | undefined, message: string) => {
    const { file, line } = evaluator.template.locator.position(expression?.at ?? resource.at)
    obstacles.push({ kind: 'invalid-property', message: `${message} (${file}:${line})` })
  }
  for (const { path, message } of [...placed.problems, ...problems])
    invalid(expressionAt(resource.properties, path), message)
  for (const key of ['updatePolicy', 'creationPolicy'] as const) {
    for (const name of Object.keys(desired[key] ?? {})) {
      if (facts.policies?.some((policy) => policy === name || policy === UNREADABLE) || name === UNREADABLE) continue
      invalid(
        resource[key],
        `${facts.type} does not support the policy ${name}.${didYouMean(name, facts.policies ?? [])}`,
      )
    }
  }
  const { updatePolicy } = desired
  const policyFault =
    updatePolicy && !hasUnknown(updatePolicy) && facts.checkUpdatePolicy?.(reveal(updatePolicy), props)
  if (policyFault) invalid(resource.updatePolicy, policyFault)
  if (desired.deletionPolicy === 'Snapshot' && !facts.snapshots)
    invalid(resource.deletionPolicy, `${facts.type} cannot be kept as a snapshot.`)
  return { desired, obstacles }
}

export function outputsOf(evaluator: Evaluator): Output[] {
  return evaluator.template.outputs.flatMap(({ name, description, condition, at, ...parts }) => {
    const value = evaluator.truth(condition) === false ? undefined : evaluator.resolve(parts.value)
    if (value === undefined) return []
    const exportName = evaluator.resolve(parts.exportName)
    if (
      exportName !== undefined &&
      (hasSecret(exportName) || (!isScalar(exportName) && !(exportName instanceof Unknown)))
    ) {
      throw evaluator.template.locator.error(at, `the Export name of ${name} must be text, and not secret`)
    }
    return [
      {
        name,
        value,
        description,
        exportName: isScalar(exportName) || exportName instanceof Unknown ? String(exportName) : undefined,
      },
    ]
  })
}
