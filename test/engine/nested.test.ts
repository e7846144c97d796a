import { expect, test } from 'vitest'
import { data, ref, statusesOf, story, thing } from '../support/stacks.ts'

const nest = (TemplateURL, Parameters = {}, more = {}) => ({
  Type: 'AWS::CloudFormation::Stack',
  Properties: { TemplateURL, Parameters },
  ...more,
})
const child = (resource) => ({
  Parameters: { In: { Type: 'String' } },
  Resources: { R: resource },
  Outputs: { Id: { Value: ref('R') } },
})
const outputOf = (name) => ({ 'Fn::GetAtt': `${name}.Outputs.Id` })

test('a sibling is left alone when the output that it takes is known not to move', async () => {
  const { deploy, plan, write, called } = await story()
  write('parts/a.json', child(thing({ Soft: ref('In') })))
  write('parts/b.json', child(thing({ Key: ref('In') })))
  const parent = (In) => ({ A: nest('parts/a.json', { In }), B: nest('parts/b.json', { In: outputOf('A') }) })
  await deploy(parent('1'))
  const { changes } = await plan(parent('2'))
  expect(changes.map(({ logicalId }) => logicalId)).toEqual(['A', 'A/R'])
  expect(changes[1].causes[0].because).toEqual(['parameter In', expect.stringMatching(/^edited at app.yaml/)])
  expect(statusesOf(await deploy(parent('2')), 'B')).toEqual([])
  expect(called()).toEqual(['update R'])
})

test('no child cleans up before the root has succeeded, so a late failure loses nothing', async () => {
  const { deploy, write, cloud, breakResource, anneal } = await story()
  write('child.json', child(data({ Key: ref('In') })))
  await deploy({ Child: nest('child.json', { In: '1' }) })
  const before = new Map(cloud.objects)
  breakResource('Bad')
  const next = { Child: nest('child.json', { In: '2' }), Bad: thing({}, { DependsOn: 'Child' }) }
  await expect(deploy(next)).rejects.toThrow('--allow-data-loss Child/R')
  const { events } = await deploy(next, { allowDataLoss: ['Child/R'] })
  expect(cloud.objects).toEqual(before)
  expect(events.filter(({ path, logicalId }) => path === 'Child' && !logicalId).map(({ status }) => status)).toEqual([
    'UPDATE_IN_PROGRESS',
    'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    'UPDATE_ROLLBACK_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
    'UPDATE_ROLLBACK_COMPLETE',
  ])
  expect((await anneal.status('app')).resources.map(({ logicalId }) => logicalId)).toEqual(['Child', 'Child/R'])
})

test('removing a nested stack counts the data inside it, and retaining it makes it a stack of its own', async () => {
  const { deploy, plan, write, anneal, ids } = await story()
  write('child.json', child(data()))
  await deploy({ Child: nest('child.json', { In: '1' }) })
  expect((await plan({ B: thing() })).changes[0]).toMatchObject({
    logicalId: 'Child/R',
    action: 'remove',
    dataLoss: true,
  })
  await deploy({ Child: nest('child.json', { In: '1' }, { DeletionPolicy: 'Retain' }) })
  await deploy({ B: thing() })
  const { name } = (await anneal.list()).find((stack) => stack.name !== 'app')
  expect(ids()).toEqual(['R#0', 'B#1'])
  await (await anneal.delete(name)).result
  expect(ids()).toEqual(['B#1'])
})

test('a template that nests itself is refused', async () => {
  const { plan, write } = await story()
  write('loop.json', { Resources: { Again: nest('loop.json') } })
  await expect(plan({ Again: nest('loop.json') })).rejects.toThrow(
    /loop.json:\d+:\d+: stacks are nested more than 10 levels deep/,
  )
})

test('an export is locked while it is imported, by a stack or by a race with one', async () => {
  const { deploy, plan, anneal, cloud, ending } = await story()
  const exporter = (Key) => ({
    Resources: { A: thing({ Key }) },
    Outputs: { Id: { Value: ref('A'), Export: { Name: 'shared' } } },
  })
  const importer = { B: thing({ Links: [{ 'Fn::ImportValue': 'shared' }] }) }
  await expect(plan(importer, { stack: 'user' })).rejects.toThrow('no stack exports shared')
  await deploy(exporter('1'))

  const madeBeforeTheImport = await plan(exporter('2'))
  await deploy(importer, { stack: 'user' })
  expect(await ending(await anneal.apply(madeBeforeTheImport))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    reason: 'Export shared cannot be updated as it is in use by user',
  })
  expect((await plan(exporter('2'))).blockers).toMatchObject([{ kind: 'export-in-use', logicalId: 'Id' }])
  expect((await plan(exporter('1'), { stack: 'rival' })).blockers[0].message).toContain(
    'already exported by the stack app',
  )
  expect(await ending(await anneal.delete('app'))).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    succeeded: false,
  })

  await deploy({ B: thing() }, { stack: 'user' })
  expect((await deploy(exporter('2'))).succeeded).toBe(true)
  expect(cloud.breaches).toEqual([])
})

test('a nested stack imports what its sibling exports in the same operation', async () => {
  const { deploy, write, cloud } = await story()
  write('a.json', { Resources: { A: thing() }, Outputs: { Id: { Value: ref('A'), Export: { Name: 'id' } } } })
  write('b.json', { Resources: { B: thing({ Links: [{ 'Fn::ImportValue': 'id' }] }) } })
  await deploy({ First: nest('a.json'), Second: nest('b.json', {}, { DependsOn: 'First' }) })
  expect(cloud.objects.get('B#1')).toEqual({ Links: ['A#0'] })
})
