import { randomUUID } from 'node:crypto'
import { answerKey } from '../engine/outside.ts'
import { inputsOf, USER_INITIATED } from '../engine/phases.ts'
import type { Definition, OperationOptions, Stack } from '../model/state.ts'
import { mapValues, own, type Props, reveal, type Value } from '../model/value.ts'
import { Batch } from '../store/batch.ts'
import { allowancesFor } from './apply.ts'
import { type Proposal, propose, type StackRequest } from './propose.ts'
import type { Workspace } from './workspace.ts'

/** A plan that is kept, to be carried out later. `Review` is whatever its maker wants to show of it. */
export interface ChangeSet<Review> {
  readonly id: string
  readonly name: string
  readonly stackId: string
  readonly stackName: string
  readonly createdAt: number
  /** The stack's last operation when this was made. After another, it is obsolete. */
  readonly basis: string | undefined
  readonly definition: Definition
  readonly inputs: NonNullable<Stack['inputs']>
  readonly answers: Props
  readonly approved: OperationOptions['approved']
  /** The operation that carries it out. */
  readonly operationId?: string
  readonly review: Review
}

/** Makes the stack of a proposal visible before anything has been done to it. */
export async function openForReview({ store }: Workspace, { state }: Proposal): Promise<void> {
  const { id, name, status } = state.stack
  const batch = new Batch()
  batch.stacks.set(id, { ...state.stack, reason: USER_INITIATED })
  batch.events.push({
    id: randomUUID(),
    time: Date.now(),
    stackId: id,
    stackName: name,
    path: '',
    physicalId: id,
    status,
    reason: USER_INITIATED,
  })
  batch.closing = {}
  await store.commit(await store.leases.acquire(id, name), batch)
}

export function changeSetOf<Review>(proposal: Proposal, id: string, name: string, review: Review): ChangeSet<Review> {
  const { state, definition } = proposal
  // An import is read when the change set is executed, and all else when it is made.
  const answers = mapValues(proposal.answers, (value: Value, key) =>
    key.startsWith(answerKey('export', '')) ? undefined : value,
  )
  const { id: stackId, name: stackName, operationId: basis } = state.stack
  return {
    id,
    name,
    stackId,
    stackName,
    createdAt: Date.now(),
    basis,
    definition,
    inputs: inputsOf(definition, answers),
    answers,
    approved: allowancesFor(proposal),
    review,
  }
}

/** Plans a change set's definition again, against the stack as it is now. */
export function proposeAgain(
  workspace: Workspace,
  { id, stackId, definition, answers }: ChangeSet<unknown>,
  more?: Partial<StackRequest>,
): Promise<Proposal> {
  const { source, given, tags, settings } = definition
  const parameters = Object.fromEntries(given.map((name) => [name, reveal(own(definition.parameters, name) ?? '')]))
  return propose(
    workspace,
    {
      stack: stackId,
      template: source,
      parameters,
      keepParameters: false,
      tags,
      settings: { ...settings, changeSetId: id },
      ...more,
    },
    answers,
  )
}

/** The change sets of one tenant. A name leads to the latest change set that was given it. */
export class ChangeSets<Review> {
  readonly #byId
  readonly #byName

  constructor({ store, tenant }: Workspace) {
    this.#byId = store.records<ChangeSet<Review>>(`change sets of ${tenant}`)
    this.#byName = store.records<string>(`change set names of ${tenant}`)
  }

  get(id: string): Promise<ChangeSet<Review> | undefined> {
    return this.#byId.get(id)
  }

  async named(stackId: string, name: string): Promise<ChangeSet<Review> | undefined> {
    const id = await this.#byName.get(`${stackId} ${name}`)
    return id === undefined ? undefined : this.get(id)
  }

  async of(stackId: string): Promise<ChangeSet<Review>[]> {
    const found = await Promise.all((await this.#byName.list(`${stackId} `)).map((id) => this.get(id)))
    return found.filter((changeSet) => changeSet !== undefined).sort((a, b) => a.createdAt - b.createdAt)
  }

  async put(changeSet: ChangeSet<Review>): Promise<void> {
    await Promise.all([
      this.#byId.put(changeSet.id, changeSet),
      this.#byName.put(`${changeSet.stackId} ${changeSet.name}`, changeSet.id),
    ])
  }

  /** Of stacks that are being forgotten, whose names go with them. */
  async deleteAllOf(stackIds: ReadonlySet<string>): Promise<void> {
    const theirs = (await this.#byId.list()).filter(({ stackId }) => stackIds.has(stackId))
    await Promise.all(theirs.map(({ id }) => this.#byId.delete(id)))
  }

  async freeName({ id, stackId, name }: ChangeSet<Review>): Promise<void> {
    const key = `${stackId} ${name}`
    if ((await this.#byName.get(key)) === id) await this.#byName.delete(key)
  }

  async delete(changeSet: ChangeSet<Review>): Promise<void> {
    await Promise.all([this.#byId.delete(changeSet.id), this.freeName(changeSet)])
  }
}
