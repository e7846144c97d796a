import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import {
  DescribeTableCommand,
  DynamoDBClient,
  ListTablesCommand,
  PutItemCommand,
  ScanCommand,
} from '@aws-sdk/client-dynamodb'
import { ListResourceRecordSetsCommand, Route53Client } from '@aws-sdk/client-route-53'
import { HeadBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3'
import {
  ListQueuesCommand,
  ListQueueTagsCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs'
import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm'
import { describe, expect, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { aBucket, keyed } from './fixtures.ts'
import { answer, callsOf, endpoint, outside } from './lab.ts'
import { failing, newStack, of, parameter } from './stacks.ts'

// Each of these has gone wrong in a comparable tool. They check the resources, and not only what the stack says.

const [dynamodb, sqs, ssm] = [DynamoDBClient, SQSClient, SSMClient].map(outside)
const ITEM = { id: { S: 'kept' } }

const valueOf = async (Name) => (await ssm.send(new GetParameterCommand({ Name }))).Parameter.Value
const itemsOf = async (TableName) => (await dynamodb.send(new ScanCommand({ TableName }))).Items

/** The emulator writes the address that it was asked at into a queue's URL. */
async function queuesOf(stack) {
  const { QueueUrls = [] } = await sqs.send(new ListQueuesCommand({ QueueNamePrefix: stack.name }))
  return QueueUrls.map((url) => endpoint + new URL(url).pathname)
}

async function tablesOf(stack) {
  const { TableNames } = await dynamodb.send(new ListTablesCommand({ Limit: 1000 }))
  return TableNames.filter((name) => name.startsWith(stack.name))
}

describe('replacement', () => {
  test('a named table is not replaced, and keeps its key and items', async () => {
    const [stack, TableName] = [await newStack(), unique()]
    const template = (type) => ({ Resources: { Table: of('DynamoDB::Table', { ...keyed(type), TableName }) } })
    await stack.deploy(template('S'))
    await dynamodb.send(new PutItemCommand({ TableName, Item: ITEM }))
    expect((await stack.plan(template('N'))).blockers).toMatchObject([{ kind: 'custom-name' }])
    await expect(stack.deploy(template('N'), { allowDataLoss: ['Table'] })).rejects.toMatchObject({ code: 'blocked' })
    const { Table } = await dynamodb.send(new DescribeTableCommand({ TableName }))
    expect(Table.AttributeDefinitions).toEqual(keyed('S').AttributeDefinitions)
    expect(await itemsOf(TableName)).toEqual([ITEM])
  })

  test('the old table goes in cleanup', async () => {
    const stack = await newStack()
    await stack.deploy({ Resources: { Table: of('DynamoDB::Table', keyed('S')) } })
    const before = await stack.ids()
    await stack.deploy({ Resources: { Table: of('DynamoDB::Table', keyed('N')) } }, { allowDataLoss: ['Table'] })
    const { Table } = await stack.ids()
    expect(Table).not.toBe(before.Table)
    expect(await tablesOf(stack)).toEqual([Table])
  })

  test('a failure after a replacement goes back to the old table, with its items', async () => {
    const stack = await newStack()
    await stack.deploy({ Resources: { Table: of('DynamoDB::Table', keyed('S')) } })
    const { Table } = await stack.ids()
    await dynamodb.send(new PutItemCommand({ TableName: Table, Item: ITEM }))
    const next = { Resources: { Table: of('DynamoDB::Table', keyed('N')), Bad: failing('Table') } }
    expect((await stack.deploy(next, { allowDataLoss: ['Table'] })).status).toBe('UPDATE_ROLLBACK_COMPLETE')
    expect([await stack.ids(), await tablesOf(stack), await itemsOf(Table)]).toEqual([{ Table }, [Table], [ITEM]])
  })

  test('a dependant has the new id before the old resource is deleted', async () => {
    const stack = await newStack()
    const template = () => ({ Resources: { A: of('SNS::Topic', { TopicName: unique() }), B: parameter({ Ref: 'A' }) } })
    await stack.deploy(template())
    const next = template()
    expect((await stack.plan(next)).changes.map(({ logicalId }) => logicalId).sort()).toEqual(['A', 'B'])
    const calls = await callsOf(() => stack.deploy(next))
    expect(calls.slice(-3)).toEqual(['sns:CreateTopic', 'ssm:PutParameter', 'sns:DeleteTopic'])
    expect(await valueOf((await stack.ids()).B)).toContain(next.Resources.A.Properties.TopicName)
  })

  test('renaming the logical id of a DNS record leaves the record', async () => {
    const [stack, Name] = [await newStack(), `${unique()}.test.`]
    const record = of('Route53::RecordSet', {
      HostedZoneId: { Ref: 'Zone' },
      Name: `www.${Name}`,
      Type: 'A',
      TTL: 60,
      ResourceRecords: ['192.0.2.1'],
    })
    const template = (id) => ({ Resources: { Zone: of('Route53::HostedZone', { Name }), [id]: record } })
    await stack.deploy(template('Old'))
    const listing = new ListResourceRecordSetsCommand({ HostedZoneId: (await stack.ids()).Zone })
    const types = async () => (await outside(Route53Client).send(listing)).ResourceRecordSets.map(({ Type }) => Type)
    await expect(stack.deploy(template('New'))).rejects.toMatchObject({ code: 'blocked' })
    expect(await types()).toContain('A')
    expect((await stack.deploy(template('New'), { moves: { Old: 'New' } })).status).toBe('UPDATE_COMPLETE')
    expect(await types()).toContain('A')
  })
})

describe('what an update leaves alone, and what it takes away', () => {
  test('an untouched bucket keeps its name and gets no call', async () => {
    const stack = await newStack()
    const template = (more) => ({
      Resources: { Bucket: of('S3::Bucket'), ...more },
      Outputs: { Name: { Value: { Ref: 'Bucket' } } },
    })
    const { outputs } = await stack.deploy(template())
    let result
    const calls = await callsOf(async () => (result = await stack.deploy(template({ Queue: of('SQS::Queue') }))))
    expect(calls.filter((call) => !call.startsWith('sts:'))).toEqual(['sqs:CreateQueue'])
    expect(result.outputs).toEqual(outputs)
    expect(result.events.map(({ logicalId }) => logicalId)).not.toContain('Bucket')
    await outside(S3Client).send(new HeadBucketCommand({ Bucket: outputs.Name }))
  })

  test.each(['Delete', 'Retain'])('dropped queues leave the stack, under the policy %s', async (DeletionPolicy) => {
    const stack = await newStack()
    const template = (on, more) => ({
      Conditions: { On: { 'Fn::Equals': [on, 'yes'] } },
      Resources: {
        Stays: of('SQS::Queue'),
        Optional: of('SQS::Queue', {}, { Condition: 'On', DeletionPolicy }),
        ...more,
      },
    })
    await stack.deploy(template('yes', { Removed: of('SQS::Queue', {}, { DeletionPolicy }) }))
    const before = await stack.ids()
    await stack.deploy(template('no'), { allowDataLoss: ['Optional', 'Removed'] })
    expect(await stack.ids()).toEqual({ Stays: before.Stays })
    expect(new Set(await queuesOf(stack))).toEqual(
      new Set(DeletionPolicy === 'Retain' ? Object.values(before) : [before.Stays]),
    )
  })

  test('a change of deletion policy alone takes effect', async () => {
    const stack = await newStack()
    const template = (DeletionPolicy) => ({ Resources: { Queue: of('SQS::Queue', {}, { DeletionPolicy }) } })
    await stack.deploy(template('Delete'))
    const { Queue } = await stack.ids()
    expect((await stack.plan(template('Retain'))).changes).toMatchObject([
      { action: 'modify', effect: 'no-interruption' },
    ])
    await stack.deploy(template('Retain'))
    expect((await (await stack.anneal.delete(stack.name)).result).status).toBe('DELETE_COMPLETE')
    expect(await queuesOf(stack)).toEqual([Queue])
  })
})

describe('rollback', () => {
  test('takes away only what the update made', async () => {
    const stack = await newStack()
    const template = (value, more) => ({ Resources: { Queue: of('SQS::Queue'), Setting: parameter(value), ...more } })
    await stack.deploy(template('old'))
    const before = await stack.ids()
    await sqs.send(new SendMessageCommand({ QueueUrl: before.Queue, MessageBody: 'kept' }))
    const result = await stack.deploy(template('new', { Added: of('SQS::Queue'), Bad: failing(['Setting', 'Added']) }))
    expect(result.status).toBe('UPDATE_ROLLBACK_COMPLETE')
    expect([await stack.ids(), await queuesOf(stack), await valueOf(before.Setting)]).toEqual([
      before,
      [before.Queue],
      'old',
    ])
    expect((await sqs.send(new ReceiveMessageCommand({ QueueUrl: before.Queue }))).Messages[0].Body).toBe('kept')
  })

  test('brings back the template, the parameters and the tags', async () => {
    const stack = await newStack()
    const template = (more) => ({
      Parameters: { Word: { Type: 'String' } },
      Resources: { Queue: of('SQS::Queue'), Setting: parameter({ Ref: 'Word' }), ...more },
    })
    const first = { parameters: { Word: 'old' }, tags: { stage: 'old' } }
    await stack.deploy(template(), first)
    const result = await stack.deploy(template({ Bad: failing(['Setting', 'Queue']) }), {
      parameters: { Word: 'new' },
      tags: { stage: 'new', more: 'x' },
    })
    expect(result.status).toBe('UPDATE_ROLLBACK_COMPLETE')
    expect(await stack.anneal.status(stack.name)).toMatchObject(first)
    expect((await stack.anneal.plan({ stack: stack.name })).changes).toEqual([])
    const { Queue, Setting } = await stack.ids()
    expect([(await sqs.send(new ListQueueTagsCommand({ QueueUrl: Queue }))).Tags, await valueOf(Setting)]).toEqual([
      first.tags,
      'old',
    ])
  })

  test('a stack whose create failed holds nothing, and can only be created afresh', async () => {
    const stack = await newStack()
    expect((await stack.deploy({ Resources: { Queue: of('SQS::Queue'), Bad: failing('Queue') } })).status).toBe(
      'ROLLBACK_COMPLETE',
    )
    expect((await stack.plan({ Resources: { Queue: of('SQS::Queue') } })).action).toBe('create')
    expect(await queuesOf(stack)).toEqual([])
  })
})

describe('values from elsewhere', () => {
  test("a nested stack is not planned as changed when its sibling's output stays the same", async () => {
    const [stack, { ref: Bucket }] = [await newStack(), await aBucket()]
    async function nested(template, Parameters) {
      const Key = unique()
      await outside(S3Client).send(new PutObjectCommand({ Bucket, Key, Body: JSON.stringify(template) }))
      return of('CloudFormation::Stack', { TemplateURL: `https://${Bucket}.s3.amazonaws.com/${Key}`, Parameters })
    }
    const source = (DisplayName) =>
      nested({ Resources: { Topic: of('SNS::Topic', { DisplayName }) }, Outputs: { Arn: { Value: { Ref: 'Topic' } } } })
    const QueueName = { 'Fn::Select': [5, { 'Fn::Split': [':', { Ref: 'Arn' }] }] }
    const B = await nested(
      { Parameters: { Arn: { Type: 'String' } }, Resources: { Queue: of('SQS::Queue', { QueueName }) } },
      { Arn: { 'Fn::GetAtt': ['A', 'Outputs.Arn'] } },
    )
    await stack.deploy({ Resources: { A: await source('one'), B } })
    const next = { Resources: { A: await source('two'), B } }
    const changed = (await stack.plan(next)).changes.map(({ logicalId }) => logicalId)
    expect(changed).toContain('A/Topic')
    expect(changed.filter((id) => id.startsWith('B'))).toEqual([])
    const calls = await callsOf(() => stack.deploy(next))
    expect(calls.filter((call) => /^(sqs|sns):/.test(call))).toEqual(['sns:SetTopicAttributes'])
    expect(await queuesOf(stack)).toEqual([(await stack.ids())['B/Queue']])
  })

  test('a new export alone is an update, and can be imported', async () => {
    const [producer, Name] = [await newStack(), unique()]
    const Resources = { Queue: of('SQS::Queue') }
    await producer.deploy({ Resources })
    const result = await producer.deploy({ Resources, Outputs: { Url: { Value: { Ref: 'Queue' }, Export: { Name } } } })
    expect(result.status).toBe('UPDATE_COMPLETE')
    expect(result.events.map(({ logicalId }) => logicalId)).not.toContain('Queue')
    const consumer = await newStack(producer)
    await consumer.deploy({ Resources: { Copy: parameter({ 'Fn::ImportValue': Name }) } })
    expect(await valueOf((await consumer.ids()).Copy)).toBe((await producer.ids()).Queue)
  })

  test('an SSM-typed parameter is read again at each update', async () => {
    const [stack, Name] = [await newStack(), unique()]
    const store = (Value) => ssm.send(new PutParameterCommand({ Name, Value, Type: 'String', Overwrite: true }))
    const template = {
      Parameters: { Stored: { Type: 'AWS::SSM::Parameter::Value<String>' } },
      Resources: { Copy: parameter({ Ref: 'Stored' }) },
    }
    await store('old')
    await stack.deploy(template, { parameters: { Stored: Name } })
    await store('new')
    await stack.deploy(template)
    expect(await valueOf((await stack.ids()).Copy)).toBe('new')
    expect((await stack.anneal.status(stack.name)).parameters).toEqual({ Stored: Name })
  })

  test('credentials that expire while a secret is read suspend the update, and do not roll it back', async () => {
    const [stack, Name] = [await newStack(), unique('secret')]
    await ssm.send(new PutParameterCommand({ Name, Type: 'SecureString', Value: 'hush-hush' }))
    await stack.deploy({ Resources: { Copy: parameter('plain') } })
    const next = { Resources: { Copy: parameter(`{{resolve:ssm-secure:${Name}}}`) } }
    await answer({ action: 'GetParameter' }, { __type: 'ExpiredTokenException', message: 'expired' }, 400)
    await expect(stack.deploy(next)).rejects.toThrow('suspended')
    expect((await (await stack.anneal.resume(stack.name)).result).status).toBe('UPDATE_COMPLETE')
    expect(await valueOf((await stack.ids()).Copy)).toBe('hush-hush')
  })

  test("a NoEcho value reaches the resource and nothing else, not even through the service's message", async () => {
    const stack = await newStack()
    const template = {
      Parameters: { Word: { Type: 'String', NoEcho: true } },
      Resources: { Copy: parameter({ Ref: 'Word' }) },
    }
    const [first, second] = [unique('hush'), unique('hush')]
    const shown = [
      await stack.deploy(template, { parameters: { Word: first } }),
      await stack.plan(template, { parameters: { Word: second } }),
    ]
    await answer(
      { action: 'PutParameter' },
      { __type: 'ValidationException', message: `Value '${second}' is not like '${first}'` },
      400,
    )
    const failed = await stack.deploy(template, { parameters: { Word: second } })
    expect(failed.reason).toContain('is not like')
    expect(await valueOf((await stack.ids()).Copy)).toBe(first)
    const stored = await Promise.all(
      (await readdir(stack.state)).map((file) => readFile(join(stack.state, file), 'latin1').catch(() => '')),
    )
    expect(JSON.stringify([shown, failed, await stack.anneal.status(stack.name)]) + stored.join()).not.toMatch(
      new RegExp(`${first}|${second}`),
    )
  })
})
