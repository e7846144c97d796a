import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { directory } from '../../src/providers/local/directory.ts'
import { file as fileType } from '../../src/providers/local/file.ts'
import { subject } from '../support/handlers.ts'
import { project } from '../support/project.ts'
import { story } from '../support/stacks.ts'

const file = (Path, Content = 'text', more = {}) => ({ Type: 'Local::File', Properties: { Path, Content, ...more } })
const folder = (Path, more = {}) => ({ Type: 'Local::Directory', Properties: { Path, ...more } })
const inside = (name) => ({ 'Fn::Sub': `\${Dir}/${name}` })
const modeOf = (path) => (statSync(path).mode & 0o7777).toString(8)

test('files and folders are made, changed in place, replaced and deleted', async () => {
  const { deploy, read, path, anneal } = await story()
  const Outputs = { Path: { Value: { Ref: 'F' } }, Sum: { Value: { 'Fn::GetAtt': 'F.Sha256' } } }
  const { outputs } = await deploy({
    Resources: { Dir: folder('a', { Mode: '0700' }), F: file(inside('f'), 'é', { Mode: 600 }) },
    Outputs,
  })
  expect(outputs).toEqual({ Path: path('a/f'), Sum: createHash('sha256').update('é').digest('hex') })
  expect([read('a/f'), modeOf(path('a')), modeOf(path('a/f')), readdirSync(path('a'))]).toEqual([
    'é',
    '700',
    '600',
    ['f'],
  ])
  await deploy({ Dir: folder('./a/'), F: file(inside('f'), 'two') })
  expect([read('a/f'), modeOf(path('a')), modeOf(path('a/f'))]).toEqual(['two', '755', '644'])
  await deploy({ Dir: folder('b'), F: file(inside('f'), 'two') })
  expect([read('b/f'), existsSync(path('a'))]).toEqual(['two', false])
  await (await anneal.delete('app')).result
  expect(readdirSync(path('.'))).toEqual(['.state'])
})

test('a file that holds a secret is private, unless its mode says otherwise', async () => {
  const { deploy, path } = await story()
  const Content = { 'Fn::Sub': 'password=${Word}' }
  const template = (NoEcho) => ({
    Parameters: { Word: { Type: 'String', Default: 'swordfish', NoEcho } },
    Resources: { A: file('a', Content), B: file('b', Content, { Mode: '0640' }) },
  })
  await deploy(template(false))
  expect([modeOf(path('a')), modeOf(path('b'))]).toEqual(['644', '640'])
  await deploy(template(true))
  expect([modeOf(path('a')), modeOf(path('b'))]).toEqual(['600', '640'])
})

test('what was there before is never adopted, overwritten or deleted', async () => {
  const { deploy, write, read, path } = await story()
  write('same', 'text')
  mkdirSync(path('empty'))
  symlinkSync(path('nowhere'), path('link'))
  for (const resource of [file('same'), folder('empty'), file('link'), folder('same')]) {
    expect(await deploy({ R: resource })).toMatchObject({
      status: 'ROLLBACK_COMPLETE',
      reason: expect.stringContaining('did not create it'),
    })
  }
  expect([read('same'), readdirSync(path('.'))]).toEqual(['text', ['.state', 'empty', 'link', 'same']])
})

test('what has taken the place of a resource is left alone', async () => {
  const { deploy, write, read, path, anneal } = await story()
  await deploy({ F: file('f'), D: folder('d'), Full: folder('full') })
  await new Promise((resolve) => setTimeout(resolve, 20))
  for (const name of ['f', 'd']) rmSync(path(name), { recursive: true })
  write('f', 'mine')
  mkdirSync(path('d'))
  write('full/notes', 'mine')
  expect((await deploy({ F: file('f', 'new'), D: folder('d'), Full: folder('full') })).status).toBe(
    'UPDATE_ROLLBACK_COMPLETE',
  )
  expect((await (await anneal.delete('app')).result).status).toBe('DELETE_FAILED')
  expect([read('f'), existsSync(path('d')), read('full/notes')]).toEqual(['mine', true, 'mine'])
})

test('a new logical id for the same path is a blocker that names the move', async () => {
  const { deploy, plan } = await story()
  await deploy({ Old: file('f') })
  expect((await plan({ New: file('f') })).blockers).toMatchObject([
    { kind: 'custom-name', message: expect.stringContaining('--move Old=New') },
  ])
})

describe.for([fileType, directory])('$type', (type) => {
  test('a create that is cut off at any step finds its own work', async () => {
    const { folder: root, path } = project()
    const made = subject(type, { name: 's', directory: root })
    const call = {
      props: { Path: 'x', Content: '', Mode: '0700' },
      token: made.state.instanceId,
      stack: { directory: root },
    }
    let saved = {}
    for (let step = await type.create(call); ; saved = { memory: step.memory, resume: step.resume }) {
      await type.create({ ...call, ...saved })
      step = await type.create({ ...call, ...saved })
      if (step.kind === 'done') break
    }
    expect(readdirSync(root)).toEqual(['x'])
    Object.assign(made.state, { physicalId: path('x'), memory: saved.memory, props: call.props })
    for (const _ of [1, 2]) await made.delete()
    expect(readdirSync(root)).toEqual([])
  })
})
