import { GetTopicAttributesCommand, SetTopicAttributesCommand } from '@aws-sdk/client-sns'
import { isList, isMap, type Json, type JsonMap } from '../../../model/value.ts'
import { same } from '../shared/changes.ts'
import { parseDocument } from '../shared/documents.ts'
import { direct } from '../shared/handler.ts'
import { recallList } from '../shared/memory.ts'
import { parseArn } from '../shared/naming.ts'
import { meansTheSame } from '../shared/observe.ts'
import { placedPolicy } from '../shared/placed-policy.ts'
import { sns } from './service.ts'

interface TopicPolicy {
  readonly Topics: readonly string[]
  readonly PolicyDocument: Json
}

const OWNER_ACTIONS = [
  'GetTopicAttributes',
  'SetTopicAttributes',
  'AddPermission',
  'RemovePermission',
  'DeleteTopic',
  'Subscribe',
  'ListSubscriptionsByTopic',
  'Publish',
]

/** A topic always has a policy. It starts with this one statement. */
function defaultStatement(topicArn: string): JsonMap {
  return {
    Sid: '__default_statement_ID',
    Effect: 'Allow',
    Principal: { AWS: '*' },
    Action: OWNER_ACTIONS.map((action) => `SNS:${action}`),
    Resource: topicArn,
    Condition: { StringEquals: { 'AWS:SourceOwner': parseArn(topicArn)?.account } },
  }
}

function defaultPolicy(topicArn: string): string {
  return JSON.stringify({ Version: '2008-10-17', Id: '__default_policy_ID', Statement: [defaultStatement(topicArn)] })
}

/** Topics of different ages have different actions in it, so the rest is compared. */
function isDefault(policy: Json | undefined, topicArn: string): boolean {
  const statements = isMap(policy) ? policy.Statement : undefined
  const isOwnersOnly = (statement: Json) =>
    isMap(statement) && same({ ...statement, Action: undefined }, { ...defaultStatement(topicArn), Action: undefined })
  return isList(statements) && statements.every(isOwnersOnly)
}

const setPolicy = (TopicArn: string, AttributeValue: string) =>
  new SetTopicAttributesCommand({ TopicArn, AttributeName: 'Policy', AttributeValue })

export default direct<TopicPolicy>({
  properties: ['Topics', 'PolicyDocument'],
  notes: ['A topic that has a policy other than the default is refused, where CloudFormation overwrites the policy.'],
  ...placedPolicy<TopicPolicy>({
    places: (props) => props.Topics,
    naming: (Topics) => ({ Topics }),
    describe: (arn) => `The policy of ${arn}`,
    physicalId: (call) => call.generateName({ maxLength: 128 }),
    async get(call, TopicArn) {
      const policy = parseDocument(
        (await sns.find(call, new GetTopicAttributesCommand({ TopicArn })))?.Attributes?.Policy,
      )
      const isDeclared = recallList(call, 'held')?.includes(TopicArn) && meansTheSame(policy, call.props.PolicyDocument)
      return isDefault(policy, TopicArn) && !isDeclared ? undefined : policy
    },
    put: (call, arn, document) => sns.send(call, setPolicy(arn, document)),
    clear: (call, arn) => sns.remove(call, setPolicy(arn, defaultPolicy(arn))),
  }),
})
