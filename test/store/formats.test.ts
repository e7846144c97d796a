import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { expect, test } from 'vitest'
import { collect, project } from '../support/project.ts'

const FIXTURES = join(import.meta.dirname, '../fixtures')

// Each state is a dump of stack.yaml, made in the sandbox and then updated once to Delay=5.
test.each(readdirSync(FIXTURES))('a state of %s opens whole, and is updated', async (format) => {
  const fixture = (name) => readFileSync(join(FIXTURES, format, name), 'utf8')
  const { state, open, write } = project()
  mkdirSync(state, { mode: 0o700 })
  const database = new Database(join(state, 'state.db'))
  database.exec(`PRAGMA foreign_keys = OFF; ${fixture('state.sql')}`)
  database.close()

  const anneal = await open({ key: fixture('test-key').trim() })
  const before = await anneal.status('app')
  expect(before).toMatchObject({ status: 'UPDATE_COMPLETE', parameters: { Delay: '5', Password: '****' } })
  expect(await anneal.history('app')).toHaveLength(2)
  expect(await collect(anneal.events('app'))).toHaveLength(13)
  expect(await anneal.exports()).toMatchObject([{ name: 'queue', value: (await anneal.outputs('app')).Queue }])

  const request = { stack: 'app', target: 'sandbox', template: write('stack.yaml', fixture('stack.yaml')) }
  const same = await anneal.plan({ ...request, parameters: { Password: 'not-a-real-password' } })
  expect(same.changes).toEqual([])

  const update = await anneal.deploy({ ...request, parameters: { Delay: '10' } })
  expect(await update.result).toMatchObject({ status: 'UPDATE_COMPLETE' })
  const ids = ({ resources }) => resources.map(({ physicalId }) => physicalId)
  expect(ids(await anneal.status('app'))).toEqual(ids(before))
})
