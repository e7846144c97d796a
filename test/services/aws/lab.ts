import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { afterAll, afterEach } from 'vitest'
import { awsTarget } from '../../../src/providers/aws/target.ts'
import { pointAt, stackAt } from '../../aws/environment.ts'
import { subject } from '../../support/handlers.ts'

const motoPort = Number(process.env.LAB_PORT ?? 5500) + 1
const moto = `http://127.0.0.1:${motoPort}`

await fetch(`${moto}/moto-api/`).catch(() => {
  throw new Error(`No AWS lab answers at ${moto}. Run .ci/suites/aws, or start one with labs/aws/lab up.`)
})

// Each test file has a proxy of its own, so that its faults and its log are not another file's.
const script = new URL('../../../labs/aws/latency-proxy.mjs', import.meta.url).pathname
const proxy = spawn(
  process.execPath,
  [script, '--port', '0', '--target-port', `${motoPort}`, '--delay-ms', '0', '--log-bodies'],
  {
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  },
)
afterAll(() => proxy.kill())

export const endpoint = `http://${/127\.0\.0\.1:\d+/.exec(await once(proxy.stdout, 'data'))[0]}`
pointAt(endpoint)

export const stack = stackAt(endpoint)
export const target = awsTarget()

async function control(method, path, body) {
  return (await fetch(`${endpoint}/_lab/${path}`, { method, body: body && JSON.stringify(body) })).json()
}

export const inject = (fault) => control('POST', 'faults', fault)
export const log = () => control('GET', 'log')
export const faults = () => control('GET', 'faults')
export const clearFaults = () => control('DELETE', 'faults')
afterEach(clearFaults)

/** The requests that some work makes, in order, each with its `call` (`service:Action`) and `body`. */
export async function requestsOf(work) {
  await control('POST', 'reset')
  await work()
  return log()
}

export const callsOf = async (work) => (await requestsOf(work)).map(({ call }) => call)

/** Answers a call in the emulator's place, with a JSON value or with text. */
export const answer = (match, body, status = 200) =>
  inject({
    mode: 'reply',
    ...match,
    status,
    headers: { 'content-type': 'application/json', ...(body.__type && { 'x-amzn-errortype': body.__type }) },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })

/** A client that goes straight to the emulator, to set things up and to check on them. */
export const outside = (Client) => new Client({ endpoint: moto, forcePathStyle: true })

export const resource = async (type) => subject(await target.type(type), stack)

/** Creates a resource and gives its `Ref` and attributes. */
export async function made(type, props) {
  const one = await resource(type)
  await one.create(props)
  return { ref: one.state.physicalId, ...one.state.attributes }
}
