import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb'
import { GetRolePolicyCommand, IAMClient, PutRolePolicyCommand } from '@aws-sdk/client-iam'
import { GetFunctionCommand, LambdaClient } from '@aws-sdk/client-lambda'
import {
  CreateBucketCommand,
  GetBucketTaggingCommand,
  GetObjectCommand,
  PutBucketTaggingCommand,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3'
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager'
import { CreateQueueCommand, ListQueueTagsCommand, SQSClient, TagQueueCommand } from '@aws-sdk/client-sqs'
import { describe, expect, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { aFunction, aQueue, aRole, grant, inlineFunction, keyed, tags } from './fixtures.ts'
import { answer, callsOf, inject, outside, requestsOf, resource } from './lab.ts'

const [s3, sqs, iam] = [S3Client, SQSClient, IAMClient].map(outside)

async function existing(type, props, extra) {
  const one = await resource(type)
  await one.create(props, extra)
  return one
}

describe('round trips', () => {
  test.each([
    ['AWS::SQS::Queue', {}, ['sqs:CreateQueue']],
    ['AWS::SQS::Queue', { QueueName: unique() }, ['sqs:GetQueueUrl', 'sqs:CreateQueue']],
    ['AWS::SNS::Topic', {}, ['sns:CreateTopic']],
    ['AWS::S3::Bucket', {}, ['s3:CreateBucket']],
    ['AWS::SSM::Parameter', { Name: unique(), Type: 'String', Value: 'a' }, ['ssm:PutParameter']],
    ['AWS::Logs::LogGroup', { LogGroupName: unique() }, ['logs:CreateLogGroup']],
  ])('%s with %j', async (type, props, calls) => {
    expect(await callsOf(() => existing(type, props))).toEqual(calls)
  })

  test('an update sends only what changed', async () => {
    const queue = await existing('AWS::SQS::Queue', { DelaySeconds: 1, VisibilityTimeout: 60, Tags: tags({ a: '1' }) })
    const sent = await requestsOf(() => queue.update({ DelaySeconds: 1, Tags: tags({ a: '1' }) }))
    expect(sent.map(({ body }) => JSON.parse(body).Attributes)).toEqual([{ VisibilityTimeout: '30' }])
  })
})

describe('faults', () => {
  test('a denied create is tried once and touches nothing', async () => {
    await inject({ mode: 'deny', action: 'CreateQueue', times: -1 })
    const calls = await callsOf(() =>
      expect(existing('AWS::SQS::Queue', {})).rejects.toMatchObject({ untouched: true }),
    )
    expect(calls).toEqual(['sqs:CreateQueue'])
  })

  test('a denial after the first write does not claim that nothing was touched', async () => {
    await inject({ mode: 'deny', action: 'PutRetentionPolicy' })
    await expect(existing('AWS::Logs::LogGroup', { RetentionInDays: 1 })).rejects.toMatchObject({ untouched: false })
  })

  test('a function is created once its role has spread, and is waited for', async () => {
    const props = inlineFunction((await aRole()).Arn)
    const message = 'The role defined for the function cannot be assumed by Lambda.'
    await answer({ action: 'CreateFunction', times: 2 }, { __type: 'InvalidParameterValueException', message }, 400)
    await answer({ action: 'CreateFunction' }, { State: 'Pending' }, 201)
    await answer({ action: 'GetFunction' }, { Configuration: { State: 'Pending' } })
    await answer({ action: 'GetFunction' }, { Configuration: { State: 'Active' } })
    expect(await callsOf(() => existing('AWS::Lambda::Function', props))).toEqual([
      ...Array(3).fill('lambda:CreateFunction'),
      ...Array(2).fill('lambda:GetFunction'),
    ])
  })
})

describe('tags', () => {
  test("a queue takes the stack's, keeps its own over them, and keeps those from outside", async () => {
    const queue = await existing(
      'AWS::SQS::Queue',
      { Tags: tags({ a: 'own', b: 'own' }) },
      { tags: { a: 'stack', c: '1' } },
    )
    const QueueUrl = queue.state.physicalId
    await sqs.send(new TagQueueCommand({ QueueUrl, Tags: { outside: 'x' } }))
    await queue.update({ Tags: tags({ a: 'own' }) }, { tags: { a: 'stack', d: '2' } })
    expect((await sqs.send(new ListQueueTagsCommand({ QueueUrl }))).Tags).toEqual({ a: 'own', d: '2', outside: 'x' })
  })

  test('so does a bucket, whose tags are put all at once', async () => {
    const bucket = await existing('AWS::S3::Bucket', { Tags: tags({ a: '1' }) })
    const Bucket = bucket.state.physicalId
    await s3.send(new PutBucketTaggingCommand({ Bucket, Tagging: { TagSet: tags({ a: '1', outside: 'x' }) } }))
    await bucket.update({}, { tags: { stage: 'live' } })
    expect((await s3.send(new GetBucketTaggingCommand({ Bucket }))).TagSet).toEqual(
      tags({ outside: 'x', stage: 'live' }),
    )
  })
})

describe('what was there before', () => {
  test.each([
    ['AWS::S3::Bucket', 'BucketName', (Bucket) => s3.send(new CreateBucketCommand({ Bucket }))],
    ['AWS::SQS::Queue', 'QueueName', (QueueName) => sqs.send(new CreateQueueCommand({ QueueName }))],
  ])('an untagged %s is not adopted, even by a resumed create', async (type, key, make) => {
    const [one, name] = [await resource(type), unique()]
    await make(name)
    await expect(one.create({ [key]: name })).rejects.toThrow('already exists')
    await expect(one.createAgain()).rejects.toThrow('already exists')
    expect(await one.find()).toBeUndefined()
  })

  test("a role's own policy survives a refused update and its rollback", async () => {
    const [first, RoleName] = [(await aRole()).ref, (await aRole()).ref]
    await iam.send(
      new PutRolePolicyCommand({ RoleName, PolicyName: 'p', PolicyDocument: JSON.stringify(grant('s3:*')) }),
    )
    const props = { PolicyName: 'p', PolicyDocument: grant('sqs:*'), Roles: [first] }
    const attempted = { ...props, Roles: [first, RoleName] }
    const policy = await existing('AWS::IAM::Policy', props)
    await expect(policy.update(attempted)).rejects.toThrow('already exists')
    const earlier = [props, attempted].map((state) => ({ props: state, tags: {} }))
    await policy.update(props, { previous: attempted, earlier, changed: new Set(['Roles']), rollingBack: true })
    await policy.delete()
    expect((await iam.send(new GetRolePolicyCommand({ RoleName, PolicyName: 'p' }))).PolicyDocument).toContain('s3')
  })

  test('a version is not taken over when Lambda has nothing new to publish', async () => {
    const FunctionName = (await aFunction()).ref
    const first = await existing('AWS::Lambda::Version', { FunctionName })
    await answer({ contains: '/versions', skip: 1 }, { Version: '1', FunctionArn: first.state.physicalId }, 201)
    const second = await resource('AWS::Lambda::Version')
    await expect(second.create({ FunctionName })).rejects.toThrow('A version for this Lambda function exists ( 1 )')
    expect(await second.find()).toBeUndefined()
  })

  test('a bucket that holds objects is not deleted, nor emptied', async () => {
    const bucket = await existing('AWS::S3::Bucket', {})
    const object = { Bucket: bucket.state.physicalId, Key: 'a' }
    await s3.send(new PutObjectCommand({ ...object, Body: 'kept' }))
    await expect(bucket.delete()).rejects.toThrow('BucketNotEmpty')
    expect(await (await s3.send(new GetObjectCommand(object))).Body.transformToString()).toBe('kept')
  })
})

describe('one change at a time', () => {
  test("a function's code is sent only after its configuration has settled", async () => {
    const props = inlineFunction((await aRole()).Arn)
    const fn = await existing('AWS::Lambda::Function', props)
    const digest = async () =>
      (await outside(LambdaClient).send(new GetFunctionCommand({ FunctionName: fn.state.physicalId }))).Configuration
        .CodeSha256
    const before = await digest()
    await answer({ action: 'UpdateFunctionConfiguration' }, { LastUpdateStatus: 'InProgress' })
    await answer({ action: 'GetFunction' }, { Configuration: { LastUpdateStatus: 'InProgress' } })
    expect(await callsOf(() => fn.update({ ...props, Timeout: 9, Code: { ZipFile: 'other' } }))).toEqual(
      ['UpdateFunctionConfiguration', 'GetFunction', 'GetFunction', 'UpdateFunctionCode'].map(
        (name) => `lambda:${name}`,
      ),
    )
    expect(await digest()).not.toBe(before)
  })

  test('a table takes each kind of change in a call of its own, when it is active', async () => {
    const table = await existing('AWS::DynamoDB::Table', {
      ...keyed(),
      StreamSpecification: { StreamViewType: 'KEYS_ONLY' },
    })
    const { Table } = await outside(DynamoDBClient).send(
      new DescribeTableCommand({ TableName: table.state.physicalId }),
    )
    const live = {
      KeySchema: Table.KeySchema,
      AttributeDefinitions: Table.AttributeDefinitions,
      BillingModeSummary: Table.BillingModeSummary,
    }
    await answer({ action: 'UpdateTable', times: -1 }, { TableDescription: { TableStatus: 'UPDATING' } })
    await answer({ action: 'DescribeTable', skip: 2, times: -1 }, { Table: { ...live, TableStatus: 'ACTIVE' } })
    const sent = await requestsOf(() =>
      table.update({
        ...keyed(),
        OnDemandThroughput: { MaxReadRequestUnits: 9 },
        StreamSpecification: { StreamViewType: 'NEW_IMAGE' },
        SSESpecification: { SSEEnabled: true },
        TableClass: 'STANDARD_INFREQUENT_ACCESS',
      }),
    )
    const edits = [
      { OnDemandThroughput: { MaxReadRequestUnits: 9, MaxWriteRequestUnits: -1 } },
      { StreamSpecification: { StreamEnabled: false } },
      { StreamSpecification: { StreamEnabled: true, StreamViewType: 'NEW_IMAGE' } },
      { SSESpecification: { Enabled: true, SSEType: 'KMS' } },
      { TableClass: 'STANDARD_INFREQUENT_ACCESS' },
    ]
    const look = 'dynamodb:DescribeTable'
    expect(
      sent.map(({ call, body }) => (call === look ? look : { ...JSON.parse(body), TableName: undefined })),
    ).toEqual([look, ...edits.flatMap((edit) => [edit, look])])
  })

  test('an alias waits for its provisioned concurrency, and gives it up when that is removed', async () => {
    const props = { FunctionName: (await aFunction()).ref, Name: 'live', FunctionVersion: '$LATEST' }
    const alias = await existing('AWS::Lambda::Alias', props)
    const match = { contains: 'provisioned-concurrency' }
    await answer({ ...match, times: 2 }, { Status: 'IN_PROGRESS' })
    await answer({ ...match, times: 2 }, { Status: 'READY' })
    const methods = async (next) => (await callsOf(() => alias.update(next))).map((call) => /:(\w+)/.exec(call)[1])
    const ProvisionedConcurrencyConfig = { ProvisionedConcurrentExecutions: 2 }
    expect(await methods({ ...props, ProvisionedConcurrencyConfig })).toEqual(['PUT', 'GET', 'GET'])
    expect(await methods(props)).toEqual(['DELETE'])
  })

  test("a rule's new target is added before the old one goes", async () => {
    const rule = async (Id) => ({ ScheduleExpression: 'rate(1 hour)', Targets: [{ Id, Arn: (await aQueue()).Arn }] })
    const [one, next] = [await existing('AWS::Events::Rule', await rule('a')), await rule('b')]
    expect(await callsOf(() => one.update(next))).toEqual(['events:PutTargets', 'events:RemoveTargets'])
  })
})

test.each([
  ['AWS::KMS::Key', { Origin: 'EXTERNAL' }],
  ['AWS::Logs::LogGroup', { LogGroupClass: 'INFREQUENT_ACCESS' }],
])('%s refuses to change to %j', async (type, props) => {
  const one = await existing(type, {})
  expect(await callsOf(() => expect(one.update(props)).rejects.toThrow('cannot be changed'))).toEqual([])
})

test('a generated secret changes only with its recipe, and a rollback brings the old value back', async () => {
  const recipe = { SecretStringTemplate: '{"user":"app"}', GenerateStringKey: 'password' }
  const props = { GenerateSecretString: recipe }
  const secret = await existing('AWS::SecretsManager::Secret', props)
  const value = async () =>
    JSON.parse(
      (
        await outside(SecretsManagerClient).send(
          new GetSecretValueCommand({ SecretId: secret.state.physicalId, VersionStage: 'AWSCURRENT' }),
        )
      ).SecretString,
    )
  const first = await value()
  expect(first).toEqual({ user: 'app', password: expect.stringMatching(/^.{32}$/) })
  await secret.update({ ...props, Description: 'a' })
  expect(await value()).toEqual(first)
  await secret.update({ GenerateSecretString: { ...recipe, PasswordLength: 12 } })
  expect((await value()).password).toHaveLength(12)
  await secret.update(props, { rollingBack: true })
  expect(await value()).toEqual(first)
})
