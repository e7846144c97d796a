import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation'
import { CloudWatchClient, SetAlarmStateCommand } from '@aws-sdk/client-cloudwatch'
import { CreateVpcCommand, EC2Client } from '@aws-sdk/client-ec2'
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3'
import { GetQueueUrlCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs'
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm'
import { describe, expect, test } from 'vitest'
import { uploadAsset } from '../../../src/providers/aws/assets.ts'
import { notify } from '../../../src/providers/aws/notifications.ts'
import { ACCOUNT, REGION, unique } from '../../aws/environment.ts'
import { subject } from '../../support/handlers.ts'
import { CASES } from './cases.ts'
import { aBucket, aQueue } from './fixtures.ts'
import { callsOf, endpoint, inject, made, outside, stack, target } from './lab.ts'

const [s3, sqs] = [S3Client, SQSClient].map(outside)
const lookup = (kind, key) => target.lookup(kind, key, stack)

describe('binding', () => {
  test('names the account, region and endpoint, also when throttled at first', async () => {
    await inject({ mode: 'throttle', action: 'GetCallerIdentity' })
    expect(await target.bind({})).toEqual({
      target: 'aws',
      account: ACCOUNT,
      region: REGION,
      partition: 'aws',
      endpoint,
    })
  })

  test('acts as a role, assumed once', async () => {
    const access = { roleArn: 'arn:aws:iam::210987654321:role/deployer' }
    const QueueName = unique()
    const calls = await callsOf(async () => {
      const queue = subject(await target.type('AWS::SQS::Queue'), {
        ...stack,
        binding: await target.bind(access),
        access,
      })
      await queue.create({ QueueName })
      expect(queue.state.physicalId).toContain('/210987654321/')
    })
    expect(calls.filter((call) => call === 'sts:AssumeRole')).toHaveLength(1)
    await expect(sqs.send(new GetQueueUrlCommand({ QueueName }))).rejects.toThrow(/does not exist/)
  })

  test('says why when the role cannot be assumed', async () => {
    await inject({ mode: 'deny', action: 'AssumeRole' })
    await expect(target.bind({ roleArn: `arn:aws:iam::${ACCOUNT}:role/other` })).rejects.toThrow(
      /Could not learn.*AccessDenied/,
    )
  })
})

describe('look-ups', () => {
  test('parameters, by version, and secure ones only as such', async () => {
    const [Name, secure, ssm] = [unique(), unique(), outside(SSMClient)]
    for (const Value of ['one', 'two'])
      await ssm.send(new PutParameterCommand({ Name, Value, Type: 'String', Overwrite: true }))
    await ssm.send(new PutParameterCommand({ Name: secure, Value: 'hush', Type: 'SecureString' }))
    expect([await lookup('ssm', Name), await lookup('ssm', `${Name}:1`), await lookup('ssm', unique())]).toEqual([
      'two',
      'one',
      undefined,
    ])
    expect(await lookup('ssm-secure', secure)).toBe('hush')
    await expect(lookup('ssm', secure)).rejects.toThrow('SecureString')
  })

  test('secrets, by name or ARN', async () => {
    const Name = unique()
    const { ref } = await made('AWS::SecretsManager::Secret', { Name, SecretString: '{"user":"app","port":5432}' })
    expect(await lookup('secretsmanager', Name)).toBe('{"user":"app","port":5432}')
    expect(await lookup('secretsmanager', `${ref}:SecretString:user::`)).toBe('app')
    expect(await lookup('secretsmanager', `${Name}:SecretString:port:AWSCURRENT`)).toBe('5432')
    expect(await lookup('secretsmanager', `${Name}:SecretString:constructor`)).toBeUndefined()
  })

  test("exports and outputs of CloudFormation's stacks", async () => {
    const [StackName, Name] = [unique(), unique()]
    const template = {
      Resources: { Topic: { Type: 'AWS::SNS::Topic' } },
      Outputs: { Word: { Value: 'hello', Export: { Name } } },
    }
    await outside(CloudFormationClient).send(
      new CreateStackCommand({ StackName, TemplateBody: JSON.stringify(template) }),
    )
    expect([await lookup('export', Name), await lookup('stack-output', `${StackName}/Word`)]).toEqual([
      'hello',
      'hello',
    ])
    expect([await lookup('export', unique()), await lookup('stack-output', `${unique()}/Word`)]).toEqual([
      undefined,
      undefined,
    ])
  })

  test('zones, and the values of AWS-specific parameter types', async () => {
    expect((await lookup('zones', 'eu-west-1')).slice(0, 2)).toEqual(['eu-west-1a', 'eu-west-1b'])
    const { Vpc } = await outside(EC2Client).send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))
    expect(await lookup('exists', `AWS::EC2::VPC::Id=${Vpc.VpcId}`)).toBe(true)
    expect(await lookup('exists', 'AWS::EC2::AvailabilityZone::Name=us-east-1a')).toBe(true)
    for (const type of [
      'EC2::VPC::Id',
      'EC2::KeyPair::KeyName',
      'EC2::AvailabilityZone::Name',
      'Route53::HostedZone::Id',
      'SSM::Parameter::Name',
    ]) {
      expect(await lookup('exists', `AWS::${type}=none`), type).toBe(false)
    }
  })

  test('documents in S3, and nowhere else', async () => {
    const { ref: Bucket } = await aBucket()
    await s3.send(new PutObjectCommand({ Bucket, Key: 'a b/t.yaml', Body: 'text' }))
    const hosts = [
      `https://${Bucket}.s3.amazonaws.com`,
      `https://s3.${REGION}.amazonaws.com/${Bucket}`,
      `${endpoint}/${Bucket}`,
    ]
    for (const url of [...hosts.map((host) => `${host}/a%20b/t.yaml`), `s3://${Bucket}/a b/t.yaml`]) {
      expect(await lookup('document', url), url).toBe('text')
    }
    expect(await lookup('document', `s3://${Bucket}/none`)).toBeUndefined()
    for (const url of ['https://s3.amazonaws.com.example.test/a/b', 'file:///t.yaml', 't.yaml']) {
      expect(await callsOf(() => expect(lookup('document', url)).rejects.toThrow('not an S3 URL'))).toEqual([])
    }
  })
})

test('an asset is uploaded once, to the staging bucket or to the one named', async () => {
  const asset = { bytes: new TextEncoder().encode('code'), key: `${unique()}.zip` }
  const { ref } = await aBucket()
  for (const [bucket, Bucket] of [
    [undefined, `anneal-staging-${ACCOUNT}-${REGION}`],
    [ref, ref],
  ]) {
    expect(await uploadAsset({ ...asset, bucket }, stack)).toEqual({ bucket: Bucket, key: asset.key })
    expect(await (await s3.send(new GetObjectCommand({ Bucket, Key: asset.key }))).Body.transformToString()).toBe(
      'code',
    )
    expect(await callsOf(() => uploadAsset({ ...asset, bucket }, stack))).toEqual(['s3:HeadObject'])
  }
})

test('an event reaches the subscribers of a notification topic', async () => {
  const queue = await aQueue()
  const topic = await made('AWS::SNS::Topic', { Subscription: [{ Protocol: 'sqs', Endpoint: queue.Arn }] })
  const event = { id: '1', time: 0, stackId: 'id', stackName: 'test', path: '', status: 'CREATE_COMPLETE' }
  await notify(event, { ...stack, notificationTopics: [topic.ref] })
  const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl: queue.ref }))
  expect(JSON.parse(Messages[0].Body)).toMatchObject({
    Subject: 'AWS CloudFormation Notification',
    Message: expect.stringContaining("StackName='test'\n"),
  })
})

test('an alarm that fires or is missing is a reason to roll back', async () => {
  const { ref, Arn } = await made('AWS::CloudWatch::Alarm', CASES['AWS::CloudWatch::Alarm'].base())
  expect(await target.firingAlarm([Arn], stack)).toBeUndefined()
  expect(await target.firingAlarm([Arn, `${Arn}-gone`], stack)).toContain('does not exist')
  await outside(CloudWatchClient).send(
    new SetAlarmStateCommand({ AlarmName: ref, StateValue: 'ALARM', StateReason: 'errors' }),
  )
  expect(await target.firingAlarm([Arn], stack)).toContain('ALARM state: errors')
})
