import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { CLI, scratchFolder, timeNode } from '../harness.ts'
import { cloudFormation, type Subject } from './subject.ts'

function written(subject: Subject, revision: string): string {
  const path = join(scratchFolder(), 'template.json')
  writeFileSync(path, cloudFormation(subject, revision))
  return path
}

/** Leaves the stack `app`, with its history, for the console and the command line. */
export async function timeLibrary(subject: Subject): Promise<void> {
  const { timed, state } = subject
  const { Anneal }: typeof import('../../src/index.ts') = await import(pathToFileURL('dist/index.js').href)
  const anneal = await Anneal.open({ state })
  const request = (revision: string) =>
    ({ stack: 'app', template: written(subject, revision), target: 'sandbox' }) as const
  try {
    await timed('deploy', async () => (await anneal.deploy(request('first'))).result)
    for (let n = 0; n < subject.updates; n++) await (await anneal.deploy(request(`past ${n}`))).result
    const plan = await timed('plan', () => anneal.plan(request('second')))
    await timed('apply', async () => (await anneal.apply(plan)).result)
    await timed('status', () => anneal.status('app'))
    await timed('outputs', () => anneal.outputs('app'))
    await timed('drift', () => anneal.drift('app'))
  } finally {
    await anneal.close()
  }
}

export async function timeCommands(subject: Subject): Promise<void> {
  const [before, after] = [written(subject, 'pasted'), written(subject, 'last')]
  const commands = {
    'plan --from': ['plan', after, '--from', before],
    'plan --stack': ['plan', after, '--stack', 'app'],
    rehearse: ['rehearse', after, '--stack', 'app'],
    deploy: ['deploy', 'app', after, '--yes'],
    'deploy, no change': ['deploy', 'app', after, '--yes'],
    list: ['list'],
    exports: ['exports'],
    ...Object.fromEntries(
      ['status', 'outputs', 'drift', 'protect', 'events', 'history', 'audit'].map((name) => [name, [name, 'app']]),
    ),
    'state export': ['state', 'export', join(scratchFolder(), 'backup')],
    delete: ['delete', 'app', '--yes'],
  }
  for (const [name, args] of Object.entries(commands))
    await subject.timed(name, () => timeNode([CLI, ...args], { env: { ANNEAL_STATE: subject.state } }))
}
