import { randomUUID } from 'node:crypto'
import { readFileSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { build } from 'esbuild'
import { describe, expect, onTestFinished, test } from 'vitest'
import { project } from '../support/project.ts'
import { histories } from './histories.ts'
import * as model from './model.ts'

// ANNEAL_MODEL_SEED and ANNEAL_MODEL_RUNS widen the search.
const SEED = Number(process.env.ANNEAL_MODEL_SEED ?? 20_270_102)
const RUNS = Number(process.env.ANNEAL_MODEL_RUNS ?? 50)

async function playAll({ play, never, atEveryWrite }) {
  const { folder } = project()
  const seen = new Set()
  for (const [n, history] of histories(SEED, RUNS).entries()) {
    const expected = new Map()
    for (const crashes of [never, atEveryWrite]) {
      const { statuses } = await play(history, folder, crashes, expected).catch((error) => {
        error.message = `History ${n} of seed ${SEED}, crashing ${crashes.name}: ${error.message}`
        throw error
      })
      for (const status of statuses) seen.add(status)
    }
  }
  return seen
}

test('random histories converge, with provider failures, cancels and a crash at every journal write', {
  timeout: RUNS * 3000,
}, async () => {
  const seen = await playAll(model)
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'UPDATE_COMPLETE',
      'UPDATE_FAILED',
      'ROLLBACK_COMPLETE',
      'UPDATE_ROLLBACK_COMPLETE',
      'continued',
      'skipped',
    ]),
  )
})

test('a single crash, just before or just after any one journal write, changes nothing', {
  timeout: 240_000,
}, async () => {
  const { folder } = project()
  for (const history of histories(SEED + 1, 2)) {
    const expected = new Map()
    const { writes } = await model.play(history, folder, model.never, expected)
    expect(writes).toBeGreaterThan(10)
    for (let at = 0; at < writes; at++) {
      for (const how of ['lost', 'written']) await model.play(history, folder, (n) => n === at && how, expected)
    }
  }
})

describe('the model notices an engine that breaks a rule', () => {
  test.for([
    [
      'calls before its intent is durable',
      'engine/calls.ts',
      'await run.journal.durable()\n      const stack',
      'const stack',
    ],
    ['forgets the old edges during an update', 'engine/steps.ts', 'uses: union(uses, this.#uses)', 'uses: this.#uses'],
    ['keeps stale edges on unchanged resources', 'engine/steps.ts', '!isSameSet(instance.uses, this.#uses)', 'false'],
    ['takes a failed update for no change', 'plan/step.ts', 'instance.attempts', '[]'],
  ])('one that %s', { timeout: 240_000 }, async ([, file, rule, broken]) => {
    const path = resolve(import.meta.dirname, '../../src', file)
    const source = readFileSync(path, 'utf8')
    expect(source).toContain(rule)
    // Inside the project, so that the bundle finds its packages.
    const outfile = resolve(import.meta.dirname, `../../dist/mutant-${randomUUID()}.mjs`)
    onTestFinished(() => rmSync(outfile, { force: true }))
    const breakRule = (bundler) => {
      bundler.onResolve({ filter: /^\..*\/(aws|openstack)\// }, () => ({ external: true }))
      bundler.onLoad({ filter: /\.ts$/ }, (loaded) =>
        loaded.path === path ? { contents: source.replaceAll(rule, broken), loader: 'ts' } : undefined,
      )
    }
    const entryPoints = [resolve(import.meta.dirname, 'model.ts')]
    await build({
      entryPoints,
      outfile,
      bundle: true,
      packages: 'external',
      format: 'esm',
      platform: 'node',
      plugins: [{ name: 'break', setup: breakRule }],
    })
    const mutant = createRequire(import.meta.url)(outfile)
    await expect(playAll(mutant)).rejects.toMatchObject({ code: 'ERR_ASSERTION' })
  })
})
