import { Refusal } from '../model/errors.ts'
import type { Protection } from '../model/state.ts'
import { readStackPolicy } from '../plan/stack-policy.ts'
import { findStack, type Workspace } from './workspace.ts'

/** Sets a stack's policy or its termination protection, and gives both as they then stand. */
export async function protect(workspace: Workspace, name: string, change: Protection): Promise<Protection> {
  if (change.stackPolicy !== undefined) readStackPolicy(change.stackPolicy)
  const stack = await findStack(workspace, name)
  if (stack.parentId !== undefined && change.terminationProtection !== undefined) {
    throw new Refusal(
      'wrong-status',
      `${stack.name} is a nested stack, and has the termination protection of its root stack.`,
    )
  }
  await workspace.store.stacks.protect(stack.id, change)
  return (await findStack(workspace, stack.id)).protection
}
