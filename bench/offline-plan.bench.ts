import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atLeast, atMost, type Benchmark, CLI, median, ms, scratchFolder, timeNode, times } from './harness.ts'
import { template } from './offline-plan/templates.ts'

const ROUNDS = 11
const PEER = join(import.meta.dirname, 'offline-plan', 'cdk-diff.mjs')

const benchmark: Benchmark = async function* () {
  const cwd = scratchFolder()
  for (const [size, reaches] of [
    [48, false],
    [480, false],
    [480, true],
  ] as const) {
    const subject = `${size} resources${reaches ? ', two passes' : ''}`
    writeFileSync(join(cwd, 'before.json'), template(size, false, reaches))
    writeFileSync(join(cwd, 'after.json'), template(size, true, reaches))
    const ours = [CLI, 'plan', 'after.json', '--from', 'before.json']
    const theirs = [PEER, 'before.json', 'after.json']
    const rounds = Array.from({ length: ROUNDS }, () =>
      [ours, theirs, ['-e', '']].map((args) => timeNode(args, { cwd }).ms),
    )
    const [own = 0, peer = 0, bare = 0] = [0, 1, 2].map((n) => median(rounds.map((round) => round[n] ?? 0)))
    yield {
      name: `plan --from, ${subject}`,
      measured: `${ms(own)}, the CDK's diff ${ms(peer)}, bare Node ${ms(bare)}: ${times(peer / own)}`,
      goal: atLeast(peer / own, 4, 'x'),
    }
    const [used, peerUsed] = [timeNode(ours, { cwd, memory: true }), timeNode(theirs, { cwd, memory: true })]
    if (![used, peerUsed].every(({ stdout }) => stdout.includes('Queue0'))) throw new Error('a tool missed the edit')
    yield {
      name: `peak memory, ${subject}`,
      measured: `${Math.round(used.megabytes)} MB, the CDK's diff ${Math.round(peerUsed.megabytes)} MB`,
      goal: atMost(used.megabytes, 100, ' MB'),
    }
  }
}

export default benchmark
