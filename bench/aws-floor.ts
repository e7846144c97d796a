import { readFileSync } from 'node:fs'
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs'
import { DynamoDB } from '@aws-sdk/client-dynamodb'
import { S3 } from '@aws-sdk/client-s3'
import { SNS } from '@aws-sdk/client-sns'
import { SQS } from '@aws-sdk/client-sqs'
import { SSM } from '@aws-sdk/client-ssm'

// The floor of the `wide` workload: the fewest calls that make each step's change, sent at once, with no state and
// no wait. It takes the steps' templates in order, and prints the milliseconds of each, start-up left out.

type Props = Record<string, never>
type Resources = Record<string, { Type: string; Properties: Props }>

const config = { requestHandler: { httpAgent: { keepAlive: true, maxSockets: 1000 } }, forcePathStyle: true }
const [logs, dynamodb, s3, sns, sqs, ssm] = [
  new CloudWatchLogs(config),
  new DynamoDB(config),
  new S3(config),
  new SNS(config),
  new SQS(config),
  new SSM(config),
]
const queueUrl = ({ QueueName }: Props) => `${process.env.AWS_ENDPOINT_URL}/123456789012/${QueueName}`
const topicArn = ({ TopicName }: Props) => `arn:aws:sns:us-east-1:123456789012:${TopicName}`
const tagBucket = ({ BucketName, Tags }: Props) =>
  s3.putBucketTagging({ Bucket: BucketName, Tagging: { TagSet: Tags } })
const keepLogs = ({ LogGroupName, RetentionInDays }: Props) =>
  logs.putRetentionPolicy({ logGroupName: LogGroupName, retentionInDays: RetentionInDays })
const putParameter = ({ Name, Type, Value }: Props) => ssm.putParameter({ Name, Type, Value, Overwrite: true })

type Calls = readonly [
  name: string,
  create: (props: Props) => Promise<unknown>,
  update: (props: Props) => Promise<unknown>,
  remove: (props: Props) => Promise<unknown>,
]

const CALLS: Record<string, Calls> = {
  'AWS::SSM::Parameter': ['Name', putParameter, putParameter, ({ Name }) => ssm.deleteParameter({ Name })],
  'AWS::S3::Bucket': [
    'BucketName',
    (props) => s3.createBucket({ Bucket: props.BucketName }).then(() => tagBucket(props)),
    tagBucket,
    ({ BucketName }) => s3.deleteBucket({ Bucket: BucketName }),
  ],
  'AWS::DynamoDB::Table': [
    'TableName',
    (props) => dynamodb.createTable({ ...props, TableName: props.TableName }),
    ({ TableName, ProvisionedThroughput }) => dynamodb.updateTable({ TableName, ProvisionedThroughput }),
    ({ TableName }) => dynamodb.deleteTable({ TableName }),
  ],
  'AWS::SQS::Queue': [
    'QueueName',
    ({ QueueName, VisibilityTimeout }) =>
      sqs.createQueue({ QueueName, Attributes: { VisibilityTimeout: String(VisibilityTimeout) } }),
    (props) =>
      sqs.setQueueAttributes({
        QueueUrl: queueUrl(props),
        Attributes: { VisibilityTimeout: String(props.VisibilityTimeout) },
      }),
    (props) => sqs.deleteQueue({ QueueUrl: queueUrl(props) }),
  ],
  'AWS::SNS::Topic': [
    'TopicName',
    ({ TopicName, DisplayName = '' }) => sns.createTopic({ Name: TopicName, Attributes: { DisplayName } }),
    (props) =>
      sns.setTopicAttributes({
        TopicArn: topicArn(props),
        AttributeName: 'DisplayName',
        AttributeValue: props.DisplayName,
      }),
    (props) => sns.deleteTopic({ TopicArn: topicArn(props) }),
  ],
  'AWS::Logs::LogGroup': [
    'LogGroupName',
    (props) => logs.createLogGroup({ logGroupName: props.LogGroupName }).then(() => keepLogs(props)),
    keepLogs,
    ({ LogGroupName }) => logs.deleteLogGroup({ logGroupName: LogGroupName }),
  ],
}

let before: Resources = {}
const elapsed: number[] = []
for (const path of process.argv.slice(2)) {
  const after: Resources = JSON.parse(readFileSync(path, 'utf8')).Resources
  const start = performance.now()
  await Promise.all(
    Object.entries(after).map(async ([id, { Type, Properties: next }]) => {
      const [name, create, update, remove] = CALLS[Type] as Calls
      const old = before[id]?.Properties
      if (old?.[name] !== next[name]) await create(next).then(() => old && remove(old))
      else if (JSON.stringify(old) !== JSON.stringify(next)) await update(next)
    }),
  )
  elapsed.push(performance.now() - start)
  before = after
}
console.log(JSON.stringify(elapsed))
