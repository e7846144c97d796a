import { describe, expect, test } from 'vitest'
import { describeBatches, planBatches, roll } from '../../src/resource/rolling.ts'

/** A group whose new members need two listings to come into service. */
function world(size, succeeds = (_number) => true) {
  let members = Array.from({ length: size }, (_, n) => ({ id: `old${n}`, outdated: true, age: 9 }))
  const seen = { fewest: size, most: size, batches: [], signals: [], members: () => members }
  const fleet = {
    list: async () => members.map((member) => ({ ...member, ready: ++member.age > 2 })),
    async add(capacity) {
      while (members.length < capacity) {
        const id = `new${seen.signals.length}`
        members.push({ id, outdated: false, age: 0 })
        seen.signals.push({ uniqueId: id, success: succeeds(seen.signals.length) })
      }
      seen.most = Math.max(seen.most, members.length)
    },
    async remove(ids) {
      members = members.filter(({ id }) => !ids.includes(id))
      seen.batches.push(ids.length)
      seen.fewest = Math.min(seen.fewest, members.filter(({ age }) => age > 2).length)
    },
  }
  const call = { signals: () => seen.signals.filter(({ success }) => success !== undefined), report: () => {} }
  async function run(policy, maxSize) {
    const job = { call, fleet, group: { size, maxSize }, policy: { pauseMs: 0, ...policy } }
    for (let state; ; ) {
      // Every step is made twice, as if its first answer were lost in a crash.
      await roll(job, state)
      const step = await roll(job, state)
      if (!step) return
      state = JSON.parse(JSON.stringify(step.state))
    }
  }
  return { seen, run }
}

test('carries out the planned batches within the bounds, for every small group and policy', async () => {
  for (let size = 1; size <= 6; size++)
    for (let maxSize = size; maxSize <= size + 2; maxSize++)
      for (let minInService = 0; minInService < maxSize; minInService++)
        for (let maxBatchSize = 1; maxBatchSize <= 4; maxBatchSize++) {
          const [{ seen, run }, policy] = [world(size), { maxBatchSize, minInService }]
          await run(policy, maxSize)
          expect(seen.batches).toEqual(planBatches({ size, maxSize }, size, policy).batches)
          expect(seen.fewest).toBeGreaterThanOrEqual(Math.min(minInService, size))
          expect(seen.most).toBeLessThanOrEqual(maxSize)
          expect(seen.members().map(({ outdated }) => outdated)).toEqual(Array(size).fill(false))
        }
})

test('tells its batches', () => {
  const plan = planBatches({ size: 5 }, 5, { maxBatchSize: 2, minInService: 4 })
  expect(describeBatches(plan)).toBe('3 batches (2, 2, 1), with at least 4 in service and 1 added first')
})

describe('signals', () => {
  const policy = { maxBatchSize: 1, minInService: 1, waitOnSignals: true, pauseMs: 60_000 }

  test('a failure stops it before the next batch', async () => {
    const { seen, run } = world(4, (n) => n !== 1)
    await expect(run(policy)).rejects.toThrow('new1 signalled failure')
    expect(seen.batches).toEqual([1, 1])
  })

  test('silence is a failure once the time is up', async () => {
    await expect(world(2, () => undefined).run({ ...policy, pauseMs: 0 })).rejects.toThrow('new0 did not signal')
  })

  test('failures are borne as far as the share allows', async () => {
    const lenient = { ...policy, minSuccessfulPercent: 75 }
    await world(4, (n) => n !== 1).run(lenient)
    await expect(world(4, (n) => n % 2 === 0).run(lenient)).rejects.toThrow('new3 signalled failure')
  })
})
