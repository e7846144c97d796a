import { type Explanation, explain } from '../catalog/explain.ts'
import { awsTypeNames } from '../catalog/index.ts'
import { InputError } from '../model/errors.ts'
import { didYouMean } from '../model/suggest.ts'
import { BUILTIN_TYPES } from '../providers/builtin/index.ts'
import { factsOf } from '../providers/registry.ts'
import type { ResourceType } from '../resource/handlers.ts'

/** What changing each property of a type does, or one property and those inside it. */
export async function explainType(
  type: string,
  property?: string,
  plugins: readonly ResourceType[] = [],
): Promise<Explanation> {
  const facts = await factsOf(type, plugins)
  if (facts) return explain(facts, property)
  const { localTypes } = await import('../providers/local/target.ts')
  const names = [
    ...[...plugins, ...localTypes('')].map((known) => known.type),
    ...Object.keys(BUILTIN_TYPES),
    ...awsTypeNames(),
  ]
  const ending = names.find((name) => name.toLowerCase().endsWith(`::${type.toLowerCase()}`))
  throw new InputError(`there is no type ${type}.${didYouMean(ending ?? type, names)}`)
}
