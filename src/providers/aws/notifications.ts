import type { StackContext } from '../../model/stack-context.ts'
import type { StackEvent } from '../../model/state.ts'
import { persistently } from './shared/step.ts'
import { publish } from './sns/publish.ts'

/** Sends a stack event to a notification topic, under the subject that CloudFormation's subscribers filter on. */
function publishEvent(
  topicArn: string,
  message: string,
  stack: Pick<StackContext, 'binding' | 'access'>,
): Promise<void> {
  return persistently(`notify ${topicArn}`, () =>
    publish({ stack }, topicArn, 'AWS CloudFormation Notification', message),
  )
}

/** Sends an event to each of the stack's topics, as the `Key='value'` lines that CloudFormation sends. */
export async function notify(event: StackEvent, stack: StackContext): Promise<void> {
  const fields = {
    StackId: event.stackId,
    Timestamp: new Date(event.time).toISOString(),
    EventId: event.id,
    LogicalResourceId: event.logicalId ?? event.stackName,
    Namespace: stack.binding.account,
    PhysicalResourceId: event.physicalId ?? '',
    ResourceProperties: JSON.stringify(event.properties ?? null),
    ResourceStatus: event.status,
    ResourceStatusReason: event.reason ?? '',
    ResourceType: event.type ?? 'AWS::CloudFormation::Stack',
    StackName: event.stackName,
    ClientRequestToken: event.clientToken ?? 'null',
  }
  const lines = Object.entries(fields).map(([key, value]) => `${key}='${value.replace(/[\r\n]+/g, ' ')}'\n`)
  await Promise.all(stack.notificationTopics.map((topic) => publishEvent(topic, lines.join(''), stack)))
}
