import type { Json } from '../../src/model/value.ts'

/** Six resources that refer to each other. An edited service has a new queue and a larger function. */
function service(n: number, isEdited: boolean, reaches: boolean): [string, Json][] {
  const arn = (name: string) => ({ 'Fn::GetAtt': [`${name}${n}`, 'Arn'] })
  const trust = { Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }
  const access = { Effect: 'Allow', Action: ['sqs:*', 'dynamodb:*'], Resource: [arn('Queue'), arn('Table')] }
  const resources: Record<string, [type: string, properties: Json]> = {
    Queue: ['SQS::Queue', { QueueName: `queue-${n}${isEdited ? '-b' : ''}`, VisibilityTimeout: 60 }],
    Topic: ['SNS::Topic', { Subscription: [{ Protocol: 'sqs', Endpoint: arn('Queue') }] }],
    Bucket: ['S3::Bucket', { Tags: [{ Key: 'stage', Value: { Ref: 'Stage' } }] }],
    Table: [
      'DynamoDB::Table',
      {
        BillingMode: 'PAY_PER_REQUEST',
        AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
        KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      },
    ],
    Role: [
      'IAM::Role',
      {
        AssumeRolePolicyDocument: { Version: '2012-10-17', Statement: [trust] },
        Policies: [{ PolicyName: 'work', PolicyDocument: { Version: '2012-10-17', Statement: [access] } }],
      },
    ],
    Function: [
      'Lambda::Function',
      {
        Role: arn('Role'),
        Runtime: 'nodejs22.x',
        Handler: 'index.handler',
        Description: reaches ? { Ref: 'Stage' } : 'test',
        MemorySize: isEdited ? 512 : 256,
        Code: { ZipFile: 'exports.handler = async () => {}' },
        Environment: { Variables: { QUEUE: { Ref: `Queue${n}` }, TABLE: { Ref: `Table${n}` } } },
      },
    ],
  }
  return Object.entries(resources).map(([name, [type, Properties]]) => [
    `${name}${n}`,
    { Type: `AWS::${type}`, Properties },
  ])
}

/** With `isEdited`, every third service has changed. `reaches` has the edit meet a parameter's default, so that the plan makes both passes. */
export function template(size: number, isEdited: boolean, reaches: boolean): string {
  const services = Array.from({ length: size / 6 }, (_, n) => service(n, isEdited && n % 3 === 0, reaches))
  const Parameters = { Stage: { Type: 'String', Default: 'test' } }
  return JSON.stringify({ Parameters, Resources: Object.fromEntries(services.flat()) }, undefined, 1)
}
