import { expect, test } from 'vitest'
import { defineResource, done, text } from '../../src/index.ts'
import { data, ref, story, thing } from '../support/stacks.ts'

const brief = ({ changes }) =>
  changes.map(({ logicalId, action, effect, certain }) => `${logicalId} ${effect ?? action}${certain ? '' : '?'}`)

const CHAIN = `Parameters:
  Size: {Type: String, Default: small}
Mappings:
  Keys: {small: {Key: k1}, large: {Key: k2}}
Conditions:
  IsLarge: !Equals [!Ref Size, large]
Resources:
  Net: {Type: Fake::Thing, Properties: {Key: !FindInMap [Keys, !Ref Size, Key]}}
  Host: {Type: Fake::Thing, Properties: {Parent: !Ref Net}}
  Dns: {Type: Fake::Thing, Properties: {Links: [!Ref Host]}}
  Later: {Type: Fake::Thing, DependsOn: Host, Properties: {Links: [!Ref Dns]}}
  Extra: {Type: Fake::Thing, Condition: IsLarge}
`

test('a replacement spreads through references, and each change is traced to the parameter', async () => {
  const { deploy, plan } = await story()
  await deploy(CHAIN)
  const made = await plan(CHAIN, { parameters: { Size: 'large' } })
  expect(brief(made)).toEqual(['Net replacement', 'Host replacement', 'Dns no-interruption', 'Extra add'])
  expect(made.changes.map(({ causes }) => causes[0].because)).toEqual([
    ['parameter Size'],
    ['Net is replaced', 'parameter Size'],
    ['Host is replaced', 'Net is replaced', 'parameter Size'],
    ['condition IsLarge', 'parameter Size'],
  ])
  expect(made.changes[0].causes[0]).toMatchObject({ path: 'Key', effect: 'replacement', before: 'k1', after: 'k2' })
  expect(made.verdict).toBe('2 replaced, 1 updated in place, 1 added, 1 unchanged.')
})

test('an edit is traced to its line, also when that is in a mapping', async () => {
  const { deploy, plan } = await story()
  await deploy(CHAIN)
  const { changes } = await plan(CHAIN.replace('k1', 'k3').replace('[!Ref Dns]}', '[!Ref Dns], Hard: x}'))
  expect(changes[1].causes[0].because).toEqual(['Net is replaced', 'mapping Keys.small.Key', 'edited at app.yaml:4'])
  expect(changes.find(({ logicalId }) => logicalId === 'Later').causes).toEqual([
    { path: 'Hard', effect: 'some-interruption', after: 'x', because: ['edited at app.yaml:11'] },
  ])
})

test('another way to write the same value is no change', async () => {
  const { deploy, plan, called } = await story()
  await deploy({ A: thing({ Soft: 30, Hard: 'a-b' }), B: thing() })
  const rewritten = {
    B: thing({}, { DependsOn: 'A' }),
    A: thing({ Hard: { 'Fn::Join': ['-', ['a', 'b']] }, Soft: '30', Key: ref('AWS::NoValue') }),
  }
  expect(await plan(rewritten)).toMatchObject({ changes: [], verdict: 'No changes.' })
  await deploy(rewritten)
  expect(called()).toEqual([])
})

test('an attribute that may move makes its users uncertain, and one that cannot leaves them alone', async () => {
  const { deploy, plan } = await story()
  const template = (props) => ({ A: thing(props), B: thing({ Key: { 'Fn::GetAtt': 'A.Echo' } }) })
  await deploy(template({ Soft: '1' }))
  expect(brief(await plan(template({ Soft: '2' })))).toEqual(['B replacement?', 'A no-interruption'])
  expect(brief(await plan(template({ Soft: '1', Hard: 'x' })))).toEqual(['A some-interruption'])
})

test('a type without an update is replaced by any change, but not by one of its metadata or policies', async () => {
  const { deploy, plan, called } = await story()
  await deploy({ A: { Type: 'Fake::Fixed', Properties: { Soft: '1' } } })
  expect(brief(await plan({ A: { Type: 'Fake::Fixed', Properties: { Soft: '2' } } }))).toEqual(['A replacement'])
  const noted = { A: { Type: 'Fake::Fixed', Properties: { Soft: '1' }, Metadata: { a: 1 }, DeletionPolicy: 'Retain' } }
  expect(brief(await plan(noted))).toEqual(['A no-interruption'])
  await deploy(noted)
  expect(called()).toEqual([])
})

test.for([
  ['a replacement', {}, { A: data({ Key: '2' }) }, true],
  ['a replacement under DeletionPolicy Retain', {}, { A: data({ Key: '2' }, { DeletionPolicy: 'Retain' }) }, true],
  [
    'a replacement under UpdateReplacePolicy Retain',
    {},
    { A: data({ Key: '2' }, { UpdateReplacePolicy: 'Retain' }) },
    false,
  ],
  ['a removal', { UpdateReplacePolicy: 'Retain' }, { B: thing() }, true],
  ['a removal under DeletionPolicy Retain', { DeletionPolicy: 'Retain' }, { B: thing() }, false],
  ['a removal under RetainExceptOnCreate', { DeletionPolicy: 'RetainExceptOnCreate' }, { B: thing() }, false],
])('data is destroyed by %s only as the plan says, and only with consent', async ([, policies, next, isLost]) => {
  const { deploy, plan, ids } = await story()
  await deploy({ A: data({ Key: '1' }, policies) })
  expect((await plan(next)).changes[0].dataLoss).toBe(isLost)
  if (isLost) await expect(deploy(next)).rejects.toMatchObject({ code: 'data-loss' })
  expect(ids()).toEqual(['A#0'])
  await deploy(next, { allowDataLoss: ['A'] })
  expect(ids().includes('A#0')).toBe(!isLost)
})

test('a changed type, a bad property and an unknown type are blockers, and nothing is touched', async () => {
  const { deploy, plan, called } = await story()
  await deploy({ A: thing() })
  const next = { A: data(), B: thing({ Sotf: '1', Links: 'x' }), C: { Type: 'Fake::Nothing' } }
  const { blockers } = await plan(next)
  expect(blockers.map(({ kind, logicalId }) => `${logicalId} ${kind}`)).toEqual([
    'A type-change',
    'B invalid-property',
    'B invalid-property',
    'C not-supported',
  ])
  expect(blockers[1].message).toMatch(/Sotf is not a known property. Did you mean Soft\? \(app.yaml:\d+\)/)
  await expect(deploy(next)).rejects.toMatchObject({ code: 'blocked' })
  expect(called()).toEqual([])
})

test('a rename is offered as a move, which keeps the resource and survives a rollback', async () => {
  const { deploy, plan, anneal, called, breakResource } = await story()
  await deploy({ Old: data({ Key: 'k' }), User: thing({ Parent: ref('Old') }) })
  const renamed = { New: data({ Key: 'k' }), User: thing({ Parent: ref('New') }) }
  expect((await plan(renamed)).renames).toEqual([{ from: 'Old', to: 'New' }])
  const moves = { Old: 'New' }
  expect((await plan(renamed, { moves })).changes).toMatchObject([
    { logicalId: 'New', action: 'move', movedFrom: 'Old', dataLoss: false },
  ])

  breakResource('Bad')
  await deploy({ ...renamed, Bad: thing() }, { moves })
  expect((await anneal.status('app')).resources.map(({ logicalId }) => logicalId)).toEqual(['Old', 'User'])
  await deploy(renamed, { moves })
  expect(called()).toEqual([])
  expect((await anneal.status('app')).resources[0]).toMatchObject({ logicalId: 'New', physicalId: 'Old#0' })
  expect((await plan(renamed, { moves })).changes).toEqual([])
  await expect(plan(renamed, { moves: { Typo: 'Other' } })).rejects.toThrow('the stack has no resource Typo')
})

test('a given parameter is kept, and one that was never given follows its default', async () => {
  const { deploy, cloud } = await story()
  const template = (Default) => ({
    Parameters: { A: { Type: 'String', Default }, B: { Type: 'String', Default } },
    Resources: { R: thing({ Soft: ref('A'), Hard: ref('B') }) },
  })
  await deploy(template('1'), { parameters: { A: 'mine' } })
  await deploy(template('2'))
  expect([...cloud.objects.values()]).toEqual([{ Soft: 'mine', Hard: '2' }])
})

test('an attribute that another resource moves is unknown in the plan, and read again before it is used', async () => {
  const ranges = []
  const handlers = { create: ({ logicalId }) => done({ physicalId: logicalId }), delete: () => done() }
  const network = defineResource({
    ...handlers,
    type: 'Fake::Network',
    properties: {},
    attributes: { Ranges: { from: [] } },
    movedBy: { 'Fake::Range': ['Ranges'] },
    create: () => done({ physicalId: 'net', attributes: { Ranges: [] } }),
    read: () => ({ props: {}, attributes: { Ranges: ranges } }),
  })
  const range = defineResource({
    ...handlers,
    type: 'Fake::Range',
    properties: { Network: text() },
    create: () => done({ physicalId: String(ranges.push('2001:db8::/56')) }),
    read: () => ({ props: {} }),
  })
  const { deploy, plan, cloud } = await story([network, range])
  const Net = { Type: 'Fake::Network' }
  await deploy({ Net })
  const next = {
    Net,
    Range: { Type: 'Fake::Range', Properties: { Network: ref('Net') } },
    User: thing({ Soft: { 'Fn::Select': [0, { 'Fn::GetAtt': ['Net', 'Ranges'] }] } }, { DependsOn: 'Range' }),
  }
  expect(await deploy(next)).toMatchObject({ status: 'UPDATE_COMPLETE' })
  expect([...cloud.objects.values()]).toEqual([{ Soft: '2001:db8::/56' }])
  expect((await plan(next)).changes).toEqual([])
})
