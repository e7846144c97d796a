import { atMost, type Benchmark, CLI, median, ms, timeNode, times } from './harness.ts'

export default (async function* () {
  // In turns, so that both see the same load.
  const runs = Array.from({ length: 21 }, () => [timeNode(['-e', '0']).ms, timeNode([CLI, '--help']).ms] as const)
  const [bare, help] = [median(runs.map(([time]) => time)), median(runs.map(([, time]) => time))]
  yield {
    name: 'anneal --help, node -e 0',
    measured: `${ms(help)}, ${ms(bare)}: ${times(help / bare)}`,
    goal: atMost(help / bare, 2, 'x'),
  }
} satisfies Benchmark)
