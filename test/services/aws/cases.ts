import { CreateVpcCommand, EC2Client } from '@aws-sdk/client-ec2'
import { CreateGroupCommand, CreateUserCommand, IAMClient } from '@aws-sdk/client-iam'
import { DescribeKeyCommand, KMSClient, ListKeysCommand } from '@aws-sdk/client-kms'
import {
  LambdaClient,
  ListEventSourceMappingsCommand,
  ListVersionsByFunctionCommand,
  PublishVersionCommand,
} from '@aws-sdk/client-lambda'
import { ListHostedZonesByNameCommand, Route53Client } from '@aws-sdk/client-route-53'
import { ListSubscriptionsByTopicCommand, SNSClient } from '@aws-sdk/client-sns'
import { ACCOUNT, REGION, unique } from '../../aws/environment.ts'
import {
  aBucket,
  aFunction,
  aKey,
  aQueue,
  aRole,
  aTopic,
  grant,
  inlineFunction,
  keyed,
  policy,
  tags,
  trust,
} from './fixtures.ts'
import { INFRASTRUCTURE } from './infrastructure-cases.ts'
import { made, outside } from './lab.ts'

const Tags = tags({ team: 'a' })
const [iam, lambda, kms] = [IAMClient, LambdaClient, KMSClient].map(outside)

async function principals() {
  const [UserName, GroupName] = [unique(), unique()]
  await iam.send(new CreateUserCommand({ UserName }))
  await iam.send(new CreateGroupCommand({ GroupName }))
  return [{ Roles: [(await aRole()).ref] }, { Users: [UserName] }, { Groups: [GroupName] }]
}

const aVpc = async () => ({
  VPCId: (await outside(EC2Client).send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))).Vpc.VpcId,
  VPCRegion: REGION,
})

const capacity = (units) => ({ ReadCapacityUnits: units, WriteCapacityUnits: 1 })
const openTo = (Action, Resource) => policy({ Principal: { AWS: ACCOUNT }, Action, Resource })

/**
 * For each type, what the contract suite does with it.
 * - `base()`: the properties of a new resource, with a fixed name where the type has one
 * - `edits(base)`: changes to make in place, one at a time
 * - `count(props)`: for a type with no unique name, how many such resources exist
 * - `shared`: two resources with equal properties can exist side by side
 * - `unread`: properties that `read` cannot see
 * - `sent`: for a property that the emulator does not keep, its value and what the requests to set and to remove it hold
 * - `unserved`: calls that the emulator lacks, with the answer to give
 * - `elsewhere`: properties that another test file covers
 */
export const CASES = {
  ...INFRASTRUCTURE,

  'AWS::CDK::Metadata': {
    shared: true,
    recordOnly: true,
    base: () => ({ Analytics: 'v2:a' }),
    edits: () => [{ Analytics: 'v2:b' }, { Modules: 'a=1' }],
    unread: ['Analytics', 'Modules'],
  },

  'AWS::CloudWatch::Alarm': {
    base: () => ({
      AlarmName: unique(),
      Namespace: 'App',
      MetricName: 'Errors',
      Statistic: 'Sum',
      Period: 60,
      EvaluationPeriods: 2,
      Threshold: 1,
      ComparisonOperator: 'GreaterThanThreshold',
    }),
    async edits() {
      const actions = [(await aTopic()).ref]
      const MetricStat = { Metric: { Namespace: 'App', MetricName: 'Errors' }, Period: 60, Stat: 'Sum' }
      const noMetric = { Namespace: undefined, MetricName: undefined, Statistic: undefined, Period: undefined }
      return [
        { Namespace: 'Web', MetricName: 'Faults', Statistic: 'Average', Period: 300, Unit: 'Count' },
        { EvaluationPeriods: 3, DatapointsToAlarm: 2, Threshold: 2.5, ComparisonOperator: 'LessThanThreshold' },
        { ActionsEnabled: false, AlarmActions: actions, OKActions: actions, InsufficientDataActions: actions },
        { AlarmDescription: 'a <b> & c', TreatMissingData: 'breaching', Dimensions: [{ Name: 'Host', Value: 'a' }] },
        { Statistic: undefined, ExtendedStatistic: 'p99', EvaluateLowSampleCountPercentile: 'ignore' },
        { ...noMetric, Metrics: [{ Id: 'm', MetricStat, ReturnData: true }], ThresholdMetricId: 'm' },
        { Tags },
      ]
    },
  },

  'AWS::DynamoDB::Table': {
    base: () => ({ ...keyed(), TableName: unique(), BillingMode: undefined, ProvisionedThroughput: capacity(1) }),
    edits: (base) => [
      { ProvisionedThroughput: capacity(2) },
      { BillingMode: 'PAY_PER_REQUEST', ProvisionedThroughput: undefined },
      {
        AttributeDefinitions: [...base.AttributeDefinitions, { AttributeName: 'by', AttributeType: 'N' }],
        GlobalSecondaryIndexes: [
          {
            IndexName: 'by-number',
            KeySchema: [{ AttributeName: 'by', KeyType: 'HASH' }],
            Projection: { ProjectionType: 'ALL' },
            ProvisionedThroughput: capacity(3),
          },
        ],
      },
      { StreamSpecification: { StreamViewType: 'NEW_IMAGE' } },
      { DeletionProtectionEnabled: true },
      { TimeToLiveSpecification: { Enabled: true, AttributeName: 'until' } },
      { PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true } },
      { Tags },
    ],
    elsewhere: ['OnDemandThroughput', 'SSESpecification', 'TableClass'],
  },

  'AWS::ECR::Repository': {
    base: () => ({ RepositoryName: unique() }),
    edits() {
      const selection = { tagStatus: 'any', countType: 'imageCountMoreThan', countNumber: 3 }
      const rules = [{ rulePriority: 1, selection, action: { type: 'expire' } }]
      return [
        { ImageTagMutability: 'IMMUTABLE' },
        { ImageScanningConfiguration: { ScanOnPush: true } },
        { LifecyclePolicy: { LifecyclePolicyText: JSON.stringify({ rules }, null, 2) } },
        { RepositoryPolicyText: policy({ Principal: { AWS: ACCOUNT }, Action: 'ecr:BatchGetImage' }) },
        { EmptyOnDelete: true },
        { Tags },
      ]
    },
    unread: ['EmptyOnDelete'],
  },

  'AWS::Events::Rule': {
    base: async () => ({
      Name: unique(),
      ScheduleExpression: 'rate(5 minutes)',
      Targets: [{ Id: 'a', Arn: (await aQueue()).Arn }],
    }),
    edits: async (base) => [
      { ScheduleExpression: 'rate(7 minutes)', Description: 'nightly', State: 'DISABLED' },
      { ScheduleExpression: undefined, EventPattern: { source: ['app'] }, RoleArn: (await aRole()).Arn },
      { Targets: [{ ...base.Targets[0], Input: '{"a":1}' }] },
      { Targets: [{ Id: 'b', Arn: (await aTopic()).ref }] },
      { Tags },
    ],
  },

  'AWS::IAM::InstanceProfile': {
    base: async () => ({ InstanceProfileName: unique(), Path: '/app/', Roles: [(await aRole()).ref] }),
    edits: async () => [{ Roles: [(await aRole()).ref] }],
  },

  'AWS::IAM::ManagedPolicy': {
    base: async () => ({
      ManagedPolicyName: unique(),
      PolicyDocument: grant('s3:GetObject'),
      Roles: [(await aRole()).ref],
    }),
    edits: async () => [
      // More versions than IAM keeps.
      ...['sqs:*', 'sns:*', 'ssm:*'].map((action) => ({ PolicyDocument: grant(action) })),
      ...(await principals()),
    ],
  },

  'AWS::IAM::Policy': {
    base: async () => ({ PolicyName: unique(), PolicyDocument: grant('s3:GetObject'), Roles: [(await aRole()).ref] }),
    edits: async () => [{ PolicyDocument: grant('sqs:*') }, { PolicyName: unique() }, ...(await principals())],
  },

  'AWS::IAM::Role': {
    base: () => ({
      RoleName: unique(),
      AssumeRolePolicyDocument: trust(),
      Policies: [{ PolicyName: 'a', PolicyDocument: grant('s3:*') }],
    }),
    async edits() {
      const { ref } = await made('AWS::IAM::ManagedPolicy', { PolicyDocument: grant('s3:*') })
      return [
        { Description: 'worker', MaxSessionDuration: 7200 },
        { AssumeRolePolicyDocument: trust('ec2.amazonaws.com') },
        { Policies: [{ PolicyName: 'a', PolicyDocument: JSON.stringify(grant('sqs:*')) }] },
        { Policies: [{ PolicyName: 'b', PolicyDocument: grant('s3:*') }] },
        { ManagedPolicyArns: [ref] },
        { PermissionsBoundary: ref },
        { Tags },
      ]
    },
  },

  'AWS::KMS::Alias': {
    base: async () => ({ AliasName: `alias/${unique()}`, TargetKeyId: (await aKey()).ref }),
    sent: { TargetKeyId: ['another-key', 'UpdateAlias', 'UpdateAlias'] },
    unserved: [[{ action: 'UpdateAlias' }, {}]],
  },

  'AWS::KMS::Key': {
    shared: true,
    base: () => ({ Description: unique(), EnableKeyRotation: true }),
    edits: () => [
      { Description: undefined },
      { Enabled: false },
      { EnableKeyRotation: false },
      { KeyPolicy: openTo(['kms:Put*', 'kms:Get*'], '*'), BypassPolicyLockoutSafetyCheck: true },
      { PendingWindowInDays: 7, RotationPeriodInDays: 90 },
      { Tags },
    ],
    unread: ['BypassPolicyLockoutSafetyCheck', 'PendingWindowInDays', 'RotationPeriodInDays'],
    async count({ Description }) {
      const { Keys } = await kms.send(new ListKeysCommand({ Limit: 1000 }))
      const keys = await Promise.all(Keys.map(({ KeyId }) => kms.send(new DescribeKeyCommand({ KeyId }))))
      return keys.filter(({ KeyMetadata }) => KeyMetadata.Description === Description).length
    },
  },

  'AWS::Lambda::Alias': {
    base: async () => ({ FunctionName: (await aFunction()).ref, Name: 'live', FunctionVersion: '$LATEST' }),
    async edits({ FunctionName }) {
      const { Version } = await lambda.send(new PublishVersionCommand({ FunctionName }))
      return [
        { FunctionVersion: Version },
        { Description: 'in use' },
        { RoutingConfig: { AdditionalVersionWeights: [{ FunctionVersion: Version, FunctionWeight: 0.25 }] } },
      ]
    },
    elsewhere: ['ProvisionedConcurrencyConfig'],
  },

  'AWS::Lambda::EventSourceMapping': {
    shared: true,
    base: async () => ({ FunctionName: (await aFunction()).ref, EventSourceArn: (await aQueue()).Arn }),
    edits: async () => [{ BatchSize: 5 }, { Enabled: false }, { FunctionName: (await aFunction()).ref }],
    sent: {
      BisectBatchOnFunctionError: [true, ':true', '"BisectBatchOnFunctionError":false'],
      DestinationConfig: [{ OnFailure: { Destination: 'arn:dead' } }, 'arn:dead', '{"OnFailure":{}}'],
      FilterCriteria: [{ Filters: [{ Pattern: '{}' }] }, '"Pattern":"{}"', '"FilterCriteria":{}'],
      FunctionResponseTypes: [['ReportBatchItemFailures'], 'ReportBatchItemFailures', '"FunctionResponseTypes":[]'],
      MaximumBatchingWindowInSeconds: [5, ':5', '"MaximumBatchingWindowInSeconds":0'],
      MaximumRecordAgeInSeconds: [60, ':60', '"MaximumRecordAgeInSeconds":-1'],
      MaximumRetryAttempts: [2, ':2', '"MaximumRetryAttempts":-1'],
      MetricsConfig: [{ Metrics: ['EventCount'] }, 'EventCount', '{"Metrics":[]}'],
      ParallelizationFactor: [4, ':4', '"ParallelizationFactor":1'],
      ScalingConfig: [{ MaximumConcurrency: 5 }, '"MaximumConcurrency":5', '"ScalingConfig":{}'],
      TumblingWindowInSeconds: [30, ':30', '"TumblingWindowInSeconds":0'],
      Tags: [Tags, '"team":"a"', 'DELETE /tags'],
    },
    unserved: [[{ contains: '/tags/' }, {}]],
    count: async (props) => (await lambda.send(new ListEventSourceMappingsCommand(props))).EventSourceMappings.length,
  },

  'AWS::Lambda::Function': {
    base: async () => ({ ...inlineFunction((await aRole()).Arn), FunctionName: unique() }),
    edits: async () => [
      { Description: 'api', Timeout: 30, MemorySize: 256, Handler: 'index.main', Runtime: 'nodejs20.x' },
      { Environment: { Variables: { A: '1' } } },
      { Role: (await aRole()).Arn },
      { Code: { ZipFile: 'exports.handler = async () => 2' } },
      { ReservedConcurrentExecutions: 3 },
      { Tags },
    ],
    sent: {
      Architectures: [['arm64'], '["arm64"]', '["x86_64"]'],
      DeadLetterConfig: [{ TargetArn: 'arn:dead' }, 'arn:dead', '{"TargetArn":""}'],
      EphemeralStorage: [{ Size: 1024 }, '"Size":1024', '"Size":512'],
      FileSystemConfigs: [[{ Arn: 'arn:efs', LocalMountPath: '/mnt/a' }], '/mnt/a', '"FileSystemConfigs":[]'],
      ImageConfig: [{ Command: ['run'] }, '["run"]', '"ImageConfig":{}'],
      KmsKeyArn: ['arn:key', '"KMSKeyArn":"arn:key"', '"KMSKeyArn":""'],
      Layers: [['arn:layer:1'], 'arn:layer:1', '"Layers":[]'],
      LoggingConfig: [{ LogFormat: 'JSON' }, '"LogFormat":"JSON"', '"LogFormat":"Text"'],
      SnapStart: [{ ApplyOn: 'PublishedVersions' }, 'PublishedVersions', '"ApplyOn":"None"'],
      TracingConfig: [{ Mode: 'Active' }, 'Active', 'PassThrough'],
      VpcConfig: [{ SubnetIds: ['subnet-1'], SecurityGroupIds: ['sg-1'] }, 'subnet-1', '"SubnetIds":[]'],
    },
    unserved: [[{ action: 'UpdateFunctionConfiguration' }, { LastUpdateStatus: 'Successful' }]],
    unread: ['Code'],
  },

  'AWS::Lambda::Permission': {
    shared: true,
    base: async () => ({
      FunctionName: (await aFunction()).ref,
      Action: 'lambda:InvokeFunction',
      Principal: 'sns.amazonaws.com',
      SourceArn: (await aTopic()).ref,
    }),
  },

  'AWS::Lambda::Version': {
    shared: true,
    base: async () => ({ FunctionName: (await aFunction()).ref, Description: 'first' }),
    count: async ({ FunctionName }) =>
      (await lambda.send(new ListVersionsByFunctionCommand({ FunctionName }))).Versions.length - 1,
  },

  'AWS::Logs::LogGroup': {
    base: () => ({ LogGroupName: `/app/${unique()}`, RetentionInDays: 7 }),
    edits: () => [{ RetentionInDays: 30 }, { RetentionInDays: undefined }, { Tags }],
    sent: { KmsKeyId: ['arn:key', '"kmsKeyId":"arn:key"', 'DisassociateKmsKey'] },
    unserved: [
      [{ action: 'AssociateKmsKey' }, {}],
      [{ action: 'DisassociateKmsKey' }, {}],
    ],
  },

  'AWS::Route53::HostedZone': {
    shared: true,
    base: async () => ({ Name: `${unique()}.test`, VPCs: [await aVpc()] }),
    edits: async () => [{ HostedZoneConfig: { Comment: 'inner' } }, { VPCs: [await aVpc()] }, { HostedZoneTags: Tags }],
    async count({ Name }) {
      const { HostedZones } = await outside(Route53Client).send(new ListHostedZonesByNameCommand({ DNSName: Name }))
      return HostedZones.filter((zone) => zone.Name === `${Name}.`).length
    },
  },

  'AWS::Route53::RecordSet': {
    async base() {
      const zone = `${unique()}.test.`
      await made('AWS::Route53::HostedZone', { Name: zone })
      return {
        HostedZoneName: zone,
        Name: `www.${zone}`.slice(0, -1),
        Type: 'A',
        TTL: 60,
        ResourceRecords: ['192.0.2.1'],
      }
    },
    edits: () => [
      { TTL: 300, ResourceRecords: ['192.0.2.3', '192.0.2.2'] },
      { Comment: 'moved' },
      { Type: 'AAAA', ResourceRecords: ['2001:db8::1'] },
      { SetIdentifier: 'blue', Weight: 10, HealthCheckId: 'abcdef11-2222-3333-4444-555555fedcba' },
      { SetIdentifier: 'near', Region: REGION },
      { SetIdentifier: 'main', Failover: 'PRIMARY' },
      { SetIdentifier: 'europe', GeoLocation: { ContinentCode: 'EU' } },
      {
        TTL: undefined,
        ResourceRecords: undefined,
        AliasTarget: { DNSName: 'other.test', HostedZoneId: 'Z2FDTNDATAQYW2' },
      },
    ],
    sent: {
      CidrRoutingConfig: [{ CollectionId: 'c', LocationName: 'office' }, '<LocationName>office<', 'UPSERT'],
      GeoProximityLocation: [{ AWSRegion: REGION, Bias: 5 }, '<Bias>5<', 'UPSERT'],
      MultiValueAnswer: [true, '<MultiValueAnswer>true<', 'UPSERT'],
    },
    unread: ['Comment'],
  },

  'AWS::S3::Bucket': {
    base: () => ({ BucketName: unique(), VersioningConfiguration: { Status: 'Enabled' } }),
    async edits() {
      const logs = await made('AWS::S3::Bucket', { AccessControl: 'LogDeliveryWrite' })
      const Filter = { S3Key: { Rules: [{ Name: 'prefix', Value: 'in/' }] } }
      const Transitions = [{ StorageClass: 'GLACIER', TransitionInDays: 30 }]
      return [
        { VersioningConfiguration: undefined },
        { AccelerateConfiguration: { AccelerationStatus: 'Enabled' } },
        {
          BucketEncryption: {
            ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'aws:kms' } }],
          },
        },
        { CorsConfiguration: { CorsRules: [{ AllowedMethods: ['GET'], AllowedOrigins: ['*'], MaxAge: 60 }] } },
        {
          LifecycleConfiguration: {
            Rules: [
              { Id: 'old', Status: 'Enabled', Prefix: 'a/', TagFilters: Tags, ExpirationInDays: 90, Transitions },
              { Status: 'Enabled', NoncurrentVersionExpirationInDays: 7 },
            ],
          },
        },
        { LoggingConfiguration: { DestinationBucketName: logs.ref, LogFilePrefix: 'logs/' } },
        {
          NotificationConfiguration: {
            QueueConfigurations: [{ Event: 's3:ObjectCreated:*', Queue: (await aQueue()).Arn, Filter }],
          },
        },
        { OwnershipControls: { Rules: [{ ObjectOwnership: 'ObjectWriter' }] } },
        { AccessControl: 'BucketOwnerFullControl' },
        { PublicAccessBlockConfiguration: { BlockPublicAcls: true } },
        { WebsiteConfiguration: { IndexDocument: 'index.html', ErrorDocument: 'error.html' } },
        { Tags },
      ]
    },
    unread: ['AccessControl'],
  },

  'AWS::S3::BucketPolicy': {
    async base() {
      const { ref, Arn } = await aBucket()
      return { Bucket: ref, PolicyDocument: openTo('s3:*', [Arn, `${Arn}/*`]) }
    },
    edits: (base) => [{ PolicyDocument: { ...base.PolicyDocument, Id: 'second' } }],
  },

  'AWS::SecretsManager::Secret': {
    base: () => ({ Name: unique(), GenerateSecretString: { PasswordLength: 20 } }),
    edits: async () => [
      { KmsKeyId: (await aKey()).Arn },
      { GenerateSecretString: undefined, SecretString: 'plain' },
      { Tags },
    ],
    sent: { Description: ['database', 'database', '"Description":""'] },
    unread: ['SecretString', 'GenerateSecretString'],
  },

  'AWS::SNS::Subscription': {
    base: async () => ({ TopicArn: (await aTopic()).ref, Protocol: 'sqs', Endpoint: (await aQueue()).Arn }),
    edits: async () => [
      { RawMessageDelivery: true },
      { FilterPolicy: { kind: ['order'] } },
      { FilterPolicy: { order: { kind: ['new'] } }, FilterPolicyScope: 'MessageBody' },
      { RedrivePolicy: { deadLetterTargetArn: (await aQueue()).Arn } },
      { DeliveryPolicy: { healthyRetryPolicy: { numRetries: 5 } } },
      { SubscriptionRoleArn: (await aRole()).Arn },
    ],
    sent: { ReplayPolicy: [{ PointType: 'Timestamp' }, 'Timestamp', 'ReplayPolicy&AttributeValue={}'] },
    unserved: [[{ action: 'SetSubscriptionAttributes' }, '<SetSubscriptionAttributesResponse/>']],
    count: async ({ TopicArn }) =>
      (await outside(SNSClient).send(new ListSubscriptionsByTopicCommand({ TopicArn }))).Subscriptions.length,
  },

  'AWS::SNS::Topic': {
    base: () => ({ TopicName: `${unique()}.fifo`, FifoTopic: true }),
    edits: async () => [
      { DisplayName: 'Orders' },
      { ContentBasedDeduplication: true },
      { KmsMasterKeyId: 'alias/aws/sns' },
      { Subscription: [{ Protocol: 'sqs', Endpoint: (await made('AWS::SQS::Queue', { FifoQueue: true })).Arn }] },
      { Tags },
    ],
    sent: {
      ArchivePolicy: [{ MessageRetentionPeriod: 30 }, 'MessageRetentionPeriod', 'ArchivePolicy&AttributeValue={}'],
      FifoThroughputScope: ['MessageGroup', '=MessageGroup', 'AttributeValue=Topic'],
      SignatureVersion: ['2', 'AttributeValue=2', 'AttributeValue=1'],
      TracingConfig: ['Active', '=Active', '=PassThrough'],
    },
  },

  'AWS::SNS::TopicPolicy': {
    base: async () => ({ Topics: [(await aTopic()).ref], PolicyDocument: openTo('sns:Publish', '*') }),
    edits: async () => [{ PolicyDocument: openTo('sns:Subscribe', '*') }, { Topics: [(await aTopic()).ref] }],
  },

  'AWS::SQS::Queue': {
    base: () => ({ QueueName: `${unique()}.fifo`, FifoQueue: true }),
    edits: async () => [
      { DelaySeconds: 5, VisibilityTimeout: 60, MessageRetentionPeriod: 600, ReceiveMessageWaitTimeSeconds: 10 },
      { MaximumMessageSize: 2048 },
      { ContentBasedDeduplication: true, DeduplicationScope: 'messageGroup', FifoThroughputLimit: 'perMessageGroupId' },
      { KmsMasterKeyId: 'alias/aws/sqs', KmsDataKeyReusePeriodSeconds: 600 },
      { SqsManagedSseEnabled: false },
      {
        RedrivePolicy: {
          deadLetterTargetArn: (await made('AWS::SQS::Queue', { FifoQueue: true })).Arn,
          maxReceiveCount: 3,
        },
      },
      { Tags },
    ],
    sent: { RedriveAllowPolicy: [{ redrivePermission: 'denyAll' }, 'denyAll', '"RedriveAllowPolicy":""'] },
  },

  'AWS::SQS::QueuePolicy': {
    base: async () => ({ Queues: [(await aQueue()).ref], PolicyDocument: openTo('sqs:SendMessage', '*') }),
    edits: async () => [{ PolicyDocument: openTo('sqs:*', '*') }, { Queues: [(await aQueue()).ref] }],
  },

  'AWS::SSM::Parameter': {
    base: () => ({ Name: `/app/${unique()}`, Type: 'String', Value: 'one' }),
    edits: () => [
      { Value: 'two' },
      { Type: 'StringList', Value: 'a,b' },
      { Description: 'a setting', AllowedPattern: '^[a-z]+$' },
      { Tier: 'Advanced' },
      { DataType: 'aws:ec2:image', Value: 'ami-12c6146b' },
      { Tags: { team: 'a' } },
    ],
    sent: { Policies: ['[{"Type":"Expiration"}]', 'Expiration', '"Policies":"[{}]"'] },
  },
}
