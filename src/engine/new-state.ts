import { randomUUID } from 'node:crypto'
import type { Stack, StackState } from '../model/state.ts'

/** A stack that nothing has happened to yet. */
export function newState(
  { name, tenant, dialect, binding, directory }: Pick<Stack, 'name' | 'tenant' | 'dialect' | 'binding' | 'directory'>,
  parent?: Stack,
): StackState {
  const { partition, region, account } = binding
  const id =
    dialect === 'hot'
      ? randomUUID()
      : `arn:${partition}:cloudformation:${region}:${account}:stack/${name}/${randomUUID()}`
  const stack: Stack = {
    id,
    name,
    tenant,
    rootId: parent?.rootId ?? id,
    parentId: parent?.id,
    dialect,
    binding,
    directory,
    status: 'REVIEW_IN_PROGRESS',
    createdAt: Date.now(),
    version: 0,
    lastVersion: 0,
    outputs: [],
    verb: 'CREATE',
    rolledBack: false,
    failures: [],
  }
  return { stack, instances: new Map(), versions: new Map(), children: new Map() }
}
