import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { defineResource, done, ResourceError, text, wait } from '../../src/index.ts'
import { data, ref, statusesOf, story, thing } from '../support/stacks.ts'

const custom = (handlers) =>
  defineResource({
    type: 'Test::Custom',
    properties: { V: text({ change: 'no-interruption' }) },
    create: () => done({ physicalId: 'id' }),
    read: () => undefined,
    delete: () => done(),
    ...handlers,
  })

test('a replacement makes the new one, moves its users, and only then deletes the old one', async () => {
  const { deploy, called } = await story()
  const template = (Key) => ({ A: thing({ Key }), B: thing({ Links: [ref('A')] }), C: thing() })
  await deploy(template('1'))
  const update = await deploy(template('2'))
  expect(called()).toEqual(['create A', 'update B', 'delete A'])
  expect(statusesOf(update, '')).toEqual([
    'UPDATE_IN_PROGRESS',
    'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    'UPDATE_COMPLETE',
  ])
  expect(statusesOf(update, 'A')).toEqual([
    'UPDATE_IN_PROGRESS',
    'UPDATE_IN_PROGRESS',
    'UPDATE_COMPLETE',
    'DELETE_IN_PROGRESS',
    'DELETE_COMPLETE',
  ])
  expect(statusesOf(update, 'C')).toEqual([])
})

test('a rollback returns to the same resources, template, parameters and tags', async () => {
  const { deploy, cloud, anneal, breakResource } = await story()
  const Parameters = { P: { Type: 'String' } }
  await deploy(
    { Parameters, Resources: { A: data({ Key: ref('P') }), Gone: data(), B: thing({ Soft: ref('P') }) } },
    { parameters: { P: '1' }, tags: { t: '1' } },
  )
  const before = new Map(cloud.objects)
  breakResource('Bad')
  const Resources = {
    A: data({ Key: ref('P') }),
    B: thing({ Soft: ref('P') }),
    Bad: thing({}, { DependsOn: ['A', 'B'] }),
  }
  const update = await deploy(
    { Parameters, Resources },
    { parameters: { P: '2' }, tags: { t: '2' }, allowDataLoss: ['A', 'Gone'] },
  )
  expect(update).toMatchObject({ succeeded: false, reason: 'Bad: create was refused' })
  expect(statusesOf(update, '')).toEqual([
    'UPDATE_IN_PROGRESS',
    'UPDATE_ROLLBACK_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE',
  ])
  expect(cloud.objects).toEqual(before)
  expect(await anneal.status('app')).toMatchObject({ parameters: { P: '1' }, tags: { t: '1' } })
  expect((await anneal.plan({ stack: 'app' })).changes).toEqual([])
})

test('without rollback each independent path goes on, and going back to the old template revives the old resource', async () => {
  const { deploy, ids, called, breakResource } = await story()
  await deploy({ A: data({ Key: '1' }) })
  breakResource('Bad')
  const failed = await deploy(
    {
      Bad: thing(),
      After: thing({}, { DependsOn: 'Bad' }),
      A: data({ Key: '2' }),
      Next: thing({}, { DependsOn: 'A' }),
    },
    { rollback: false, allowDataLoss: ['A'] },
  )
  expect(failed.status).toBe('UPDATE_FAILED')
  expect(ids()).toEqual(['A#0', 'A#1', 'Next#2'])
  await expect(deploy({ A: data({ Key: '1' }) })).rejects.toMatchObject({ code: 'data-loss' })
  await deploy({ A: data({ Key: '1' }) }, { allowDataLoss: ['A'] })
  expect([ids(), called().includes('create A')]).toEqual([['A#0'], false])
})

test('a rollback that fails is continued, skipping only what failed, and the next update mends that', async () => {
  const { deploy, anneal, cloud, ending } = await story()
  await deploy({ A: thing({ Soft: '1' }), B: thing() })
  cloud.fault = (call) => call.logicalId === 'A' && (call.rollingBack ? 'before' : 'after')
  expect((await deploy({ A: thing({ Soft: '2' }), B: thing() })).status).toBe('UPDATE_ROLLBACK_FAILED')
  await expect(deploy({ A: thing() })).rejects.toMatchObject({ code: 'wrong-status' })
  await expect(anneal.rollback('app', { skip: ['B'] })).rejects.toThrow('cannot skip B')
  expect(await ending(await anneal.rollback('app', { skip: ['A'] }))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    succeeded: true,
  })
  expect(cloud.objects.get('A#0')).toEqual({ Soft: '2' })
  cloud.fault = () => undefined
  await deploy({ A: thing({ Soft: '1' }), B: thing() })
  expect(cloud.objects.get('A#0')).toEqual({ Soft: '1' })
})

test('a failed create leaves nothing but what is retained, and the same name can be deployed again', async () => {
  const { deploy, ids, cloud, breakResource } = await story()
  breakResource('Bad', { where: 'half' })
  const template = {
    Kept: thing({}, { DeletionPolicy: 'Retain' }),
    Fresh: thing({}, { DeletionPolicy: 'RetainExceptOnCreate' }),
    Bad: thing({}, { DependsOn: ['Kept', 'Fresh'] }),
  }
  expect((await deploy(template)).status).toBe('ROLLBACK_COMPLETE')
  expect(ids()).toEqual(['Kept#0'])
  cloud.fault = () => undefined
  expect((await deploy(template)).status).toBe('CREATE_COMPLETE')
})

test('cleanup gives up on a resource after three tries, and a delete keeps it until it is retained', async () => {
  const { deploy, anneal, called, ending, breakResource } = await story()
  await deploy({ A: thing(), B: thing(), C: thing({ Links: [ref('B')] }) })
  breakResource('A', { handlers: ['delete'] })
  expect(await deploy({ B: thing(), C: thing({ Links: [ref('B')] }) })).toMatchObject({
    status: 'UPDATE_COMPLETE',
    abandoned: [{ logicalId: 'A' }],
  })
  expect(called()).toEqual(['delete A', 'delete A', 'delete A'])
  breakResource('C', { handlers: ['delete'] })
  expect((await ending(await anneal.delete('app'))).status).toBe('DELETE_FAILED')
  expect(called()).not.toContain('delete B')
  expect((await ending(await anneal.delete('app', { retain: ['B', 'C'] }))).status).toBe('DELETE_COMPLETE')
})

test('a singleton is deleted before its replacement is made, and made again by a rollback', async () => {
  const { deploy, called, cloud, breakResource } = await story()
  const single = (Key) => ({ Type: 'Fake::Single', Properties: { Key } })
  await deploy({ A: single('1') })
  breakResource('Bad')
  await deploy({ A: single('2'), Bad: thing({}, { DependsOn: 'A' }) })
  expect(called()).toEqual(['delete A', 'create A', 'create Bad', 'delete A', 'create A'])
  expect([...cloud.objects.values()]).toEqual([{ Key: '1' }])
})

test('independent work runs at once, and interruptions stay within their limit', async () => {
  const { deploy, cloud } = await story()
  const template = (Hard) => Object.fromEntries(Array.from({ length: 6 }, (_, n) => [`R${n}`, thing({ Hard })]))
  let [inside, most] = [0, 0]
  cloud.pause = async () => {
    most = Math.max(most, ++inside)
    await sleep(20)
    inside--
  }
  await deploy(template('1'))
  expect(most).toBe(6)
  most = 0
  const { events } = await deploy(template('2'), { maxInterruptions: 2 })
  expect(most).toBe(2)
  expect(events.filter(({ interruptedMs }) => interruptedMs > 0)).toHaveLength(6)
  await expect(deploy(template('3'), { maxInterruptions: 0 })).rejects.toMatchObject({ code: 'blocked' })
})

test('aborting the signal rolls back, after the call that is under way has ended', async () => {
  const { deploy, cloud, called } = await story()
  const template = (Soft) => ({ A: thing({ Soft }), B: thing({ Soft }, { DependsOn: 'A' }) })
  await deploy(template('1'))
  const abort = new AbortController()
  cloud.pause = () => sleep(abort.abort() ?? 20)
  expect(await deploy(template('2'), { signal: abort.signal })).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    reason: 'The operation was cancelled',
  })
  expect(called()).toEqual(['update A', 'update A'])
  expect(cloud.objects.get('A#0')).toEqual({ Soft: '1' })
})

test('a second writer, and a plan that has gone stale, are refused', async () => {
  const { deploy, plan, anneal, cloud, request } = await story()
  await deploy({ A: thing() })
  const [first, second] = [await plan({ A: thing({ Soft: '1' }) }), await plan({ A: thing({ Soft: '2' }) })]
  cloud.pause = () => sleep(50)
  const running = await anneal.apply(first)
  await expect(anneal.apply(second)).rejects.toMatchObject({ code: 'busy' })
  await expect(anneal.deploy(request({ B: thing() }))).rejects.toMatchObject({ code: 'busy' })
  await running.result
  await expect(anneal.apply(second)).rejects.toMatchObject({ code: 'stale-plan' })
  expect(cloud.objects.get('A#0')).toEqual({ Soft: '1' })
})

test('a step that turns out worse than the plan is not taken', async () => {
  const liar = custom({
    attributes: { Stable: { from: [] } },
    create: () => done({ physicalId: 'id', attributes: { Stable: '1' } }),
    update: ({ props }) => done({ attributes: { Stable: props.V } }),
  })
  const { deploy, called } = await story([liar])
  const template = (V) => ({
    A: { Type: liar.type, Properties: { V } },
    B: thing({ Key: { 'Fn::GetAtt': 'A.Stable' } }),
  })
  await deploy(template('1'))
  expect(await deploy(template('2'))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    reason: expect.stringContaining('more than the approved plan said'),
  })
  expect(called()).toEqual([])
})

test('a failure that may pass is retried under the same token, and any other is not', async () => {
  const create = vi.fn(({ props }) => {
    if (create.mock.calls.length < 3 || props.V) throw new ResourceError('busy', { retry: !props.V })
    return done({ physicalId: 'id' })
  })
  const { deploy } = await story([custom({ create })])
  expect((await deploy({ A: { Type: 'Test::Custom' } })).succeeded).toBe(true)
  expect(new Set(create.mock.calls.map(([call]) => call.token)).size).toBe(1)
  expect(create.mock.calls.map(([call]) => call.repeated)).toEqual([false, true, true])
  await deploy({ A: { Type: 'Test::Custom', Properties: { V: 'fatal' } } })
  expect(create).toHaveBeenCalledTimes(4)
})

test.for([
  ['keeps waiting', () => wait(5, { physicalId: 'id' })],
  ['never returns', () => new Promise(() => {})],
])('a call that %s times out', async ([, create]) => {
  const { deploy } = await story([custom({ create, timeoutSeconds: 0.05 })])
  expect(await deploy({ A: { Type: 'Test::Custom' } })).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    reason: 'A: The call timed out',
  })
})

test('a replacement that comes back with the old id is not deleted in cleanup', async () => {
  const remove = vi.fn(() => done())
  const { deploy } = await story([custom({ delete: remove })])
  for (const V of ['1', '2'])
    expect((await deploy({ A: { Type: 'Test::Custom', Properties: { V } } })).succeeded).toBe(true)
  expect(remove).not.toHaveBeenCalled()
})

test('closing the library suspends an operation, and another instance finishes it', async () => {
  const { anneal, cloud, request, open, ids } = await story()
  cloud.pause = () => sleep(30)
  const operation = await anneal.deploy(request({ A: thing(), B: thing({}, { DependsOn: 'A' }) }))
  await vi.waitFor(() => expect(cloud.calls).not.toEqual([]))
  await anneal.close()
  await expect(operation.result).rejects.toThrow('suspended')
  await expect((await open()).resume('app')).rejects.toThrow('--plugin')
  const second = await open({ plugins: cloud.types })
  expect((await second.status('app')).interrupted).toBe(true)
  expect((await (await second.resume('app')).result).status).toBe('CREATE_COMPLETE')
  expect(ids()).toEqual(['A#0', 'B#1'])
})
