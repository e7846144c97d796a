import { once } from 'node:events'
import { request } from 'node:http'
import { expect, test } from 'vitest'
import { project } from '../support/project.ts'
import { AWS_ENV, serve } from '../support/server.ts'
import { file, localConsole, openConsole } from './support.ts'

/** Unlike fetch, this sends whatever Host it is given. */
async function send(url, headers = {}, method = 'GET') {
  const [response] = await once(request(url, { headers, method }).end(), 'response')
  return response.resume()
}

test('every request needs the token, its own origin and a known host', async () => {
  const { origin, token } = await openConsole()
  const Authorization = `Bearer ${token}`
  const reads = ['stacks', 'stacks/a', 'stacks/a/drift', 'stacks/a/versions/1', 'stacks/a/operations/1']
  const writes = ['parameters', 'plans', 'plans/1/approve', 'stacks/a/cancel', 'stacks/a/rollback']
  for (const path of [...reads, ...writes]) {
    const status = async (headers) =>
      (await send(`${origin}/console/api/${path}`, headers, reads.includes(path) ? 'GET' : 'POST')).statusCode
    expect(await status({})).toBe(401)
    expect(await status({ Authorization: `${Authorization}x` })).toBe(401)
    for (const Origin of ['http://other.example', 'http://127.0.0.1:1', 'null'])
      expect(await status({ Authorization, Origin })).toBe(403)
    expect(await status({ Authorization, Host: 'other.example', Origin: 'http://other.example' })).toBe(403)
    expect([200, 400, 404]).toContain(await status({ Authorization, Origin: origin }))
  }
})

test('serve has the console under ANNEAL_TOKEN, a strict policy and the names it is given', async () => {
  const { url } = await serve(['--allow-host', 'stacks.example'], project({ ...AWS_ENV, ANNEAL_TOKEN: 'open-up' }))
  for (const path of ['', '/', '/console.js', '/console.css', '/api/stacks']) {
    const headers = { Authorization: 'Bearer open-up', Host: 'stacks.example' }
    const response = await send(`${url}/console${path}`, headers)
    expect(response.statusCode, path).toBe(200)
    expect(response.headers['content-security-policy']).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/)
    expect(response.headers['content-security-policy']).not.toMatch(/unsafe|\*|http/)
    expect(response.headers['cache-control']).toBe('no-store')
    expect((await send(`${url}/console${path}`, { ...headers, Host: 'other.example' })).statusCode).toBe(403)
  }
})

test('a malformed request is refused with its cause', async () => {
  const { ask, plan } = await openConsole()
  expect(await ask('plans', { stack: 'app', folder: '.' })).toEqual({
    status: 400,
    body: { message: 'this request has no field folder' },
  })
  expect((await ask('plans', { stack: 'app', template: { text: '' } })).body.message).toBe('template must be text')
  expect((await ask('plans', [])).status).toBe(400)
  expect((await plan('Resources:\n  A: [', { file: 'a.yaml' })).body.message).toMatch(
    /^a\.yaml:\d+:\d+: not valid YAML/,
  )
})

test("a pasted template cannot name a file on the server's disk", async () => {
  const { plan, write, answers } = await localConsole()
  const path = write('inner.yaml', { Resources: { OnDisk: file('made', 'from the disk') } })
  const templates = ['inner.yaml', path].flatMap((name) => [
    name,
    { Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: name } } },
    { 'Fn::Transform': { Name: 'AWS::Include', Parameters: { Location: name } } },
    `heat_template_version: 2018-08-31\nresources: {a: {type: OS::Heat::Value, properties: {value: {get_file: ${name}}}}}`,
    `heat_template_version: 2018-08-31\nresources: {a: {type: ${name}}}`,
  ])
  for (const template of templates) expect((await plan(template, { file: path })).status).toBe(400)
  expect(answers.join()).not.toMatch(/OnDisk|from the disk/)
})

test.for([
  ['without --allow-local', []],
  ['that allows another folder', ['--allow-local', 'elsewhere']],
])('a server %s shows a local stack, and says why it will not change it', async ([, args]) => {
  const scratch = project(AWS_ENV)
  scratch.write('elsewhere/keep', '')
  await scratch.run('deploy', 'app', scratch.write('t.json', { Resources: { Note: file('note', 'one') } }), '--yes')
  const { ask, plan } = await openConsole(args, scratch)

  const { body: stack } = await ask('stacks/app')
  expect(stack.resources).toMatchObject([{ logicalId: 'Note', status: 'CREATE_COMPLETE' }])
  expect(stack.locked).toContain(`--allow-local ${scratch.folder}`)
  expect((await ask(`stacks/app/operations/${stack.history[0].operationId}`)).body.steps).toHaveLength(1)
  expect((await ask('stacks/app/versions/1')).body.template).toContain('Local::File')
  for (const refused of [plan({ Note: file('note', 'two') }), ask('stacks/app/rollback', {})])
    expect(await refused).toMatchObject({ status: 409, body: { message: stack.locked } })
  expect(scratch.read('note')).toBe('one')
})
