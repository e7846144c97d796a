import { createHash } from 'node:crypto'
import { GetFunctionConfigurationCommand, LambdaClient } from '@aws-sdk/client-lambda'
import { CreateBucketCommand, GetObjectCommand, S3Client } from '@aws-sdk/client-s3'
import { strFromU8, unzipSync } from 'fflate'
import { expect, test } from 'vitest'
import { ACCOUNT, REGION, unique } from '../../aws/environment.ts'
import { lambda, writeAssembly } from '../../offline/templates.ts'
import { project } from '../../support/project.ts'
import { callsOf, outside } from './lab.ts'

const [s3, functions] = [S3Client, LambdaClient].map(outside)
const trust = { Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' }
const withFunction = (Code) => ({
  Resources: {
    Role: {
      Type: 'AWS::IAM::Role',
      Properties: { AssumeRolePolicyDocument: { Version: '2012-10-17', Statement: [trust] } },
    },
    Fn: lambda(Code, { 'Fn::GetAtt': ['Role', 'Arn'] }),
  },
  Outputs: { Name: { Value: { Ref: 'Fn' } } },
})

/** The code in an object, once it is shown to be what the function runs. */
async function codeOf({ outputs }, Bucket, Key) {
  const bytes = await (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToByteArray()
  const { CodeSha256 } = await functions.send(new GetFunctionConfigurationCommand({ FunctionName: outputs.Name }))
  expect(['base64', 'hex'].map((form) => createHash('sha256').update(bytes).digest(form))).toContain(CodeSha256)
  return strFromU8(unzipSync(bytes)['index.js'])
}

test('local code is uploaded after the plan, and only when it has changed', async () => {
  const { write, open } = project()
  const anneal = await open()
  const request = { stack: unique(), template: write('t.json', withFunction('code')) }
  const [first, second] = [unique(), unique()]
  write('code/index.js', first)
  expect(await callsOf(() => anneal.plan(request))).not.toContain('s3:PutObject')
  expect((await (await anneal.deploy(request)).result).status).toBe('CREATE_COMPLETE')
  const idle = await callsOf(async () => (await anneal.deploy(request)).result)
  expect(idle.filter((call) => !call.startsWith('sts:'))).toEqual([])

  write('code/index.js', 'not approved')
  const stale = await anneal.plan(request)
  write('code/index.js', second)
  await expect(anneal.apply(stale)).rejects.toThrow('code has changed since the plan')

  const plan = await anneal.plan(request)
  const result = await (await anneal.apply(plan)).result
  expect(await codeOf(result, `anneal-staging-${ACCOUNT}-${REGION}`, plan.changes[0].causes[0].after)).toBe(second)
})

test("a cdk.out folder's files go to the bucket that it names", async () => {
  const { write, open, path } = project()
  const anneal = await open()
  const [Bucket, Key] = [`cdk-assets-${ACCOUNT}-${REGION}`, `${unique()}.zip`]
  await s3.send(new CreateBucketCommand({ Bucket }))
  write('cdk.out/asset.1/index.js', 'from the CDK')
  const stacks = { App: withFunction({ S3Bucket: Bucket, S3Key: Key }) }
  const request = { stack: unique(), template: path('cdk.out') }

  writeAssembly(write, 'cdk.out', stacks, { dockerImages: { image: { source: { directory: 'asset.2' } } } })
  await expect(anneal.plan(request)).rejects.toThrow('Docker image assets')
  writeAssembly(write, 'cdk.out', stacks, { environment: `aws://210987654321/${REGION}` })
  await expect(anneal.plan(request)).rejects.toThrow('synthesized for aws://210987654321')

  writeAssembly(write, 'cdk.out', stacks, { assets: [['asset.1', 'zip', Key]] })
  expect(await codeOf(await (await anneal.deploy(request)).result, Bucket, Key)).toBe('from the CDK')
})
