import { expect, test } from 'vitest'
import { freePort } from '../support/project.ts'
import { serve, topic } from '../support/server.ts'
import { storeContract } from './contract.ts'
import { projectOn } from './states.ts'
import { upkeepContract } from './upkeep.ts'

const fresh = (env) => projectOn(undefined, env)
const FILE = { Resources: { File: { Type: 'Local::File', Properties: { Path: 'out.txt', Content: 'x' } } } }

storeContract(fresh)
upkeepContract(fresh)

test('the key file is rotated under a running server', async () => {
  const scratch = fresh({ ANNEAL_KEY: '' })
  const api = await serve(undefined, scratch)
  await api.create({ A: topic() })
  expect((await scratch.json('state', 'rotate-key')).rows).toBeGreaterThan(0)
  expect(scratch.read('.state/key').split(',')).toHaveLength(2)
  expect((await api.update({ A: topic({ DisplayName: 'two' }) })).StackStatus).toBe('UPDATE_COMPLETE')
})

test('a folder has no workers', async () => {
  const scratch = fresh()
  expect(await scratch.run('worker')).toMatchObject({ code: 2 })
  expect(await scratch.run('deploy', 'app', scratch.write('app.json', FILE), '--detach', '-y')).toMatchObject({
    code: 2,
  })
  expect(await scratch.json('list')).toEqual([])
})

test("a URL's password is never shown, and a key is required with it", async () => {
  const place = `127.0.0.1:${await freePort()}/db`
  for (const [url, env, expected] of [
    [`postgres://me:hunter2@${place}?password=hunter2`, {}, `Cannot use the state in postgres://${place}:`],
    [`postgres://me:hunter2@${place}`, { ANNEAL_KEY: '' }, 'ANNEAL_KEY must be set'],
    [`postgres://me:12/hunter2@${place}`, {}, 'percent-encoded'],
    [`postgres:/me:hunter2@${place}`, {}, 'percent-encoded'],
    [`mysql://me:hunter2@${place}`, {}, 'a folder or a postgres:// URL'],
  ]) {
    const { stderr } = await projectOn(url, env).run('list')
    expect(stderr).toContain(expected)
    expect(stderr).not.toContain('hunter2')
  }
})

test('a deploy on a folder loads no library of the shared mode or of a server', async () => {
  const scratch = fresh()
  const hook = `import { appendFileSync } from 'node:fs'
    export function load(url, context, next) { appendFileSync('loaded', url + '\\n'); return next(url, context) }`
  const register = `import { register } from 'node:module'; register(${JSON.stringify(`file://${scratch.write('hook.mjs', hook)}`)})`
  const env = { NODE_OPTIONS: `--import ${scratch.write('register.mjs', register)}` }
  expect(await scratch.start(['deploy', 'app', scratch.write('app.json', FILE), '-y'], { env }).ended).toMatchObject({
    code: 0,
  })
  expect(scratch.read('loaded')).toContain('/libsql/')
  expect(scratch.read('loaded')).not.toMatch(/node_modules\/(pg|graphile-worker)\/|chunks\/operations-/)
})
