import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { ResourceError } from '../../src/index.ts'
import { ref, story, thing } from '../support/stacks.ts'

test('expired credentials suspend an update, and the same request then finishes it', async () => {
  const { deploy, cloud, anneal, called } = await story()
  await deploy({ A: thing({ Soft: '1' }), B: thing({ Key: '1', Links: [ref('A')] }) })
  const next = { A: thing({ Soft: '2' }), B: thing({ Key: '2', Links: [ref('A')] }) }
  cloud.pause = async ({ logicalId }) => {
    if (logicalId === 'B') throw new ResourceError('ExpiredToken: it has expired', { suspend: true })
  }
  await expect(deploy(next)).rejects.toThrow(/suspended \(ExpiredToken: it has expired\).*anneal resume/)
  expect(called()).toEqual(['update A', 'create B'])
  expect(await anneal.status('app')).toMatchObject({ status: 'UPDATE_IN_PROGRESS' })

  cloud.pause = async () => {}
  expect(await deploy(next)).toMatchObject({ status: 'UPDATE_COMPLETE' })
  expect([...cloud.objects.values()]).toEqual([{ Soft: '2' }, { Key: '2', Links: ['A#0'] }])
})

test('what a cleanup cannot delete while a service is down stays on record, with what it uses', async () => {
  const { deploy, cloud, ids, called } = await story([], { retry: { tries: 2, firstDelayMs: 1, longestDelayMs: 1 } })
  await deploy({ Base: thing(), User: thing({ Links: [ref('Base')] }), Kept: thing() })
  cloud.pause = async (_, handler) => {
    if (handler === 'delete') throw new ResourceError('ServiceUnavailable', { retry: true })
  }
  expect(await deploy({ Kept: thing() })).toMatchObject({ status: 'UPDATE_COMPLETE' })
  expect(new Set(called())).toEqual(new Set(['delete User']))

  cloud.pause = async () => {}
  await deploy({ Kept: thing({ Soft: 'next' }) })
  expect(ids()).toEqual([expect.stringMatching(/^Kept/)])
  expect(cloud.breaches).toEqual([])
})

test('an interruption lasts from the failed update to the end of its rollback', async () => {
  const { deploy, cloud, breakResource } = await story()
  await deploy({ A: thing({ Hard: '1' }) })
  breakResource('A', { where: 'after' })
  let failedAt
  cloud.pause = async ({ rollingBack, startedAt }) => {
    if (rollingBack) return
    await sleep(50)
    failedAt = { startedAt, now: Date.now() }
  }
  const { events } = await deploy({ A: thing({ Hard: '2' }) })
  const [interruption] = events.filter(({ interruptedMs }) => interruptedMs !== undefined)
  expect(interruption.interruptedMs).toBeGreaterThanOrEqual(failedAt.now - failedAt.startedAt)
})
