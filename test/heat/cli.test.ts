import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { heat, hot, NO_CLOUD, thing } from '../support/heat.ts'
import { project } from '../support/project.ts'

const effects = ({ changes }) =>
  Object.fromEntries(changes.map(({ logicalId, effect, action }) => [logicalId, effect ?? action]))

function site() {
  const scratch = project(NO_CLOUD)
  const file = {
    type: 'Local::File',
    properties: {
      Path: { get_param: 'path' },
      Content: { list_join: ['', [{ get_file: 'head.txt' }, { get_param: 'body' }]] },
    },
  }
  scratch.write('lib/head.txt', '# ')
  scratch.write(
    'lib/page.yaml',
    hot({ file }, { parameters: { path: { type: 'string' }, body: { type: 'string', hidden: true } } }),
  )
  scratch.write('env/site.yaml', {
    resource_registry: { 'Site::Page': '../lib/page.yaml' },
    parameter_defaults: { body: 'hush-hush' },
    parameters: { name: 'a.txt' },
  })
  scratch.write(
    'app.yaml',
    hot(
      { page: { type: 'Site::Page', properties: { path: { get_param: 'name' } } } },
      { parameters: { name: { type: 'string' } } },
    ),
  )
  return scratch
}

test('deploy takes environments, keeps them, and stores no hidden default in clear', async () => {
  const { run, json, read, write, storedBytes } = site()
  expect(await run('deploy', 'app', 'app.yaml', '-e', 'env/site.yaml', '--yes')).toMatchObject({ code: 0 })
  expect(read('a.txt')).toBe('# hush-hush')
  expect(effects(await json('plan', 'app.yaml', '--stack', 'app'))).toEqual({})
  write('lib/head.txt', '## ')
  const { stdout, stderr } = await run('deploy', 'app', 'app.yaml', '--yes')
  expect(read('a.txt')).toBe('## hush-hush')
  expect(stdout + stderr + storedBytes()).not.toContain('hush-hush')

  write('strict.yaml', { resource_registry: { resources: { page: { '*': { restricted_actions: 'replace' } } } } })
  const blocked = await json(
    'plan',
    'app.yaml',
    '--stack',
    'app',
    '-e',
    'env/site.yaml',
    '-e',
    'strict.yaml',
    '-p',
    'name=b.txt',
  )
  expect(blocked.blockers).toMatchObject([{ kind: 'stack-policy', logicalId: 'page/file' }])
})

test('--from-git reads the environment and the nested templates at the commit', async () => {
  const { json, write, read, folder } = site()
  for (const args of ['init -q', 'add .', '-c user.name=t -c user.email=t@example.com commit -qm one'])
    execFileSync('git', args.split(' '), { cwd: folder })
  const plan = () => json('plan', 'app.yaml', '--from-git', 'HEAD', '-e', 'env/site.yaml')
  expect(effects(await plan())).toEqual({})
  write('env/site.yaml', read('env/site.yaml').replace('a.txt', 'b.txt'))
  expect(effects(await plan())).toEqual({ page: 'no-interruption', 'page/file': 'replacement' })
})

test('a group is planned member by member, offline and under approval, and then is at rest', async () => {
  const { run, json, write } = project(NO_CLOUD)
  const group = (key) =>
    hot({
      group: heat(
        'ResourceGroup',
        { count: 2, resource_def: thing('n%index%', { update_replace_value: key }) },
        { update_policy: { rolling_update: { min_in_service: 2 } } },
      ),
      user: thing({ list_join: [',', { get_attr: ['group', 'output'] }] }),
    })
  const [before, after] = [write('before.yaml', group('x')), write('after.yaml', group('y'))]
  const expected = { group: 'no-interruption', 'group/0': 'replacement', 'group/1': 'replacement', 'group/2': 'add' }
  expect(effects(await json('plan', after, '--from', before))).toEqual(expected)
  await run('deploy', 'app', before, '--yes')
  expect(await json('deploy', 'app', after, '--yes')).toMatchObject({ status: 'UPDATE_COMPLETE' })
  expect((await json('status', 'app')).resources.map(({ logicalId }) => logicalId)).toEqual([
    'group',
    'group/0',
    'group/1',
    'user',
  ])
  expect(effects(await json('plan', after, '--stack', 'app'))).toEqual({})
  expect(await run('rehearse', before, '--stack', 'app', '--fail', 'group/1')).toMatchObject({ code: 0 })
})
