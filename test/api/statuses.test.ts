import { rmSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { project } from '../support/project.ts'
import { AWS_ENV, gate, of, serve, stored, topic } from '../support/server.ts'

// A type whose calls go as a file says, so that each failure can be had on demand.
const MOODY = `
import { existsSync } from 'node:fs'
const act = (handler) => (call) => {
  if (existsSync('fail-' + handler + (call.rollingBack ? '-back' : ''))) throw new Error(handler + ' failed')
  return existsSync('hold-' + handler) ? { kind: 'wait', ms: 10 } : { kind: 'done', physicalId: call.instanceId }
}
export default { type: 'Test::Moody', properties: { V: { kind: 'text', change: 'no-interruption' }, Key: { kind: 'text' } },
  create: act('create'), update: act('update'), delete: act('delete'), read() {} }`

const moody = (V, more = {}) => ({ Type: 'Test::Moody', Properties: { V, ...more } })

async function moodyServer() {
  const scratch = project(AWS_ENV)
  const server = await serve(['--plugin', scratch.write('moody.mjs', MOODY)], scratch)
  const set = (...moods) => {
    for (const mood of moods) scratch.write(mood, '')
  }
  const clear = (...moods) => {
    for (const mood of moods) rmSync(scratch.path(mood))
  }
  const ownStatuses = async () =>
    (await server.events()).filter((event) => event.LogicalResourceId === 'app').map((event) => event.ResourceStatus)
  const reaches = (status) =>
    vi.waitFor(async () => expect((await server.describe('app')).StackStatus).toBe(status), 20_000)
  return { ...server, set, clear, ownStatuses, reaches }
}

const StackName = 'app'
const cannotUpdate = (id, status) => ({
  name: 'ValidationError',
  message: `Stack:${id} is in ${status} state and can not be updated.`,
})

test('an update that fails rolls back, and the stack shows its old template and takes updates again', async () => {
  const { create, update, set, clear, cfn, ownStatuses, events } = await moodyServer()
  await create({ A: moody('1') }, { Tags: [{ Key: 'k', Value: 'old' }] })
  set('fail-update', 'fail-create')
  expect(await update({ A: moody('2'), B: moody('1') }, { Tags: [] })).toMatchObject({
    StackStatus: 'UPDATE_ROLLBACK_COMPLETE',
    Tags: [{ Value: 'old' }],
  })
  expect((await ownStatuses()).slice(2)).toEqual([
    'UPDATE_IN_PROGRESS',
    'UPDATE_ROLLBACK_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE',
  ])
  expect(
    (await events()).find((event) => event.ResourceStatus === 'UPDATE_ROLLBACK_IN_PROGRESS').ResourceStatusReason,
  ).toBe('The following resource(s) failed to create: [B]. The following resource(s) failed to update: [A]. ')
  expect(JSON.parse((await cfn.getTemplate({ StackName })).TemplateBody).Resources).toEqual({ A: moody('1') })
  const { OperationEvents } = await cfn.describeEvents({ StackName, Filters: { FailedEvents: true } })
  expect(OperationEvents).toMatchObject(
    Array(2).fill({ EventType: 'PROVISIONING_ERROR', OperationType: 'UPDATE_STACK', OperationStatus: 'FAILED' }),
  )
  clear('fail-update')
  expect((await update({ A: moody('2') })).StackStatus).toBe('UPDATE_COMPLETE')
})

test('during an update only a cancel is taken, and during its cleanup nothing is', async () => {
  const { create, startUpdate, set, clear, cfn, settled, reaches } = await moodyServer()
  const { StackId } = await create({ A: moody('1'), B: moody('1') })
  const tooLate = 'CancelUpdateStack cannot be called from current stack status'
  await expect(cfn.cancelUpdateStack({ StackName })).rejects.toThrow(tooLate)
  await startUpdate({ A: moody('2'), Gate: gate() })
  await expect(startUpdate({ A: moody('3') })).rejects.toMatchObject(cannotUpdate(StackId, 'UPDATE_IN_PROGRESS'))
  await expect(cfn.deleteStack({ StackName })).rejects.toThrow(
    'Stack cannot be deleted while in status UPDATE_IN_PROGRESS',
  )
  await cfn.cancelUpdateStack({ StackName })
  expect((await settled(StackName)).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')

  set('hold-delete')
  await startUpdate({ A: moody('1') })
  await reaches('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS')
  await expect(cfn.cancelUpdateStack({ StackName })).rejects.toThrow(tooLate)
  await expect(startUpdate({ A: moody('3') })).rejects.toMatchObject(
    cannotUpdate(StackId, 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS'),
  )
  set('fail-delete')
  clear('hold-delete')
  expect(await settled(StackName)).toMatchObject({
    StackStatus: 'UPDATE_COMPLETE',
    StackStatusReason: 'Update successful. One or more resources could not be deleted.',
  })
})

test('with rollback disabled a stack pauses, refuses replacements, and can go on or back', async () => {
  const { create, update, set, clear, cfn, settled, events, changeSet } = await moodyServer()
  await create({ A: moody('1') })
  set('fail-update')
  expect((await update({ A: moody('2') }, { DisableRollback: true })).StackStatus).toBe('UPDATE_FAILED')
  await expect(update({ A: moody('3') })).rejects.toThrow(
    'This stack is currently in a non-terminal [UPDATE_FAILED] state. To update the stack from this state, please use the disable-rollback parameter with update-stack API. To rollback to the last known good state, use the rollback-stack API',
  )
  expect((await changeSet({ A: moody('3') })).ExecutionStatus).toBe('AVAILABLE')
  clear('fail-update')
  await update({ A: moody('2', { Key: 'new' }) }, { DisableRollback: true })
  expect((await events()).at(-2).ResourceStatusReason).toBe(
    'Replacement type updates not supported on stack with disable-rollback.',
  )
  await cfn.rollbackStack({ StackName })
  expect((await settled(StackName)).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  await expect(cfn.rollbackStack({ StackName })).rejects.toThrow('cannot be called from current stack status')
})

test('a failed rollback takes only ContinueUpdateRollback and DeleteStack', async () => {
  const { create, update, set, cfn, settled, changeSet } = await moodyServer()
  const { StackId } = await create({ A: moody('1'), B: moody('1') })
  set('fail-update', 'fail-update-back')
  expect((await update({ A: moody('2'), B: moody('1') })).StackStatus).toBe('UPDATE_ROLLBACK_FAILED')
  for (const refused of [update, changeSet])
    await expect(refused({ A: moody('3') })).rejects.toMatchObject(cannotUpdate(StackId, 'UPDATE_ROLLBACK_FAILED'))
  await expect(cfn.continueUpdateRollback({ StackName, ResourcesToSkip: ['B'] })).rejects.toMatchObject({
    name: 'ValidationError',
  })
  await cfn.continueUpdateRollback({ StackName })
  expect((await settled(StackName)).StackStatus).toBe('UPDATE_ROLLBACK_FAILED')
  await cfn.continueUpdateRollback({ StackName, ResourcesToSkip: ['A'] })
  expect((await settled(StackName)).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  await update({ A: moody('4'), B: moody('1') })
  await cfn.deleteStack({ StackName })
  expect((await settled(StackId)).StackStatus).toBe('DELETE_COMPLETE')
})

test.for([
  [{}, [], 'ROLLBACK_COMPLETE'],
  [{}, ['fail-delete-back'], 'ROLLBACK_FAILED'],
  [{ OnFailure: 'DELETE' }, ['fail-delete'], 'DELETE_FAILED'],
  [{ OnFailure: 'DELETE' }, [], 'DELETE_COMPLETE'],
])('a create with %j that fails, with %j, ends in %s and takes no update', async ([options, moods, status]) => {
  const { create, update, set, clear, cfn, settled } = await moodyServer()
  set(...moods)
  const { StackId, StackStatus } = await create(
    { A: moody('1'), Bad: gate({ DependsOn: 'A', CreationPolicy: { ResourceSignal: { Timeout: 'PT0S' } } }) },
    options,
  )
  expect(StackStatus).toBe(status)
  await expect(update({ A: moody('2') }, { StackName: StackId })).rejects.toMatchObject(cannotUpdate(StackId, status))
  clear(...moods)
  await cfn.deleteStack({ StackName })
  expect((await settled(StackId)).StackStatus).toBe('DELETE_COMPLETE')
})

test('a paused create goes on by an update, or is deleted by RollbackStack; one under way can be deleted', async () => {
  const { create, startCreate, update, set, clear, cfn, settled } = await moodyServer()
  set('fail-create')
  const other = await create({ A: moody('1') }, { StackName: 'other', DisableRollback: true })
  expect((await create({ A: moody('1') }, { DisableRollback: true })).StackStatus).toBe('CREATE_FAILED')
  clear('fail-create')
  expect((await update({ A: moody('1') }, { DisableRollback: true })).StackStatus).toBe('UPDATE_COMPLETE')
  await cfn.rollbackStack({ StackName: 'other' })
  const waiting = await startCreate({ Gate: gate() }, { StackName: 'waiting' })
  await cfn.deleteStack({ StackName: 'waiting' })
  for (const id of [other.StackId, waiting]) expect((await settled(id)).StackStatus).toBe('DELETE_COMPLETE')
})

test('a server that is killed resumes its operations when it starts again', async () => {
  const { startCreate, set, clear, running, scratch } = await moodyServer()
  set('hold-create')
  await startCreate({ A: moody('1') })
  running.child.kill('SIGKILL')
  await running.ended
  clear('hold-create')
  const again = await serve(['--plugin', 'moody.mjs'], scratch)
  expect((await again.settled(StackName)).StackStatus).toBe('CREATE_COMPLETE')
  again.running.child.kill('SIGTERM')
  expect((await again.running.ended).code).toBe(0)
})

test('a replacement that keeps a custom name fails at the resource, which is untouched', async () => {
  const { create, update, events, cfn } = await serve()
  const table = (AttributeType) =>
    of('DynamoDB::Table', {
      TableName: 'orders',
      KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType }],
    })
  await create({ Table: table('S'), P: stored('/p', '1') })
  const reasons = async () =>
    (await events())
      .filter((event) => event.ResourceStatus.endsWith('FAILED'))
      .map((event) => event.ResourceStatusReason)
  expect((await update({ Table: table('N'), P: stored('/p', '1') })).StackStatus).toBe('UPDATE_ROLLBACK_COMPLETE')
  const { StackId } = await update({ Table: table('S'), Renamed: stored('/p', '1') })
  expect(await reasons()).toEqual([
    'CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename orders and update the stack again.',
    `/p already exists in stack ${StackId}`,
  ])
  expect(
    (await events()).filter(
      (event) => event.LogicalResourceId === 'Table' && event.ResourceStatus.startsWith('DELETE'),
    ),
  ).toEqual([])
  await update({ Table: table('S'), P: stored('/p', '2'), T: topic({ Colour: 'red' }) })
  expect((await cfn.describeEvents({ StackName, Filters: { FailedEvents: true } })).OperationEvents[0]).toMatchObject({
    EventType: 'VALIDATION_ERROR',
    LogicalResourceId: 'T',
  })
})
