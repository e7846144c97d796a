import type { StackContext } from '../../model/stack-context.ts'
import { persistently } from './shared/step.ts'
import { publish } from './sns/publish.ts'

/** Sends a stack event to a notification topic, under the subject that CloudFormation's subscribers filter on. */
export function publishEvent(
  topicArn: string,
  message: string,
  stack: Pick<StackContext, 'binding' | 'access'>,
): Promise<void> {
  return persistently(`notify ${topicArn}`, () =>
    publish({ stack }, topicArn, 'AWS CloudFormation Notification', message),
  )
}
