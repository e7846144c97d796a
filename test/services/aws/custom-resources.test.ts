import { setTimeout as sleep } from 'node:timers/promises'
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3'
import { DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs'
import { describe, expect, test } from 'vitest'
import { ACCOUNT, REGION } from '../../aws/environment.ts'
import { aQueue } from './fixtures.ts'
import { answer, inject, log, made, outside, resource, stack } from './lab.ts'
import { newStack } from './stacks.ts'

const sqs = outside(SQSClient)

function respond(request, fields) {
  const { RequestId, StackId, LogicalResourceId } = request
  const body = JSON.stringify({
    Status: 'SUCCESS',
    RequestId,
    StackId,
    LogicalResourceId,
    PhysicalResourceId: 'thing',
    ...fields,
  })
  return fetch(request.ResponseURL, { method: 'PUT', headers: { 'content-type': '' }, body })
}

/** A topic whose requests land in a queue, where the test picks them up. */
async function topicProvider() {
  const queue = await aQueue()
  const topic = await made('AWS::SNS::Topic', { Subscription: [{ Protocol: 'sqs', Endpoint: queue.Arn }] })
  async function receive(WaitTimeSeconds = 10) {
    const { Messages: [message] = [] } = await sqs.send(
      new ReceiveMessageCommand({ QueueUrl: queue.ref, WaitTimeSeconds }),
    )
    if (!message) return undefined
    await sqs.send(new DeleteMessageCommand({ QueueUrl: queue.ref, ReceiptHandle: message.ReceiptHandle }))
    return JSON.parse(JSON.parse(message.Body).Message)
  }
  async function serve(work, fields) {
    const outcome = work.catch((error) => error)
    const request = await receive()
    await respond(request, fields)
    return { request, outcome: await outcome }
  }
  return { ServiceToken: topic.ref, receive, serve, thing: await resource('Custom::Thing') }
}

describe('a custom resource', () => {
  test('goes through Create, Update and Delete by SNS', async () => {
    const { ServiceToken, serve, thing } = await topicProvider()
    const created = await serve(thing.create({ ServiceToken, Size: 1, On: [true] }), {
      Data: { Url: 'u' },
      NoEcho: true,
    })
    expect(created.request).toEqual({
      RequestType: 'Create',
      RequestId: thing.state.instanceId,
      ResponseURL: expect.stringContaining('X-Amz-Signature'),
      ServiceToken,
      StackId: stack.id,
      LogicalResourceId: 'Subject',
      ResourceType: 'Custom::Thing',
      ResourceProperties: { ServiceToken, Size: '1', On: ['true'] },
    })
    expect(created.request.ResponseURL).not.toMatch(/checksum/i)
    expect(created.outcome).toMatchObject({ physicalId: 'thing', attributes: { Url: 'u' }, secretAttributes: true })

    const updated = await serve(thing.update({ ServiceToken, Size: 2 }), { PhysicalResourceId: 'other' })
    expect(updated.request).toMatchObject({
      RequestType: 'Update',
      PhysicalResourceId: 'thing',
      ResourceProperties: { Size: '2' },
      OldResourceProperties: { Size: '1' },
    })
    expect(updated.outcome.physicalId).toBe('other')

    const deleted = await serve(thing.delete(), { PhysicalResourceId: 'other' })
    expect(deleted).toMatchObject({
      request: { RequestType: 'Delete', PhysicalResourceId: 'other' },
      outcome: { kind: 'done' },
    })
    const listing = new ListObjectsV2Command({
      Bucket: `anneal-staging-${ACCOUNT}-${REGION}`,
      Prefix: `responses/${created.request.RequestId}`,
    })
    expect((await outside(S3Client).send(listing)).KeyCount).toBe(0)
  })

  test('is deleted also when the response names another id, as cfn-response does by default', async () => {
    const { ServiceToken, serve, thing } = await topicProvider()
    await serve(thing.create({ ServiceToken }))
    const { outcome } = await serve(thing.delete(), { PhysicalResourceId: 'a later log stream' })
    expect([outcome.kind, thing.state.physicalId]).toEqual(['done', 'thing'])
  })

  test('is sent to a function as an event', async () => {
    const ServiceToken = `arn:aws:lambda:${REGION}:${ACCOUNT}:function:provider`
    await answer({ action: 'Invoke' }, '', 202)
    const thing = await resource('AWS::CloudFormation::CustomResource')
    const creating = thing.create({ ServiceToken })
    while (!thing.state.memory) await sleep(20)
    const requests = await log()
    await respond(JSON.parse(requests.find(({ call }) => call === 'lambda:Invoke').body))
    expect((await creating).physicalId).toBe('thing')
  })

  test.each([
    [{ Status: 'FAILED', Reason: 'no room' }, 'Message returned: no room', 'thing'],
    [{ PhysicalResourceId: '' }, 'Invalid PhysicalResourceId', undefined],
    [{ RequestId: 'another' }, 'RequestId', undefined],
    [{ Data: { Big: 'x'.repeat(4096) } }, 'larger than 4096 bytes', undefined],
  ])('fails on a bad response (%#)', async (fields, words, physicalId) => {
    const { ServiceToken, serve, thing } = await topicProvider()
    const { outcome } = await serve(thing.create({ ServiceToken }), fields)
    expect(outcome).toMatchObject({ message: expect.stringContaining(words), untouched: false })
    expect(thing.state.physicalId).toBe(physicalId)
  })

  test('fails at its ServiceTimeout, and then has an id for its Delete', async () => {
    const { ServiceToken, thing } = await topicProvider()
    await expect(thing.create({ ServiceToken, ServiceTimeout: 1 })).rejects.toThrow('did not respond')
    expect(await thing.find()).toMatch(/^test-Subject-/)
  })

  test('is not asked twice when the reply to the request is lost', async () => {
    const { ServiceToken, serve, receive, thing } = await topicProvider()
    await inject({ mode: 'drop', action: 'Publish' })
    expect((await serve(thing.create({ ServiceToken }))).outcome.physicalId).toBe('thing')
    expect(await receive(0)).toBeUndefined()
  })

  test('is asked again when a request that may have gone out gets no response', async () => {
    const { ServiceToken, serve, thing } = await topicProvider()
    await answer({ action: 'Publish' }, '', 500)
    expect((await serve(thing.create({ ServiceToken, ServiceTimeout: 4 }))).outcome.physicalId).toBe('thing')
  })
})

test('in a stack, a new id replaces the resource, and a failed Update is sent again the other way round', async () => {
  const [{ ServiceToken, receive }, inStack] = [await topicProvider(), await newStack()]
  async function deploy(Size, ...responses) {
    const deploying = inStack.deploy({
      Resources: { Thing: { Type: 'Custom::Thing', Properties: { ServiceToken, Size } } },
    })
    const seen = []
    for (const fields of responses) {
      const request = await receive()
      seen.push([
        request.RequestType,
        request.PhysicalResourceId,
        request.OldResourceProperties?.Size,
        request.ResourceProperties.Size,
      ])
      await respond(request, fields)
    }
    return [(await deploying).status, ...seen]
  }
  const [a, b] = [{ PhysicalResourceId: 'a' }, { PhysicalResourceId: 'b' }]
  expect(await deploy(1, a)).toEqual(['CREATE_COMPLETE', ['Create', undefined, undefined, '1']])
  expect(await deploy(2, b, a)).toEqual(['UPDATE_COMPLETE', ['Update', 'a', '1', '2'], ['Delete', 'a', undefined, '1']])
  expect(await deploy(3, { ...b, Status: 'FAILED' }, b)).toEqual([
    'UPDATE_ROLLBACK_COMPLETE',
    ['Update', 'b', '2', '3'],
    ['Update', 'b', '3', '2'],
  ])
  expect(await inStack.ids()).toEqual({ Thing: 'b' })
})
