import { atMost, type Benchmark, scratchFolder, startServer } from './harness.ts'
import { timeCloudFormation } from './scale/cloudformation.ts'
import { timeCommands, timeLibrary } from './scale/direct.ts'
import { timeConsole, timeHeat } from './scale/http.ts'
import { type Shape, type Timed, TOKEN } from './scale/subject.ts'

// Each command and action once, on stacks of three sizes and on a small one with a long history.

const SHAPES: readonly Shape[] = [
  { resources: 10, updates: 0 },
  { resources: 500, updates: 0 },
  { resources: 5000, updates: 0 },
  { resources: 10, updates: 1000 },
]
const INTERFACES = {
  library: timeLibrary,
  console: timeConsole,
  CLI: timeCommands,
  API: timeCloudFormation,
  Heat: timeHeat,
}
/** Their job is the history itself. */
const READS_HISTORY = /^(CLI (events|history|audit|state export)|console stack)$/
/** One run of something quicker than this says nothing about growth. */
const NOISE_MS = 50

export default (async function* () {
  const spent = new Map<string, number[]>()
  for (const shape of SHAPES) {
    const state = scratchFolder()
    const { server, url } = await startServer({ ANNEAL_STATE: state, ANNEAL_TOKEN: TOKEN })
    try {
      for (const [label, measure] of Object.entries(INTERFACES)) {
        const timed: Timed = async (name, work) => {
          const start = performance.now()
          const result = await work()
          spent.set(`${label} ${name}`, [...(spent.get(`${label} ${name}`) ?? []), performance.now() - start])
          return result
        }
        await measure({ ...shape, state, url, timed })
      }
    } finally {
      server.kill()
    }
  }
  yield { name: 'milliseconds at', measured: '10, 500, 5,000 resources; 10 after 1,000 updates' }
  for (const [name, [small = 0, medium = 0, large = 0, old = 0]] of spent) {
    const sizes = atMost(large / Math.max(medium, NOISE_MS), 15, 'x for 10x the resources')
    const ages = atMost(old / Math.max(small, NOISE_MS), 2, 'x with the history')
    yield {
      name,
      measured: `${[small, medium, large].map(Math.round).join(', ')}; ${Math.round(old)}`,
      goal: READS_HISTORY.test(name) ? sizes : { text: `${sizes.text}, ${ages.text}`, met: sizes.met && ages.met },
    }
  }
} satisfies Benchmark)
