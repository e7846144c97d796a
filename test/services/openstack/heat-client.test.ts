import { expect, test } from 'vitest'
import { heat, hot, NO_CLOUD, thing } from '../../support/heat.ts'
import { project } from '../../support/project.ts'

test('openstack stack works under anneal exec with nothing configured', { timeout: 300_000 }, async () => {
  const scratch = project({ ...NO_CLOUD, ANNEAL_TOKEN: '' })
  async function stack(...args) {
    const { code, stdout, stderr } = await scratch.run('exec', '--', 'openstack', 'stack', ...args)
    expect(code, stdout + stderr).toBe(0)
    return args.includes('json') ? JSON.parse(stdout) : stdout
  }
  const write = (replaced) =>
    scratch.write(
      'app.yaml',
      hot(
        {
          child: { type: 'Site::Child', properties: { text: { get_param: 'text' } } },
          note: thing({ get_file: 'note.txt' }, { update_replace_value: replaced }),
        },
        {
          parameters: { text: { type: 'string' } },
          outputs: {
            both: { value: { list_join: [' ', [{ get_attr: ['child', 'text'] }, { get_attr: ['note', 'output'] }]] } },
          },
        },
      ),
    )
  scratch.write('note.txt', 'noted')
  scratch.write('lib/env.yaml', { resource_registry: { 'Site::Child': 'child.yaml' }, parameters: { text: 'one' } })
  scratch.write(
    'lib/child.yaml',
    hot(
      { v: heat('Value', { value: { get_param: 'text' } }) },
      { parameters: { text: { type: 'string' } }, outputs: { text: { value: { get_attr: ['v', 'value'] } } } },
    ),
  )

  expect(await stack('create', '--wait', '-t', write('x'), '-e', 'lib/env.yaml', 'app')).toContain('CREATE_COMPLETE')
  const preview = await stack('update', '--dry-run', '-t', write('y'), '-e', 'lib/env.yaml', 'app', '-f', 'json')
  expect(JSON.stringify(preview)).toMatch(/replaced[^}]*note/)
  expect(await stack('update', '--wait', '-t', 'app.yaml', '-e', 'lib/env.yaml', 'app')).toContain('UPDATE_COMPLETE')
  await stack('update', '--wait', '--existing', '--parameter', 'text=two', 'app')
  expect((await stack('output', 'show', 'app', 'both', '-f', 'json')).output_value).toBe('two noted')
  const resources = await stack('resource', 'list', '-n', '1', 'app', '-f', 'json')
  expect(resources.map((one) => `${one.resource_name} ${one.resource_type}`)).toEqual([
    'child Site::Child',
    'v OS::Heat::Value',
    'note OS::Heat::TestResource',
  ])
  expect(await stack('event', 'list', '--nested-depth', '1', 'app')).toMatch(/\[app-child-\w+\.v\]: UPDATE_COMPLETE/)
  expect((await scratch.json('status', 'app')).outputs).toEqual({ both: 'two noted' })
  await stack('delete', '--yes', '--wait', 'app')
  expect(await scratch.json('list')).toEqual([])
})
