import { execFile } from 'node:child_process'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { project } from '../../support/project.ts'
import { AWS_ENV, serve } from '../../support/server.ts'

const REPLAY = resolve(process.env.ANNEAL_SHARED ?? '../shared', 'aws-recordings/replay')

test('every answer recorded from AWS is given', { timeout: 300_000 }, async () => {
  const { ANNEAL_TEST_STATE, ANNEAL_KEY } = process.env
  const { url, env } = await serve(
    undefined,
    project({ ...AWS_ENV, ...(ANNEAL_TEST_STATE && { ANNEAL_STATE: ANNEAL_TEST_STATE, ANNEAL_KEY }) }),
  )
  const { stdout } = await promisify(execFile)('python3', [REPLAY, '--endpoint', url, '--jobs', '4', '-v'], {
    env,
  }).catch((failure) => failure)
  expect(
    stdout
      .split('\n')
      .filter((line) => line && !line.startsWith('ok'))
      .join('\n'),
  ).toMatch(/\n[1-9]\d{2,} passed, 0 failed$/)
})
