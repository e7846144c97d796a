import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Anneal, workspaceOn } from '../../src/facade/anneal.ts'
import { openScratch } from '../../src/store/open.ts'
import { fakeCloud } from '../support/fake-cloud.ts'

const CRASH = 'the process was killed'
const STACK = 'model'

/** A stack on a fake cloud, run by a process that dies whenever `crashes` says so of a journal write. */
async function world(folder, crashes) {
  const [store, cloud] = [await openScratch(), fakeCloud()]
  const anneal = new Anneal(workspaceOn(store, folder, { plugins: cloud.types, retry: { firstDelayMs: 0 } }))
  const commit = store.commit.bind(store)
  const seen = new Set()
  const self = { anneal, cloud, writes: 0 }
  store.commit = async (lease, batch) => {
    const signature = JSON.stringify([
      batch.events.map(({ path, status }) => path + status),
      batch.instances.size,
      batch.closing,
    ])
    const crash = crashes(self.writes++, seen.size < seen.add(signature).size)
    if (crash !== 'lost') await commit(lease, batch)
    if (crash) throw new Error(CRASH)
  }

  /** Runs a command as a user would: after a crash, again. */
  self.finish = async (command) => {
    seen.clear()
    const before = (await store.stacks.find('', STACK))?.operationId
    for (;;) {
      try {
        const stack = await store.stacks.find('', STACK)
        if (stack && stack.operationId !== before && !stack.operation) return stack.status
        if (!stack && before) return 'DELETE_COMPLETE'
        return (await (await (stack?.operation ? anneal.resume(STACK) : command())).result).status
      } catch (error) {
        if (!error.message.includes(CRASH)) throw error
      }
    }
  }
  self.deploy = ({ parent, child, rollback }, onPlan = () => {}) => {
    writeFileSync(join(folder, 'child.json'), JSON.stringify(child))
    return self.finish(async () => {
      const plan = await anneal.plan({ stack: STACK, template: { text: JSON.stringify(parent), folder } })
      onPlan(plan)
      return anneal.apply(plan, { rollback })
    })
  }
  return self
}

/** The cloud with its ids reduced to logical ids, which is what two deployments of one template share. */
function shape(objects) {
  const sorted = [...objects].map(([id, props]) => [id, Object.entries(props).sort(([a], [b]) => a.localeCompare(b))])
  return sorted.map((entry) => JSON.stringify(entry).replace(/#\d+/g, '')).sort((a, b) => a.localeCompare(b))
}

async function freshShape(folder, step) {
  const fresh = await world(folder, () => undefined)
  assert.equal(await fresh.deploy(step), 'CREATE_COMPLETE')
  await fresh.anneal.close()
  return shape(fresh.cloud.objects)
}

function checkOnlyChangesWereCalled({ calls, objects }, before, plan) {
  const planned = new Set(plan.changes.map(({ logicalId }) => logicalId.split('/').at(-1)))
  const find = (map, logicalId) => [...map].find(([id]) => id.startsWith(`${logicalId}#`))?.[1]
  for (const { logicalId } of calls) {
    assert(planned.has(logicalId), `${logicalId} was called, and was not in the plan`)
    assert.notDeepEqual(
      find(objects, logicalId),
      find(before, logicalId),
      `${logicalId} was called, and had not changed`,
    )
  }
}

function declareDependsOn(cloud, step) {
  const idOf = (logicalId) => [...cloud.objects.keys()].find((id) => id.startsWith(`${logicalId}#`))
  for (const [logicalId, { DependsOn = [] }] of Object.entries({ ...step.child.Resources, ...step.parent.Resources })) {
    cloud.dependsOn.set(idOf(logicalId), DependsOn.map(idOf))
  }
}

/** Plays one history, checking the cloud after each operation. Gives the number of journal writes and the statuses seen. */
export async function play(history, folder, crashes, expected = new Map()) {
  const run = await world(folder, crashes)
  const { anneal, cloud } = run
  const statuses = []
  let [stable, isExact, isClean, arrived] = [new Map(), true, true, undefined]

  for (const step of history) {
    const faultIn = (faults, call, handler) =>
      handler === 'delete' ? undefined : faults?.find(({ id }) => id === call.logicalId)?.where
    cloud.calls.length = 0
    cloud.fault = (call, handler) => faultIn(call.rollingBack ? step.back : step.forward, call, handler)
    cloud.pause = async ({ logicalId }) => {
      if (cloud.calls.length === step.cancelAtCall) await anneal.cancel(STACK).catch(() => {})
      if (logicalId < 'C') await nextTurn()
    }
    let plan
    let status = await run.deploy(step, (made) => {
      plan = made
    })
    statuses.push(status)
    const isIdle = plan.changes.length === 0 && status === 'UPDATE_ROLLBACK_COMPLETE' && cloud.calls.length === 0

    if (/^(CREATE|UPDATE)_FAILED$/.test(status) && step.afterFailure !== 'deploy')
      status = await run.finish(() => anneal.rollback(STACK))
    cloud.fault = () => undefined
    cloud.pause = async () => {}
    if (status === 'UPDATE_ROLLBACK_FAILED') {
      const { resources } = await anneal.status(STACK)
      const failed = resources.filter(
        ({ status: own, type, physicalId }) =>
          own.endsWith('FAILED') && type.startsWith('Fake') && stable.has(physicalId),
      )
      const skip = step.afterFailure === 'skip' ? failed.map(({ logicalId }) => logicalId) : []
      isExact &&= skip.length === 0
      status = await run.finish(() => anneal.rollback(STACK, { skip }))
      statuses.push(skip.length > 0 ? 'skipped' : 'continued')
    }
    assert.deepEqual(cloud.breaches, [])

    arrived = /^(CREATE|UPDATE)_COMPLETE$/.test(status) ? step : undefined
    if (arrived) {
      if (!expected.has(step)) expected.set(step, await freshShape(folder, { ...step, rollback: true }))
      assert.deepEqual(shape(cloud.objects), expected.get(step), 'an update must end as a fresh create would')
      if (isClean && isExact) checkOnlyChangesWereCalled(cloud, stable, plan)
      ;[stable, isExact] = [new Map(cloud.objects), true]
    } else if (status.endsWith('ROLLBACK_COMPLETE')) {
      if (isExact || isIdle)
        assert.deepEqual(cloud.objects, stable, 'a rollback must return to the very same resources')
      stable = new Map(cloud.objects)
    } else assert.match(status, /^(CREATE|UPDATE)_FAILED$/)
    isClean = status.endsWith('_COMPLETE')
  }

  if (arrived) declareDependsOn(cloud, arrived)
  const status = await run.finish(() => anneal.delete(STACK))
  assert.deepEqual(
    { status, breaches: cloud.breaches, leaked: [...cloud.objects.keys()] },
    { status: 'DELETE_COMPLETE', breaches: [], leaked: [] },
  )
  await anneal.close()
  return { writes: run.writes, statuses }
}

/** Each write is lost the first time that it is tried. */
export const atEveryWrite = (_, isFirstTry) => isFirstTry && 'lost'
export const never = () => undefined
