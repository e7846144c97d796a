import type * as Aws from '@aws-sdk/client-cloudformation'
import type { StackEvent } from '../../model/state.ts'
import type { EventQuery } from '../../store/stacks.ts'
import { type Api, action, STACK_TYPE, stackNamed } from './action.ts'
import { changeSetNamed } from './change-sets.ts'
import { invalid } from './errors.ts'

const PAGE = 500

async function eventPage({ workspace }: Api, stackId: string, token: string | undefined, query: EventQuery = {}) {
  if (token !== undefined && !/^\d{1,15}$/.test(token)) throw invalid('NextToken is not valid')
  const found = await workspace.store.stacks.events(stackId, {
    ...query,
    newestFirst: true,
    limit: PAGE + 1,
    after: token === undefined ? token : Number(token),
  })
  return { events: found.slice(0, PAGE), NextToken: found.length > PAGE ? String(found[PAGE - 1]?.seq) : undefined }
}

function eventView(event: StackEvent) {
  const { reason, interruptedMs } = event
  return {
    StackId: event.stackId,
    EventId: event.id,
    OperationId: event.operationId,
    LogicalResourceId: event.logicalId ?? event.stackName,
    PhysicalResourceId: event.physicalId ?? '',
    ResourceType: event.type ?? STACK_TYPE,
    Timestamp: new Date(event.time),
    ResourceStatus: event.status as Aws.ResourceStatus,
    ResourceStatusReason: reason ?? (interruptedMs === undefined ? undefined : `Interrupted for ${interruptedMs} ms`),
    ResourceProperties: event.properties && JSON.stringify(event.properties),
    ClientRequestToken: event.clientToken,
  }
}

export const DescribeStackEvents = action<Aws.DescribeStackEventsInput, Aws.DescribeStackEventsOutput>(
  ['StackName', 'NextToken'],
  async (api, input) => {
    const stack = await stackNamed(api, input.required('StackName'))
    const { events, NextToken } = await eventPage(api, stack.id, input.text('NextToken'))
    return { StackEvents: events.map((event) => ({ ...eventView(event), StackName: event.stackName })), NextToken }
  },
)

function operationTypeOf({ status }: StackEvent): Aws.OperationType {
  if (status.includes('ROLLBACK')) return 'ROLLBACK'
  return status.startsWith('CREATE') ? 'CREATE_STACK' : status.startsWith('DELETE') ? 'DELETE_STACK' : 'UPDATE_STACK'
}

function operationView(
  own: readonly StackEvent[],
): Pick<Aws.OperationEvent, 'OperationType' | 'OperationStatus' | 'StartTime' | 'EndTime'> {
  const [first, last] = [own[0], own.at(-1)]
  if (!first || !last) return {}
  const OperationType = operationTypeOf(first)
  const isOver = !last.status.endsWith('_IN_PROGRESS')
  const hasFailed = last.status.endsWith('_FAILED') || operationTypeOf(last) !== OperationType
  return {
    OperationType,
    OperationStatus: isOver ? (hasFailed ? 'FAILED' : 'SUCCEEDED') : 'IN_PROGRESS',
    StartTime: new Date(first.time),
    EndTime: isOver ? new Date(last.time) : undefined,
  }
}

export const DescribeEvents = action<Aws.DescribeEventsInput, Aws.DescribeEventsOutput>(
  ['StackName', 'ChangeSetName', 'OperationId', 'Filters', 'NextToken'],
  async (api, input) => {
    const { stacks } = api.workspace.store
    const [stackName, changeSetName] = [input.text('StackName'), input.text('ChangeSetName')]
    const changeSet = changeSetName === undefined ? undefined : await changeSetNamed(api, changeSetName, stackName)
    const operationId = input.text('OperationId') ?? changeSet?.operationId
    const name = changeSet?.stackId ?? stackName ?? (operationId && (await stacks.stackOfOperation(operationId)))
    if (!name)
      throw invalid(
        operationId
          ? `Operation [${operationId}] does not exist`
          : 'One of StackName, ChangeSetName and OperationId must be specified',
      )
    const stack = await stackNamed(api, name)
    if (changeSet && !operationId) return { OperationEvents: [] }

    const onlyFailed = input.structure('Filters', ['FailedEvents'])?.flag('FailedEvents')
    const { events, NextToken } = await eventPage(api, stack.id, input.text('NextToken'), { operationId })
    const own = await stacks.events(stack.id, { ownOnly: true, operationId })
    const operations = new Map(
      Array.from(new Set(events.map((event) => event.operationId)), (id) => [
        id,
        operationView(own.filter((event) => event.operationId === id)),
      ]),
    )
    const OperationEvents = events
      .filter(({ status }) => !onlyFailed || status.endsWith('_FAILED'))
      .map(
        (event): Aws.OperationEvent => ({
          ...eventView(event),
          ...operations.get(event.operationId),
          EventType:
            event.logicalId === undefined
              ? 'STACK_EVENT'
              : event.isEarly
                ? 'VALIDATION_ERROR'
                : event.status.endsWith('_FAILED')
                  ? 'PROVISIONING_ERROR'
                  : 'PROGRESS_EVENT',
          ...(event.isEarly && {
            ValidationName: 'PROPERTY_VALIDATION',
            ValidationStatus: 'FAILED',
            ValidationFailureMode: 'FAIL',
            ValidationStatusReason: event.reason,
            ValidationPath: `/Resources/${event.logicalId}/Properties`,
          }),
        }),
      )
    return { OperationEvents, NextToken }
  },
)
