import { execFileSync } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import Libsql from 'libsql'
import { expect, test, vi } from 'vitest'
import { project } from '../support/project.ts'

const TEMPLATE = `Parameters:
  Text: {Type: String}
  Name: {Type: String, Default: f}
Resources:
  File:
    Type: Local::File
    Properties: {Path: !Ref Name, Content: !Ref Text}
Outputs:
  Where: {Value: !Ref File}
`

async function deployed() {
  const scratch = project()
  scratch.write('t.yaml', TEMPLATE)
  expect((await scratch.run('deploy', 's', 't.yaml', '--yes', '-p', 'Text=a=b')).code).toBe(0)
  return scratch
}

test('plan, deploy, the reading commands and delete', async () => {
  const { run, json, read, path } = await deployed()
  expect(await json('plan', 't.yaml', '--stack', 's', '-p', 'Text=c')).toMatchObject({
    changes: [
      {
        logicalId: 'File',
        type: 'Local::File',
        action: 'modify',
        effect: 'no-interruption',
        certain: true,
        dataLoss: false,
        causes: [{ path: 'Content', before: 'a=b', after: 'c', because: ['parameter Text'] }],
      },
    ],
    blockers: [],
  })
  expect(await run('plan', 't.yaml', '--stack', 's', '-p', 'Name=g', '--fail-on', 'interruption')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('Path: "f" → "g"'),
  })
  expect((await run('plan', 't.yaml', '--stack', 's', '-p', 'Name=g', '--fail-on', 'data-loss')).code).toBe(0)
  expect(await run('deploy', 's', 't.yaml', '-p', 'Text=c')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--yes'),
  })
  expect(await run('deploy', 's', 't.yaml')).toMatchObject({ code: 0, stdout: expect.stringContaining('No changes.') })
  expect(await run('deploy', 's', 't.yaml', '--target', 'sandbox')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is bound to'),
  })
  expect(read('f')).toBe('a=b')

  expect(await json('status', 's')).toMatchObject({
    name: 's',
    status: 'CREATE_COMPLETE',
    parameters: { Text: 'a=b', Name: 'f' },
    resources: [{ logicalId: 'File', physicalId: path('f'), status: 'CREATE_COMPLETE' }],
  })
  expect(await json('outputs', 's')).toEqual({ Where: path('f') })
  expect(await json('history', 's')).toMatchObject([
    { action: 'create', version: 1, status: 'CREATE_COMPLETE', summary: '1 added.' },
  ])
  expect(await json('events', 's')).toHaveLength(5)
  for (const args of [['list'], ['status', 's'], ['events', 's'], ['history', 's']])
    expect((await run(...args)).stdout).toContain('CREATE_COMPLETE')
  expect((await run('delete', 's', '--yes')).code).toBe(0)
  expect([read('f'), (await run('status', 's')).code]).toEqual([undefined, 1])
})

test.for([
  [
    'the list form',
    '[{"ParameterKey": "Text", "ParameterValue": "0123"}, {"ParameterKey": "Name", "UsePreviousValue": true}]',
  ],
  ['a JSON map with a byte order mark', '\ufeff{"Text": "0123"}\r\n'],
  ['a YAML map', 'Text: 0123\n'],
  ['a map under Parameters', '{"Parameters": {"Text": "0123"}}'],
  ['Key=Value texts', '["Text=0123"]'],
])('a parameter file in %s', async ([, text]) => {
  const { write, run, read } = await deployed()
  write('p', text)
  await run('deploy', 's', 't.yaml', '--yes', '--parameters', 'p')
  expect(read('f')).toBe('0123')
})

test('a template from standard input, with control characters that stay text', async () => {
  const { start } = await deployed()
  const args = ['plan', '-', '--stack', 's', '-p', 'Text=\u001b[2J\u009b\u202e']
  const plain = await start(args, {
    input: TEMPLATE.replaceAll('\n', '\r\n'),
    env: { NO_COLOR: '1', FORCE_COLOR: '1' },
  }).ended
  expect(plain.stdout).toContain('"\\u001b[2J\\u009b\\u202e"')
  expect(plain.stdout).not.toContain('\u001b')
  expect((await start(args, { input: TEMPLATE, env: { NO_COLOR: '', FORCE_COLOR: '1' } }).ended).stdout).toContain(
    '\u001b[36m',
  )
})

const chain = (count, Content) => ({
  Resources: Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `F${n}`,
      { Type: 'Local::File', DependsOn: n ? [`F${n - 1}`] : [], Properties: { Path: `out/${Content}${n}`, Content } },
    ]),
  ),
})

test('after SIGKILL at any point the same command finishes the job, and leaves nothing else', async () => {
  const { write, start, run, path } = project()
  write('out/.keep', '')
  for (const content of ['a', 'b']) {
    write('t.json', chain(150, content))
    for (const lines of [1, 40, 160, 200]) {
      const running = start(['deploy', 's', 't.json', '--yes'])
      running.child.stderr.on('data', () => running.stderr.split('\n').length > lines && running.child.kill('SIGKILL'))
      await running.ended
    }
    expect((await run('deploy', 's', 't.json', '--yes')).code).toBe(0)
    expect(readdirSync(path('out')).sort()).toEqual(
      ['.keep', ...Array.from({ length: 150 }, (_, n) => `${content}${n}`)].sort(),
    )
  }
})

const STALLING = `
export default { type: 'Test::Stall', properties: {}, read() {}, delete: () => ({ kind: 'done' }),
  create: () => ({ kind: 'wait', ms: 20, physicalId: 'id', cancellable: true }) }`

test.for([
  ['Ctrl-C', ({ child }) => child.kill('SIGINT')],
  ['anneal cancel', (_, run) => run('cancel', 's')],
  [
    'anneal cancel after a kill',
    ({ child, ended }, run) => child.kill('SIGKILL') && ended.then(() => run('cancel', 's', '--plugin', 'stall.mjs')),
  ],
])('%s rolls back, and meanwhile a second writer is refused', async ([, interrupt]) => {
  const { write, start, run, read, json } = await deployed()
  write('stall.mjs', STALLING)
  write('next.yaml', TEMPLATE.replace('Outputs:', '  Stall: {Type: Test::Stall, DependsOn: File}\nOutputs:'))
  const running = start(['deploy', 's', 'next.yaml', '--yes', '-p', 'Text=new', '--plugin', 'stall.mjs'])
  await vi.waitFor(() => expect(running.stderr).toContain('Stall'), 20_000)
  expect(await run('deploy', 's', 't.yaml', '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`being changed by process ${running.child.pid}`),
  })
  expect(read('f')).toBe('new')
  await interrupt(running, run)
  expect((await running.ended).code).not.toBe(0)
  expect([read('f'), (await json('status', 's')).status]).toEqual(['a=b', 'UPDATE_ROLLBACK_COMPLETE'])
})

test('--no-rollback stops, and rollback goes back', async () => {
  const { write, run, read } = await deployed()
  write(
    'next.yaml',
    TEMPLATE.replace(
      'Outputs:',
      '  Bad: {Type: Local::File, DependsOn: File, Properties: {Path: no/such/folder}}\nOutputs:',
    ),
  )
  expect(await run('deploy', 's', 'next.yaml', '--yes', '-p', 'Text=new', '--no-rollback')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('anneal rollback s'),
  })
  expect(read('f')).toBe('new')
  expect([(await run('rollback', 's')).code, read('f')]).toEqual([0, 'a=b'])
})

test('a closed pipe does not stop an operation', async () => {
  const { write, start, json } = project()
  write('out/.keep', '')
  write('t.json', chain(50, 'a'))
  const { child, ended } = start(['deploy', 's', 't.json', '--yes'])
  for (const stream of [child.stdout, child.stderr]) stream.destroy()
  expect([(await ended).code, (await json('status', 's')).status]).toEqual([0, 'CREATE_COMPLETE'])
})

test('state of a newer format, or damaged state, is refused and left as it is', async () => {
  const { state, run } = await deployed()
  const database = new Libsql(join(state, 'state.db'))
  database.exec('update format set version = 99')
  expect(await run('list')).toMatchObject({ code: 1, stderr: expect.stringContaining('format 99') })
  expect(database.prepare('select version from format').get().version).toBe(99)

  const other = project()
  writeFileSync(other.write('.state/state.db', ''), 'not a database'.repeat(500))
  expect(await other.run('list')).toMatchObject({ code: 1, stderr: expect.stringContaining('The state is damaged') })
  expect(other.read('.state/state.db')).toBe('not a database'.repeat(500))
})

test('the example plugin manages a git branch, and guards it as data', async () => {
  const { folder, run, write } = project()
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: folder,
      encoding: 'utf8',
    }).trim()
  git('init', '-q')
  for (const message of ['one', 'two']) git('commit', '-q', '--allow-empty', '-m', message)
  const options = ['--yes', '--plugin', resolve('examples/plugin/git-branch.mjs')]
  for (const Commit of ['HEAD~1', 'HEAD']) {
    await run(
      'deploy',
      's',
      resolve('examples/plugin/template.yaml'),
      '-p',
      `Repository=${folder}`,
      '-p',
      `Commit=${Commit}`,
      ...options,
    )
    expect(git('rev-parse', 'staging')).toBe(git('rev-parse', Commit))
  }
  write('t.yaml', 'Resources: {F: {Type: Local::File, Properties: {Path: ' + join(folder, 'f') + '}}}')
  expect(await run('deploy', 's', 't.yaml', ...options)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('DATA LOSS'),
  })
  expect((await run('deploy', 's', 't.yaml', '--allow-data-loss', 'Staging', ...options)).code).toBe(0)
  expect(git('branch', '--list', 'staging')).toBe('')
})

test('bash completes commands, options and their choices', async () => {
  const { stdout } = await project().run('completion', 'bash')
  const complete = (...words) =>
    execFileSync(
      'bash',
      ['-c', `${stdout}\nCOMP_WORDS=(anneal "$@") COMP_CWORD=$#; _anneal; echo "\${COMPREPLY[*]}"`, 'bash', ...words],
      { encoding: 'utf8' },
    ).trim()
  expect([complete('dep'), complete('deploy', 's', '--allow'), complete('deploy', '--target', 's')]).toEqual([
    'deploy',
    '--allow-data-loss',
    'sandbox',
  ])
})
