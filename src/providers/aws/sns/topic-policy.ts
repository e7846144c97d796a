import { GetTopicAttributesCommand, SetTopicAttributesCommand } from '@aws-sdk/client-sns'
import { isList, isMap, type Json } from '../../../model/value.ts'
import { parseDocument } from '../shared/documents.ts'
import { direct } from '../shared/handler.ts'
import { parseArn } from '../shared/naming.ts'
import { placedPolicy } from '../shared/placed-policy.ts'
import { sns } from './service.ts'

interface TopicPolicy {
  readonly Topics: readonly string[]
  readonly PolicyDocument: Json
}

const DEFAULT_STATEMENT = '__default_statement_ID'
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

/** A topic always has a policy. This is the one that it starts with. */
function defaultPolicy(topicArn: string): string {
  const statement = {
    Sid: DEFAULT_STATEMENT,
    Effect: 'Allow',
    Principal: { AWS: '*' },
    Action: OWNER_ACTIONS.map((action) => `SNS:${action}`),
    Resource: topicArn,
    Condition: { StringEquals: { 'AWS:SourceOwner': parseArn(topicArn)?.account } },
  }
  return JSON.stringify({ Version: '2008-10-17', Id: '__default_policy_ID', Statement: [statement] })
}

function isDefault(policy: Json | undefined): boolean {
  const statements = isMap(policy) ? policy.Statement : undefined
  return isList(statements) && statements.every((statement) => isMap(statement) && statement.Sid === DEFAULT_STATEMENT)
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
      return isDefault(policy) ? undefined : policy
    },
    put: (call, arn, document) => sns.send(call, setPolicy(arn, document)),
    clear: (call, arn) => sns.remove(call, setPolicy(arn, defaultPolicy(arn))),
  }),
})
