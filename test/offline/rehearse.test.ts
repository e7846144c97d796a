import { expect, test } from 'vitest'
import { rehearseOffline } from '../../src/index.ts'
import { project } from '../support/project.ts'
import { bucket, inline, nested, pointer, queue, table } from './templates.ts'

const steps = ({ timeline }) =>
  timeline
    .map(({ wave, phase, action, logicalId, interrupts, failure }) =>
      [wave, phase, action, logicalId, interrupts && '!', failure && 'FAILED'].filter(Boolean).join(' '),
    )
    .sort()

const database = (DBInstanceClass) => ({ Type: 'AWS::RDS::DBInstance', Properties: { DBInstanceClass } })
const version = (name, size, more) =>
  inline({
    Parameters: { Vpc: { Type: 'AWS::EC2::VPC::Id' }, Stage: { Type: 'String', AllowedValues: ['test'] } },
    Resources: {
      Q: queue({ QueueName: name }),
      Db: database(size),
      Replica: database(size),
      Custom: { Type: 'Custom::Thing', Properties: { ServiceToken: { 'Fn::ImportValue': 'provider-arn' } } },
      P: pointer({ 'Fn::Sub': '${Q} ${Vpc} ${Custom.Anything}' }),
      ...more,
    },
  })
const edit = { from: version('a', 'db.t3.small', { Old: bucket() }), template: version('b', 'db.t3.large') }

test('the timeline shows the waves, the interruptions and the cleanup', async () => {
  const rehearsal = await rehearseOffline(edit)
  expect(steps(rehearsal)).toEqual([
    '1 update replace Q',
    '1 update update Db !',
    '1 update update Replica !',
    '2 update update P',
    '3 cleanup delete Old',
    '3 cleanup delete Q',
  ])
  expect(rehearsal.status).toBe('UPDATE_COMPLETE')
  expect(rehearsal.notes.join()).toMatch(/nothing real.*import provider-arn, parameter Stage, parameter Vpc/)
})

test('a limit on interruptions spreads them over waves', async () => {
  const { timeline } = await rehearseOffline({ ...edit, maxInterruptions: 1 })
  expect(timeline.filter(({ interrupts }) => interrupts).map(({ wave }) => wave)).toEqual([1, 2])
})

test('a failure plays the rollback, which keeps the old queue', async () => {
  const rehearsal = await rehearseOffline({ ...edit, fail: 'P' })
  expect(rehearsal).toMatchObject({ status: 'UPDATE_ROLLBACK_COMPLETE', asExpected: true })
  expect(steps(rehearsal).slice(3)).toEqual([
    '2 update update P FAILED',
    '3 rollback restore Q',
    '3 rollback update Db !',
    '3 rollback update P',
    '3 rollback update Replica !',
    '4 rollback-cleanup delete Q',
  ])
  await expect(rehearseOffline({ ...edit, fail: 'Custom' })).rejects.toThrow('does not change Custom')
})

test('a blocked update is not played', async () => {
  const { write, run } = project()
  for (const key of ['a', 'b']) write(`${key}.json`, { Resources: { T: table(key, { TableName: 'fixed' }) } })
  const { code, stdout } = await run('rehearse', 'b.json', '--from', 'a.json')
  expect([code, stdout]).toEqual([3, expect.stringMatching(/nothing real[^]*blocked \(custom-name\)/)])
})

test('rehearsing on a real stack touches neither its resources nor its state', async () => {
  const { write, read, run, json } = project()
  const file = (Path, Content) => ({ Type: 'Local::File', Properties: { Path, Content } })
  const describe = (word) => {
    write('child.json', { Resources: { Inner: file('inner.txt', word) } })
    write('t.json', { Resources: { Outer: file(`${word}.txt`, 'x'), Child: nested('child.json') } })
  }
  describe('one')
  expect((await run('deploy', 's', 't.json', '--yes')).code).toBe(0)
  const [status, events] = [await json('status', 's'), await run('events', 's')]

  describe('two')
  const rehearsal = await json('rehearse', 't.json', '--stack', 's', '--fail', 'Child/Inner')
  expect(rehearsal.status).toBe('UPDATE_ROLLBACK_COMPLETE')
  expect(steps(rehearsal)).toContain('1 update update Child/Inner FAILED')
  expect((await run('rehearse', 't.json', '--stack', 's')).stdout).toMatch(/nothing real[^]*Cleanup\n.*delete +Outer/)
  expect(['one.txt', 'two.txt', 'inner.txt'].map(read)).toEqual(['x', undefined, 'one'])
  expect([await json('status', 's'), await run('events', 's')]).toEqual([status, events])
})

test('a secret that the stack imports stays hidden', async () => {
  const anneal = await project().open()
  const deploy = async (stack, template) =>
    (await anneal.deploy({ stack, target: 'sandbox', template: inline(template) })).result
  await deploy('vault', {
    Parameters: { Password: { Type: 'String', NoEcho: true, Default: 'hunter2secret' } },
    Resources: { Q: queue() },
    Outputs: { Password: { Value: { Ref: 'Password' }, Export: { Name: 'password' } } },
  })
  await deploy('app', { Resources: { P: pointer('none') } })
  const template = inline({ Resources: { P: pointer({ 'Fn::ImportValue': 'password' }) } })
  const rehearsal = await anneal.rehearse({ stack: 'app', template })
  expect(rehearsal.plan.changes[0].causes).toMatchObject([{ before: 'none', after: '****' }])
  expect(JSON.stringify(rehearsal)).not.toContain('hunter2')
})
