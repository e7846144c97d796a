import { join } from 'node:path'
import { buildSync } from 'esbuild'
import { atMost, type Benchmark, median, ms, scratchFolder, timeNode, times } from './harness.ts'

const RUNS = 3

export default (async function* () {
  // Compiled first, so that no TypeScript loader shares the measured process.
  const script = join(scratchFolder(), 'engine-run.mjs')
  buildSync({ entryPoints: ['bench/engine-run.ts'], outfile: script, format: 'esm' })
  const measure = (shape: string, count: number) => {
    const runs = Array.from({ length: RUNS }, () =>
      timeNode([script, shape, String(count), scratchFolder()], { memory: true }),
    )
    const middle = (key: string) => median(runs.map(({ stdout }) => JSON.parse(stdout)[key]))
    return {
      create: middle('createMs'),
      update: middle('updateMs'),
      criticalPath: middle('criticalPathMs'),
      megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
    }
  }

  for (const shape of ['flat', 'chain']) {
    const [small, large] = [measure(shape, 500), measure(shape, 5000)]
    const ratio = large.update / small.update
    yield { name: `${shape}: create 500, 5,000`, measured: `${ms(small.create)}, ${ms(large.create)}` }
    yield {
      name: `${shape}: update 500, 5,000`,
      measured: `${ms(small.update)}, ${ms(large.update)}: ${times(ratio)}`,
      goal: atMost(ratio, 12, 'x'),
    }
    yield {
      name: `${shape}: peak memory at 5,000`,
      measured: `${Math.round(large.megabytes)} MB`,
      goal: atMost(large.megabytes, 300, ' MB'),
    }
  }
  for (const count of [50, 300]) {
    const { update, criticalPath } = measure('random', count)
    const ratio = update / criticalPath
    yield {
      name: `random graph of ${count}: update, critical path`,
      measured: `${ms(update)}, ${ms(criticalPath)}: ${ratio.toFixed(3)}x`,
      goal: atMost(ratio, 1.05, 'x'),
    }
  }
} satisfies Benchmark)
