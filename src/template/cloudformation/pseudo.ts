import type { StackContext } from '../../model/stack-context.ts'
import { Unknown, type Value } from '../../model/value.ts'

/** An offline plan has no stack, and says so with empty text. */
const known = (text: string, name: string): Value => text || Unknown.named(name)

export const PSEUDO_PARAMETERS: Readonly<Record<string, (stack: StackContext, name: string) => Value>> = {
  'AWS::AccountId': ({ binding }, name) => known(binding.account, name),
  'AWS::Region': ({ binding }, name) => known(binding.region, name),
  'AWS::Partition': ({ binding }, name) => known(binding.partition, name),
  'AWS::URLSuffix': ({ binding: { partition } }, name) =>
    known(partition && (partition === 'aws-cn' ? 'amazonaws.com.cn' : 'amazonaws.com'), name),
  'AWS::StackId': ({ id }, name) => known(id, name),
  'AWS::StackName': (stack, name) => known(stack.name, name),
  'AWS::NotificationARNs': ({ id, notificationTopics }, name) => (id ? notificationTopics : Unknown.named(name)),
}
