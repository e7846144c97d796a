import { randomUUID } from 'node:crypto'
import type * as Aws from '@aws-sdk/client-cloudformation'
import { inputsOf } from '../../engine/phases.ts'
import { begin } from '../../facade/apply.ts'
import { type ChangeSet, ChangeSets, changeSetOf, openForReview, proposeAgain } from '../../facade/change-sets.ts'
import { type Proposal, propose } from '../../facade/propose.ts'
import type { RealityRequest } from '../../facade/reality.ts'
import type { Stack } from '../../model/state.ts'
import { hasChanges, type StackPlan } from '../../plan/stack-plan.ts'
import { type Api, action, lookUp, NAME_OR_ID, pageOf, STACK_NAME, stackNamed, TOKEN } from './action.ts'
import { type Listing, listChanges } from './changes.ts'
import { inputsView } from './describe.ts'
import { ApiError, invalid } from './errors.ts'
import { checkImports, importsOf } from './imports.ts'
import { checkProposal, configDisablesRollback, REQUEST_FIELDS, requestOf, typeChangeOf } from './request.ts'
import { checkUpdatable, earlierAnswer, optionsOf, unlessOvertaken } from './stacks.ts'

const NO_CHANGES =
  "The submitted information didn't contain changes. Submit different information to create a change set."
const CHANGES_A_PAGE = 500

interface Review {
  readonly plain: Listing
  readonly withValues: Listing
  /** Why it cannot be executed. */
  readonly failure?: string
  readonly reality?: RealityRequest
  readonly description?: string
  readonly clientToken?: string
  readonly onFailure?: Aws.OnStackFailure
  readonly disablesRollback?: boolean
  readonly validates?: boolean
  readonly includesNested: boolean
  readonly rootId?: string
  readonly parentId?: string
  /** Of a root: the change sets of all its nested stacks. */
  readonly nestedIds?: readonly string[]
}

type Kept = ChangeSet<Review>

const changeSetsOf = ({ workspace }: Api) => new ChangeSets<Review>(workspace)
const notFound = (name: string) => new ApiError('ChangeSetNotFound', `ChangeSet [${name}] does not exist`, 404)

async function findChangeSet(api: Api, name: string, stackName: string | undefined): Promise<Kept | undefined> {
  if (name.startsWith('arn:')) return changeSetsOf(api).get(name)
  if (stackName === undefined) throw invalid('StackName must be specified if ChangeSetName is not specified as an ARN.')
  return changeSetsOf(api).named((await stackNamed(api, stackName)).id, name)
}

export async function changeSetNamed(api: Api, name: string, stackName: string | undefined): Promise<Kept> {
  const changeSet = await findChangeSet(api, name, stackName)
  if (!changeSet) throw notFound(name)
  return changeSet
}

async function executionStatusOf(
  api: Api,
  { review, operationId, basis, stackId }: Kept,
): Promise<Aws.ExecutionStatus> {
  if (review.failure !== undefined || review.rootId !== undefined) return 'UNAVAILABLE'
  if (operationId === undefined) return (await lookUp(api, stackId))?.operationId === basis ? 'AVAILABLE' : 'OBSOLETE'
  const [last] = await api.workspace.store.stacks.events(stackId, {
    operationId,
    ownOnly: true,
    newestFirst: true,
    limit: 1,
  })
  if (last?.status.endsWith('_IN_PROGRESS')) return 'EXECUTE_IN_PROGRESS'
  return /^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(last?.status ?? '') ? 'EXECUTE_COMPLETE' : 'EXECUTE_FAILED'
}

async function summaryOf(api: Api, changeSet: Kept): Promise<Aws.ChangeSetSummary> {
  const { id, name, stackId, stackName, createdAt, review } = changeSet
  return {
    ChangeSetId: id,
    ChangeSetName: name,
    StackId: stackId || undefined,
    StackName: stackName || undefined,
    CreationTime: new Date(createdAt),
    Status: review.failure === undefined ? 'CREATE_COMPLETE' : 'FAILED',
    StatusReason: review.failure,
    ExecutionStatus: await executionStatusOf(api, changeSet),
    Description: review.description,
    IncludeNestedStacks: review.includesNested,
    ParentChangeSetId: review.parentId,
    RootChangeSetId: review.rootId,
  }
}

function arnOf({ binding: { partition, region, account } }: Stack, name: string): string {
  return `arn:${partition}:cloudformation:${region}:${account}:changeSet/${name}/${randomUUID()}`
}

/** Both listings of a stack. With `nest`, each nested stack that changes gets a change set, and the others are left out. */
function listingsOf(
  plan: StackPlan,
  proposal: Proposal,
  nest?: (child: StackPlan) => string,
): Pick<Review, 'plain' | 'withValues'> {
  const ids = new Map(
    nest
      ? [...plan.resources].flatMap(([logicalId, { child, change }]) =>
          child ? [[logicalId, change && nest(child)] as const] : [],
        )
      : [],
  )
  const linked = ({ changes, warning }: Listing): Listing => ({
    warning,
    changes: changes.flatMap((change) => {
      const logicalId = change.LogicalResourceId ?? ''
      return ids.has(logicalId) && !ids.get(logicalId) ? [] : { ...change, ChangeSetId: ids.get(logicalId) }
    }),
  })
  return { plain: linked(listChanges(plan, false, proposal)), withValues: linked(listChanges(plan, true, proposal)) }
}

function reviewsOf(proposal: Proposal, name: string, asked: Omit<Review, 'plain' | 'withValues'>): Kept[] {
  const { stack } = proposal.state
  const rootId = arnOf(stack, name)
  const nested: Kept[] = []
  const nestUnder = (parentId: string) => (child: StackPlan) => {
    const ownName = `${name}-${child.prefix.replaceAll('/', '-')}`
    const id = arnOf(stack, ownName)
    const { definition } = child.goal
    const review = { ...listingsOf(child, proposal, nestUnder(id)), includesNested: true, rootId, parentId }
    const { id: stackId = '', name: stackName = '' } = child.state?.stack ?? {}
    nested.push({
      id,
      name: ownName,
      stackId,
      stackName,
      createdAt: Date.now(),
      basis: undefined,
      definition,
      inputs: inputsOf(definition, {}),
      answers: {},
      approved: {},
      review,
    })
    return id
  }
  const listings = listingsOf(proposal.detail, proposal, asked.includesNested ? nestUnder(rootId) : undefined)
  const isEmpty =
    proposal.plan.action === 'update' && listings.plain.changes.length === 0 && !hasChanges(proposal.detail)
  const failure = typeChangeOf(proposal) ?? (isEmpty ? NO_CHANGES : undefined)
  return [
    changeSetOf(proposal, rootId, name, { ...asked, ...listings, failure, nestedIds: nested.map(({ id }) => id) }),
    ...nested,
  ]
}

async function discard(api: Api, changeSet: Kept): Promise<void> {
  const changeSets = changeSetsOf(api)
  const nested = await Promise.all((changeSet.review.nestedIds ?? []).map((id) => changeSets.get(id)))
  await Promise.all([changeSet, ...nested].map(async (each) => each && changeSets.delete(each)))
}

export const CreateChangeSet = action<Aws.CreateChangeSetInput, Aws.CreateChangeSetOutput>(
  [
    ...REQUEST_FIELDS,
    'UsePreviousTemplate',
    'ChangeSetName',
    'ChangeSetType',
    'ClientToken',
    'Description',
    'IncludeNestedStacks',
    'OnStackFailure',
    'ImportExistingResources',
    'ResourcesToImport',
    'DeploymentMode',
  ],
  async (api, input) => {
    const [stackName, name] = [input.required('StackName', NAME_OR_ID), input.required('ChangeSetName', STACK_NAME)]
    const type = input.choice('ChangeSetType', ['CREATE', 'UPDATE', 'IMPORT'])
    const [entries, refresh] = [importsOf(input), input.choice('DeploymentMode', ['REVERT_DRIFT']) !== undefined]
    if ((type === 'IMPORT') !== entries.length > 0)
      throw invalid('ResourcesToImport goes with, and only with, a ChangeSetType of IMPORT')
    const imports =
      type === 'IMPORT'
        ? Object.fromEntries(entries.map(({ logicalId, physicalId }) => [logicalId, physicalId]))
        : undefined
    const isCreate =
      type === 'CREATE' ||
      (type === 'IMPORT' && ((await lookUp(api, stackName))?.status ?? 'REVIEW_IN_PROGRESS') === 'REVIEW_IN_PROGRESS')
    const onFailure = input.choice('OnStackFailure', ['DO_NOTHING', 'ROLLBACK', 'DELETE'])
    if (onFailure === 'DELETE' && !isCreate)
      throw invalid('OnStackFailure can be DELETE only when ChangeSetType is CREATE')
    const reality = { refresh, imports, adoptExisting: input.flag('ImportExistingResources') }
    const stack =
      isCreate && !stackName.startsWith('arn:') ? await lookUp(api, stackName) : await stackNamed(api, stackName)
    if (stack && isCreate && stack.status !== 'REVIEW_IN_PROGRESS')
      throw invalid(`Stack [${stackName}] already exists and cannot be created again with the changeSet [${name}].`)
    if (stack?.status === 'REVIEW_IN_PROGRESS' && !isCreate) throw invalid(`Stack [${stackName}] does not exist`)
    if (stack && !isCreate) checkUpdatable(stack, true)

    const changeSets = changeSetsOf(api)
    const [twin, clientToken] = [stack && (await changeSets.named(stack.id, name)), input.text('ClientToken')]
    if (twin && clientToken !== undefined && twin.review.clientToken === clientToken)
      return { Id: twin.id, StackId: twin.stackId }
    if (twin && twin.operationId === undefined)
      throw new ApiError(
        'AlreadyExistsException',
        `ChangeSet ${name} cannot be created due to a mismatch with existing attribute ClientToken`,
      )

    return unlessOvertaken(api, stackName, async () => {
      const proposal = await propose(api.workspace, {
        ...(await requestOf(api, input, stack?.id ?? stackName, isCreate)),
        ...reality,
      })
      checkImports(entries, proposal)
      checkProposal(input, proposal, false)
      const asked = {
        reality,
        description: input.text('Description'),
        clientToken,
        onFailure,
        disablesRollback: configDisablesRollback(input),
        validates: !input.flag('DisableValidation'),
        includesNested: input.flag('IncludeNestedStacks') ?? false,
      }
      const made = reviewsOf(proposal, name, asked)
      if (!stack) await openForReview(api.workspace, proposal)
      await Promise.all(made.map((changeSet) => changeSets.put(changeSet)))
      return { Id: made[0]?.id, StackId: proposal.state.stack.id }
    })
  },
)

export const DescribeChangeSet = action<Aws.DescribeChangeSetInput, Aws.DescribeChangeSetOutput>(
  ['ChangeSetName', 'StackName', 'NextToken', 'IncludePropertyValues'],
  async (api, input) => {
    const changeSet = await changeSetNamed(api, input.required('ChangeSetName'), input.text('StackName'))
    const { review, inputs } = changeSet
    const { changes, warning } = input.flag('IncludePropertyValues') ? review.withValues : review.plain
    const { items, NextToken } = pageOf(
      review.failure === undefined ? changes : [],
      input.text('NextToken'),
      CHANGES_A_PAGE,
    )
    return {
      ...(await summaryOf(api, changeSet)),
      ...inputsView(inputs),
      StatusReason: review.failure ?? warning,
      OnStackFailure: review.onFailure,
      ImportExistingResources: review.reality?.adoptExisting,
      DeploymentMode: review.reality?.refresh ? 'REVERT_DRIFT' : undefined,
      Changes: items.map((ResourceChange) => ({ Type: 'Resource', ResourceChange })),
      NextToken,
    }
  },
)

export const ListChangeSets = action<Aws.ListChangeSetsInput, Aws.ListChangeSetsOutput>(
  ['StackName', 'NextToken'],
  async (api, input) => {
    const stack = await stackNamed(api, input.required('StackName'))
    const summaries = await Promise.all(
      (await changeSetsOf(api).of(stack.id)).map((changeSet) => summaryOf(api, changeSet)),
    )
    const { items, NextToken } = pageOf(
      summaries.filter(({ ExecutionStatus }) => ExecutionStatus !== 'EXECUTE_COMPLETE'),
      input.text('NextToken'),
    )
    return { Summaries: items, NextToken }
  },
)

export const DeleteChangeSet = action<Aws.DeleteChangeSetInput, Aws.DeleteChangeSetOutput>(
  ['ChangeSetName', 'StackName'],
  async (api, input) => {
    const name = input.required('ChangeSetName')
    const changeSet = await findChangeSet(api, name, input.text('StackName'))
    if (!changeSet) return {}
    // An executed change set stays on record under its ARN. The CDK waits until its name leads nowhere.
    if (changeSet.operationId !== undefined && changeSet.id !== name) {
      await changeSetsOf(api).freeName(changeSet)
      return {}
    }
    if (changeSet.review.rootId !== undefined)
      throw new ApiError('InvalidChangeSetStatus', 'A nested change set is deleted with its root change set')
    const status = await executionStatusOf(api, changeSet)
    if (status === 'EXECUTE_IN_PROGRESS' || status === 'EXECUTE_COMPLETE')
      throw new ApiError('InvalidChangeSetStatus', `Cannot delete ChangeSet in execution status ${status}`)
    await discard(api, changeSet)
    return {}
  },
)

export const ExecuteChangeSet = action<Aws.ExecuteChangeSetInput, Aws.ExecuteChangeSetOutput>(
  ['ChangeSetName', 'StackName', 'ClientRequestToken', 'DisableRollback', 'RetainExceptOnCreate'],
  async (api, input) => {
    const changeSet = await changeSetNamed(api, input.required('ChangeSetName'), input.text('StackName'))
    const { id, review, stackId, approved } = changeSet
    const refuse = (what: string, status: string) =>
      new ApiError(
        'InvalidChangeSetStatus',
        `ChangeSet [${id}] cannot be executed in its current ${what} of [${status}]`,
      )
    if (review.failure !== undefined) throw refuse('status', 'FAILED')
    const [stack, clientToken] = [await lookUp(api, stackId), input.text('ClientRequestToken', TOKEN)]
    if (await earlierAnswer(api, stack, clientToken, /^(CREATE|UPDATE|IMPORT)_IN/)) return {}
    const executionStatus = await executionStatusOf(api, changeSet)
    if (executionStatus !== 'AVAILABLE' || !stack) throw refuse('execution status', executionStatus)
    if (review.onFailure && input.has('DisableRollback'))
      throw invalid('DisableRollback cannot be specified for a change set that has OnStackFailure')
    const onFailure =
      review.onFailure ?? ((input.flag('DisableRollback') ?? review.disablesRollback) ? 'DO_NOTHING' : 'ROLLBACK')

    await unlessOvertaken(api, stackId, async () => {
      const proposal = await proposeAgain(api.workspace, changeSet, review.reality)
      if (proposal.state.stack.operationId !== changeSet.basis) throw refuse('execution status', 'OBSOLETE')
      const options = optionsOf(proposal, {
        onFailure,
        validates: review.validates !== false,
        retainExceptOnCreate: input.flag('RetainExceptOnCreate'),
      })
      const operation = await begin(api.workspace, proposal, { ...options, approved }, { clientToken })
      const changeSets = changeSetsOf(api)
      const others = (await changeSets.of(stackId)).filter((other) => other.id !== id)
      await Promise.all([
        changeSets.put({ ...changeSet, operationId: operation.id }),
        ...others.map((other) => discard(api, other)),
      ])
    })
    return {}
  },
)
