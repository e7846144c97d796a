import { ListResourceRecordSetsCommand, Route53Client } from '@aws-sdk/client-route-53'
import { GetBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3'
import { ListSubscriptionsByTopicCommand, SNSClient } from '@aws-sdk/client-sns'
import { describe, expect, test } from 'vitest'
import { hurrying, unique } from '../../aws/environment.ts'
import { subject } from '../../support/handlers.ts'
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
import { answer, callsOf, faults, inject, made, outside, requestsOf, stack, target } from './lab.ts'

// What AWS is documented or reported to answer and the emulator never does, staged by the lab's proxy.

/** More refusals than a step has tries. */
const MANY = 10

/** A resource whose handlers' pauses are noted and skipped. */
async function hurried(name) {
  const pauses = []
  return { ...subject(hurrying(await target.type(name), pauses), stack), pauses }
}

async function existing(name, props) {
  const one = await hurried(name)
  await one.create(props)
  return one
}

function refuse(match, code, message = 'No.') {
  const fields = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`
  if (match.service === 's3') return answer(match, fields, 400)
  const isXml = ['iam', 'sns', 'route53'].includes(match.service)
  return answer(match, isXml ? `<ErrorResponse>${fields}</ErrorResponse>` : { __type: code, message }, 400)
}

const allFired = async () => expect((await faults()).filter(({ times }) => times > 0)).toEqual([])
const bodiesOf = async (action, work) =>
  (await requestsOf(work)).filter(({ call }) => call.endsWith(`:${action}`)).map(({ body }) => body)
const inputsOf = async (action, work) => (await bodiesOf(action, work)).map((body) => JSON.parse(body))
const aMapping = async () => ({ FunctionName: (await aFunction()).ref, EventSourceArn: (await aQueue()).Arn })

describe('what is too new to be known', () => {
  test.each([
    ['AWS::KMS::Key', 'kms', 'ScheduleKeyDeletion', 'NotFoundException', async () => ({})],
    [
      'AWS::KMS::Alias',
      'kms',
      'DeleteAlias',
      'NotFoundException',
      async () => ({ AliasName: `alias/${unique()}`, TargetKeyId: (await aKey()).ref }),
    ],
    ['AWS::SQS::Queue', 'sqs', 'DeleteQueue', 'QueueDoesNotExist', async () => ({})],
    ['AWS::S3::Bucket', 's3', 'DeleteBucket', 'NoSuchBucket', async () => ({})],
    ['AWS::IAM::Role', 'iam', 'DeleteRole', 'NoSuchEntity', async () => ({ AssumeRolePolicyDocument: trust() })],
    ['AWS::IAM::ManagedPolicy', 'iam', 'DeletePolicy', 'NoSuchEntity', async () => ({ PolicyDocument: grant('s3:*') })],
    [
      'AWS::IAM::InstanceProfile',
      'iam',
      'GetInstanceProfile',
      'NoSuchEntity',
      async () => ({ Roles: [(await aRole()).ref] }),
    ],
  ])('a rollback does not leave an %s behind', async (type, service, action, code, props) => {
    const one = await existing(type, await props())
    await refuse({ service, action }, code)
    await one.delete({ rollingBack: true })
    await allFired()
    expect(await one.read()).toBeUndefined()
  })

  test('but it does not wait for ever for what is gone', async () => {
    const queue = await existing('AWS::SQS::Queue', {})
    await queue.delete()
    expect(await callsOf(() => queue.delete({ rollingBack: true, startedAt: 0 }))).toHaveLength(1)
  })

  const aFunctionsProps = async () => inlineFunction((await aRole()).Arn)
  const openBucket = () => ({
    AccessControl: 'PublicRead',
    OwnershipControls: { Rules: [{ ObjectOwnership: 'ObjectWriter' }] },
    PublicAccessBlockConfiguration: {},
  })
  const openPolicy = async () => {
    const { ref, Arn } = await aBucket()
    return { Bucket: ref, PolicyDocument: policy({ Principal: '*', Action: 's3:*', Resource: [Arn, `${Arn}/*`] }) }
  }
  const repository = () => ({ RepositoryPolicyText: policy({ Principal: '*', Action: 'ecr:BatchGetImage' }) })

  test.each([
    ['AWS::Logs::LogGroup', 'logs:PutRetentionPolicy', 'ResourceNotFoundException', '', () => ({ RetentionInDays: 1 })],
    ['AWS::ECR::Repository', 'ecr:SetRepositoryPolicy', 'RepositoryNotFoundException', '', repository],
    ['AWS::ECR::Repository', 'ecr:SetRepositoryPolicy', 'InvalidParameterException', 'Principal not found', repository],
    [
      'AWS::Events::Rule',
      'events:PutTargets',
      'ResourceNotFoundException',
      '',
      async () => ({ ScheduleExpression: 'rate(1 hour)', Targets: [{ Id: 'a', Arn: (await aQueue()).Arn }] }),
    ],
    [
      'AWS::SNS::Topic',
      'sns:Subscribe',
      'NotFound',
      '',
      async () => ({ Subscription: [{ Protocol: 'sqs', Endpoint: (await aQueue()).Arn }] }),
    ],
    [
      'AWS::IAM::InstanceProfile',
      'iam:AddRoleToInstanceProfile',
      'LimitExceeded',
      '',
      async () => ({ Roles: [(await aRole()).ref] }),
    ],
    ['AWS::S3::Bucket', 's3:PutBucketAcl', 'AccessControlListNotSupported', '', openBucket],
    ['AWS::S3::Bucket', 's3:PutBucketAcl', 'AccessDenied', 'blocked by the BlockPublicAcls setting', openBucket],
    [
      'AWS::S3::BucketPolicy',
      's3:PutBucketPolicy',
      'AccessDenied',
      'blocked by the BlockPublicPolicy setting',
      openPolicy,
    ],
    [
      'AWS::Lambda::Function',
      'lambda:CreateFunction',
      'InvalidParameterValueException',
      'Your request has been throttled by EC2',
      aFunctionsProps,
    ],
    [
      'AWS::Lambda::Version',
      'lambda:GetFunction',
      'ResourceNotFoundException',
      '',
      async () => ({ FunctionName: (await aFunction()).ref }),
    ],
    [
      'AWS::Lambda::EventSourceMapping',
      'lambda:CreateEventSourceMapping',
      'InvalidParameterValueException',
      'Please ensure the role can perform the actions',
      aMapping,
    ],
    [
      'AWS::Lambda::EventSourceMapping',
      'lambda:CreateEventSourceMapping',
      'InvalidParameterValueException',
      'Received Exception while reading from provided stream. The security token is invalid.',
      aMapping,
    ],
    ['AWS::Route53::HostedZone', 'route53:GET /change/*', 'NoSuchChange', '', () => ({ Name: `${unique()}.test` })],
  ])('an %s is made though %s meets %s', async (type, call, code, message, props) => {
    const [[service, action], given] = [call.split(':'), await props()]
    await refuse({ service, action }, code, message)
    const calls = await callsOf(() => existing(type, given))
    expect(calls.filter((name) => name === call)).toHaveLength(2)
  })

  test('a public policy that stays blocked fails', async () => {
    const [one, props] = [await hurried('AWS::S3::BucketPolicy'), await openPolicy()]
    await refuse({ service: 's3', action: 'PutBucketPolicy' }, 'AccessDenied', 'the BlockPublicPolicy setting')
    await expect(one.create(props, { startedAt: 0 })).rejects.toThrow('BlockPublicPolicy')
  })

  test('an alias whose reply was lost is recognised once it shows', async () => {
    const props = { AliasName: `alias/${unique()}`, TargetKeyId: (await aKey()).ref }
    await inject({ mode: 'drop', action: 'CreateAlias' })
    await refuse({ action: 'DescribeKey', skip: 1 }, 'NotFoundException')
    expect((await existing('AWS::KMS::Alias', props)).state.physicalId).toBe(props.AliasName)
    await allFired()
  })

  test('so is a mapping', async () => {
    const props = await aMapping()
    await inject({ mode: 'drop', action: 'CreateEventSourceMapping' })
    await answer({ action: 'GET /event-source-mappings', skip: 1 }, { EventSourceMappings: [] })
    await refuse({ action: 'CreateEventSourceMapping' }, 'ResourceConflictException')
    expect(await (await existing('AWS::Lambda::EventSourceMapping', props)).read()).toBeDefined()
    await allFired()
  })

  test('the name of a queue that is all but gone is free', async () => {
    const QueueName = unique()
    await answer({ action: 'GetQueueUrl' }, { QueueUrl: `${stack.binding.endpoint}/123456789012/${QueueName}` })
    expect(await (await existing('AWS::SQS::Queue', { QueueName })).read()).toBeDefined()
  })
})

describe('a table', () => {
  const TABLE = 'AWS::DynamoDB::Table'
  const expiring = { ...keyed(), TimeToLiveSpecification: { Enabled: true, AttributeName: 'until' } }

  test('takes new tags once the removal of old ones has unlocked them', async () => {
    const table = await existing(TABLE, { ...keyed(), Tags: tags({ a: '1' }) })
    await refuse(
      { action: 'TagResource', times: MANY },
      'LimitExceededException',
      'Subscriber limit exceeded: Table tags are being updated: t',
    )
    expect(await bodiesOf('UntagResource', () => table.update({ ...keyed(), Tags: tags({ b: '2' }) }))).toHaveLength(1)
    expect((await table.read()).props.Tags).toEqual(tags({ b: '2' }))
  })

  test('waits for its backups to become available', async () => {
    const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: true }
    await refuse({ action: 'UpdateContinuousBackups', times: MANY }, 'ContinuousBackupsUnavailableException')
    const table = await existing(TABLE, { ...keyed(), PointInTimeRecoverySpecification })
    expect((await table.read()).props).toMatchObject({ PointInTimeRecoverySpecification })
  })

  test('waits out the lock on its time to live in a rollback, and only then', async () => {
    const table = await existing(TABLE, expiring)
    await refuse(
      { action: 'UpdateTimeToLive', times: MANY },
      'ValidationException',
      'Time to live has been modified multiple times within a fixed interval',
    )
    await expect(table.update(keyed())).rejects.toThrow('multiple times')
    await table.update(keyed(), { rollingBack: true })
    expect((await table.read()).props.TimeToLiveSpecification).toBeUndefined()
  })

  test('that vanishes while it is created is not waited for', async () => {
    await answer({ action: 'CreateTable' }, { TableDescription: { TableStatus: 'CREATING' } })
    await expect(existing(TABLE, keyed())).rejects.toThrow('cannot be found')
  })

  async function editsOf(before, after, live) {
    const table = await existing(TABLE, keyed())
    table.state.props = before
    const Table = { ...keyed(), TableStatus: 'ACTIVE', BillingModeSummary: { BillingMode: 'PAY_PER_REQUEST' }, ...live }
    await answer({ action: 'DescribeTable', times: -1 }, { Table })
    await answer({ action: 'UpdateTable', times: -1 }, {})
    return (await inputsOf('UpdateTable', () => table.update(after))).map((edit) => ({ ...edit, TableName: undefined }))
  }

  test.each([
    [{}, { SSEType: 'KMS' }, 0],
    [{ KMSMasterKeyId: 'other' }, { KMSMasterKeyId: 'arn:key/one' }, 0],
    [{ KMSMasterKeyId: 'other' }, { KMSMasterKeyId: 'one' }, 0],
    [{ KMSMasterKeyId: 'one' }, { KMSMasterKeyId: 'other' }, 1],
    [{ KMSMasterKeyId: 'one' }, {}, 1],
  ])('is encrypted again only with another key: from %j to %j', async (before, after, count) => {
    const encrypted = (key) => ({ ...keyed(), SSESpecification: { SSEEnabled: true, ...key } })
    const live = { SSEDescription: { Status: 'ENABLED', KMSMasterKeyArn: 'arn:key/one' } }
    expect(await editsOf(encrypted(before), encrypted(after), live)).toHaveLength(count)
  })

  test("takes its indexes' on-demand limits in a call after its own", async () => {
    const index = { IndexName: 'by', KeySchema: keyed().KeySchema, Projection: { ProjectionType: 'ALL' } }
    const OnDemandThroughput = { MaxReadRequestUnits: 9, MaxWriteRequestUnits: 9 }
    const plain = { GlobalSecondaryIndexes: [index] }
    const limited = { ...keyed(), OnDemandThroughput, GlobalSecondaryIndexes: [{ ...index, OnDemandThroughput }] }
    expect(await editsOf({ ...keyed(), ...plain }, limited, plain)).toEqual([
      { OnDemandThroughput },
      { GlobalSecondaryIndexUpdates: [{ Update: { IndexName: 'by', OnDemandThroughput } }] },
    ])
  })

  test('keeps a scaled capacity when the template only spells out its billing mode', async () => {
    const units = (n) => ({ ProvisionedThroughput: { ReadCapacityUnits: n, WriteCapacityUnits: n } })
    const props = (BillingMode) => ({ ...keyed(), ...units(1), BillingMode })
    expect(await editsOf(props(), props('PROVISIONED'), { ...units(50), BillingModeSummary: undefined })).toEqual([])
  })
})

test('an advanced parameter stays so, which fails only an update that asks for the standard tier', async () => {
  const props = { Type: 'String', Value: 'old', Tier: 'Standard' }
  const parameter = await existing('AWS::SSM::Parameter', { ...props, Value: 'new', Tier: 'Advanced' })
  await refuse(
    { action: 'PutParameter', contains: 'Standard', times: -1 },
    'ValidationException',
    "You can't downgrade a parameter from the advanced-parameter tier to the standard-parameter tier.",
  )
  await expect(parameter.update(props)).rejects.toThrow('downgrade')
  expect((await parameter.update(props, { rollingBack: true })).note).toContain('Tier stays Advanced')
  expect((await parameter.read()).props).toMatchObject({ Value: 'old', Tier: 'Advanced' })
  await parameter.update({ ...props, Value: 'next' })
  expect((await parameter.read()).props.Value).toBe('next')
})

describe('a bucket', () => {
  test.each(['Private', 'BucketOwnerRead', 'BucketOwnerFullControl'])(
    'needs no ACLs to be %s',
    async (AccessControl) => {
      expect(await callsOf(() => existing('AWS::S3::Bucket', { AccessControl }))).toEqual(['s3:CreateBucket'])
      const bucket = await existing('AWS::S3::Bucket', {})
      await refuse({ service: 's3', action: 'PutBucketAcl', times: -1 }, 'AccessControlListNotSupported')
      expect((await bucket.update({ AccessControl })).kind).toBe('done')
    },
  )

  test('does not have suspended, in a rollback, what the failed update never enabled', async () => {
    const bucket = await existing('AWS::S3::Bucket', {})
    bucket.state.props = {
      VersioningConfiguration: { Status: 'Enabled' },
      AccelerateConfiguration: { AccelerationStatus: 'Enabled' },
    }
    for (const action of ['GetBucketAccelerate', 'PutBucketAccelerate'])
      await refuse({ service: 's3', action }, 'MethodNotAllowed')
    await bucket.update({}, { rollingBack: true })
    const { Status } = await outside(S3Client).send(new GetBucketVersioningCommand({ Bucket: bucket.state.physicalId }))
    expect(Status).toBeUndefined()
  })
})

describe('a subscription', () => {
  const subscriber = (password) => ({ Protocol: 'https', Endpoint: `https://user:${password}@hooks.test/in` })
  const listed = (TopicArn, SubscriptionArn, { Protocol, Endpoint }) => {
    const member = Object.entries({ TopicArn, SubscriptionArn, Protocol, Endpoint }).map(
      ([key, value]) => `<${key}>${value}</${key}>`,
    )
    const result = `<ListSubscriptionsByTopicResult><Subscriptions><member>${member.join('')}</member></Subscriptions></ListSubscriptionsByTopicResult>`
    return answer(
      { action: 'ListSubscriptionsByTopic', times: -1 },
      `<ListSubscriptionsByTopicResponse>${result}</ListSubscriptionsByTopicResponse>`,
    )
  }
  const subscriptions = async (TopicArn) =>
    (await outside(SNSClient).send(new ListSubscriptionsByTopicCommand({ TopicArn }))).Subscriptions

  test('whose password SNS hides is no drift, and goes when the password changes', async () => {
    const topic = await existing('AWS::SNS::Topic', { Subscription: [subscriber('old')] })
    const arn = topic.state.physicalId
    await listed(arn, (await subscriptions(arn))[0].SubscriptionArn, subscriber('****'))
    expect((await topic.read()).props.Subscription).toEqual([subscriber('old')])
    const calls = await callsOf(() => topic.update({ Subscription: [subscriber('new')] }))
    expect(calls.slice(1)).toEqual(['sns:Unsubscribe', 'sns:Subscribe'])
    expect(await subscriptions(arn)).toMatchObject([subscriber('new')])
  })

  test('that could not be deleted for want of a confirmation does not block the next', async () => {
    const props = { TopicArn: (await aTopic()).ref, Protocol: 'email', Endpoint: 'ops@example.com' }
    await listed(props.TopicArn, 'PendingConfirmation', props)
    await existing('AWS::SNS::Subscription', props)
    expect(await subscriptions(props.TopicArn)).toMatchObject([props])
  })
})

describe('Lambda', () => {
  test.each(['UpdateFunctionConfiguration', 'UpdateFunctionCode'])('%s waits for an earlier change', async (action) => {
    const props = inlineFunction((await aRole()).Arn)
    const fn = await existing('AWS::Lambda::Function', props)
    await refuse({ action, times: MANY }, 'ResourceConflictException', 'An update is in progress for resource: f')
    await fn.update({ ...props, Timeout: 9, Code: { ZipFile: 'other' } })
    await allFired()
    expect((await fn.read()).props.Timeout).toBe(9)
  })

  test('a mapping is changed and deleted once it is free, and is gone only when Lambda has forgotten it', async () => {
    const props = await aMapping()
    const mapping = await existing('AWS::Lambda::EventSourceMapping', props)
    for (const verb of ['Update', 'Delete'])
      await refuse({ action: `${verb}EventSourceMapping`, times: MANY }, 'ResourceInUseException')
    await mapping.update({ ...props, BatchSize: 5 })
    await answer({ action: 'GetEventSourceMapping', times: 2 }, { State: 'Enabled' })
    await mapping.delete()
    await allFired()
    expect(await mapping.read()).toBeUndefined()
  })

  test('an alias gives up its provisioned concurrency before it moves', async () => {
    const props = { FunctionName: (await aFunction()).ref, Name: 'live', FunctionVersion: '$LATEST' }
    const alias = await existing('AWS::Lambda::Alias', props)
    alias.state.props = {
      ...props,
      FunctionVersion: '1',
      ProvisionedConcurrencyConfig: { ProvisionedConcurrentExecutions: 2 },
    }
    await answer({ contains: 'provisioned-concurrency' }, {})
    expect((await callsOf(() => alias.update(props))).map((call) => /:(\w+)/.exec(call)[1])).toEqual(['DELETE', 'PUT'])
  })
})

test("of a role's policies, only those that collided are sent again", async () => {
  const Policies = ['a', 'b', 'c'].map((PolicyName) => ({ PolicyName, PolicyDocument: grant('s3:*') }))
  const role = await hurried('AWS::IAM::Role')
  await refuse({ service: 'iam', action: 'PutRolePolicy', times: 2 }, 'ConcurrentModification')
  expect(
    await bodiesOf('PutRolePolicy', () => role.create({ AssumeRolePolicyDocument: trust(), Policies })),
  ).toHaveLength(5)
  expect((await role.read()).props.Policies).toEqual(Policies)
})

test('a managed policy that a failed update attached is detached before it is deleted', async () => {
  const props = { PolicyDocument: grant('s3:*') }
  const [managed, Roles] = [await existing('AWS::IAM::ManagedPolicy', props), [(await aRole()).ref]]
  await inject({ mode: 'deny', action: 'AttachUserPolicy' })
  await expect(managed.update({ ...props, Roles, Users: ['nobody'] })).rejects.toThrow('AccessDenied')
  expect(await bodiesOf('DetachRolePolicy', () => managed.delete())).toEqual([expect.stringContaining(Roles[0])])
})

test("a key's rotation is refused while it stays disabled, and set once it counts as enabled", async () => {
  const key = await existing('AWS::KMS::Key', { Enabled: false })
  await expect(key.update({ Enabled: false, EnableKeyRotation: true, Description: 'a' })).rejects.toMatchObject({
    untouched: true,
  })
  await refuse({ action: 'EnableKeyRotation' }, 'DisabledException')
  await key.update({ EnableKeyRotation: true })
  expect((await key.read()).props.EnableKeyRotation).toBe(true)
})

test('a log group is found after an empty page', async () => {
  const group = await existing('AWS::Logs::LogGroup', {})
  await answer({ action: 'DescribeLogGroups' }, { logGroups: [], nextToken: 'more' })
  await answer({ contains: 'more' }, { logGroups: [{ logGroupName: group.state.physicalId }] })
  expect(await group.read()).toBeDefined()
})

describe('a record set', () => {
  const RECORD = 'AWS::Route53::RecordSet'
  async function aRecord(label, routing) {
    const zone = `${unique()}.test.`
    const HostedZoneId = (await made('AWS::Route53::HostedZone', { Name: zone })).ref
    return { HostedZoneId, Name: `${label}.${zone}`, Type: 'A', TTL: 60, ResourceRecords: ['192.0.2.1'], ...routing }
  }
  const setsOf = async ({ HostedZoneId, Name }) =>
    (await outside(Route53Client).send(new ListResourceRecordSetsCommand({ HostedZoneId }))).ResourceRecordSets.filter(
      (set) => set.Name === Name,
    )

  test('changes its kind of routing by a delete and a create in one batch', async () => {
    const props = await aRecord('www', { SetIdentifier: 'a', Weight: 1 })
    const record = await existing(RECORD, props)
    const actions = async (next) =>
      (await bodiesOf('POST /hostedzone/*/rrset', () => record.update({ ...props, ...next }))).map((body) =>
        body.match(/(?<=<Action>)\w+/g),
      )
    expect(await actions({ Weight: 2 })).toEqual([['UPSERT']])
    expect(await actions({ Weight: undefined, Failover: 'PRIMARY' })).toEqual([['DELETE', 'CREATE']])
    expect(await setsOf(props)).toMatchObject([{ Failover: 'PRIMARY' }])
  })

  test('is deleted though it is on a later page of its name and type', async () => {
    const props = await aRecord('www', { SetIdentifier: 'z', Weight: 1 })
    const record = await existing(RECORD, props)
    const next = `<NextRecordName>${props.Name}</NextRecordName><NextRecordType>A</NextRecordType><NextRecordIdentifier>z</NextRecordIdentifier>`
    await answer(
      { action: 'GET /hostedzone/*/rrset' },
      `<ListResourceRecordSetsResponse><ResourceRecordSets/>${next}</ListResourceRecordSetsResponse>`,
    )
    await record.delete()
    await allFired()
    expect(await setsOf(props)).toEqual([])
  })

  test.each(['*', 'ex\\344mple', 'a\\040b'])('may be named %s', async (label) => {
    const props = await aRecord(label)
    const record = await existing(RECORD, props)
    expect((await record.read()).props.Name).toBe(props.Name)
    await record.delete()
    expect(await setsOf(props)).toEqual([])
  })

  test('asks seldom whether its change has spread, and bears any throttling of that', async () => {
    const [props, match] = [await aRecord('www'), { action: 'GET /change/*' }]
    await inject({ mode: 'throttle', ...match, times: MANY })
    await answer(match, '<GetChangeResponse><ChangeInfo><Status>PENDING</Status></ChangeInfo></GetChangeResponse>')
    expect((await existing(RECORD, props)).pauses.at(-1)).toBe(10_000)
  })
})
