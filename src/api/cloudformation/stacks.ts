import type * as Aws from '@aws-sdk/client-cloudformation'
import { begin } from '../../facade/apply.ts'
import * as operate from '../../facade/operate.ts'
import type { StackOperation } from '../../facade/operation.ts'
import { type Proposal, propose } from '../../facade/propose.ts'
import { protect } from '../../facade/protect.ts'
import { Refusal } from '../../model/errors.ts'
import type { OperationOptions, Stack, StackStatus } from '../../model/state.ts'
import { hasChanges } from '../../plan/stack-plan.ts'
import { readStackPolicy } from '../../plan/stack-policy.ts'
import { type Api, action, cannotBeUpdated, lookUp, NAME_OR_ID, STACK_NAME, stackNamed, TOKEN } from './action.ts'
import { ApiError, invalid } from './errors.ts'
import type { Input } from './query.ts'
import {
  bodyOrUrl,
  checkProposal,
  configDisablesRollback,
  earlyFailures,
  REQUEST_FIELDS,
  requestOf,
} from './request.ts'

// The actions that change a stack.

const STABLE: readonly StackStatus[] = [
  'CREATE_COMPLETE',
  'UPDATE_COMPLETE',
  'UPDATE_ROLLBACK_COMPLETE',
  'IMPORT_COMPLETE',
  'IMPORT_ROLLBACK_COMPLETE',
]
const PAUSED: readonly StackStatus[] = ['CREATE_FAILED', 'UPDATE_FAILED']

type Started = { StackId: string; OperationId: string | undefined }
const started = ({ stackId, id }: StackOperation): Started => ({ StackId: stackId, OperationId: id })

export function checkUpdatable(stack: Stack, mayBePaused: boolean): void {
  if (PAUSED.includes(stack.status) && !mayBePaused) {
    throw invalid(
      `This stack is currently in a non-terminal [${stack.status}] state. To update the stack from this state, please use the disable-rollback parameter with update-stack API. To rollback to the last known good state, use the rollback-stack API`,
    )
  }
  if (!STABLE.includes(stack.status) && !PAUSED.includes(stack.status)) throw cannotBeUpdated(stack)
}

/** Of two requests that race, the loser is told what it would have been told a moment later. */
export async function unlessOvertaken<T>(api: Api, name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    if (error.code === 'already-exists') throw new ApiError('AlreadyExistsException', `Stack [${name}] already exists`)
    const stack = error.code === 'busy' || error.code === 'stale-plan' ? await lookUp(api, name) : undefined
    throw stack
      ? cannotBeUpdated({
          ...stack,
          status: stack.status.endsWith('_IN_PROGRESS') ? stack.status : 'UPDATE_IN_PROGRESS',
        })
      : error
  }
}

/** The answer that a request with this token was given before. A token belongs to one kind of request. */
export async function earlierAnswer(
  { workspace }: Api,
  stack: Stack | undefined,
  token: string | undefined,
  kind: RegExp,
): Promise<Started | undefined> {
  const event = stack && token !== undefined ? await workspace.store.stacks.firstEventWith(stack.id, token) : undefined
  if (event && !kind.test(event.status))
    throw new ApiError('TokenAlreadyExistsException', `A request with the client token ${token} already exists`)
  return event && { StackId: event.stackId, OperationId: event.operationId }
}

export interface Manner {
  readonly onFailure: Aws.OnFailure
  readonly validates: boolean
  readonly retainExceptOnCreate: boolean | undefined
}

export function optionsOf(
  proposal: Proposal,
  { onFailure, validates, retainExceptOnCreate }: Manner,
): OperationOptions {
  const minutes = proposal.plan.action === 'create' ? proposal.definition.settings.timeoutMinutes : undefined
  return {
    rollback: onFailure !== 'DO_NOTHING',
    deleteOnFailure: onFailure === 'DELETE',
    forbidReplacement: onFailure === 'DO_NOTHING',
    failWith: earlyFailures(proposal, validates),
    timeoutMs: minutes && minutes * 60_000,
    touchNested: true,
    retainExceptOnCreate,
  }
}

async function policyOf(
  api: Api,
  input: Input<Pick<Aws.UpdateStackInput, 'StackPolicyBody' | 'StackPolicyURL'>>,
): Promise<string | undefined> {
  const text = await bodyOrUrl(api, 'StackPolicy', input.text('StackPolicyBody'), input.text('StackPolicyURL'))
  if (text !== undefined) readStackPolicy(text)
  return text
}

const DIRECT_FIELDS = [
  ...REQUEST_FIELDS,
  'DisableRollback',
  'StackPolicyBody',
  'StackPolicyURL',
  'ClientRequestToken',
  'RetainExceptOnCreate',
] as const

export const CreateStack = action<Aws.CreateStackInput & { UsePreviousTemplate?: boolean }, Aws.CreateStackOutput>(
  [...DIRECT_FIELDS, 'OnFailure', 'TimeoutInMinutes', 'EnableTerminationProtection'],
  async (api, input) => {
    const [name, clientToken] = [input.required('StackName', STACK_NAME), input.text('ClientRequestToken', TOKEN)]
    if (name.length > 128) throw invalid('A stack name is at most 128 characters long')
    if (input.has('OnFailure') && input.has('DisableRollback'))
      throw invalid('You cannot specify both DisableRollback and OnFailure')
    const isDisabled = configDisablesRollback(input) ?? input.flag('DisableRollback')
    const onFailure =
      input.choice('OnFailure', ['DO_NOTHING', 'ROLLBACK', 'DELETE']) ?? (isDisabled ? 'DO_NOTHING' : 'ROLLBACK')
    const existing = await api.workspace.store.stacks.find(api.workspace.tenant, name)
    const earlier = await earlierAnswer(api, existing, clientToken, /^CREATE/)
    if (earlier) return earlier

    return unlessOvertaken(api, name, async () => {
      if (existing) throw new Refusal('already-exists', name)
      const request = await requestOf(api, input, name, true)
      const protection = {
        stackPolicy: await policyOf(api, input),
        terminationProtection: input.flag('EnableTerminationProtection'),
      }
      const settings = { ...request.settings, timeoutMinutes: input.integer('TimeoutInMinutes', 1) }
      const proposal = await propose(api.workspace, { ...request, settings })
      if (proposal.epoch > 0) throw new Refusal('already-exists', name)
      checkProposal(input, proposal, true)
      const manner = {
        onFailure,
        validates: !input.flag('DisableValidation'),
        retainExceptOnCreate: input.flag('RetainExceptOnCreate'),
      }
      return started(await begin(api.workspace, proposal, optionsOf(proposal, manner), { clientToken, protection }))
    })
  },
)

export const UpdateStack = action<Aws.UpdateStackInput, Aws.UpdateStackOutput>(
  [...DIRECT_FIELDS, 'UsePreviousTemplate', 'StackPolicyDuringUpdateBody', 'StackPolicyDuringUpdateURL'],
  async (api, input) => {
    const [name, clientToken] = [input.required('StackName', NAME_OR_ID), input.text('ClientRequestToken', TOKEN)]
    const request = await requestOf(api, input, name, false)
    const stack = await stackNamed(api, name)
    const earlier = await earlierAnswer(api, stack, clientToken, /^UPDATE_IN_PROGRESS/)
    if (earlier) return earlier
    const isDisabled = (configDisablesRollback(input) ?? input.flag('DisableRollback')) === true
    checkUpdatable(stack, isDisabled)
    const stackPolicy = await policyOf(api, input)
    const stackPolicyDuringUpdate = await bodyOrUrl(
      api,
      'StackPolicyDuringUpdate',
      input.text('StackPolicyDuringUpdateBody'),
      input.text('StackPolicyDuringUpdateURL'),
    )

    return unlessOvertaken(api, name, async () => {
      const proposal = await propose(api.workspace, { ...request, stack: stack.id, stackPolicyDuringUpdate })
      checkProposal(input, proposal, true)
      const { detail, definition } = proposal
      // AWS cannot tell beforehand that a nested stack or a transform will change nothing.
      const mayChange =
        detail.goal.document.transforms.length > 0 || [...detail.resources.values()].some(({ facts }) => facts.nesting)
      const hasNewSettings = (['notificationTopics', 'rollbackTriggers', 'roleArn'] as const).some(
        (key) =>
          input.has(SETTING_FIELDS[key]) &&
          JSON.stringify(definition.settings[key]) !== JSON.stringify(stack.inputs?.settings[key] ?? UNSET[key]),
      )
      if (!hasChanges(detail) && !mayChange && !hasNewSettings && proposal.lateFaults.length === 0)
        throw invalid('No updates are to be performed.')
      const manner = {
        onFailure: isDisabled ? 'DO_NOTHING' : 'ROLLBACK',
        validates: !input.flag('DisableValidation'),
        retainExceptOnCreate: input.flag('RetainExceptOnCreate'),
      } as const
      return started(
        await begin(api.workspace, proposal, optionsOf(proposal, manner), { clientToken, protection: { stackPolicy } }),
      )
    })
  },
)

const SETTING_FIELDS = {
  notificationTopics: 'NotificationARNs',
  rollbackTriggers: 'RollbackConfiguration',
  roleArn: 'RoleARN',
} as const
const UNSET = { notificationTopics: [], rollbackTriggers: { alarms: [] }, roleArn: undefined }

export const DeleteStack = action<Aws.DeleteStackInput>(
  ['StackName', 'RetainResources', 'RoleARN', 'ClientRequestToken', 'DeletionMode', 'DeploymentConfig'],
  async (api, input) => {
    const { workspace } = api
    const [stack, clientToken] = [
      await lookUp(api, input.required('StackName')),
      input.text('ClientRequestToken', TOKEN),
    ]
    configDisablesRollback(input)
    if (
      !stack ||
      /^DELETE_(COMPLETE|IN_PROGRESS)/.test(stack.status) ||
      (await earlierAnswer(api, stack, clientToken, /^DELETE/))
    )
      return
    if (stack.protection.terminationProtection)
      throw invalid(`Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`)
    const retained = input.texts('RetainResources') ?? []
    const isForced = input.choice('DeletionMode', ['STANDARD', 'FORCE_DELETE_STACK']) === 'FORCE_DELETE_STACK'
    if ((retained.length > 0 || isForced) && stack.status !== 'DELETE_FAILED') {
      throw invalid(
        `Invalid operation on stack [${stack.id}]. When you delete a stack, specify which resources to retain only when the stack is in the DELETE_FAILED state.`,
      )
    }
    const options = {
      retain: isForced ? [...retained, ...stack.failures.flatMap(({ logicalId }) => logicalId ?? [])] : retained,
      roleArn: input.text('RoleARN'),
      clientToken,
    }
    if (stack.status === 'CREATE_IN_PROGRESS' && stack.operation) {
      await operate.cancel(workspace, stack.id, { rollback: false, thenDelete: true }).catch(() => {})
      // The create may have ended before it heard of this.
      const deleteIfLeft = async () =>
        (await lookUp(api, stack.id))?.verb !== 'DELETE' && operate.deleteStack(workspace, stack.id, options)
      operate
        .waitUntilIdle(workspace, stack.id)
        .then(deleteIfLeft)
        .catch(() => {})
      return
    }
    if (stack.operation) throw invalid(`Stack cannot be deleted while in status ${stack.status}`)
    await operate.deleteStack(workspace, stack.id, options)
  },
)

export const CancelUpdateStack = action<Aws.CancelUpdateStackInput>(
  ['StackName', 'ClientRequestToken'],
  async (api, input) => {
    const stack = await stackNamed(api, input.required('StackName'))
    if (stack.status !== 'UPDATE_IN_PROGRESS')
      throw invalid('CancelUpdateStack cannot be called from current stack status')
    await operate.cancel(api.workspace, stack.id)
  },
)

export const RollbackStack = action<Aws.RollbackStackInput, Aws.RollbackStackOutput>(
  ['StackName', 'RoleARN', 'ClientRequestToken', 'RetainExceptOnCreate', 'DeploymentConfig'],
  async (api, input) => {
    const [stack, clientToken] = [
      await stackNamed(api, input.required('StackName')),
      input.text('ClientRequestToken', TOKEN),
    ]
    configDisablesRollback(input)
    const earlier = await earlierAnswer(api, stack, clientToken, /ROLLBACK|^DELETE/)
    if (earlier) return earlier
    if (!PAUSED.includes(stack.status)) throw invalid('RollbackStack cannot be called from current stack status')
    const options = {
      roleArn: input.text('RoleARN'),
      retainExceptOnCreate: input.flag('RetainExceptOnCreate'),
      clientToken,
    }
    return started(
      await (stack.stableVersion === undefined ? operate.deleteStack : operate.rollback)(
        api.workspace,
        stack.id,
        options,
      ),
    )
  },
)

export const ContinueUpdateRollback = action<Aws.ContinueUpdateRollbackInput, Aws.ContinueUpdateRollbackOutput>(
  ['StackName', 'RoleARN', 'ResourcesToSkip', 'ClientRequestToken'],
  async (api, input) => {
    const [stack, clientToken] = [
      await stackNamed(api, input.required('StackName')),
      input.text('ClientRequestToken', TOKEN),
    ]
    if (await earlierAnswer(api, stack, clientToken, /ROLLBACK/)) return {}
    if (stack.status !== 'UPDATE_ROLLBACK_FAILED')
      throw invalid('RollbackUpdatedStack cannot be called from current stack status')
    const state = await api.workspace.store.stacks.tree(stack.rootId)
    const pathsByName = new Map(
      (state ? operate.instancesByPath(state) : []).flatMap(([path, , child]) =>
        child ? [[child.stack.name, path] as const] : [],
      ),
    )
    const skip = input
      .texts('ResourcesToSkip')
      ?.map((name) =>
        name.replace(/^(.+)\./, (whole, nested: string) =>
          pathsByName.has(nested) ? `${pathsByName.get(nested)}/` : whole,
        ),
      )
    await operate.rollback(api.workspace, stack.id, { skip, roleArn: input.text('RoleARN'), clientToken })
    return {}
  },
)

export const SignalResource = action<Aws.SignalResourceInput>(
  ['StackName', 'LogicalResourceId', 'UniqueId', 'Status'],
  async (api, input) => {
    const [stack, logicalId] = [await stackNamed(api, input.required('StackName')), input.required('LogicalResourceId')]
    input.required('Status')
    const success = input.choice('Status', ['SUCCESS', 'FAILURE']) === 'SUCCESS'
    if (!stack.status.endsWith('_IN_PROGRESS'))
      throw invalid(`Stack ${stack.id} is in ${stack.status} state and cannot be signaled`)
    await operate.signal(api.workspace, stack.id, logicalId, {
      uniqueId: input.required('UniqueId', '.{1,64}'),
      success,
    })
  },
)

export const SetStackPolicy = action<Aws.SetStackPolicyInput>(
  ['StackName', 'StackPolicyBody', 'StackPolicyURL'],
  async (api, input) => {
    const stack = await stackNamed(api, input.required('StackName'))
    const stackPolicy = await policyOf(api, input)
    if (stackPolicy === undefined) throw invalid('Either StackPolicyURL or StackPolicyBody must be specified')
    await protect(api.workspace, stack.id, { stackPolicy })
  },
)

export const UpdateTerminationProtection = action<
  Aws.UpdateTerminationProtectionInput,
  Aws.UpdateTerminationProtectionOutput
>(['StackName', 'EnableTerminationProtection'], async (api, input) => {
  const stack = await stackNamed(api, input.required('StackName'))
  input.required('EnableTerminationProtection')
  if (/^DELETE_(COMPLETE|IN_PROGRESS)/.test(stack.status))
    throw invalid(`Termination protection cannot be updated while the stack is in ${stack.status} state`)
  await protect(api.workspace, stack.id, { terminationProtection: input.flag('EnableTerminationProtection') })
  return { StackId: stack.id }
})
