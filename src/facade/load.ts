import { Refusal } from '../model/errors.ts'
import type { Stack, StackState } from '../model/state.ts'
import { busy } from '../store/leases.ts'
import type { Workspace } from './workspace.ts'

export interface Loaded {
  readonly state: StackState
  /** Taking the lease at this epoch proves that the state is still as it was read. */
  readonly epoch: number
}

/** Reads a root stack that no live process is changing. */
export async function loadFree({ store }: Workspace, stack: Stack): Promise<Loaded> {
  if (stack.parentId !== undefined)
    throw new Refusal('wrong-status', `${stack.name} is a nested stack. Change it through its root stack.`)
  const { epoch, holder } = await store.leases.state(stack.id)
  if (holder) throw busy(stack.name, holder)
  const state = await store.stacks.tree(stack.id)
  if (!state) throw new Refusal('not-found', `There is no stack named ${stack.name}.`)
  return { state, epoch }
}

/** Reads a root stack that has no unfinished operation. */
export async function loadIdle(workspace: Workspace, stack: Stack): Promise<Loaded> {
  const loaded = await loadFree(workspace, stack)
  const { operation, name, status } = loaded.state.stack
  if (operation && (await workspace.store.leases.state(stack.id)).isHandedOver)
    throw busy(name, 'an operation that waits for a worker')
  if (operation)
    throw new Refusal(
      'wrong-status',
      `An operation on ${name} was interrupted at ${status}. Finish it first: anneal resume ${name}`,
    )
  return loaded
}

/** Reads a root stack even while it is being changed. No lease can be taken at the epoch that it gives. */
export async function loadAsItIs({ store }: Workspace, stack: Stack): Promise<Loaded> {
  const state = await store.stacks.tree(stack.id)
  if (!state) throw new Refusal('not-found', `There is no root stack named ${stack.name}.`)
  return { state, epoch: -1 }
}
