import { randomUUID } from 'node:crypto'
import { Refusal } from '../model/errors.ts'
import type { Plan } from '../plan/plan.ts'
import { type ApplyOptions, apply, checkApplicable, hasWork } from './apply.ts'
import type { StackOperation } from './operation.ts'
import { type Proposal, propose, type StackRequest } from './propose.ts'
import { Recent } from './recent.ts'
import { type Review, reviewOf } from './review.ts'
import type { Workspace } from './workspace.ts'

export interface OpenReview extends Review {
  readonly id: string
  /** An update can have work without changing a resource: a new description is recorded, say. */
  readonly hasWork: boolean
}

const MOST_OPEN = 16

/** Keeps the plans that people are looking at, so that an approval runs the very plan that was shown. */
export class Approvals {
  readonly #workspace: Workspace
  readonly #open = new Recent<Proposal>(MOST_OPEN)

  constructor(workspace: Workspace) {
    this.#workspace = workspace
  }

  async review(request: StackRequest): Promise<OpenReview> {
    const proposal = await propose(this.#workspace, request)
    const [fault] = proposal.lateFaults
    if (fault) throw fault
    const id = randomUUID()
    this.#open.set(id, proposal)
    return { id, hasWork: hasWork(proposal), ...reviewOf(proposal.plan, proposal.detail) }
  }

  planOf(id: string): Plan | undefined {
    return this.#open.get(id)?.plan
  }

  /** A plan runs once, and only on the stack as it was planned against. */
  async approve(id: string, options: ApplyOptions): Promise<StackOperation> {
    const proposal = this.#open.get(id)
    if (!proposal) throw new Refusal('stale-plan', 'This plan has been run already, or is no longer kept. Plan again.')
    checkApplicable(proposal, options)
    this.#open.delete(id)
    if (hasWork(proposal)) await proposal.upload()
    return apply(this.#workspace, proposal, options)
  }
}
