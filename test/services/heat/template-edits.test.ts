import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { InputError } from '../../../src/model/errors.ts'
import { planOffline } from '../../../src/offline.ts'
import { parse } from '../../../src/template/parse.ts'
import { toJson } from '../../../src/template/tree.ts'

const scratch = mkdtempSync(join(tmpdir(), 'anneal-edits-'))
afterAll(() => rmSync(scratch, { recursive: true }))
execFileSync('tar', [
  '-xf',
  join(process.env.ANNEAL_SHARED ?? '../shared', 'template-edits/template-edits.tar.xz'),
  '-C',
  scratch,
])
const root = join(scratch, 'template-edits', 'hot')

const [valid, broken] = [[], []]
for (const name of readdirSync(root)) {
  const [template, from] = readdirSync(join(root, name))
    .sort()
    .map((file) => join(root, name, file))
  await planOffline({ template, from }).then(
    (plan) => valid.push({ name, template, from, plan }),
    (error) => broken.push({ name, error }),
  )
}

test('a pair is refused only for a fault in one of its templates, with its file, line and cause', () => {
  expect(valid.length).toBeGreaterThan(85)
  for (const { name, error } of broken) {
    expect(error, name).toBeInstanceOf(InputError)
    expect(error.message).toMatch(
      /(before|after)\.\w+:\d+:\d+: .*(cannot have|there is no resource|in a cycle|duplicate key|not valid YAML|letters and digits|no function)/,
    )
  }
})

test('a template against itself is empty', async () => {
  for (const file of valid.flatMap(({ template, from }) => [template, from]))
    expect(await planOffline({ template: file, from: file }), file).toMatchObject({ changes: [], outputs: [] })
})

test('what is added and removed is what the names say', () => {
  for (const { name, from, template, plan } of valid) {
    const [before, after] = [from, template].map((file) => {
      const { resources, Resources } = toJson(parse({ file, text: readFileSync(file, 'utf8') }))
      return Object.keys(resources ?? Resources ?? {})
    })
    const having = (action) =>
      new Set(
        plan.changes.filter((one) => one.action === action && !one.logicalId.includes('/')).map((one) => one.logicalId),
      )
    expect([having('add'), having('remove')], name).toEqual([
      new Set(after.filter((id) => !before.includes(id))),
      new Set(before.filter((id) => !after.includes(id))),
    ])
  }
})

test('a changed property of a type that anneal does not know is an uncertain replacement', () => {
  const strangers = valid
    .flatMap(({ plan }) =>
      plan.changes.filter(({ type }) =>
        plan.notes.some((note) => note.includes('does not know') && note.includes(type)),
      ),
    )
    .filter(
      ({ action, causes }) =>
        action === 'modify' && causes.some(({ condition }) => condition?.includes('does not know')),
    )
  expect(strangers.length).toBeGreaterThan(5)
  for (const { effect, certain, causes } of strangers)
    expect([effect, certain]).toEqual(['replacement', causes[0].path === 'Type'])
})
