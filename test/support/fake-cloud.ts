import { defineResource, done, list, text, wait } from '../../src/index.ts'

/**
 * A cloud in memory. It refuses to delete what is in use, and notes each such breach.
 * `fault(call, handler)` may answer 'before', 'half' or 'after': where in the call it fails.
 */
export function fakeCloud() {
  const cloud = {
    objects: new Map(),
    calls: [],
    breaches: [],
    fault: () => undefined,
    pause: async () => {},
    dependsOn: new Map(),
  }
  const tokens = new Map()
  const linksOf = (props) => [...(props.Links ?? []), ...(props.Parent ? [props.Parent] : [])]

  async function begin(handler, call) {
    cloud.calls.push({ handler, logicalId: call.logicalId, physicalId: call.physicalId, repeated: call.repeated })
    await cloud.pause(call, handler)
    const fault = cloud.fault(call, handler)
    if (fault === 'before') throw new Error(`${handler} was refused`)
    const dangling = handler === 'delete' ? undefined : linksOf(call.props).find((id) => !cloud.objects.has(id))
    if (dangling) cloud.breaches.push(`${call.logicalId} was pointed at ${dangling}, which does not exist`)
    return fault
  }

  const handlers = {
    async create(call) {
      const fault = await begin('create', call)
      if (!tokens.has(call.token)) {
        tokens.set(call.token, `${call.logicalId}#${tokens.size}`)
        cloud.objects.set(tokens.get(call.token), call.props)
      }
      const physicalId = tokens.get(call.token)
      if (fault === 'half') throw new Error('the reply was lost')
      if (!call.resume && (fault || call.props.Hard)) return wait(0, { physicalId, resume: 'made' })
      if (fault) throw new Error('it never became ready')
      return done({ physicalId, attributes: { Echo: call.props.Soft ?? '' } })
    },
    find: (call) => tokens.get(call.token),
    read: ({ physicalId }) => cloud.objects.has(physicalId) && { props: cloud.objects.get(physicalId) },
    async delete(call) {
      await begin('delete', call)
      const { physicalId } = call
      for (const [id, props] of cloud.objects.has(physicalId) ? cloud.objects : []) {
        if (!linksOf(props).includes(physicalId) && !cloud.dependsOn.get(id)?.includes(physicalId)) continue
        cloud.breaches.push(`${physicalId} was deleted while ${id} used it`)
        throw new Error(`${physicalId} is in use`)
      }
      cloud.objects.delete(physicalId)
      return done()
    },
  }

  async function update(call) {
    const fault = await begin('update', call)
    const live = cloud.objects.get(call.physicalId)
    if (!live) cloud.breaches.push(`${call.physicalId} was updated after it was deleted`)
    // Like a real handler, it sends only what changed.
    const sent = [...call.changed].slice(0, fault === 'half' ? 1 : undefined)
    const next = Object.entries({ ...live, ...Object.fromEntries(sent.map((key) => [key, call.props[key]])) })
    cloud.objects.set(call.physicalId, Object.fromEntries(next.filter(([, value]) => value !== undefined)))
    if (fault) throw new Error('the update failed on the way')
    return done({ attributes: { Echo: call.props.Soft ?? '' } })
  }

  const properties = {
    Soft: text({ change: 'no-interruption' }),
    Links: list(text(), { change: 'no-interruption' }),
    Hard: text({ change: 'some-interruption' }),
    Key: text({ change: 'replacement' }),
    Parent: text({ change: 'replacement' }),
  }
  const common = { properties, attributes: { Echo: { from: ['Soft'] } }, ...handlers }
  cloud.types = [
    defineResource({ type: 'Fake::Thing', ...common, update }),
    defineResource({ type: 'Fake::Fixed', ...common }),
    defineResource({ type: 'Fake::Data', ...common, update, stateful: true }),
    defineResource({ type: 'Fake::Single', ...common, update, deleteFirst: true }),
  ]
  return cloud
}
