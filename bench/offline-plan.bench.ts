import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atLeast, atMost, type Benchmark, CLI, median, ms, scratchFolder, timeNode, times } from './harness.ts'
import { template } from './offline-plan/templates.ts'

const ROUNDS = 7
const PEER = join(import.meta.dirname, 'offline-plan', 'cdk-diff.mjs')

/** Writes the old and the new template of a workload, and gives their paths. */
type Workload = (folder: string) => [before: string, after: string]

const wide =
  (size: number): Workload =>
  (folder) => {
    execFileSync('labs/aws/workloads', ['wide', folder, '--each', String(size / 6)])
    return ['create/template.json', 'replace-third/template.json']
  }

const linked =
  (size: number, reaches: boolean): Workload =>
  (folder) => {
    writeFileSync(join(folder, 'before.json'), template(size, false, reaches))
    writeFileSync(join(folder, 'after.json'), template(size, true, reaches))
    return ['before.json', 'after.json']
  }

const WORKLOADS = {
  '48 wide': wide(48),
  '480 wide': wide(480),
  '48 linked': linked(48, false),
  '480 linked': linked(480, false),
  '480 linked, two passes': linked(480, true),
}

const benchmark: Benchmark = async function* () {
  for (const [subject, workload] of Object.entries(WORKLOADS)) {
    const cwd = scratchFolder()
    const [before, after] = workload(cwd)
    const ours = [CLI, 'plan', after, '--from', before]
    const theirs = [PEER, before, after]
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
    if (![used, peerUsed].every(({ stdout }) => /replace/.test(stdout))) throw new Error('a tool missed the edit')
    yield {
      name: `peak memory, ${subject}`,
      measured: `${Math.round(used.megabytes)} MB, the CDK's diff ${Math.round(peerUsed.megabytes)} MB`,
      goal: atMost(used.megabytes, 100, ' MB'),
    }
  }
}

export default benchmark
