import { fakeCloud } from './fake-cloud.ts'
import { collect, project } from './project.ts'

export const thing = (Properties = {}, more = {}) => ({ Type: 'Fake::Thing', Properties, ...more })
export const data = (Properties = {}, more = {}) => ({ Type: 'Fake::Data', Properties, ...more })
export const ref = (name) => ({ Ref: name })

/** The library on a fake cloud, with shorthands for one stack. */
export async function story(plugins = [], options = {}) {
  const [scratch, cloud] = [project(), fakeCloud()]
  const anneal = await scratch.open({ plugins: [...cloud.types, ...plugins], ...options })
  const request = (template, more) => {
    const whole = typeof template === 'string' || template.Resources ? template : { Resources: template }
    const text = typeof whole === 'string' ? whole : JSON.stringify(whole, null, 2)
    return { stack: 'app', template: { text, file: 'app.yaml', folder: scratch.folder }, ...more }
  }
  const ending = async (operation) => ({ events: await collect(operation), ...(await operation.result) })
  return {
    ...scratch,
    anneal,
    cloud,
    request,
    ending,
    plan: (template, more) => anneal.plan(request(template, more)),
    async deploy(template, more) {
      cloud.calls.length = 0
      return ending(await anneal.deploy(request(template, more)))
    },
    ids: () => [...cloud.objects.keys()],
    called: () => cloud.calls.map(({ handler, logicalId }) => `${handler} ${logicalId}`),
    /** Makes the calls on a logical id fail: going forward, or with `back` in the rollback too. */
    breakResource(logicalId, { back = false, where = 'before', handlers = ['create', 'update'] } = {}) {
      cloud.fault = (call, handler) =>
        call.logicalId === logicalId && handlers.includes(handler) && (back || !call.rollingBack) ? where : undefined
    },
  }
}

export const statusesOf = ({ events }, path) =>
  events.filter((event) => event.path === path).map(({ status }) => status)
