import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { planMarkdown } from '../../src/offline.ts'
import { project } from '../support/project.ts'
import { assetUrl, between, bucket, lambda, nested, pointer, queue, summary, writeAssembly } from './templates.ts'

function repository() {
  const made = project()
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: made.folder })
  git('init', '-q')
  return { ...made, commit: () => git('add', '-A') && git('commit', '-qm', 'A version') }
}

test('an offline plan loads no native module and makes no state, and --fail-on sets its status', async () => {
  const { write, start, run, state } = project()
  write('old.json', { Resources: { Q: queue({ QueueName: 'a' }) } })
  write('new.json', { Resources: { Q: queue({ QueueName: 'b' }) } })
  const args = ['plan', 'new.json', '--from', 'old.json']
  const { code, stdout } = await start(args, { env: { NODE_OPTIONS: '--no-addons' } }).ended
  expect([code, stdout]).toEqual([0, expect.stringContaining('QueueName: "a" → "b"')])
  expect((await run(...args, '--fail-on', 'replacement')).code).toBe(3)
  expect(existsSync(state)).toBe(false)
})

test('a broken template on either side exits 2 with its file, line and cause', async () => {
  const { write, run } = project()
  write('good.json', { Resources: { Q: queue() } })
  write('bad.yaml', 'Resources:\n  Q:\n    Type: AWS::SQS::Queue\n    DependsOn: Nothing\n')
  for (const [template, from] of [
    ['good.json', 'bad.yaml'],
    ['bad.yaml', 'good.json'],
  ])
    expect(await run('plan', template, '--from', from)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/bad.yaml:4:.*Nothing/),
    })
})

test('--from-git reads nested templates and code from the same commit', async () => {
  const { write, json, run, commit } = repository()
  write('infra/root.json', { Resources: { Child: nested('parts/child.json'), Fn: lambda('../code') } })
  write('infra/parts/child.json', { Resources: { Q: queue({ QueueName: 'a' }) } })
  write('code/lib/index.js', 'one')
  commit()
  const plan = (file) => json('plan', `infra/${file}`, '--from-git', 'HEAD')
  expect(summary(await plan('root.json'))).toEqual([])

  write('infra/parts/child.json', { Resources: { Q: queue({ QueueName: 'b' }) } })
  write('code/lib/index.js', 'two')
  expect(summary(await plan('root.json'))).toEqual([
    'Child/Q replacement',
    'Child no-interruption',
    'Fn no-interruption',
  ])

  write('infra/fresh.json', { Resources: { B: bucket() } })
  expect(summary(await plan('fresh.json'))).toEqual(['B add'])
  expect(await run('plan', 'infra/root.json', '--from-git=--help')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no commit'),
  })
})

test('cdk.out: the stack is chosen by name, and nested stacks are entered', async () => {
  const { write, read, json, run, commit } = repository()
  const synthesize = (name) => {
    write('cdk.out/inner.json', {
      Resources: { Q1A2B: queue({ QueueName: name }, { Metadata: { 'aws:cdk:path': 'App/Inner/Q' } }) },
    })
    const stacks = {
      App: { Resources: { Inner: nested(assetUrl(`${name}.json`)), P: pointer(name) } },
      Other: { Resources: { B: bucket() } },
    }
    writeAssembly(write, 'cdk.out', stacks, { assets: [['inner.json', 'file', `${name}.json`]] })
  }
  synthesize('a')
  commit()
  synthesize('b')
  const args = ['plan', 'cdk.out', '--from-git', 'HEAD']
  expect((await run(...args)).stderr).toContain('holds the stacks App, Other')
  expect(summary(await json(...args, '--stack', 'Other'))).toEqual([])
  const { changes } = await json(...args, '--stack', 'App')
  expect(changes[0]).toMatchObject({ logicalId: 'Inner/Q1A2B', effect: 'replacement', constructPath: 'App/Inner/Q' })
  const line = Number(/:(\d+)$/.exec(changes.at(-1).causes[0].because[0])[1])
  expect(read('cdk.out/App.template.json').split('\n')[line - 1]).toContain('"Value": "b"')
})

test("Markdown keeps users' text as text, and draws what needs what", async () => {
  const nasty = '`</details>| @someone [x](http://a.example)\n```\n<img src=x>'
  const version = (name, more) => ({ Resources: { Q: queue({ QueueName: name }), P: pointer({ Ref: 'Q' }), ...more } })
  const Odd = { ...queue({ [nasty]: 1 }), Metadata: { 'aws:cdk:path': nasty } }
  const markdown = planMarkdown(await between(version('a'), version(nasty, { Odd })))
  expect(markdown).toMatch(/```mermaid\nflowchart LR\n {2}n0\["Q<br>replacement"\][^`]*n0 --> n1/)
  const outsideCode = markdown.replace(/^ *(`{3,})\w+\n[^]*?\n *\1$/gm, '')
  expect(outsideCode.match(/(?<!\\)<\/?\w+/g)).toEqual(['<details', '<summary', '</summary', '</details'])
  expect(outsideCode).not.toMatch(/@someone|(?<!\\)\[x\]/)
})

test('Markdown fits in a GitHub comment', async () => {
  const many = (name) => ({
    Resources: Object.fromEntries(
      Array.from({ length: 1500 }, (_, n) => [`Q${n}`, queue({ QueueName: name + n, Wrong: 1 })]),
    ),
  })
  const markdown = planMarkdown(await between(many('a'), many('é'.repeat(200))))
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(/… and \d+ more resources/)
})

test('explain covers AWS and local types, and corrects a typo', async () => {
  const { json, run } = project()
  expect((await json('explain', 'AWS::RDS::DBInstance', 'DBInstanceClass')).rows).toMatchObject([
    { effect: 'some-interruption' },
  ])
  expect((await run('explain', 'Local::Process')).stdout).toMatch(/Port.* +replacement/)
  expect(await run('explain', 'AWS::SQS::Qeue')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean AWS::SQS::Queue?'),
  })
})
