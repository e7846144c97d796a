import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { expect, test } from 'vitest'
import { newKey } from '../../../src/store/keyring.ts'
import { storeContract } from '../../store/contract.ts'
import { batchOf, held, projectOn } from '../../store/states.ts'
import { upkeepContract } from '../../store/upkeep.ts'
import { eventually, fresh, query } from './lab.ts'

storeContract(fresh)
upkeepContract(fresh)

test('a key that the others do not have is refused', async () => {
  const scratch = await fresh()
  await scratch.store()
  const { stderr } = await scratch.start(['list'], { env: { ANNEAL_KEY: newKey() } }).ended
  expect(stderr).toContain('Set ANNEAL_KEY to that key')
})

test.each(['before', 'after'])('a commit whose connection is cut %s it arrives is made once', async (when) => {
  const direct = await fresh()
  const url = new URL(direct.env.ANNEAL_STATE)
  const port = Number(url.port)
  let cuts = 0
  const proxy = createServer((near) => {
    const far = connect(port, '127.0.0.1')
    for (const socket of [near, far]) socket.on('error', () => {}).on('close', () => near.destroy() && far.end())
    far.pipe(near)
    near.on('data', (bytes) => {
      const isCut = cuts > 0 && bytes.includes('commit\0') && cuts-- > 0
      if (!isCut || when === 'after') far.write(bytes)
      if (isCut) near.destroy()
    })
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  direct.defer(() => proxy.close())
  url.port = proxy.address().port

  const store = await projectOn(url.href).store()
  const { stack, lease } = await held(store, 'app')
  for (const [reason, more] of [['middle'], ['last', { closing: {} }]]) {
    cuts = 1
    await store.commit(lease, batchOf(stack, [reason], more))
    expect(cuts).toBe(0)
  }
  expect((await store.stacks.events(stack.id)).map(({ reason }) => reason)).toEqual(['middle', 'last'])
})

test('an operation and its job are committed together, or neither is', async () => {
  const scratch = await fresh()
  const store = await scratch.store()
  const { stack, lease } = await held(store, 'app')
  const opening = (operationId) => ({
    opening: { job: { rootId: stack.id, tenant: '', operationId }, isDetached: false },
  })
  const run = (text) => query(scratch.env.ANNEAL_STATE, text)
  await run('alter table anneal_jobs._private_jobs add constraint closed check (false)')
  await expect(store.commit(lease, batchOf(stack, ['lost'], opening('one')))).rejects.toThrow('closed')
  await run('alter table anneal_jobs._private_jobs drop constraint closed')
  await store.commit(lease, batchOf(stack, ['kept'], opening('two')))
  expect(await store.stacks.events(stack.id)).toMatchObject([{ reason: 'kept' }])
  expect(await run('select key from anneal_jobs.jobs')).toEqual([{ key: stack.id }])
  await store.commit(lease, batchOf(stack, [], { closing: {} }))
  expect(await run('select key from anneal_jobs.jobs')).toEqual([])
})

test('news crosses processes by notification', async () => {
  const scratch = await fresh()
  const [a, b] = [await scratch.store(), await scratch.store()]
  let wakes = 0
  scratch.defer(b.backend.watch('topic', () => wakes++))
  // More wakes than the fallback's timer could give before the deadline.
  await eventually(() => {
    a.backend.announce('topic')
    expect(wakes).toBeGreaterThan(20)
  })
})
