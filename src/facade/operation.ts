import type { Running } from '../engine/launch.ts'
import type { Stack, StackEvent, StackStatus } from '../model/state.ts'
import { type Json, masked } from '../model/value.ts'
import { outputValues } from '../plan/nested.ts'
import { stateFault } from '../store/open.ts'
import { notesOn, type Workspace } from './workspace.ts'

export interface OperationResult {
  readonly stack: string
  readonly status: StackStatus
  /** It reached what was asked. An update that rolled back did not; a rollback that was asked for did. */
  readonly succeeded: boolean
  /** The first failure. */
  readonly reason?: string
  readonly outputs: { readonly [name: string]: Json | undefined }
  /** Resources that could not be deleted in cleanup. They have left the stack, and still exist. */
  readonly abandoned: readonly { readonly logicalId: string; readonly reason: string }[]
  readonly notes: readonly string[]
}

/** An operation that has been durably begun. Iterate over it for its events, from the first. */
export interface StackOperation extends AsyncIterable<StackEvent> {
  /** Absent when there was nothing to do. */
  readonly id?: string
  readonly stackId: string
  /** Resolves when the operation ends, in success or not. It rejects only when this process could not go on. */
  readonly result: Promise<OperationResult>
  /** Stops it and rolls it back, unless its cleanup has begun. */
  cancel(): Promise<void>
}

function resultOf(stack: Stack, succeeded: boolean, failures: Stack['failures'] = []): OperationResult {
  const abandoned = stack.status.endsWith('_COMPLETE')
    ? failures.flatMap(({ logicalId, verb, reason }) => (logicalId && verb === 'DELETE' ? [{ logicalId, reason }] : []))
    : []
  return {
    stack: stack.name,
    status: stack.status,
    succeeded,
    reason: succeeded ? undefined : (stack.firstFailure ?? stack.reason),
    outputs: masked(outputValues(stack.outputs)),
    abandoned,
    notes: notesOn(stack.binding.target),
  }
}

export function nothingToDo(stack: Stack): StackOperation {
  return {
    stackId: stack.id,
    result: Promise.resolve(resultOf(stack, true)),
    cancel: async () => {},
    async *[Symbol.asyncIterator]() {},
  }
}

export function track(workspace: Workspace, running: Running, signal: AbortSignal | undefined): StackOperation {
  const { id, state } = running
  const { operation } = state.stack
  const cancel = () => workspace.store.messages.send(state.stack.id, id, { kind: 'cancel', rollback: true })
  const onAbort = () => void cancel().catch(() => {})
  signal?.addEventListener('abort', onAbort)
  if (signal?.aborted) onAbort()
  workspace.running.add(running)
  workspace.observe?.(running)

  const result = running.ended
    .then(
      (stack) => {
        const hasArrived = operation?.deleteFrom
          ? stack.status === 'DELETE_COMPLETE'
          : stack.status.endsWith('_COMPLETE') && (!stack.rolledBack || operation?.isRollback === true)
        return resultOf(stack, hasArrived, stack.failures)
      },
      (error: unknown) => Promise.reject(stateFault(error, workspace.location)),
    )
    .finally(() => {
      workspace.running.delete(running)
      signal?.removeEventListener('abort', onAbort)
    })
  result.catch(() => {})
  return { id, stackId: state.stack.id, result, cancel, [Symbol.asyncIterator]: () => running.events() }
}
