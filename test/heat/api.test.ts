import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { heat, heatClient, hot, NO_CLOUD, serveHeat, thing } from '../support/heat.ts'
import { project } from '../support/project.ts'

const attr = (...path) => ({ value: { get_attr: path } })
const lines = (events) => events.map((event) => `${event.resource_name} ${event.resource_status}`)

test('the token is made on first start, and one project cannot see or touch the stacks of another', async () => {
  const { url, read, path } = await serveHeat(project({ ...NO_CLOUD, ANNEAL_TOKEN: '' }))
  expect(statSync(path('.state/token')).mode & 0o777).toBe(0o600)
  const [one, two] = ['one', 'two'].map((name) => heatClient(`${url}/v1/${name}`, read('.state/token').trim()))
  for (const token of ['', 'wrong'])
    expect((await heatClient(one.endpoint, token).send('GET', '/stacks')).status).toBe(401)
  const { id } = await one.create(hot({ a: thing('one') }), { tags: 'red,blue' })
  expect((await one.send('GET', '/stacks?tags=red')).stacks).toMatchObject([{ id, tags: ['red', 'blue'] }])
  expect((await one.send('GET', '/stacks?not_tags=red')).stacks).toEqual([])
  expect((await two.send('GET', '/stacks')).stacks).toEqual([])
  for (const request of ['GET ', 'DELETE ', 'PATCH ', 'GET /events', 'GET /template', 'POST /actions']) {
    const [method, rest] = request.split(' ')
    expect((await two.send(method, `/stacks/app/${id}${rest}`)).status, request).toBe(404)
  }
  expect((await two.create(hot({}))).id).not.toBe(id)
})

test('a request makes the server read no file and fetch no URL', async () => {
  const { send, write, url } = await serveHeat()
  const file = write('private.yaml', hot({}))
  const nested = { type: 'AWS::CloudFormation::Stack', properties: { TemplateURL: `${url}/healthz` } }
  for (const body of [
    ...[file, `file://${file}`, 'private.yaml', `${url}/healthz`].map((name) => ({
      template: hot({ a: thing({ get_file: name }) }),
    })),
    { template: hot({ a: { type: file } }) },
    { template: hot({ a: heat('ResourceGroup', { resource_def: { type: file } }) }) },
    { template: hot({ nested }) },
    { template: hot({ a: { type: 'Local::File', properties: { Path: 'x', Content: '' } } }) },
    { template: hot({}), environment_files: [file] },
    { template_url: `${url}/healthz` },
  ])
    expect((await send('POST', '/stacks', { stack_name: 'app', ...body })).status, JSON.stringify(body)).toBe(400)
})

test('hidden parameters and random strings show only in an output that was made of them', async () => {
  const server = await serveHeat()
  const template = hot(
    {
      random: heat('RandomString', {
        length: 20,
        character_classes: [{ class: 'digits', min: 18 }],
        character_sequences: [{ sequence: '!', min: 2 }],
      }),
      group: heat('ResourceGroup', {
        resource_def: thing({ list_join: ['-', [{ get_param: 'secret' }, { get_resource: 'random' }]] }),
      }),
    },
    { parameters: { secret: { type: 'string', hidden: true } }, outputs: { both: attr('group', 'resource.0.output') } },
  )
  const files = { 'env.yaml': 'parameters: {secret: hush-hush}' }
  const { outputs } = await server.create(template, { files, environment_files: ['env.yaml'] })
  const [, random] = /^hush-hush-([\d!]{20})$/.exec(outputs.both)
  const paths = [
    '?resolve_outputs=false',
    '/environment',
    '/files',
    '/events?nested_depth=2',
    '/resources?nested_depth=2&with_detail=true',
  ]
  const answers = await Promise.all(paths.map((path) => server.taken('GET', `/stacks/app${path}`)))
  answers.push(await server.taken('PATCH', '/stacks/app/preview?show_nested=true', {}))
  const shown =
    answers.map(({ text }) => text).join() +
    server.storedBytes() +
    server.running.stderr +
    (await server.run('status', 'app')).stdout
  for (const secret of ['hush-hush', random]) expect(shown).not.toContain(secret)
  await server.taken('PATCH', '/stacks/app', {})
  expect((await server.settled()).outputs).toEqual(outputs)
})

test('a preview carries effects, and a refused update leaves the running one alone', async () => {
  const server = await serveHeat()
  const template = (value, wait) =>
    hot(
      { a: thing(value, { action_wait_secs: { update: wait } }), b: thing('b', { update_replace_value: value }) },
      { outputs: { a: attr('a', 'output') } },
    )
  await server.create(template('one', 0))
  expect(
    (await server.taken('PUT', '/stacks/app/preview', { template: template('two', 0) })).resource_changes,
  ).toMatchObject({
    updated: [{ resource_name: 'a', effect: 'no-interruption', certain: true }],
    replaced: [{ resource_name: 'b', effect: 'replacement', data_loss: false }],
  })
  await server.startUpdate(template('two', -1))
  expect((await server.send('PUT', '/stacks/app', { template: hot({ a: { type: 'No::Such' } }) })).status).toBe(400)
  expect((await server.taken('GET', '/stacks/app')).stack.stack_status).toBe('UPDATE_IN_PROGRESS')
  expect(await server.update(template('three', 0))).toMatchObject({
    stack_status: 'UPDATE_COMPLETE',
    outputs: { a: 'three' },
  })

  const all = await server.events()
  const paged = []
  for (
    let page = await server.events('limit=2');
    page.length > 0;
    page = await server.events(`limit=2&marker=${page.at(-1).id}`)
  )
    paged.push(...page)
  expect(paged).toEqual(all)
  expect(await server.events(`sort_dir=desc&limit=1&marker=${all[5].id}`)).toEqual([all[4]])
})

test('hooks hold a create and a delete, through a restart of the server', async () => {
  let server = await serveHeat()
  const environment = { resource_registry: { resources: { 'a*': { hooks: ['pre-create', 'pre-delete'] } } } }
  await server.startCreate(hot({ a: thing('one'), b: thing('two', {}, { depends_on: 'a' }) }), { environment })
  const pausedAt = (hook) =>
    expect
      .poll(async () => (await server.events()).at(-1).resource_status_reason, { timeout: 20_000 })
      .toContain(`until Hook ${hook}`)
  const clear = (hook) => server.send('POST', '/stacks/app/resources/a/signal', { unset_hook: hook })
  await pausedAt('pre-create')
  expect(lines(await server.resources())).toEqual(['a INIT_COMPLETE', 'b INIT_COMPLETE'])
  expect((await clear('pre-delete')).status).toBe(400)
  server.running.child.kill('SIGKILL')
  await server.running.ended
  server = await serveHeat(server.scratch)
  await clear('pre-create')
  expect((await server.settled()).stack_status).toBe('CREATE_COMPLETE')
  await server.taken('DELETE', '/stacks/app')
  await pausedAt('pre-delete')
  expect(lines(await server.resources())).toEqual(['a CREATE_COMPLETE'])
  await clear('pre-delete')
  await expect.poll(async () => (await server.send('GET', '/stacks/app')).status).toBe(404)
})

test('a wait condition counts the signals to its handle, and a delete ends one that waits', async () => {
  const server = await serveHeat()
  const template = (count) =>
    hot(
      {
        handle: heat('WaitConditionHandle'),
        gate: heat('WaitCondition', { handle: { get_resource: 'handle' }, timeout: 60, count }),
      },
      { outputs: { url: attr('handle', 'endpoint'), data: attr('gate', 'data') } },
    )
  await server.startCreate(template(2))
  const urlOf = async () => (await server.taken('GET', '/stacks/app/outputs/url')).output.output_value
  await expect.poll(urlOf).toMatch(/^http/)
  const url = await urlOf()
  await Promise.all([1, 2].map(() => fetch(url, { method: 'POST', body: '{"data": "up"}' })))
  expect(JSON.parse((await server.settled()).outputs.data)).toEqual({ 1: 'up', 2: 'up' })
  await server.startUpdate(template(3))
  await server.taken('DELETE', '/stacks/app')
  await expect.poll(async () => (await server.send('GET', '/stacks/app')).status, { timeout: 10_000 }).toBe(404)
})

test('a rolling update goes batch by batch, and its rollback removes the spare member', async () => {
  const server = await serveHeat()
  const template = (value, more) =>
    hot(
      {
        group: heat(
          'ResourceGroup',
          { count: 2, resource_def: thing(value, { wait_secs: 0.05 }) },
          { update_policy: { rolling_update: { min_in_service: 2 } } },
        ),
        ...more,
      },
      { outputs: { values: attr('group', 'output') } },
    )
  await server.create(template('one'))
  const marker = (await server.events('nested_depth=1')).at(-1).id
  const broken = thing('x', { fail: true }, { depends_on: 'group' })
  expect(await server.update(template('two', { broken }), { disable_rollback: false })).toMatchObject({
    stack_status: 'ROLLBACK_COMPLETE',
    outputs: { values: ['one', 'one'] },
  })
  const both = (name, verb) => [`${name} ${verb}_IN_PROGRESS`, `${name} ${verb}_COMPLETE`]
  const rolled = [...both(0, 'UPDATE'), ...both(1, 'UPDATE')]
  expect(lines(await server.events(`nested_depth=1&marker=${marker}`)).filter((line) => /^\d/.test(line))).toEqual([
    ...both(2, 'CREATE'),
    ...rolled,
    ...rolled,
    ...both(2, 'DELETE'),
  ])
})

test('a scaling policy resizes its group within its bounds, oldest member first, and heeds its cooldown', async () => {
  const server = await serveHeat()
  const policy = (scaling_adjustment, cooldown) =>
    heat('ScalingPolicy', {
      auto_scaling_group_id: { get_resource: 'group' },
      adjustment_type: 'change_in_capacity',
      scaling_adjustment,
      cooldown,
    })
  const template = hot(
    {
      group: heat('AutoScalingGroup', { min_size: 1, max_size: 3, resource: thing('up') }),
      grow: policy(5, 0),
      shrink: policy(-1, 600),
    },
    {
      outputs: {
        members: attr('group', 'outputs', 'output'),
        size: attr('group', 'current_size'),
        url: attr('grow', 'alarm_url'),
      },
    },
  )
  const { url } = (await server.create(template)).outputs
  expect((await fetch(url.replace(/.$/, 'x'), { method: 'POST' })).status).toBe(404)
  await fetch(url, { method: 'POST' })
  expect((await server.settled()).outputs.size).toBe(3)
  for (const _ of ['shrinks', 'is in its cooldown']) {
    await server.taken('POST', '/stacks/app/resources/shrink/signal')
    expect((await server.settled()).outputs.members).toEqual({ 1: 'up', 2: 'up' })
  }
  expect((await server.update(template)).outputs.size).toBe(2)
})

test('chains, configs, values and the parts of a nested template', async () => {
  const server = await serveHeat()
  const child = hot(
    { inner: thing({ resource_facade: 'deletion_policy' }) },
    { outputs: { 'OS::stack_id': { value: 'stand-in' } } },
  )
  const template = hot(
    {
      chain: heat('ResourceChain', {
        resources: ['OS::Heat::Value', 'OS::Heat::TestResource'],
        resource_properties: { value: 'v' },
      }),
      child: { type: 'child.yaml', deletion_policy: 'delete' },
      script: heat('SoftwareConfig', { config: '#!/bin/sh' }),
      cloud: heat('CloudConfig', { cloud_config: { packages: ['git'] } }),
      mime: heat('MultipartMime', {
        parts: [{ config: { get_resource: 'script' } }, { config: { get_resource: 'cloud' } }],
      }),
      number: heat('Value', { type: 'number', value: '7' }),
      nothing: heat('None', { any: 1 }),
      delay: heat('Delay', { min_wait: 0.01 }),
    },
    {
      outputs: {
        second: attr('chain', 'resource.1.output'),
        inner: attr('child', 'resource.inner.output'),
        child: { value: { get_resource: 'child' } },
        mime: attr('mime', 'config'),
        all: attr('number'),
        nothing: attr('nothing', 'whatever', 0),
      },
    },
  )
  const { outputs } = await server.create(template, { files: { 'child.yaml': JSON.stringify(child) } })
  expect(outputs).toMatchObject({ second: 'v', inner: 'Delete', child: 'stand-in', all: { value: 7 }, nothing: null })
  const parts = outputs.mime.split(/--==\w+==/).slice(1, -1)
  expect(parts.map((part) => atob(part.split('\n\n')[1]))).toEqual([
    '#!/bin/sh',
    expect.stringMatching(/^#cloud-config\n.*"git"/s),
  ])
})

test('validate, the preview of a create, types, check and marks', async () => {
  const server = await serveHeat()
  const template = hot({ a: thing({ get_param: 'p' }) }, { parameters: { p: { type: 'string', hidden: true } } })
  expect((await server.taken('POST', '/validate', { template })).Parameters.p).toMatchObject({
    Type: 'String',
    NoEcho: 'true',
  })
  expect(
    (await server.send('POST', '/validate', { template: hot({ a: thing('x', { colour: 1 }) }) })).error.message,
  ).toContain('colour')
  const request = { stack_name: 'app', template, parameters: { p: 'value' } }
  expect((await server.taken('POST', '/stacks/preview', request)).stack.resources).toMatchObject([
    { resource_name: 'a' },
  ])
  expect(
    (await server.taken('GET', '/resource_types/OS::Heat::TestResource')).properties.update_replace_value
      .update_allowed,
  ).toBe(false)

  await server.create(template, request)
  expect((await server.send('POST', '/stacks', request)).status).toBe(409)
  expect(await server.taken('GET', '/stacks/app/template')).toMatchObject(template)
  const check = () => server.taken('POST', '/stacks/app/actions', { check: null }).then(() => server.settled())
  await server.taken('PATCH', '/stacks/app/resources/a', { mark_unhealthy: true })
  expect((await check()).stack_status).toBe('CHECK_FAILED')
  await server.taken('PATCH', '/stacks/app/resources/a', { mark_unhealthy: false })
  expect((await check()).stack_status).toBe('CHECK_COMPLETE')
  expect((await server.taken('PATCH', '/stacks/app/preview', {})).resource_changes.unchanged).toHaveLength(1)
  expect((await server.send('POST', '/stacks/app/actions', { suspend: null })).error.message).toBe(
    'The action suspend is not supported.',
  )
})
