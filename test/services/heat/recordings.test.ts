import { expect, test } from 'vitest'
import { NO_CLOUD, serveHeat, TOKEN } from '../../support/heat.ts'
import { misjudged, record, recordings, replay } from '../../support/heat-recordings.ts'
import { project } from '../../support/project.ts'

test('the recordings that need no cloud', { timeout: 300_000 }, async () => {
  const { ANNEAL_TEST_STATE, ANNEAL_KEY } = process.env
  const scratch = project({ ...NO_CLOUD, ...(ANNEAL_TEST_STATE && { ANNEAL_STATE: ANNEAL_TEST_STATE, ANNEAL_KEY }) })
  const served = await serveHeat(scratch, 'recordings')
  const server = { ...served, env: { PATH: process.env.PATH } }
  const all = recordings.filter(({ needs }) => needs.length === 0)
  const sound = all.filter((recording) => !recording.heat_fault)
  const options = ['--token', TOKEN, '--jobs', '16']
  const [verdicts, saw] = await Promise.all([
    replay(server, [...sound.map(({ path }) => path), '--ignore', 'preview', ...options]),
    record(server, all, options),
  ])
  expect(sound.length).toBeGreaterThan(25)
  expect(verdicts).toMatch(new RegExp(`\n${sound.length} passed, 0 failed$`))
  for (const { name } of all) expect.soft(misjudged(saw[name]), name).toEqual([])

  // Where Heat is at fault.
  expect(all.filter((recording) => recording.heat_fault).map(({ name }) => name)).toEqual([
    'fail-with-rollback',
    'rejected-updates',
    'rollback-of-failed-edit',
  ])
  const kept = { id: 'kept' }
  expect(saw['fail-with-rollback'][1]).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    resources: { edited: kept, removed: kept, replaced: kept },
    outputs: { edited: 'one', replaced: '<replaced#1>' },
  })
  expect(saw['fail-with-rollback'][1].events.removed).toBeUndefined()
  expect(saw['rollback-of-failed-edit'][1]).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    resources: { a: kept },
    outputs: { a: 'one', id: '<a#1>' },
  })
  const [, cycle, ...refusals] = saw['rejected-updates']
  expect(cycle.error.message).toContain('cycle: a -> b -> a')
  for (const step of [cycle, ...refusals])
    expect([step.http, step.status, step.events]).toEqual([400, 'CREATE_COMPLETE', {}])
})
