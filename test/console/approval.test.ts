import { expect, test } from 'vitest'
import { file, localConsole, step, withSteps } from './support.ts'

test('an approval runs the plan that was shown, once, and a stale one is refused', async () => {
  const { deploy, plan, ask, ended, read, json } = await localConsole()
  await deploy({ Note: file('note', 'one') })
  const [shown, other] = [await plan({ Note: file('note', 'two') }), await plan({ Note: file('note', 'three') })]
  expect(read('note')).toBe('one')

  const clicks = await Promise.all([1, 2].map(() => ask(`plans/${shown.body.id}/approve`, {})))
  expect(clicks.filter(({ status }) => status === 200)).toHaveLength(1)
  const { operationId } = clicks.find(({ status }) => status === 200).body
  await ended(operationId)
  await expect.poll(async () => (await plan()).status).toBe(200)
  expect(await ask(`plans/${other.body.id}/approve`, {})).toMatchObject({ status: 409, body: { code: 'stale-plan' } })
  expect(read('note')).toBe('two')
  expect(await json('audit')).toContainEqual(
    expect.objectContaining({ actor: 'console', action: 'update', operationId }),
  )
})

test('only the latest plans are kept', async () => {
  const { plan, ask, ended, read } = await localConsole()
  const ids = []
  for (let n = 0; n < 17; n++) ids.push((await plan({ Note: file('note', `plan ${n}`) })).body.id)
  expect((await ask(`plans/${ids[0]}/approve`, {})).body.code).toBe('stale-plan')
  await ended((await ask(`plans/${ids[1]}/approve`, {})).body.operationId)
  expect(read('note')).toBe('plan 1')
})

test('data loss has to be confirmed for each resource', async () => {
  const { deploy, plan, ask, ended, read } = await withSteps()
  await deploy({ Keep: step('a'), One: step('a', 0, ['Keep']), Two: step('b') })
  const { id, resources } = (await plan({ Keep: step('a') })).body
  expect(resources).toContainEqual({ logicalId: 'One', type: 'Test::Step', needs: ['Keep'] })
  for (const allowDataLoss of [undefined, ['One']])
    expect((await ask(`plans/${id}/approve`, { allowDataLoss })).body.code).toBe('data-loss')
  expect(read('One')).toBe('a')
  await ended((await ask(`plans/${id}/approve`, { allowDataLoss: ['One', 'Two'] })).body.operationId)
  expect([read('One'), read('Two'), read('Keep')]).toEqual([undefined, undefined, 'a'])
})

test('the critical path follows dependencies, through what does not change', async () => {
  const { deploy } = await withSteps()
  const template = (value) => ({
    First: step(value, 30),
    Aside: step(value, 30),
    Fixed: step('same', 0, ['First']),
    Last: step(value, 300, ['Fixed']),
    Quick: step(value),
  })
  await deploy(template('a'))
  const { steps } = await deploy(template('b'))
  expect(steps.filter(({ critical }) => critical).map(({ logicalId }) => logicalId)).toEqual(['First', 'Last'])
})

test('a resource that failed is down until the rollback has brought it back', async () => {
  const { deploy, write } = await withSteps()
  await deploy({ Db: step('a', 20) })
  write('broken-b', '')
  const { steps, outages, firstFailure, status } = await deploy({ Db: step('b', 20) })
  expect(status).toBe('UPDATE_ROLLBACK_COMPLETE')
  expect(firstFailure).toEqual({ logicalId: 'Db', reason: expect.stringContaining('cannot become b') })
  expect(steps).toMatchObject([
    { phase: 'update', failure: firstFailure.reason, critical: true },
    { phase: 'rollback', critical: true },
  ])
  expect(outages).toEqual([{ logicalId: 'Db', start: steps[0].start, end: steps[1].end }])
})
