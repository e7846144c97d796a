import { chmodSync, existsSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { project } from '../support/project.ts'

const file = (Path, Content) => ({ Type: 'Local::File', Properties: { Path, Content } })

test('an outside edit and an outside delete are found, and repaired only when that is asked', async () => {
  const { write, run, json, read, path } = project()
  const Resources = { A: file('a', 'one'), B: file('b', 'two'), C: file('c', { Ref: 'Secret' }), D: file('d', 'four') }
  write('t.json', { Parameters: { Secret: { Type: 'String', NoEcho: true } }, Resources })
  await run('deploy', 's', 't.json', '--yes', '-p', 'Secret=hush-hush')
  expect((await json('drift', 's')).drifted).toBe(false)

  write('a', 'edited')
  chmodSync(path('a'), 0o600)
  rmSync(path('b'))
  write('c', 'hush-other')
  expect((await json('drift', 's')).resources).toMatchObject([
    {
      status: 'modified',
      differences: [
        { path: 'Content', expected: 'one', actual: 'edited' },
        { path: 'Mode', actual: '0600' },
      ],
    },
    { status: 'deleted' },
    { status: 'modified', differences: [{ expected: '****', actual: '****' }] },
    { status: 'in-sync' },
  ])
  expect((await run('drift', 's')).stdout).toContain('3 of 4 drifted')
  expect((await run('deploy', 's', 't.json')).stdout).toContain('No changes.')
  const { changes } = await json('plan', 't.json', '--stack', 's', '--refresh')
  expect(changes.map(({ logicalId, action, causes }) => `${logicalId} ${action}: ${causes[0].because}`)).toEqual([
    'A modify: it was changed outside the stack',
    'C modify: it was changed outside the stack',
    'B add: it was deleted outside the stack',
  ])

  const { stdout, stderr, code } = await run('drift', 's', '--repair', '--yes')
  expect([code, read('a'), read('b'), read('c'), (await json('drift', 's')).drifted]).toEqual([
    0,
    'one',
    'two',
    'hush-hush',
    false,
  ])
  expect(stdout + stderr).not.toContain('hush')
})

test('an import adopts what exists without touching it', async () => {
  const { write, run, json, read, path } = project()
  write('dir/f', 'mine')
  const Resources = {
    Dir: { Type: 'Local::Directory', Properties: { Path: 'dir' } },
    F: file({ 'Fn::Sub': '${Dir}/f' }, 'template'),
  }
  const args = ['import', 's', 't.json', '--yes', '--resource', 'Dir=dir', '--resource', `F=${path('dir/f')}`]
  write('t.json', { Resources, Outputs: { Sum: { Value: { 'Fn::GetAtt': 'F.Sha256' } } } })
  expect(await run(...args.slice(0, -2))).toMatchObject({ code: 2, stderr: expect.stringContaining('would change F') })
  expect(await run(...args.slice(0, -1), 'F=elsewhere')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the template names it'),
  })

  expect(await json(...args)).toMatchObject({
    status: 'IMPORT_COMPLETE',
    plan: { changes: [{ logicalId: 'Dir' }, { logicalId: 'F', action: 'import', causes: [{ before: 'mine' }] }] },
  })
  expect(read('dir/f')).toBe('mine')
  await run('drift', 's', '--repair', '--yes')
  expect(read('dir/f')).toBe('template')
  await run('delete', 's', '--yes')
  expect(existsSync(path('dir'))).toBe(false)
})

test('an import that rolls back leaves the resource where it was', async () => {
  const { write, open, read } = project()
  const anneal = await open()
  const exporting = (Resources) => ({
    text: JSON.stringify({ Resources, Outputs: { O: { Value: 'x', Export: { Name: 'taken' } } } }),
  })
  const mine = write('f', 'mine')
  const plan = await anneal.plan({ stack: 's', template: exporting({ F: file(mine, 'mine') }), imports: { F: mine } })
  await (await anneal.deploy({ stack: 'rival', template: exporting({ G: file(`${mine}2`, '') }) })).result
  expect([(await (await anneal.apply(plan)).result).status, read('f')]).toEqual(['IMPORT_ROLLBACK_COMPLETE', 'mine'])
  await (await anneal.delete('s')).result
  expect(read('f')).toBe('mine')
})
