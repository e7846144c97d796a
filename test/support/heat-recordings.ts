import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'

const FOLDER = resolve(process.env.ANNEAL_SHARED ?? '../shared', 'heat-recordings')
const COMPARED = ['http', 'status', 'events', 'resources', 'outputs', 'fields']

export const recordings = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.json'))
  .map((file) => ({
    name: file.slice(0, -5),
    path: join(FOLDER, file),
    ...JSON.parse(readFileSync(join(FOLDER, file), 'utf8')),
  }))

export async function replay({ endpoint, env }, args) {
  const { stdout, stderr } = await promisify(execFile)(
    'python3',
    [join(FOLDER, 'replay'), '--endpoint', endpoint, ...args],
    { env },
  ).catch((failure) => failure)
  return (stdout + stderr).trim()
}

/** Plays recordings against anneal and gives, by name, what each step saw there. */
export async function record(server, some, args) {
  const copies = some.map(({ name, path }) => server.write(`recordings/${name}.json`, readFileSync(path)))
  expect(await replay(server, [...copies, '--record', 'anneal', ...args])).toMatch(/ passed, 0 failed$/)
  return Object.fromEntries(
    some.map(({ name }) => [name, JSON.parse(server.read(`recordings/${name}.json`)).steps.map(({ saw }) => saw)]),
  )
}

/** What `replay --ignore preview` compares. */
export function compared({ steps }, saws) {
  return saws.map((saw, n) =>
    Object.fromEntries(COMPARED.filter((key) => !steps[n].unstable?.includes(key)).map((key) => [key, saw[key]])),
  )
}

function verdictOf(name, { resources, events }, before) {
  if (!resources[name]) return 'deleted'
  if (resources[name].id === 'changed') return 'replaced'
  if ((before[name]?.id ?? 'none') === 'none') return 'added'
  return events[name]?.includes('UPDATE_IN_PROGRESS') ? 'updated' : 'unchanged'
}

/** Where a preview said otherwise than then happened. An update that fails or is cut short may do less, never more. */
export function misjudged(saws) {
  let before = {}
  return saws.flatMap((saw, n) => {
    const [previous, { preview, status, resources }] = [before, saw]
    before = resources ?? before
    if (!preview || preview.http || !resources) return []
    const said = new Map(Object.entries(preview).flatMap(([verdict, names]) => names.map((name) => [name, verdict])))
    const names = new Set([...said.keys(), ...Object.keys({ ...previous, ...resources })])
    return [...names].flatMap((name) => {
      const done = verdictOf(name, saw, previous)
      const isRight =
        said.get(name) === done ||
        (status !== 'UPDATE_COMPLETE' && done !== 'replaced' && (done !== 'deleted' || !previous[name]))
      return isRight || name.includes('/')
        ? []
        : `step ${n + 1}: ${name} was ${done}, and the preview said ${said.get(name)}`
    })
  })
}
