import { begin } from '../../facade/apply.ts'
import { checkStack } from '../../facade/health.ts'
import * as operate from '../../facade/operate.ts'
import { checkStackName, type Proposal, propose } from '../../facade/propose.ts'
import { shownVersion } from '../../facade/standing.ts'
import { Refusal } from '../../model/errors.ts'
import type { Stack } from '../../model/state.ts'
import { IMMUTABLE } from '../../plan/guards.ts'
import type { StackPlan } from '../../plan/stack-plan.ts'
import { wasOvertaken } from '../../store/leases.ts'
import { type Answer, type Call, flagOf, stackNamed, urlOf } from './call.ts'
import { badRequest, HeatError, notFound, notSupported } from './errors.ts'
import { previewOfCreate, previewOfUpdate } from './preview.ts'
import { requestOf } from './request.ts'
import { stackStatusOf } from './statuses.ts'

// The requests that change a stack.

const DEFAULT_TIMEOUT_MINUTES = 60
/** How often an update tries to take the stack from others that want it too. */
const MOST_TRIES = 5

/** Throws what is wrong with the request itself. What cannot be done to a resource fails the update, as in Heat. */
export function checkValid({ obstacles, lateFaults }: StackPlan): void {
  if (lateFaults[0]) throw lateFaults[0]
  for (const { kind, logicalId, message, official = '' } of obstacles) {
    const [, type] = /Unrecognized resource types: \[(.*)\]/.exec(official) ?? []
    if (type) throw new HeatError(400, 'StackValidationFailed', `The Resource Type (${type}) could not be found.`)
    if (official.startsWith(IMMUTABLE)) throw new HeatError(400, 'ImmutableParameterModified', official)
    if (kind === 'invalid-property' || kind === 'type-change')
      throw new HeatError(400, 'StackValidationFailed', `Property error: resources.${logicalId}: ${message}`)
  }
}

function start({ workspace, body }: Call, proposal: Proposal, action: 'create' | 'update') {
  const isDisabled = flagOf('disable_rollback', body.disable_rollback) ?? proposal.state.stack.rollbackDisabled ?? true
  const timeoutMs = (proposal.definition.settings.timeoutMinutes || DEFAULT_TIMEOUT_MINUTES) * 60_000
  const options = { rollback: !isDisabled, timeoutMs, touchNested: true }
  return begin(workspace, { ...proposal, plan: { ...proposal.plan, action } }, options)
}

async function proposeCreate(call: Call): Promise<Proposal> {
  const { workspace, body, target } = call
  const name = body.stack_name
  if (typeof name !== 'string') throw badRequest('No stack name specified')
  checkStackName(name)
  const exists = () => new HeatError(409, 'StackExists', `The Stack (${name}) already exists.`)
  if (await workspace.store.stacks.find(workspace.tenant, name)) throw exists()
  const { request, answers } = requestOf(body, name)
  const proposal = await propose(workspace, { ...request, target }, answers)
  if (proposal.epoch > 0) throw exists()
  checkValid(proposal.detail)
  return proposal
}

export async function createStack(call: Call): Promise<Answer> {
  const proposal = await proposeCreate(call)
  await start(call, proposal, 'create')
  const { stack } = proposal.state
  return [201, { stack: { id: stack.id, links: [{ href: urlOf(call, stack), rel: 'self' }] } }]
}

export async function previewCreate(call: Call): Promise<Answer> {
  return [200, { stack: previewOfCreate(call, await proposeCreate(call)) }]
}

/** Plans an update against the stack as it stands, even while another is under way. */
async function updatePlanner(call: Call, stack: Stack): Promise<(whileBusy: boolean) => Promise<Proposal>> {
  const { workspace, body, method } = call
  if (stack.deletedAt !== undefined) throw notFound('Stack', stack.name)
  if (stack.status === 'DELETE_IN_PROGRESS') throw notSupported('Updating a stack when it is deleting')
  flagOf('disable_rollback', body.disable_rollback)
  const { request, answers } = requestOf(
    body,
    stack.id,
    method === 'PATCH' ? await shownVersion(workspace, stack) : undefined,
  )
  return async (whileBusy) => {
    const proposal = await propose(workspace, { ...request, whileBusy }, answers)
    checkValid(proposal.detail)
    return proposal
  }
}

export async function previewUpdate(call: Call, stack: Stack): Promise<Answer> {
  return [200, previewOfUpdate(call, await (await updatePlanner(call, stack))(true))]
}

/** Stops an operation where it stands, if it can still be stopped. */
async function stop({ workspace }: Call, stack: Stack, thenDelete = false): Promise<void> {
  await operate.cancel(workspace, stack.id, { rollback: false, thenDelete }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error
  })
}

export async function updateStack(call: Call, found: Stack): Promise<Answer> {
  const plan = await updatePlanner(call, found)
  for (let [stack, tries] = [found, 1]; ; tries++) {
    try {
      if (stack.operation) {
        // A request that is going to be refused must not stop the update that is running.
        await plan(true)
        await stop(call, stack)
        await operate.waitUntilIdle(call.workspace, stack.id)
      }
      await start(call, await plan(false), 'update')
      return [202]
    } catch (error) {
      if (!wasOvertaken(error) || tries === MOST_TRIES) throw error
      stack = await stackNamed(call, stack.id)
    }
  }
}

export async function deleteStack(call: Call, stack: Stack): Promise<Answer> {
  const { workspace } = call
  if (stack.deletedAt !== undefined) throw notFound('Stack', stack.name)
  if (stack.status === 'DELETE_IN_PROGRESS') return [204]
  const { protection } = (await workspace.store.stacks.find(workspace.tenant, stack.id)) ?? {}
  if (!stack.operation || protection?.terminationProtection) {
    await operate.deleteStack(workspace, stack.id)
    return [204]
  }
  await stop(call, stack, true)
  // The operation may have been too far on to hear of this.
  const deleteIfLeft = async () => {
    await operate.waitUntilIdle(workspace, stack.id)
    if ((await stackNamed(call, stack.id)).verb !== 'DELETE') await operate.deleteStack(workspace, stack.id)
  }
  deleteIfLeft().catch((error: unknown) => call.onFault(stack.name, error))
  return [204]
}

export async function act(call: Call, stack: Stack): Promise<Answer> {
  const [action, ...others] = Object.keys(call.body)
  if (action === undefined || others.length > 0) throw badRequest('Give exactly one action.')
  if (action === 'check') await checkStack(call.workspace, stack)
  else if (action === 'cancel_update' || action === 'cancel_without_rollback') {
    const rollback = action === 'cancel_update'
    if (stack.status !== 'UPDATE_IN_PROGRESS' && (rollback || stack.status !== 'CREATE_IN_PROGRESS'))
      throw notSupported(`Cancelling update when stack is ${stackStatusOf(stack).status}`)
    await operate.cancel(call.workspace, stack.id, { rollback })
    // One that waits for a new token would not hear of it otherwise.
    await operate.resume(call.workspace, stack.id).catch((error: unknown) => {
      if (!wasOvertaken(error)) throw error
    })
  } else throw notSupported(`The action ${action}`)
  return [200]
}
