import { vi } from 'vitest'
import { project } from '../support/project.ts'
import { AWS_ENV } from '../support/server.ts'

/** Starts `anneal console`, in a project of its own unless one is given. */
export async function openConsole(args = ['--target', 'sandbox'], scratch = project(AWS_ENV)) {
  const running = scratch.start(['console', ...args])
  const link = await vi.waitFor(
    () => /http\S+/.exec(running.stdout)?.[0] ?? Promise.reject(new Error(running.stderr)),
    {
      timeout: 30_000,
      interval: 20,
    },
  )
  const { origin, hash } = new URL(link)
  const token = hash.replace('#token=', '')
  const answers = []

  async function ask(path, body) {
    const response = await fetch(`${origin}/console/api/${path}`, {
      headers: { Authorization: `Bearer ${token}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    })
    answers.push(await response.text())
    return { status: response.status, body: JSON.parse(answers.at(-1)) }
  }
  const plan = (template, more = {}) =>
    ask('plans', {
      stack: 'app',
      template: typeof template === 'object' ? JSON.stringify({ Resources: template }) : template,
      ...more,
    })
  const ended = (operationId) =>
    vi.waitFor(
      async () => {
        const { body } = await ask(`stacks/app/operations/${operationId}`)
        return body.endedAt ? body : Promise.reject(new Error(JSON.stringify(body)))
      },
      { timeout: 30_000, interval: 30 },
    )
  async function deploy(template, more) {
    const { body } = await plan(template, more)
    if (!body.id) throw new Error(body.message)
    return ended((await ask(`plans/${body.id}/approve`, {})).body.operationId)
  }
  return { ...scratch, scratch, running, link, origin, token, answers, ask, plan, ended, deploy }
}

export function localConsole(...args) {
  const scratch = project(AWS_ENV)
  return openConsole(['--allow-local', scratch.folder, ...args], scratch)
}

export const file = (Path, Content, more) => ({ Type: 'Local::File', Properties: { Path, Content }, ...more })

/** `Test::Step` takes `Ms` to change, and fails to become a `Value` for as long as the file `broken-VALUE` exists. */
export function withSteps() {
  const scratch = project(AWS_ENV)
  const library = new URL('../../dist/index.js', import.meta.url).href
  const plugin = scratch.write(
    'step.mjs',
    `import { existsSync, rmSync, writeFileSync } from 'node:fs'
    import { setTimeout as sleep } from 'node:timers/promises'
    import { defineResource, done, integer, text } from '${library}'
    async function become({ logicalId, props }) {
      await sleep(props.Ms ?? 0)
      if (existsSync('broken-' + props.Value)) throw new Error('cannot become ' + props.Value)
      writeFileSync(logicalId, props.Value)
      return done({ physicalId: logicalId })
    }
    export default defineResource({
      type: 'Test::Step',
      stateful: true,
      properties: { Value: text({ change: 'some-interruption' }), Ms: integer({ change: 'no-interruption' }) },
      create: become,
      update: become,
      find: () => undefined,
      read: ({ props }) => ({ props }),
      delete: ({ physicalId }) => (rmSync(physicalId), done()),
    })`,
  )
  return openConsole(['--plugin', plugin], scratch)
}

export const step = (Value, Ms = 0, DependsOn = []) => ({ Type: 'Test::Step', Properties: { Value, Ms }, DependsOn })
