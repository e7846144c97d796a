import { randomBytes } from 'node:crypto'
import { readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { defineResource, done, text } from '../../src/index.ts'
import { collect } from '../support/project.ts'
import { story } from '../support/stacks.ts'

const [DEFAULT, FIRST, SECOND] = ['default-s3cret', 'first s3cret/+', 'second "s3cret"']

function leaky(received) {
  const send = ({ props }) => {
    received.push(props.Url)
    if (props.Url.includes('second')) throw new Error(`bad ${JSON.stringify(SECOND)}, was ${encodeURIComponent(FIRST)}`)
    return done({
      physicalId: `db/${FIRST}`,
      attributes: { Url: props.Url, Port: 5432 },
      memory: Buffer.from(props.Url).toString('hex'),
      note: props.Url,
    })
  }
  return defineResource({
    type: 'Test::Leaky',
    properties: { Url: text({ change: 'no-interruption' }) },
    attributes: { Url: {}, Port: {} },
    create: send,
    update: send,
    read: () => undefined,
    delete: () => done(),
  })
}

const TEMPLATE = `
Parameters:
  Password: {Type: String, NoEcho: true, Default: ${DEFAULT}}
Resources:
  Db: {Type: Test::Leaky, Properties: {Url: !Sub "postgres://app:\${Password}@db"}}
  App: {Type: Fake::Thing, Properties: {Soft: !GetAtt Db.Url, Hard: {"Fn::Base64": !Ref Password}}}
Outputs:
  Url: {Value: !GetAtt Db.Url}
  Port: {Value: !GetAtt Db.Port}
`

test('a secret reaches the resource, and nothing that is shown or stored', async () => {
  const received = []
  const { deploy, plan, anneal, cloud, storedBytes, state } = await story([leaky(received)])
  const shown = [await deploy(TEMPLATE, { parameters: { Password: FIRST } })]
  expect([...cloud.objects.values()]).toEqual([{ Soft: `postgres://app:${FIRST}@db`, Hard: btoa(FIRST) }])
  expect(shown[0].outputs).toEqual({ Url: '****', Port: 5432 })
  expect((await plan(TEMPLATE)).changes).toEqual([])

  const parameters = { Password: SECOND }
  shown.push(await plan(TEMPLATE, { parameters }), await deploy(TEMPLATE, { parameters }))
  expect(shown.at(-1).reason).toBe('Db: bad "****", was ****')
  expect(received.at(-1)).toBe(`postgres://app:${FIRST}@db`)
  shown.push(await anneal.status('app'), await collect(anneal.events('app')), await anneal.history('app'))
  for (const text of [JSON.stringify(shown), storedBytes()]) {
    for (const needle of ['s3cret', btoa(FIRST).slice(0, 12), Buffer.from('s3cret').toString('hex')])
      expect(text).not.toContain(needle)
  }
  expect(statSync(join(state, 'key')).mode & 0o777).toBe(0o600)
})

test('without its key a stack with secrets is refused and unharmed, and other stacks go on', async () => {
  const { deploy, open, state, request, cloud } = await story([leaky([])])
  await deploy(TEMPLATE, { parameters: { Password: FIRST } })
  await deploy({ A: { Type: 'Fake::Thing' } }, { stack: 'plain' })
  const key = readFileSync(join(state, 'key'), 'utf8').trim()
  rmSync(join(state, 'key'))
  const plugins = [...cloud.types, leaky([])]

  const stranger = await open({ plugins, key: randomBytes(32).toString('base64') })
  await expect(stranger.plan(request(TEMPLATE))).rejects.toThrow('Set ANNEAL_KEY to that key')
  expect(await stranger.list()).toHaveLength(2)
  expect((await stranger.plan({ stack: 'plain' })).changes).toEqual([])
  expect((await (await open({ plugins, key })).plan(request(TEMPLATE))).changes).toEqual([])
  await expect(open({ key: 'short' })).rejects.toThrow('32 bytes in base64')
})
