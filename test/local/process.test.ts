import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync } from 'node:fs'
import { createServer } from 'node:http'
import { expect, test, vi } from 'vitest'
import { identify, isRunning } from '../../src/model/process-identity.ts'
import { localProcess } from '../../src/providers/local/process.ts'
import { subject } from '../support/handlers.ts'
import { freePort, project } from '../support/project.ts'

const ask = (port) =>
  fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } }).then(
    (response) => response.json(),
    () => undefined,
  )

async function service() {
  const scratch = project()
  cpSync('examples/web-service', scratch.folder, { recursive: true })
  scratch.defer(() => scratch.run('delete', 'web', '--yes'))
  const deploy = (parameters) =>
    scratch.json(
      'deploy',
      'web',
      'template.yaml',
      '--yes',
      ...Object.entries(parameters).flatMap(([key, value]) => ['-p', `${key}=${value}`]),
    )
  const port = await freePort()
  await deploy({ Port: port })
  const id = async () =>
    (await scratch.json('status', 'web')).resources.find(({ logicalId }) => logicalId === 'Service').physicalId
  return { ...scratch, deploy, port, id }
}

test('a process outlives the command, and is reloaded, restarted and replaced', async () => {
  const { deploy, port, id, run } = await service()
  const [first, firstId] = [await ask(port), await id()]
  await deploy({ Greeting: 'hi' })
  expect(await ask(port)).toEqual({ ...first, greeting: 'hi' })

  const { interruptions } = await deploy({ Release: 'v2' })
  const second = await ask(port)
  expect([second.release, second.pid === first.pid, await id(), interruptions[0].logicalId]).toEqual([
    'v2',
    false,
    firstId,
    'Service',
  ])

  const next = await freePort()
  await deploy({ Port: next })
  expect([await ask(port), (await ask(next)).release, (await id()) === firstId]).toEqual([undefined, 'v2', false])
  await run('delete', 'web', '--yes')
  expect(await ask(next)).toBeUndefined()
})

test('a restart that fails brings the old release back, and a stranger on the port is not taken for the service', async () => {
  const { deploy, port, defer } = await service()
  expect(await deploy({ Release: 'broken' })).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    reason: expect.stringContaining('cannot start'),
  })
  const original = await ask(port)
  expect(original.release).toBe('v1')

  const stranger = createServer((_, response) => response.end('{}')).listen(0, '127.0.0.1')
  await once(stranger, 'listening')
  defer(() => stranger.close())
  expect((await deploy({ Port: stranger.address().port })).reason).toContain('in use by another program')
  expect(await ask(port)).toEqual(original)
})

test('a pid that another process now has is never signalled', async () => {
  const { folder, defer } = project()
  const bystander = spawn('sleep', ['60'], { detached: true })
  defer(() => bystander.kill())
  const identity = identify(bystander.pid)
  const made = subject(localProcess(folder), { name: 's', directory: folder })
  const recorded = {
    physicalId: 'p',
    memory: { pid: bystander.pid, started: 'at another time' },
    props: { Command: ['sleep', '60'], ReloadSignal: 'SIGHUP' },
  }
  Object.assign(made.state, recorded)
  await made.update({ Command: ['sleep', '60'], ReloadOn: 1 })
  const restarted = made.state.memory
  await made.delete()
  Object.assign(made.state, recorded)
  await made.delete()
  expect([isRunning(identity), restarted.pid === bystander.pid, isRunning(restarted)]).toEqual([true, false, false])
})

test('a kill while it starts leaves one process, which has none of our secrets and goes with its children', async () => {
  const { write, start, run, read, defer } = project({ AWS_SECRET_ACCESS_KEY: 'ours' })
  defer(() => run('delete', 's', '--yes'))
  const Command = ['sh', '-c', 'sleep 60 & echo "$! $AWS_SECRET_ACCESS_KEY" >> started; wait']
  write('t.json', { Resources: { P: { Type: 'Local::Process', Properties: { Command } } } })
  const first = start(['deploy', 's', 't.json', '--yes'])
  await vi.waitFor(() => expect(read('started')).toBeTruthy(), { timeout: 20_000, interval: 2 })
  first.child.kill('SIGKILL')
  await first.ended
  expect((await run('deploy', 's', 't.json', '--yes')).code).toBe(0)
  expect(read('started')).toMatch(/^\d+ \n$/)
  const grandchild = identify(Number(read('started')))
  await run('delete', 's', '--yes')
  expect(isRunning(grandchild)).toBe(false)
})
