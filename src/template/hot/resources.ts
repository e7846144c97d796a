import { didYouMean } from '../../model/suggest.ts'
import { type Expression, type Intrinsic, literal, Misuse } from '../expression.ts'
import type { ResourceTemplate } from '../template.ts'
import { isNull, type Node } from '../tree.ts'
import type { ExpressionCompiler, Scope } from './expressions.ts'
import { implementationOf } from './implementation.ts'
import type { Referent } from './references.ts'

/** A resource, read as far as its type. */
export interface Declared extends Referent {
  readonly at: number
  readonly fields: ReadonlyMap<string, Node>
  readonly written: string
  /** The type or template that the environment maps it to. */
  readonly resolved: string
}

const deletionPolicy: Intrinsic = {
  name: 'deletion_policy',
  apply([word]) {
    const policy = ['Delete', 'Retain', 'Snapshot'].find((name) => name === word || name.toLowerCase() === word)
    if (!policy) throw new Misuse('must be Delete, Retain or Snapshot')
    return policy
  },
}

export function compileResource(
  { logicalId, at, fields, written, resolved, type }: Declared,
  condition: Expression | undefined,
  compiler: ExpressionCompiler,
  { shape, resources, absent }: Scope,
): ResourceTemplate {
  const part = (key: string) => {
    const node = fields.get(key)
    return node && !isNull(node) ? compiler.compile(node) : undefined
  }
  const listed = fields.get('depends_on')
  const dependsOn = (listed?.kind === 'list' ? listed.items : listed && !isNull(listed) ? [listed] : []).map((item) => {
    const name = shape.text(item, 'what depends_on refers to') ?? ''
    if (resources.has(name)) return { logicalId: name, at: item.at }
    const hint = didYouMean(name, resources.keys())
    throw shape.locator.error(item.at, `${logicalId} depends on ${name}, and there is no such resource.${hint}`)
  })
  const [externalId, policy] = [part('external_id'), part('deletion_policy')]
  if (externalId) {
    if (listed) throw shape.locator.error(listed.at, `${logicalId} has an external_id, so it cannot depend on anything`)
    const properties: Expression = { kind: 'map', entries: new Map([['external_id', externalId]]), at }
    return {
      logicalId,
      type,
      at,
      condition,
      properties,
      dependsOn,
      deletionPolicy: literal('Retain', at),
      wording: { type: written },
    }
  }
  return {
    logicalId,
    at,
    condition,
    ...implementationOf(resolved, part('properties') ?? { kind: 'map', entries: new Map(), at }),
    metadata: part('metadata'),
    dependsOn: dependsOn.filter((dependency) => !absent.has(dependency.logicalId)),
    deletionPolicy: policy && { kind: 'call', fn: deletionPolicy, args: [policy], at: policy.at },
    updatePolicy: part('update_policy'),
    wording: {
      type: written === type ? undefined : written,
      depends_on: dependsOn.length > 0 ? dependsOn.map((dependency) => dependency.logicalId).sort() : undefined,
    },
  }
}
