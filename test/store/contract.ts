import { randomBytes } from 'node:crypto'
import { expect, test, vi } from 'vitest'
import { Secret } from '../../src/model/value.ts'
import { exportObstacles } from '../../src/plan/exports.ts'
import { batchOf, fulfilled, held, newStack } from './states.ts'

/** What every database must do. `fresh` gives a project on an empty state. */
export function storeContract(fresh) {
  async function two() {
    const scratch = await fresh()
    return [await scratch.store(), await scratch.store()]
  }
  // SQLite's driver blocks while it waits for a lock, so one process can race there only on one connection.
  const racers = async () => two().then(([a, b]) => [a, a.isShared ? b : a])
  const reasons = async (store, { id }) => (await store.stacks.events(id)).map(({ reason }) => reason)

  test('processes that start together on an empty state all succeed', async () => {
    const scratch = await fresh()
    const endings = await Promise.all([1, 2, 3, 4].map(() => scratch.run('list', '--format', 'json')))
    expect(endings).toEqual(endings.map(() => ({ code: 0, stdout: '[]\n', stderr: '' })))
  })

  test('a newer format is refused and left as it is', async () => {
    const scratch = await fresh()
    const { db } = (await scratch.store()).backend
    await db.updateTable('format').set({ version: 99 }).execute()
    await expect(scratch.store()).rejects.toThrow('format 99')
    expect(await db.selectFrom('format').selectAll().execute()).toEqual([{ version: 99 }])
  })

  test('of many who ask for a lease, one gets it', async () => {
    const stores = await racers()
    for (const epoch of [0, 1]) {
      const leases = await fulfilled([0, 1, 0, 1, 0, 1].map((n) => stores[n].leases.acquire('root', 'app', epoch)))
      expect(leases).toHaveLength(1)
      await stores[0].leases.release(leases[0])
    }
  })

  test('a holder that was replaced can write nothing', async () => {
    const [a, b] = await two()
    const { stack, lease } = await held(a, 'app')
    await a.leases.release(lease)
    await b.commit(await b.leases.acquire(stack.id, 'app'), batchOf(stack, ['new']))
    await expect(a.commit(lease, batchOf({ ...stack, status: 'CREATE_FAILED' }, ['old']))).rejects.toThrow('taken over')
    await expect(a.exports.import(lease, stack, 'x')).rejects.toThrow('taken over')
    expect(await reasons(b, stack)).toEqual(['new'])
    expect((await b.stacks.find('', 'app')).status).toBe(stack.status)
  })

  test('what was read while a lease had lapsed is stale once its holder writes again', async () => {
    const [a, b] = await two()
    const { stack, lease } = await held(a, 'app')
    const holder = JSON.stringify({ pid: 1, started: '', machine: 'elsewhere' })
    await a.backend.db.updateTable('leases').set({ holder }).execute()
    expect((await b.leases.state(stack.id)).holder).toBe('process 1 on elsewhere')
    await a.backend.db.updateTable('leases').set({ expires_at: 1 }).execute()
    const seen = await b.leases.state(stack.id)
    expect(seen.holder).toBeUndefined()
    await a.commit(lease, batchOf(stack, ['late'], { closing: {} }))
    await expect(b.leases.acquire(stack.id, 'app', seen.epoch)).rejects.toMatchObject({ code: 'stale-plan' })
  })

  test('one name is given to one stack, and the loser writes nothing', async () => {
    const stores = await racers()
    const stacks = [newStack('app'), newStack('app')]
    const create = async (store, n) =>
      store.commit(await store.leases.acquire(stacks[n].id, 'app'), batchOf(stacks[n], ['x']))
    expect(await fulfilled(stores.map(create))).toHaveLength(1)
    expect((await Promise.all(stacks.map((stack) => reasons(stores[0], stack)))).flat()).toEqual(['x'])
  })

  test('an export is either imported or withdrawn, never both', async () => {
    const [a, b] = await racers()
    const importer = await held(b, 'importer')
    for (let round = 0; round < 25; round++) {
      const [name, { stack, lease }] = [`e${round}`, await held(a, `owner${round}`)]
      const publish = (wanted) => a.exports.publish(lease, stack, wanted, (now) => exportObstacles(wanted, now)[0])
      await publish([{ name, value: 'v', stackId: stack.id, stackName: stack.name, output: 'Out' }])
      const later = (ms, work) => new Promise((resolve) => setTimeout(resolve, ms)).then(work)
      const [objection, imported] = await Promise.all([
        publish([]),
        later(round % 5, () => b.exports.import(importer.lease, importer.stack, name)),
      ])
      expect(objection !== undefined).toBe(imported !== undefined)
    }
  })

  test('two protections set at once both hold', async () => {
    const [a, b] = await racers()
    for (let round = 0; round < 10; round++) {
      const { id } = (await held(a, `app${round}`)).stack
      await Promise.all([
        a.stacks.protect(id, { stackPolicy: '{}' }),
        b.stacks.protect(id, { terminationProtection: true }),
      ])
      expect((await a.stacks.find('', id)).protection).toEqual({ stackPolicy: '{}', terminationProtection: true })
    }
  })

  test('rivals agree on who claimed each record, whatever order they ask in', async () => {
    const [a, b] = (await racers()).map((store) => store.records('space'))
    const keys = Array.from({ length: 30 }, (_, n) => `key ${n}`)
    const [first, second] = await Promise.all([
      Promise.all(keys.map((key) => a.claim(key, 'a'))),
      Promise.all(keys.toReversed().map((key) => b.claim(key, 'b'))),
    ])
    expect(first).toEqual(second.toReversed())
  })

  test('a reader that pages by number misses no event, while others write', async () => {
    const [a, b] = await racers()
    const written = Array.from({ length: 30 }, (_, n) => `${n}`)
    const { stack, lease } = await held(a, 'app')
    const writing = Promise.all(written.map((reason) => a.commit(lease, batchOf(stack, [reason]))))
    const read = []
    const readOn = async () => {
      read.push(...(await b.stacks.events(stack.id, { after: read.at(-1)?.seq })))
      expect(read).toHaveLength(written.length)
    }
    await Promise.all([writing, vi.waitFor(readOn, { interval: 1, timeout: 20_000 })])
    expect(read.every(({ seq }) => Number.isInteger(seq))).toBe(true)
  })

  test('keys are ordered and matched by their bytes, control characters included', async () => {
    const [store] = await two()
    const keys = ['A b', 'a', 'a\0', 'a\0z', 'a\u0001', 'a\u0001\u0002', 'a B', 'a a', 'a-b', 'ab', 'aé', 'a😀', 'b']
    const records = store.records('space')
    await Promise.all(keys.toReversed().map((key) => records.put(key, key)))
    expect(await records.list()).toEqual(keys)
    expect(await records.list('a ')).toEqual(['a B', 'a a'])
    expect(await records.list('a\0')).toEqual(['a\0', 'a\0z'])
    const { stack, lease } = await held(store, 'a\0b', { description: 'c\0d' })
    await store.commit(lease, batchOf(stack, ['e\0f']))
    expect(await store.stacks.find('', 'a')).toBeUndefined()
    expect(await store.stacks.find('', 'a\0b')).toMatchObject({ name: 'a\0b', description: 'c\0d' })
    expect(await reasons(store, stack)).toEqual(['e\0f'])
  })

  test('names too long for an index are kept, and told apart', async () => {
    const [store] = await two()
    const long = randomBytes(3000).toString('hex')
    const names = [`${long}a`, `${long}b`]
    const [owner, importer] = [await held(store, 'owner'), await held(store, 'importer')]
    const wanted = names.map((name) => ({ name, value: name.at(-1) }))
    await store.exports.publish(owner.lease, owner.stack, wanted, () => undefined)
    for (const entry of wanted) {
      expect(await store.exports.import(importer.lease, importer.stack, entry.name)).toEqual(entry)
      expect(await store.records('space').claim(entry.name, entry.value)).toBe(entry.value)
    }
    const closing = batchOf(importer.stack, ['end'], { closing: { imports: [names[0]] } })
    closing.events[0].clientToken = long
    await store.commit(importer.lease, closing)
    expect(await Promise.all(names.map((name) => store.exports.importersIn('', name)))).toEqual([['importer'], []])
    expect(await store.stacks.firstEventWith(importer.stack.id, long)).toMatchObject({ reason: 'end' })
  })

  test('secrets are stored encrypted, and open only when asked', async () => {
    const [a, b] = await two()
    await held(a, 'app', { outputs: [{ name: 'Out', value: new Secret('hunter2') }] })
    expect(JSON.stringify(await a.backend.db.selectFrom('stacks').selectAll().execute())).not.toContain('hunter2')
    expect((await b.stacks.find('', 'app', true)).outputs[0].value.reveal()).toBe('hunter2')
  })

  test('a message reaches another process once, whether it was sent before or after that listened', async () => {
    const [a, b] = await two()
    const heard = []
    await a.messages.send('root', 'op', { kind: 'cancel', rollback: true })
    const stop = await b.messages.listen('root', 'op', (message) => heard.push(message.rollback))
    await a.messages.send('root', 'op', { kind: 'cancel', rollback: false })
    await vi.waitFor(() => expect(heard).toEqual([true, false]), 10_000).finally(stop)
  })
}
