import { join } from 'node:path'
import { GetFunctionCommand, LambdaClient } from '@aws-sdk/client-lambda'
import { S3 } from '@aws-sdk/client-s3'
import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs'
import { expect, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { outside } from '../aws/lab.ts'
import { workplace } from './support.ts'

const APP = join(import.meta.dirname, 'cdk-app')

test('the CDK bootstraps, deploys, diffs, deploys again and destroys', { timeout: 300_000 }, async () => {
  const STACK_NAME = unique('Shop')
  const { exec, json, path, run } = workplace({ STACK_NAME })
  const cdk = (args, env) =>
    exec(
      ['env', '-C', APP, `CDK_HOME=${path('home')}`, 'node_modules/.bin/cdk', ...args, '--output', path('cdk.out')],
      env,
    )
  const deploy = ['deploy', '--require-approval', 'never']
  await cdk(['bootstrap', 'aws://123456789012/us-east-1'])
  // The bootstrap bucket's policy allows only TLS, which the lab does not speak.
  await outside(S3).deleteBucketPolicy({ Bucket: (await json('outputs', 'CDKToolkit')).BucketName })
  await cdk(deploy)
  const { Function: FunctionName, QueueUrl } = await json('outputs', STACK_NAME)
  const live = async () => [
    (await outside(LambdaClient).send(new GetFunctionCommand({ FunctionName }))).Configuration.Timeout,
    (await outside(SQSClient).send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }))).Attributes
      .VisibilityTimeout,
  ]
  expect(await live()).toEqual([10, '60'])

  const slower = { SECONDS_TO_WAIT: '20' }
  const { stdout, stderr } = await cdk(['diff'], slower)
  expect(stdout + stderr).toMatch(/VisibilityTimeout[\s\S]*60[\s\S]*120/)
  const { changes } = await json('plan', 'cdk.out', '--stack', STACK_NAME)
  expect(changes.map(({ constructPath }) => constructPath).sort()).toEqual([
    `${STACK_NAME}/Queue/Resource`,
    `${STACK_NAME}/Worker/Resource`,
  ])
  await cdk(deploy, slower)
  expect(await live()).toEqual([20, '120'])
  expect((await run('drift', STACK_NAME)).stdout).toContain('No drift')

  await cdk(['destroy', '--force'])
  await expect(live()).rejects.toMatchObject({ name: 'ResourceNotFoundException' })
  expect((await json('list')).map(({ name }) => name)).toEqual(['CDKToolkit'])
})
