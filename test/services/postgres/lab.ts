import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'
import pg from 'pg'
import { expect, vi } from 'vitest'
import { projectOn } from '../../store/states.ts'

const LAB = new URL('../../../labs/postgres/lab', import.meta.url).pathname

export const lab = async (args, env) =>
  (await promisify(execFile)(LAB, args, { env: { ...process.env, ...env } })).stdout.trim()

export async function query(url, text) {
  const client = new pg.Client(url)
  await client.connect().catch((error) => {
    throw new Error(`No PostgreSQL lab answers (${error.message}). Run .ci/suites/postgres, or labs/postgres/lab up.`)
  })
  return (await client.query(text).finally(() => client.end())).rows
}

/** A project on a new database. */
export async function fresh(env) {
  const name = `test_${randomUUID().replaceAll('-', '')}`
  await query(await lab(['url']), `create database ${name}`)
  return projectOn(await lab(['url', name]), env)
}

export const eventually = (check, timeout = 30_000, interval = 50) => vi.waitFor(check, { timeout, interval })

export async function startWorker(scratch, args = [], env = {}) {
  const running = scratch.start(['worker', ...args], { env })
  await eventually(() => expect(running.stdout, running.stderr).toContain('taking operations'))
  return running
}

export const logOf = ({ stderr }) =>
  stderr
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line))
