import { chmodSync, utimesSync } from 'node:fs'
import { unzipSync } from 'fflate'
import { expect, test } from 'vitest'
import { folderOnDisk } from '../../src/facade/files.ts'
import { archiveOf } from '../../src/packaging/archive.ts'
import { assetUrl, inline, lambda, nested, queue, summary, writeAssembly } from '../offline/templates.ts'
import { project } from '../support/project.ts'

test('an archive follows from names, modes and content, and from nothing else', async () => {
  const { write, path, folder } = project()
  const pack = async (name) => archiveOf(name, await folderOnDisk(folder).files(name), 'zip')
  for (const name of ['a/index.js', 'a/lib/é.js', 'b/lib/é.js', 'b/index.js']) write(name, 'code')
  utimesSync(path('b/index.js'), 1, 1)
  const [a, b] = [await pack('a'), await pack('b')]
  expect([a.key, await a.bytes()]).toEqual([b.key, await b.bytes()])
  expect(Object.keys(unzipSync(await a.bytes()))).toEqual(['index.js', 'lib/é.js'])
  chmodSync(path('b/index.js'), 0o755)
  expect((await pack('b')).key).not.toBe(a.key)

  expect(Object.keys(unzipSync(await (await pack('a/index.js')).bytes()))).toEqual(['index.js'])
  write('ready.zip', await a.bytes())
  expect(new Uint8Array(await (await pack('ready.zip')).bytes())).toEqual(await a.bytes())
})

test('only a change of the code is a change, also in a nested template', async () => {
  const { write, open } = project()
  const anneal = await open()
  write('parts/code/index.js', 'one')
  write('parts/child.json', { Resources: { Fn: lambda('code') } })
  const request = {
    stack: 's',
    target: 'sandbox',
    template: write('t.json', { Resources: { Child: nested('parts/child.json') } }),
  }
  expect((await (await anneal.deploy(request)).result).status).toBe('CREATE_COMPLETE')
  write('parts/code/index.js', 'one')
  expect(summary(await anneal.plan(request))).toEqual([])
  expect(summary(await anneal.plan({ stack: 's' }))).toEqual([])
  write('parts/code/index.js', 'two')
  expect(summary(await anneal.plan(request))).toEqual(['Child no-interruption', 'Child/Fn no-interruption'])
})

test('a missing path blocks, and a template without a folder reads nothing', async () => {
  const { write, open } = project()
  const anneal = await open()
  const request = { stack: 's', target: 'sandbox' }
  const { blockers } = await anneal.plan({
    ...request,
    template: write('t.json', { Resources: { Fn: lambda('gone') } }),
  })
  expect(blockers).toMatchObject([{ logicalId: 'Fn', message: expect.stringMatching(/Code names gone.*t\.json:\d+/) }])
  const template = inline({ Resources: { Fn: lambda(write('code.js', 'x')) } })
  await expect(anneal.plan({ ...request, template })).rejects.toThrow('not read from a folder')
})

test('a cdk.out folder deploys with its nested stacks', async () => {
  const { write, run, json } = project()
  write('cdk.out/deep.json', { Resources: { Q: queue() } })
  write('cdk.out/inner.json', {
    Resources: { Deep: { ...nested(assetUrl('2.json')), Metadata: { 'aws:asset:path': 'deep.json' } } },
  })
  const BootstrapVersion = { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/cdk-bootstrap/hnb659fds/version' }
  const App = { Parameters: { BootstrapVersion }, Resources: { Inner: nested(assetUrl('1.json')) } }
  writeAssembly(write, 'cdk.out', { App }, { assets: [['inner.json', 'file', '1.json']] })
  const { code, stderr } = await run('deploy', 'App', 'cdk.out', '--target', 'sandbox', '--yes')
  expect([code, stderr]).toEqual([0, expect.stringMatching(/CREATE_COMPLETE +Inner\/Deep\/Q/)])
  expect((await json('plan', 'cdk.out', '--stack', 'App')).changes).toEqual([])
})
