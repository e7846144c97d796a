import { userInfo } from 'node:os'
import { expect, test, vi } from 'vitest'
import { newKey } from '../../src/store/keyring.ts'
import { serve, stored, topic } from '../support/server.ts'
import { projectOn } from './states.ts'

const SECRET = 'hunter2-of-the-stack'
const secretTemplate = (Version) => ({
  Parameters: { Password: { Type: 'String', NoEcho: true } },
  Resources: {
    File: { Type: 'Local::File', Properties: { Path: 'out.txt', Content: { 'Fn::Sub': `${Version} \${Password}` } } },
  },
})
const succeeds = async (ending) => expect(await ending).toMatchObject({ code: 0 })

/** What an operator does, on any database. `fresh` gives a project on an empty state. */
export function upkeepContract(fresh) {
  async function withSecret() {
    const scratch = await fresh()
    await succeeds(
      scratch.run('deploy', 'app', scratch.write('app.json', secretTemplate(1)), '-p', `Password=${SECRET}`, '-y'),
    )
    return scratch
  }
  const update = (scratch, env) =>
    scratch.start(['deploy', 'app', scratch.write('app.json', secretTemplate(2)), '-y'], { env }).ended

  test('a backup holds no secret in clear, and a stack goes on from it', async () => {
    const scratch = await withSecret()
    await succeeds(scratch.run('state', 'export', 'backup'))
    expect(scratch.read('backup')).not.toContain(SECRET)
    expect((await scratch.run('state', 'export', 'backup')).stderr).toContain('overwrites nothing')
    expect((await scratch.run('state', 'import', 'backup')).stderr).toContain('not empty')

    // Through a folder and back, so that each direction is crossed.
    const { ANNEAL_KEY } = scratch.env
    const [folder, copy] = [projectOn(undefined, { ANNEAL_KEY }), await fresh({ ANNEAL_KEY })]
    await succeeds(folder.run('state', 'import', scratch.path('backup')))
    await succeeds(copy.start(['state', 'import'], { input: (await folder.run('state', 'export')).stdout }).ended)
    expect(await copy.json('events', 'app')).toMatchObject(
      (await scratch.json('events', 'app')).map(({ id }) => ({ id })),
    )
    await succeeds(update(scratch, copy.env))
    expect(scratch.read('out.txt')).toBe(`2 ${SECRET}`)
  })

  test('a damaged backup, or one under another key, imports nothing', async () => {
    const scratch = await withSecret()
    const { stdout: backup } = await scratch.run('state', 'export')
    const copy = await fresh({ ANNEAL_KEY: scratch.env.ANNEAL_KEY })
    const attempt = async (input, env) => (await copy.start(['state', 'import'], { input, env }).ended).stderr
    expect(await attempt(backup, { ANNEAL_KEY: newKey() })).toContain('Set ANNEAL_KEY to that key')
    expect(await attempt(backup.replace(/.*\n$/, ''))).toContain('cut short')
    expect(await attempt(backup.replace('CREATE_COMPLETE', 'UPDATE_COMPLETE'))).toContain('does not match its digest')
    expect(await attempt(backup.replace('"table":"stacks"', '"table":"format"'))).toContain('-:2:1: this is not a row')
    expect(await copy.json('list')).toEqual([])
  })

  test('a rotation that stopped half-way is finished by another, and then the old key is not needed', async () => {
    const scratch = await withSecret()
    const [old, next] = [scratch.env.ANNEAL_KEY, newKey()]
    const { db } = (await scratch.store()).backend
    const rotate = async () =>
      JSON.parse(
        (
          await scratch.start(['state', 'rotate-key', '--format', 'json'], { env: { ANNEAL_KEY: `${next},${old}` } })
            .ended
        ).stdout,
      ).rows
    const { secrets } = await db.selectFrom('versions').select('secrets').executeTakeFirst()
    expect(await rotate()).toBeGreaterThan(1)
    await db.updateTable('versions').set({ secrets }).execute()
    expect(await rotate()).toBe(1)
    expect((await update(scratch, { ANNEAL_KEY: old })).stderr).toContain('Set ANNEAL_KEY to that key')
    await succeeds(update(scratch, { ANNEAL_KEY: next }))
    expect(scratch.read('out.txt')).toBe(`2 ${SECRET}`)
  })

  test('pruning removes old events and deleted stacks with their change sets, and nothing that is in use', async () => {
    const scratch = await fresh()
    const api = await serve(undefined, scratch)
    const { StackId } = await api.create({ A: topic() }, { StackName: 'gone' })
    const { ChangeSetId } = await api.changeSet({ B: topic() }, { StackName: 'gone' })
    await api.cfn.deleteStack({ StackName: 'gone' })
    await api.settled(StackId)
    await api.create({ A: topic() })
    await api.update({ A: topic({ DisplayName: 'two' }) })

    expect(await scratch.json('state', 'prune', '--keep-days', '1')).toEqual({ stacks: 0, events: 0, audit: 0 })
    expect(await scratch.json('state', 'prune', '--keep-days', '0')).toMatchObject({ stacks: 1, audit: 0 })
    expect((await api.events()).map((event) => event.ResourceStatus.split('_')[0])).toEqual(Array(5).fill('UPDATE'))
    await expect(api.describe(StackId)).rejects.toThrow('does not exist')
    const spaces = await (await scratch.store()).backend.db.selectFrom('records').select(['space', 'key']).execute()
    expect(spaces.filter(({ key }) => key.includes(StackId) || key === ChangeSetId)).toEqual([])
    expect((await api.update({ A: topic({ DisplayName: 'three' }) })).StackStatus).toBe('UPDATE_COMPLETE')
  })

  test("the audit trail has the Heat API's changes, and nothing of a stranger's", async () => {
    const scratch = await fresh({ ANNEAL_TOKEN: SECRET, OS_AUTH_URL: '', OS_CLOUD: '' })
    const { url } = await serve(undefined, scratch)
    const body = JSON.stringify({ stack_name: 'hot', template: { heat_template_version: '2021-04-16' } })
    const send = async (method, path, token = SECRET) =>
      (await fetch(`${url}/v1/team/${path}`, { method, body, headers: { 'x-auth-token': token } })).status
    expect(await send('POST', 'stacks', 'wrong')).toBe(401)
    expect(await send('POST', 'stacks/preview')).toBe(200)
    expect(await send('POST', 'stacks')).toBe(201)
    expect(await send('DELETE', 'stacks/other')).toBe(404)
    expect(await scratch.json('audit')).toMatchObject([
      { actor: 'server token', action: 'Heat POST', tenant: 'team', stack: 'hot', operationId: expect.any(String) },
      { action: 'Heat DELETE', stack: 'other', outcome: 'HTTP 404' },
    ])
  })

  test('the audit trail, the log and the metrics tell of an operation, and not of its secrets', async () => {
    const scratch = await fresh()
    const api = await serve(undefined, scratch)
    const template = {
      Parameters: { P: { Type: 'String', NoEcho: true } },
      Resources: { A: stored('a', { Ref: 'P' }) },
    }
    await api.create(template, { Parameters: [{ ParameterKey: 'P', ParameterValue: SECRET }] })
    await expect(api.create({ A: topic() })).rejects.toThrow('already exists')
    await succeeds(scratch.run('delete', 'app', '-y'))

    const trail = await scratch.json('audit', 'app')
    expect(trail).toMatchObject([
      { actor: 'key test', action: 'CreateStack', outcome: 'accepted', operationId: expect.any(String) },
      { actor: 'key test', action: 'CreateStack', outcome: 'AlreadyExistsException' },
      {
        actor: expect.stringContaining(`user ${userInfo().username}@`),
        action: 'delete',
        operationId: expect.any(String),
      },
    ])
    const log = () =>
      api.running.stderr
        .split('\n')
        .filter((line) => line.startsWith('{'))
        .map((line) => JSON.parse(line))
    const ended = { operationId: trail[0].operationId, stack: 'app', status: 'CREATE_COMPLETE' }
    await vi.waitFor(() => expect(log()).toContainEqual(expect.objectContaining(ended)))
    const metrics = await (await fetch(`${api.url}/metrics`)).text()
    expect(metrics).toContain('anneal_operation_duration_seconds_count{status="CREATE_COMPLETE"} 1')
    expect(metrics).toContain('anneal_request_duration_seconds_count{code="400"} 1')
    expect(JSON.stringify(trail) + api.running.stderr + metrics).not.toContain(SECRET)
    for (const path of ['healthz', 'readyz']) expect((await fetch(`${api.url}/${path}`)).status).toBe(200)
  })
}
