import { setTimeout as sleep } from 'node:timers/promises'
import { vi } from 'vitest'
import { project } from './project.ts'

export const TOKEN = 'test-token'

/** Keeps a server away from whatever cloud this machine's settings name. */
export const NO_CLOUD = { OS_AUTH_URL: '', OS_CLOUD: '', ANNEAL_TOKEN: TOKEN }

export const hot = (resources, more = {}) => ({ heat_template_version: '2021-04-16', resources, ...more })
export const heat = (type, properties = {}, more = {}) => ({ type: `OS::Heat::${type}`, properties, ...more })
export const thing = (value, properties = {}, more = {}) => heat('TestResource', { value, ...properties }, more)

/** A client of one project's Heat API, with shorthands for the stack `app`. */
export function heatClient(endpoint, token = TOKEN) {
  async function send(method, path, body) {
    const reply = await fetch(endpoint + path, {
      method,
      headers: { 'x-auth-token': token },
      body: body && JSON.stringify(body),
    })
    const text = await reply.text()
    return { status: reply.status, text, ...(text && JSON.parse(text)) }
  }
  async function taken(...request) {
    const answer = await send(...request)
    if (answer.status >= 300) throw new Error(answer.error.message)
    return answer
  }
  async function settled(name = 'app') {
    for (;;) {
      const { stack } = await taken('GET', `/stacks/${name}`)
      const outputs = Object.fromEntries(stack.outputs.map((output) => [output.output_key, output.output_value]))
      if (!stack.stack_status.endsWith('_IN_PROGRESS')) return { ...stack, outputs }
      await sleep(10)
    }
  }
  const startCreate = (template, more) => taken('POST', '/stacks', { stack_name: 'app', template, ...more })
  const startUpdate = (template, more) => taken('PUT', '/stacks/app', { template, ...more })
  return {
    endpoint,
    send,
    taken,
    settled,
    startCreate,
    startUpdate,
    create: (template, more) => startCreate(template, more).then(() => settled(more?.stack_name)),
    update: (template, more) => startUpdate(template, more).then(() => settled()),
    events: async (query = '') => (await taken('GET', `/stacks/app/events?${query}`)).events,
    resources: async (query = '') => (await taken('GET', `/stacks/app/resources?${query}`)).resources,
  }
}

export async function serveHeat(scratch = project(NO_CLOUD), projectId = 'anneal', token = TOKEN) {
  const running = scratch.start(['serve', '--port', '0'])
  const url = await vi.waitFor(
    () => /https?:\/\/\S+/.exec(running.stdout)?.[0] ?? Promise.reject(new Error(running.stderr)),
    { timeout: 60_000, interval: 20 },
  )
  return { ...scratch, scratch, running, url, ...heatClient(`${url}/v1/${projectId}`, token) }
}
