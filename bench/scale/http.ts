import { setTimeout as sleep } from 'node:timers/promises'
import { cloudFormation, hot, type Subject, TOKEN } from './subject.ts'

function client(base: string) {
  const headers = { 'x-auth-token': TOKEN, authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' }
  return async (method: string, path: string, body?: object) => {
    const reply = await fetch(base + path, { method, headers, body: body && JSON.stringify(body) })
    const text = await reply.text()
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text.slice(0, 300)}`)
    return text ? JSON.parse(text) : undefined
  }
}

export async function timeHeat(subject: Subject): Promise<void> {
  const { timed, url } = subject
  const send = client(`${url}/v1/bench`)
  const body = (revision: string) => ({ template: hot(subject, revision) })
  let stack = '/stacks/heat'

  async function settled(begun: Promise<{ stack?: { id: string } } | undefined>, action: string): Promise<void> {
    const made = (await begun)?.stack
    if (made) stack += `/${made.id}`
    for (;;) {
      const status: string = (await send('GET', `${stack}?resolve_outputs=false`)).stack.stack_status
      if (status === `${action}_COMPLETE`) return
      if (!status.endsWith('_IN_PROGRESS')) throw new Error(`the stack ended in ${status}`)
      await sleep(5)
    }
  }

  await timed('validate', () => send('POST', '/validate', body('first')))
  await timed('preview a create', () => send('POST', '/stacks/preview', { stack_name: 'heat', ...body('first') }))
  await timed('create', () => settled(send('POST', '/stacks', { stack_name: 'heat', ...body('first') }), 'CREATE'))
  for (let n = 0; n < subject.updates; n++) await settled(send('PUT', stack, body(`past ${n}`)), 'UPDATE')
  await timed('preview an update', () => send('PUT', `${stack}/preview`, body('second')))
  await timed('update', () => settled(send('PUT', stack, body('second')), 'UPDATE'))
  await timed('patch', () => settled(send('PATCH', stack, {}), 'UPDATE'))
  await timed('list', () => send('GET', '/stacks'))
  await timed('show', () => send('GET', stack))
  const latest = 'limit=100&sort_dir=desc'
  const reads = ['template', 'environment', 'files', 'outputs', 'outputs/first', 'resources', 'resources/R1']
  for (const path of [...reads, 'resources/R1/metadata', `resources/R1/events?${latest}`, `events?${latest}`])
    await timed(path.replace(latest, 'latest'), () => send('GET', `${stack}/${path}`))
  await timed('check', () => settled(send('POST', `${stack}/actions`, { check: null }), 'CHECK'))
  await timed('mark unhealthy', () => send('PATCH', `${stack}/resources/R1`, { mark_unhealthy: true }))
  await timed('delete', () => settled(send('DELETE', stack), 'DELETE'))
}

/** The requests behind the console's views, on the stack that the library left. */
export async function timeConsole(subject: Subject): Promise<void> {
  const { timed, url } = subject
  const send = client(`${url}/console/api`)
  const edit = { stack: 'app', template: cloudFormation(subject, 'pasted') }
  await timed('stacks', () => send('GET', '/stacks'))
  await timed('stack', () => send('GET', '/stacks/app'))
  await timed('template', () => send('GET', '/stacks/app/versions/current'))
  await timed('drift', () => send('GET', '/stacks/app/drift'))
  await timed('parameters', () => send('POST', '/parameters', edit))
  const { id } = await timed('review', () => send('POST', '/plans', edit))
  const { operationId } = await timed('approve', () => send('POST', `/plans/${id}/approve`, {}))
  while ((await send('GET', '/stacks')).some(({ status }: { status: string }) => status.endsWith('_IN_PROGRESS')))
    await sleep(20)
  await timed('timeline', () => send('GET', `/stacks/app/operations/${operationId}`))
}
