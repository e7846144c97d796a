import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { get } from 'node:http'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

// Takes a real HTTP service through each kind of update while requests are sent to it, and checks what they saw.

interface Answer {
  readonly greeting: string
  readonly release: string
  readonly pid: number
}

interface Sample {
  readonly time: number
  /** For each port that is watched. */
  readonly answers: readonly (Answer | undefined)[]
}

const CLI = resolve('dist/cli.js')
const folder = mkdtempSync(join(tmpdir(), 'anneal-demo-'))
const options = { cwd: folder, env: { ...process.env, ANNEAL_STATE: join(folder, 'state') } }
cpSync('examples/web-service', folder, { recursive: true })

async function anneal(...args: string[]): Promise<number> {
  console.log(`$ anneal ${args.join(' ')}\n`)
  const [code] = await once(spawn(process.execPath, [CLI, ...args], { ...options, stdio: 'inherit' }), 'exit')
  return code
}

function serviceId(): string {
  const { resources } = JSON.parse(
    execFileSync(process.execPath, [CLI, 'status', 'web', '--format', 'json'], { ...options, encoding: 'utf8' }),
  )
  return resources.find(({ logicalId }: { logicalId: string }) => logicalId === 'Service').physicalId
}

function ask(port: number): Promise<Answer | undefined> {
  return new Promise((done) => {
    get(
      { host: '127.0.0.1', port, agent: false },
      (response) =>
        void json(response).then(
          (body) => done(body as Answer),
          () => done(undefined),
        ),
    ).on('error', () => done(undefined))
  })
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const ports = servers.map((server) => (server.address() as AddressInfo).port)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

/** Deploys while asking the ports in turn, and reports the time during which none of them answered. */
async function update(title: string, ports: readonly number[], parameters: readonly string[]) {
  console.log(`\n━━ ${title}\n`)
  const samples: Sample[] = []
  const sample = async () => {
    const answers: (Answer | undefined)[] = []
    for (const port of ports) answers.push(await ask(port))
    samples.push({ time: performance.now(), answers })
  }
  const idBefore = serviceId()
  await sample()
  const deployed = anneal(
    'deploy',
    'web',
    'template.yaml',
    '--yes',
    ...parameters.flatMap((parameter) => ['-p', parameter]),
  )
  while ((await Promise.race([deployed, sleep(3)])) === undefined) await sample()
  await sample()

  const served = (entry: Sample | undefined) => entry?.answers.findLast(Boolean)
  const failed = samples.filter((entry) => !served(entry)).length
  const outage = samples.reduce(
    (sum, entry, n) => sum + (served(entry) ? 0 : (samples[n + 1]?.time ?? entry.time) - entry.time),
    0,
  )
  const [before, after, idAfter] = [served(samples[0]), served(samples.at(-1)), serviceId()]
  console.log(`\nProbe: ${samples.length} requests, ${failed} failed, outage ${Math.round(outage)} ms`)
  console.log(`       pid ${before?.pid} → ${after?.pid}, physical id ${idBefore === idAfter ? 'kept' : 'new'}`)
  return {
    code: await deployed,
    samples,
    failed,
    after,
    keptPid: before?.pid === after?.pid,
    keptId: idBefore === idAfter,
  }
}

const [first = 0, second = 0, third = 0] = await freePorts(3)
// Ctrl-C reaches the running command too, and the clean-up below still has to happen.
process.on('SIGINT', () => {})
try {
  console.log('━━ Create\n')
  assert.equal(await anneal('deploy', 'web', 'template.yaml', '--yes', '-p', `Port=${first}`), 0)

  const reload = await update('No interruption: a new greeting', [first], ['Greeting=bonjour'])
  assert(
    reload.code === 0 && reload.keptPid && reload.failed === 0 && reload.after?.greeting === 'bonjour',
    'it should have reloaded while serving',
  )

  const restart = await update('Some interruption: a new release', [first], ['Release=v2'])
  assert(
    restart.code === 0 && restart.keptId && !restart.keptPid && restart.after?.release === 'v2',
    'it should have restarted under the same id',
  )

  const replace = await update('Replacement: a new port', [first, second], [`Port=${second}`])
  assert(
    replace.code === 0 && !replace.keptId && replace.failed === 0 && !replace.samples.at(-1)?.answers[0],
    'the new one should have served before the old one stopped',
  )
  console.log('       the new one was healthy before the old one stopped')

  const failure = await update('Failure: a release that cannot start', [second], ['Release=broken', `Port=${third}`])
  assert(
    failure.code === 1 && failure.keptId && failure.keptPid && failure.failed === 0,
    'the original should have served throughout',
  )
  console.log('       the original is still serving')
} finally {
  console.log('\n━━ Clean up\n')
  await anneal('delete', 'web', '--yes')
  rmSync(folder, { recursive: true })
}
assert.equal(await ask(second), undefined, 'the service should have stopped')
console.log('\nEvery check held.')
