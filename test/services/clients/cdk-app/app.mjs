import {
  App,
  CfnOutput,
  Duration,
  aws_dynamodb as dynamodb,
  aws_lambda as lambda,
  RemovalPolicy,
  Stack,
  aws_s3 as s3,
  aws_sqs as sqs,
} from 'aws-cdk-lib'

const seconds = Number(process.env.SECONDS_TO_WAIT ?? 10)
const stack = new Stack(new App(), process.env.STACK_NAME)
const removalPolicy = RemovalPolicy.DESTROY

const queue = new sqs.Queue(stack, 'Queue', { visibilityTimeout: Duration.seconds(6 * seconds) })
const table = new dynamodb.Table(stack, 'Table', {
  partitionKey: { name: 'id', type: dynamodb.AttributeType.STRING },
  removalPolicy,
})
const bucket = new s3.Bucket(stack, 'Bucket', { removalPolicy })
const worker = new lambda.Function(stack, 'Worker', {
  runtime: lambda.Runtime.NODEJS_22_X,
  handler: 'index.handler',
  code: lambda.Code.fromAsset('handler'),
  timeout: Duration.seconds(seconds),
  environment: { TABLE: table.tableName, BUCKET: bucket.bucketName },
})
table.grantReadWriteData(worker)
bucket.grantRead(worker)
queue.grantConsumeMessages(worker)

for (const [name, value] of Object.entries({ Function: worker.functionName, QueueUrl: queue.queueUrl }))
  new CfnOutput(stack, name, { value })
