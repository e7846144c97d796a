import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DynamoDBClient, ListTablesCommand } from '@aws-sdk/client-dynamodb'
import { ListBucketsCommand, S3Client } from '@aws-sdk/client-s3'
import { ListQueuesCommand, SQSClient } from '@aws-sdk/client-sqs'
import { expect, onTestFinished, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { CASES } from './cases.ts'
import { keyed } from './fixtures.ts'
import { inject, log, outside } from './lab.ts'
import { newStack, of, scratchFolder } from './stacks.ts'

const MAIN = new URL('../../../src/cli/main.ts', import.meta.url).pathname
const CREATES = ['CreateQueue', 'CreateBucket', 'CreateTable', 'CreateKey']

function cli(state, ...args) {
  const child = spawn(process.execPath, ['--import', 'tsx', MAIN, ...args, '--yes'], {
    env: { ...process.env, ANNEAL_STATE: state },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  return { child, ended: once(child, 'close').then(([status]) => ({ status, output })) }
}

async function countsOf(name) {
  const named = (names) => names.filter((other) => other.toLowerCase().includes(name)).length
  const { QueueUrls = [] } = await outside(SQSClient).send(new ListQueuesCommand({ QueueNamePrefix: name }))
  const { Buckets } = await outside(S3Client).send(new ListBucketsCommand({}))
  const { TableNames } = await outside(DynamoDBClient).send(new ListTablesCommand({ Limit: 1000 }))
  return {
    queues: QueueUrls.length,
    buckets: named(Buckets.map(({ Name }) => Name)),
    tables: named(TableNames),
    zones: await CASES['AWS::Route53::HostedZone'].count({ Name: `${name}.test` }),
  }
}

test('a deploy killed while its creates are unanswered leaves one of each when it is run again', async () => {
  const [state, name] = [await scratchFolder(), unique('crash')]
  const Resources = {
    Queue: of('SQS::Queue'),
    NamedQueue: of('SQS::Queue', { QueueName: name }),
    Bucket: of('S3::Bucket'),
    NamedBucket: of('S3::Bucket', { BucketName: name }),
    NamedTable: of('DynamoDB::Table', { ...keyed(), TableName: name }),
    Key: of('KMS::Key', { Description: name }),
    Zone: of('Route53::HostedZone', { Name: `${name}.test` }),
  }
  const template = join(state, 'template.json')
  await writeFile(template, JSON.stringify({ Resources }))
  for (const action of CREATES) await inject({ mode: 'hang', action, times: /Queue|Bucket/.test(action) ? 2 : 1 })
  await inject({ mode: 'hang', service: 'route53', contains: 'CallerReference' })

  const first = cli(state, 'deploy', name, template)
  const unanswered = async () => (await log()).filter(({ fault, status }) => fault === 'hang' && status).length
  while ((await unanswered()) < Object.keys(Resources).length && first.child.exitCode === null) await sleep(50)
  first.child.kill('SIGKILL')
  expect(await first.ended).toMatchObject({ status: null })

  expect(await cli(state, 'deploy', name, template).ended).toMatchObject({ status: 0 })
  expect(await countsOf(name)).toEqual({ queues: 2, buckets: 2, tables: 1, zones: 1 })
  expect(await CASES['AWS::KMS::Key'].count({ Description: name })).toBe(1)

  expect(await cli(state, 'delete', name).ended).toMatchObject({ status: 0 })
  expect(await countsOf(name)).toEqual({ queues: 0, buckets: 0, tables: 0, zones: 0 })
}, 120_000)

test('credentials that expire half-way suspend the update, and new ones finish it', async () => {
  const stack = await newStack()
  await stack.deploy({ Resources: { Queue: of('SQS::Queue') } })
  const next = { Resources: { Other: of('SQS::Queue') } }
  const deploy = () => stack.deploy(next, { allowDataLoss: ['Queue'] })
  const body = JSON.stringify({ __type: 'ExpiredToken', message: 'The security token is expired' })
  await inject({ mode: 'reply', action: 'DeleteQueue', status: 403, body })

  await expect(deploy()).rejects.toThrow(/suspended \(ExpiredToken/)
  expect(await countsOf(stack.name)).toMatchObject({ queues: 2 })
  expect(await deploy()).toMatchObject({ status: 'UPDATE_COMPLETE' })
  expect(await countsOf(stack.name)).toMatchObject({ queues: 1 })
})
