import { expect, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { chain, delayCalls, ON_MOTO, realityOf, valuesOf } from './cloud.ts'
import { eventually, fresh, logOf, query } from './lab.ts'

const [STACKS, WORKERS, KILL_EVERY_MS, MOST_KILLS] = [200, 3, 2500, 60]

test('200 stacks are created and replaced while their workers are killed in turn', { timeout: 240_000 }, async () => {
  const scratch = await fresh(ON_MOTO)
  const anneal = await scratch.open()
  const prefix = unique('chaos')
  const names = Array.from({ length: STACKS }, (_, n) => `${prefix}-${n}`)
  await delayCalls(50)

  const hire = () => scratch.start(['worker', '--concurrency', '8'])
  const workers = Array.from({ length: WORKERS }, hire)
  const killer = setInterval(() => {
    // On a slow machine, workers would otherwise be killed before they had started.
    if (workers.length > MOST_KILLS || !workers.at(-WORKERS).stderr.includes('operation ended')) return
    workers.at(-WORKERS).child.kill('SIGKILL')
    workers.push(hire())
  }, KILL_EVERY_MS)
  scratch.defer(() => clearInterval(killer))

  for (const version of [1, 2]) {
    const waiting = [...names]
    const submit = async () => {
      for (let stack = waiting.pop(); stack; stack = waiting.pop()) {
        const template = { text: JSON.stringify(chain(`${prefix}/${stack}`, version, 1)) }
        await anneal.detach(await anneal.plan({ stack, template }))
      }
    }
    await Promise.all(Array.from({ length: 8 }, submit))
    const inProgress = "select name from anneal.stacks where status like '%IN_PROGRESS'"
    await eventually(async () => expect(await query(scratch.env.ANNEAL_STATE, inProgress)).toEqual([]), 100_000, 500)
  }
  clearInterval(killer)

  const stacks = await Promise.all(names.map((name) => anneal.status(name)))
  expect(stacks.filter(({ status }) => status !== 'UPDATE_COMPLETE')).toEqual([])
  const arns = stacks.map(({ resources }) => resources.find(({ logicalId }) => logicalId === 'Topic').physicalId)
  const { topics, values } = await realityOf(prefix)
  expect(topics).toHaveLength(STACKS)
  expect(new Set(topics.filter((arn) => arn.endsWith('.fifo')))).toEqual(new Set(arns))
  expect(values).toEqual(Object.assign({}, ...names.map((name, n) => valuesOf(`${prefix}/${name}`, 2, 1, arns[n]))))
  // Each operation is taken up once from the queue, so any more were taken over from the dead.
  const takeovers = workers.flatMap(logOf).filter(({ msg }) => msg === 'operation resumed').length - 2 * STACKS
  console.info(`${workers.length - WORKERS} kills, ${takeovers} takeovers`)
  expect(takeovers).toBeGreaterThan(0)
})
