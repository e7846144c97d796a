import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs'
import { expect, test } from 'vitest'
import { outside } from '../aws/lab.ts'
import { workplace } from './support.ts'

const TEMPLATE = `Parameters:
  Seconds: {Type: Number}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {VisibilityTimeout: !Ref Seconds}}
Outputs:
  Url: {Value: !Ref Queue}
`

// The CLI sleeps for 30 s when its first look finds an operation under way.
test('deploy, update-stack, wait and describe-stack-events of the AWS CLI', { timeout: 180_000 }, async () => {
  const { aws, write, json } = workplace()
  const name = ['--stack-name', 'app']
  const seconds = async () => {
    const command = new GetQueueAttributesCommand({
      QueueUrl: (await json('outputs', 'app')).Url,
      AttributeNames: ['All'],
    })
    return (await outside(SQSClient).send(command)).Attributes.VisibilityTimeout
  }
  const deploy = () =>
    aws('deploy', ...name, '--template-file', write('t.yaml', TEMPLATE), '--parameter-overrides', 'Seconds=11')
  await deploy()
  expect(await seconds()).toBe('11')
  expect(await deploy()).toContain('No changes to deploy')
  await aws(
    'update-stack',
    ...name,
    '--use-previous-template',
    '--parameters',
    'ParameterKey=Seconds,ParameterValue=22',
  )
  await aws('wait', 'stack-update-complete', ...name)
  expect(await seconds()).toBe('22')
  expect(JSON.parse(await aws('describe-stack-events', ...name)).StackEvents[0].ResourceStatus).toBe('UPDATE_COMPLETE')
  await aws('delete-stack', ...name)
  expect(await json('list')).toEqual([])
})
