import { Outside, pendingAnswer } from '../engine/outside.ts'
import { isUrl, type Source } from '../model/source.ts'
import type { LookupKind } from '../model/stack-context.ts'
import type { Definition } from '../model/state.ts'
import { NOWHERE } from '../plan/offline/imagine.ts'
import { inertFacts, planDefinition } from '../plan/planner.ts'
import { factsOf, type Registry, type TargetName } from '../providers/registry.ts'
import type { Document } from '../template/template.ts'
import { readDocument } from './workspace.ts'

/** The target that a new stack's types ask for, those of its nested templates included. */
export async function chooseTarget(
  registry: Registry,
  definition: Definition,
  folder: string | undefined,
  read: (source: Source) => Document,
): Promise<TargetName> {
  const { types } = read(definition.source)
  const plain = registry.targetFor(types)
  if (plain) return plain
  const mayNest =
    types.size === 0 || (await Promise.all(Array.from(types, (type) => factsOf(type)))).some((facts) => facts?.nesting)
  if (!mayNest) return 'local'

  const seen = new Set<string>()
  let readsS3 = false
  const type = (name: string) => factsOf(name).finally(() => seen.add(name))
  const lookup = async (kind: LookupKind, key: string) => {
    readsS3 ||= kind === 'document' && isUrl(key)
    return kind === 'document' && !isUrl(key) ? readDocument(folder, key) : pendingAnswer(kind, key)
  }
  const world = new Outside({ read, type, lookup })
  await world.settle(() =>
    planDefinition(
      definition,
      NOWHERE,
      { world, lookupBefore: pendingAnswer, strangerType: inertFacts, exports: new Map() },
      { state: undefined, prefix: '' },
    ),
  )
  return registry.targetFor(seen) ?? (readsS3 ? 'aws' : 'local')
}
