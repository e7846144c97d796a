import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { unique } from '../../aws/environment.ts'
import { projectOn } from '../../store/states.ts'
import { collect, freePort } from '../../support/project.ts'
import { gate, serve } from '../../support/server.ts'
import { log } from '../aws/lab.ts'
import { chain, delayCalls, ON_MOTO, realityOf, valuesOf } from './cloud.ts'
import { eventually, fresh, lab, logOf, startWorker } from './lab.ts'

const LENGTH = 6

// A process that seems to be on another machine, so that only its lease can tell that it is gone.
const FAR_AWAY = `import os from 'node:os'; import { syncBuiltinESMExports } from 'node:module'
  os.hostname = () => 'far-away'; syncBuiltinESMExports()`

/** A stack at version 1, on an emulator that is then slow enough for an update to be caught half-way. */
async function deployed(scratch) {
  const name = unique('app')
  const anneal = await scratch.open()
  const file = (version) => scratch.write(`${version}.json`, chain(name, version, LENGTH))
  await delayCalls(0)
  expect(await (await anneal.deploy({ stack: name, template: file(1) })).result).toMatchObject({ succeeded: true })
  await delayCalls(80)
  return {
    name,
    anneal,
    file,
    detach: async () => expect(await scratch.run('deploy', name, file(2), '--detach', '-y')).toMatchObject({ code: 0 }),
    halfWay: () =>
      eventually(async () => {
        const events = await collect(anneal.events(name))
        expect(events).toContainEqual(expect.objectContaining({ path: 'P1', status: 'UPDATE_COMPLETE' }))
        expect(events.at(-1).status).not.toMatch(/CLEANUP/)
      }),
    reaches: (status) => eventually(async () => expect((await anneal.status(name)).status).toBe(status)),
    async isAt(version) {
      const { topics, values } = await realityOf(name)
      expect(topics.map((arn) => arn.endsWith('.fifo'))).toEqual([version > 1])
      expect(values).toEqual(valuesOf(name, version, LENGTH, topics[0]))
    },
  }
}

test.each([
  ['this machine', false, 8000],
  ['another machine', true, 15_000],
])('a worker killed on %s mid-update is replaced', async (_, isFar, limitMs) => {
  const scratch = await fresh(ON_MOTO)
  const stack = await deployed(scratch)
  const first = await startWorker(
    scratch,
    [],
    isFar && { NODE_OPTIONS: `--import ${scratch.write('far.mjs', FAR_AWAY)}` },
  )
  await stack.detach()
  await stack.halfWay()
  first.child.kill('SIGKILL')
  const killedAt = Date.now()
  const second = await startWorker(scratch)
  await stack.reaches('UPDATE_COMPLETE')
  expect(Date.now() - killedAt).toBeLessThan(limitMs)
  expect(logOf(second).map(({ msg }) => msg)).toContain('operation resumed')
  await stack.isAt(2)
})

test('a worker stopped past its lease and then continued changes nothing', async () => {
  const scratch = await fresh(ON_MOTO)
  const stack = await deployed(scratch)
  const first = await startWorker(scratch)
  await stack.detach()
  await stack.halfWay()
  first.child.kill('SIGSTOP')
  await startWorker(scratch)
  await stack.reaches('UPDATE_COMPLETE')
  // Anything that the stopped worker still sent would now undo this.
  await delayCalls(0)
  expect(await scratch.run('deploy', stack.name, stack.file(3), '-y')).toMatchObject({ code: 0 })
  const seen = async () => [await log(), await collect(stack.anneal.events(stack.name))]
  const before = await seen()

  first.child.kill('SIGCONT')
  await eventually(() => expect(logOf(first).map(({ msg }) => msg)).toContain('operation interrupted'))
  first.child.kill('SIGTERM')
  expect(await first.ended).toMatchObject({ code: 0 })
  expect(await seen()).toEqual(before)
  await stack.isAt(3)
})

test('a crash of PostgreSQL mid-update loses nothing, and the worker goes on taking jobs', async () => {
  const cluster = { PG_LAB_DIR: mkdtempSync(join(tmpdir(), 'anneal-pg-')), PG_LAB_PORT: `${await freePort()}` }
  onTestFinished(() => lab(['down', 'immediate'], cluster).then(() => rmSync(cluster.PG_LAB_DIR, { recursive: true })))
  await lab(['up'], cluster)
  const scratch = projectOn(await lab(['url'], cluster), ON_MOTO)
  const stack = await deployed(scratch)
  const port = await freePort()
  const worker = await startWorker(scratch, ['--port', `${port}`])
  const probe = async (path) => (await fetch(`http://127.0.0.1:${port}/${path}`)).status
  await stack.detach()
  const following = collect(stack.anneal.events(stack.name, { follow: true }))
  await stack.halfWay()

  await lab(['down', 'immediate'], cluster)
  expect([await probe('healthz'), await probe('readyz'), await probe('metrics')]).toEqual([200, 503, 200])
  await sleep(1000)
  await lab(['up'], cluster)
  await stack.reaches('UPDATE_COMPLETE')
  await stack.isAt(2)
  const events = await collect(stack.anneal.events(stack.name))
  expect(await following).toEqual(events)
  expect(events.filter(({ path, status }) => path.startsWith('P') && status === 'UPDATE_COMPLETE')).toHaveLength(LENGTH)

  expect(await probe('readyz')).toBe(200)
  await delayCalls(0)
  await stack.anneal.detach(await stack.anneal.plan({ stack: stack.name, template: stack.file(3) }))
  await stack.reaches('UPDATE_COMPLETE')
  await stack.isAt(3)
  worker.child.kill('SIGTERM')
  expect(await worker.ended).toMatchObject({ code: 0 })
})

test('of two updates sent to two servers at once, exactly one is admitted', async () => {
  const scratch = await fresh(ON_MOTO)
  const stack = await deployed(scratch)
  const servers = await Promise.all([serve([], scratch), serve([], scratch)])
  const answers = await Promise.allSettled(
    servers.map((api, n) => api.startUpdate(chain(stack.name, 2 + n, LENGTH), { StackName: stack.name })),
  )
  const winner = answers.findIndex(({ status }) => status === 'fulfilled')
  expect(answers[1 - winner].reason.message).toContain('can not be updated')
  await stack.reaches('UPDATE_COMPLETE')
  await stack.isAt(2 + winner)
})

test('a worker finishes its update on SIGTERM, and with no time to drain leaves it to another', async () => {
  const scratch = await fresh(ON_MOTO)
  const stack = await deployed(scratch)
  const hasty = await startWorker(scratch, ['--drain', '0'])
  await stack.detach()
  await stack.halfWay()
  hasty.child.kill('SIGTERM')
  expect(await hasty.ended).toMatchObject({ code: 0 })
  expect(await stack.anneal.status(stack.name)).toMatchObject({ status: 'UPDATE_IN_PROGRESS', interrupted: true })

  const patient = await startWorker(scratch)
  await eventually(() => expect(patient.stderr).toContain('operation resumed'))
  patient.child.kill('SIGTERM')
  expect(await patient.ended).toMatchObject({ code: 0 })
  expect(logOf(patient).slice(-2)).toMatchObject([{ msg: 'draining', operations: 1 }, { status: 'UPDATE_COMPLETE' }])
  await stack.isAt(2)
})

test("a cancel and a signal reach a worker's operation", async () => {
  const scratch = await fresh(ON_MOTO)
  const stack = await deployed(scratch)
  await delayCalls(0)
  await startWorker(scratch)
  const { Resources } = chain(stack.name, 2, LENGTH)
  const template = scratch.write('gated.json', { Resources: { ...Resources, Gate: gate() } })
  const start = async () => stack.anneal.detach(await stack.anneal.plan({ stack: stack.name, template }))

  await start()
  await stack.halfWay()
  expect(await scratch.run('cancel', stack.name)).toMatchObject({ code: 0 })
  await stack.isAt(1)
  await start()
  expect(await scratch.run('signal', stack.name, 'Gate')).toMatchObject({ code: 0 })
  await stack.reaches('UPDATE_COMPLETE')
  await stack.isAt(2)
})

test('a local stack is run only by a worker on its host that allows it', async () => {
  const scratch = await fresh()
  const allow = ['--allow-local', scratch.folder]
  const Resources = { File: { Type: 'Local::File', Properties: { Path: 'out.txt', Content: 'here' } } }
  const [unwilling, elsewhere] = await Promise.all([
    startWorker(scratch),
    startWorker(scratch, allow, { XDG_STATE_HOME: scratch.path('another host') }),
  ])
  expect(await scratch.run('deploy', 'app', scratch.write('app.json', { Resources }), '--detach', '-y')).toMatchObject({
    code: 0,
  })
  await eventually(() => {
    expect(unwilling.stderr).toContain('only with --allow-local')
    expect(elsewhere.stderr).toContain('is bound to')
  })
  expect(scratch.read('out.txt')).toBeUndefined()
  await startWorker(scratch, allow)
  expect((await scratch.run('events', 'app', '-f')).stdout.trimEnd().split('\n').at(-1)).toContain('CREATE_COMPLETE')
  expect(scratch.read('out.txt')).toBe('here')
})
