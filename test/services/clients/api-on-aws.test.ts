import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { DynamoDB } from '@aws-sdk/client-dynamodb'
import { S3 } from '@aws-sdk/client-s3'
import { SQS } from '@aws-sdk/client-sqs'
import { SSM } from '@aws-sdk/client-ssm'
import { expect, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { CREDENTIALS, of, serve, stored } from '../../support/server.ts'
import { callsOf, outside } from '../aws/lab.ts'
import { workplace } from './support.ts'

const [dynamodb, s3, sqs, ssm] = [DynamoDB, S3, SQS, SSM].map(outside)
const server = () =>
  serve(
    ['--target', 'aws'],
    workplace({ AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId, AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey }),
  )
const valueOf = async (Name) => (await ssm.getParameter({ Name })).Parameter.Value
const StackName = 'app'

async function upload(template) {
  const Bucket = unique('templates')
  await s3.createBucket({ Bucket })
  await s3.putObject({ Bucket, Key: 't.json', Body: JSON.stringify(template) })
  return `https://${Bucket}.s3.amazonaws.com/t.json`
}

test('a named table that needs replacing fails the update, and keeps its key and its item', async () => {
  const { create, update } = await server()
  const TableName = unique('orders')
  const table = (AttributeType) => ({
    T: of('DynamoDB::Table', {
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType }],
    }),
  })
  await create(table('S'))
  await dynamodb.putItem({ TableName, Item: { id: { S: 'one' } } })
  expect((await update(table('N'))).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  expect((await dynamodb.scan({ TableName })).Items).toEqual([{ id: { S: 'one' } }])
})

test('nested stacks come from S3, are previewed by change sets of their own, and roll back with their root', async () => {
  const { create, update, changeSet, cfn, describe, settled } = await server()
  const [a, b] = [unique('/a'), unique('/b')]
  const TemplateURL = await upload({
    Parameters: { Name: { Type: 'String' }, Value: { Type: 'String' } },
    Resources: { P: stored({ Ref: 'Name' }, { Ref: 'Value' }) },
    Outputs: { Name: { Value: { Ref: 'P' } } },
  })
  const nest = (Name, Value) => of('CloudFormation::Stack', { TemplateURL, Parameters: { Name, Value } })
  const parent = (value) => ({ A: nest(a, value), B: nest(b, { 'Fn::GetAtt': 'A.Outputs.Name' }) })
  const { StackId } = await create(undefined, { TemplateURL: await upload({ Resources: parent('1') }) })
  const childId = (await cfn.describeStackResource({ StackName, LogicalResourceId: 'A' })).StackResourceDetail
    .PhysicalResourceId
  expect([await describe(childId), await valueOf(b)]).toMatchObject([
    { ParentId: StackId, RootId: StackId, StackStatus: 'CREATE_COMPLETE' },
    a,
  ])

  await update({ ...parent('2'), Bad: of('SQS::Queue', { MaximumMessageSize: 1 }, { DependsOn: 'A' }) })
  expect([(await describe(childId)).StackStatus, await valueOf(a)]).toEqual(['UPDATE_ROLLBACK_COMPLETE', '1'])

  const { Changes, ChangeSetId } = await changeSet(parent('3'), { IncludeNestedStacks: true })
  expect(Changes.map(({ ResourceChange }) => ResourceChange.LogicalResourceId)).toEqual(['A'])
  expect(await cfn.describeChangeSet({ ChangeSetName: Changes[0].ResourceChange.ChangeSetId })).toMatchObject({
    ParentChangeSetId: ChangeSetId,
    ExecutionStatus: 'UNAVAILABLE',
    Changes: [{ ResourceChange: { LogicalResourceId: 'P', Replacement: 'False' } }],
  })
  await cfn.executeChangeSet({ ChangeSetName: ChangeSetId })
  expect([(await settled(StackName)).StackStatus, await valueOf(a)]).toEqual(['UPDATE_COMPLETE', '3'])
  await cfn.deleteStack({ StackName })
  await settled(StackId)
  await expect(valueOf(a)).rejects.toMatchObject({ name: 'ParameterNotFound' })
})

test('the drift actions find an outside edit and an outside delete, and a REVERT_DRIFT change set mends them', async () => {
  const { create, changeSet, cfn, settled, describe } = await server()
  const [edited, deleted] = [unique('/edited'), unique('/deleted')]
  const template = { Deleted: stored(deleted, '1'), Edited: stored(edited, '1'), Queue: of('SQS::Queue') }
  const detect = async () => cfn.describeStackDriftDetectionStatus(await cfn.detectStackDrift({ StackName }))
  await create(template)
  expect(await detect()).toMatchObject({ DetectionStatus: 'DETECTION_COMPLETE', StackDriftStatus: 'IN_SYNC' })
  await ssm.putParameter({ Name: edited, Value: 'stray', Overwrite: true })
  await ssm.deleteParameter({ Name: deleted })
  expect([
    (await detect()).DriftedStackResourceCount,
    (await describe(StackName)).DriftInformation.StackDriftStatus,
  ]).toEqual([2, 'DRIFTED'])
  expect(
    (await cfn.describeStackResourceDrifts({ StackName, StackResourceDriftStatusFilters: ['MODIFIED'] }))
      .StackResourceDrifts,
  ).toMatchObject([
    {
      LogicalResourceId: 'Edited',
      PropertyDifferences: [
        { PropertyPath: '/Value', ExpectedValue: '1', ActualValue: 'stray', DifferenceType: 'NOT_EQUAL' },
      ],
    },
  ])

  const { ChangeSetId } = await changeSet(template, { DeploymentMode: 'REVERT_DRIFT' })
  expect(
    (await cfn.describeChangeSet({ ChangeSetName: ChangeSetId, IncludePropertyValues: true })).Changes,
  ).toMatchObject([
    { ResourceChange: { Action: 'Add', ResourceDriftStatus: 'DELETED' } },
    { ResourceChange: { Action: 'Modify', Details: [{ Target: { BeforeValue: 'stray', AfterValue: '1' } }] } },
  ])
  await cfn.executeChangeSet({ ChangeSetName: ChangeSetId })
  await settled(StackName)
  expect([await valueOf(edited), await valueOf(deleted), (await detect()).StackDriftStatus]).toEqual([
    '1',
    '1',
    'IN_SYNC',
  ])
})

test('a stack that CloudFormation manages is planned against and imported by reads alone, and is then ours to update', async () => {
  const { run, json, write } = workplace()
  const [name, QueueName] = [unique('theirs'), unique('jobs')]
  const template = {
    Parameters: { Seconds: { Type: 'Number' } },
    Resources: {
      Queue: of('SQS::Queue', { QueueName, VisibilityTimeout: { Ref: 'Seconds' } }),
      Where: stored(`/${name}`, { 'Fn::GetAtt': ['Queue', 'Arn'] }),
    },
  }
  await outside(CloudFormation).createStack({
    StackName: name,
    TemplateBody: JSON.stringify(template),
    Parameters: [{ ParameterKey: 'Seconds', ParameterValue: '11' }],
  })
  write('t.json', template)
  const calls = await callsOf(async () => {
    expect((await json('plan', 't.json', '--from-cloudformation', name)).changes).toEqual([])
    expect((await json('plan', 't.json', '--from-cloudformation', name, '-p', 'Seconds=22')).changes).toMatchObject([
      { logicalId: 'Queue', certain: true, causes: [{ before: 11, after: 22 }] },
    ])
    expect(await run('import', name, '--from-cloudformation', '--yes')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('DeletionPolicy: Retain'),
    })
  })
  expect(calls.filter((call) => !/:(Get|List|Describe)/.test(call))).toEqual([])

  expect((await run('deploy', name, 't.json', '--yes', '-p', 'Seconds=22')).code).toBe(0)
  const { QueueUrl } = await sqs.getQueueUrl({ QueueName })
  expect((await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes.VisibilityTimeout).toBe('22')
  expect((await run('delete', name, '--yes')).code).toBe(0)
  await expect(sqs.getQueueUrl({ QueueName })).rejects.toThrow()
})
