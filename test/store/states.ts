import { randomUUID } from 'node:crypto'
import { newState } from '../../src/engine/new-state.ts'
import { closeWorkspace, openWorkspace } from '../../src/facade/anneal.ts'
import { Batch } from '../../src/store/batch.ts'
import { newKey } from '../../src/store/keyring.ts'
import { project } from '../support/project.ts'
import { AWS_ENV } from '../support/server.ts'

/** A project on an empty state: the database at `url`, or else a folder. */
export function projectOn(url, more = {}) {
  const scratch = project({ ...AWS_ENV, ANNEAL_KEY: newKey(), ...(url && { ANNEAL_STATE: url }), ...more })
  scratch.env.XDG_STATE_HOME = scratch.path('home')
  const options = { state: scratch.env.ANNEAL_STATE, key: scratch.env.ANNEAL_KEY }
  return {
    ...scratch,
    open: (others) => scratch.open({ ...options, ...others }),
    /** A connection of its own, as another process would have. */
    async store() {
      const workspace = await openWorkspace(options)
      scratch.defer(() => closeWorkspace(workspace))
      return workspace.store
    },
  }
}

const binding = { target: 'sandbox', partition: 'aws', region: 'us-east-1', account: '1' }

export const newStack = (name, more) => ({
  ...newState({ name, tenant: '', dialect: 'cloudformation', binding, directory: '/' }).stack,
  ...more,
})

export function batchOf(stack, reasons = [], more = {}) {
  const batch = Object.assign(new Batch(), more)
  batch.stacks.set(stack.id, stack)
  const event = { time: Date.now(), stackId: stack.id, stackName: stack.name, path: '', status: stack.status }
  batch.events.push(...reasons.map((reason) => ({ ...event, id: randomUUID(), reason })))
  return batch
}

/** Stores a new stack, and keeps its lease. */
export async function held(store, name, more) {
  const stack = newStack(name, more)
  const lease = await store.leases.acquire(stack.id, name, 0)
  await store.commit(lease, batchOf(stack))
  return { stack, lease }
}

export const fulfilled = async (promises) =>
  (await Promise.allSettled(promises)).filter(({ status }) => status === 'fulfilled').map(({ value }) => value)
