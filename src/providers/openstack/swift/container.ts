import type { JsonMap } from '../../../model/value.ts'
import { boolean, defineResource, dictionary, namedBy, type PropsOf, text } from '../../../resource/define.ts'
import { type Call, done, type Handlers, wait } from '../../../resource/handlers.ts'
import { type Cloud, cloudOf, segment } from '../client/cloud.ts'
import { unless } from '../client/faults.ts'
import { defaultName, givenName } from '../shared/marks.ts'
import { poll, stageOf } from '../shared/steps.ts'
import { FIXED, IN_PLACE } from '../shared/tables.ts'

const META = 'x-container-meta-'
const MARK = `${META}anneal-instance`
const PURGE_BATCH = 100
const NEWEST = { 'x-newest': 'true' }

const isOneLine = (value: string) => (/\p{Cc}/u.test(value) ? 'must not hold control characters' : undefined)

const properties = {
  name: text({
    check: (name) =>
      /^(?!\.\.?$)[^/]+$/.test(name) && Buffer.byteLength(name) <= 256
        ? undefined
        : 'must be 1 to 256 bytes with no slash, and not . or ..',
  }),
  'X-Container-Read': text({ ...IN_PLACE, check: isOneLine }),
  'X-Container-Write': text({ ...IN_PLACE, check: isOneLine }),
  'X-Container-Meta': dictionary(text({ check: isOneLine }), {
    ...IN_PLACE,
    default: {},
    check: (meta) =>
      Object.keys(meta).every((key) => /^[\w.%-]+$/.test(key) && headerOf(key) !== MARK)
        ? undefined
        : 'must have keys of letters, digits and . _ % -, other than anneal-instance',
  }),
  PurgeOnDelete: boolean({ ...IN_PLACE, default: false }),
}

export type ContainerProps = PropsOf<typeof properties>
type Headers = Record<string, string>

function headerOf(key: string): string {
  return META + key.toLowerCase()
}

/** An empty value removes a header. Node writes headers as Latin-1, and Swift reads them as UTF-8. */
function headersOf(props: ContainerProps, earlier: readonly ContainerProps[] = []): Headers {
  const entries = [
    ...earlier.flatMap((state) => Object.keys(state['X-Container-Meta']).map((key) => [headerOf(key), ''] as const)),
    ...Object.entries(props['X-Container-Meta']).map(([key, value]) => [headerOf(key), value] as const),
    ['x-container-read', props['X-Container-Read'] ?? ''],
    ['x-container-write', props['X-Container-Write'] ?? ''],
  ] as const
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value).toString('latin1')]))
}

async function head(cloud: Cloud, name: string): Promise<Headers | undefined> {
  const reply = await unless([404], cloud.send('Swift', 'HEAD', `/${segment(name)}`, undefined, NEWEST))
  const decode = (value: unknown) => Buffer.from(String(value), 'latin1').toString()
  return reply && Object.fromEntries(Object.entries(reply.headers).map(([key, value]) => [key, decode(value)]))
}

/** The memory holds the mark that an imported container came with, or empty text. */
function isOwn(call: Call<unknown>, live: Headers | undefined): live is Headers {
  return live !== undefined && (live[MARK] ?? '') === (call.memory ?? call.instanceId)
}

async function attributesOf(cloud: Cloud, name: string, live: Headers = {}): Promise<JsonMap> {
  const root = await cloud.endpoint('Swift')
  return {
    DomainName: new URL(root).hostname,
    RootURL: root,
    WebsiteURL: `${root}/${segment(name)}`,
    ObjectCount: live['x-container-object-count'] ?? '0',
    BytesUsed: live['x-container-bytes-used'] ?? '0',
  }
}

const nameOf = (call: Call<ContainerProps>) => call.props.name ?? defaultName(call)

/** Swift drops the spaces in an access list. */
function accessList(live: string | undefined, given: string | undefined): string | undefined {
  return live === given?.replaceAll(' ', '') ? given : live
}

export const handlers = {
  async create(call) {
    const cloud = cloudOf(call)
    const name = nameOf(call)
    // A PUT would take over a container that exists.
    const live = await head(cloud, name)
    if (live && !isOwn(call, live)) throw cloud.failure(`Container "${name}" already exists`)
    await cloud.send('Swift', 'PUT', `/${segment(name)}`, undefined, {
      ...headersOf(call.props),
      [MARK]: call.instanceId,
    })
    return done({ physicalId: name, attributes: await attributesOf(cloud, name) })
  },

  async update(call) {
    const cloud = cloudOf(call)
    const live = await head(cloud, call.physicalId)
    if (!isOwn(call, live)) throw cloud.failure(`Container "${call.physicalId}" is gone, or is no longer the stack's`)
    const headers = headersOf(
      call.props,
      call.earlier.map(({ props }) => props),
    )
    await cloud.send('Swift', 'POST', `/${segment(call.physicalId)}`, undefined, headers)
    return done({ attributes: await attributesOf(cloud, call.physicalId, live) })
  },

  async read(call) {
    const cloud = cloudOf(call)
    const live = await head(cloud, call.physicalId)
    if (!live) return undefined
    const given = Object.entries(call.props['X-Container-Meta'])
    const spellings = new Map(given.map(([key]) => [headerOf(key), key]))
    const meta = Object.entries(live)
      .filter(([header]) => header.startsWith(META) && header !== MARK)
      .map(([header, value]) => [spellings.get(header) ?? header.slice(META.length), value])
    const props = {
      name: givenName(call, call.physicalId),
      'X-Container-Read': accessList(live['x-container-read'], call.props['X-Container-Read']),
      'X-Container-Write': accessList(live['x-container-write'], call.props['X-Container-Write']),
      // Swift does not store an empty value.
      'X-Container-Meta': Object.fromEntries([...given.filter(([, value]) => value === ''), ...meta]) as Headers,
    }
    return { props, attributes: await attributesOf(cloud, call.physicalId, live), memory: live[MARK] ?? '' }
  },

  find: async (call) => (isOwn(call, await head(cloudOf(call), nameOf(call))) ? nameOf(call) : undefined),

  async delete(call) {
    const cloud = cloudOf(call)
    const path = `/${segment(call.physicalId)}`
    if (!isOwn(call, await head(cloud, call.physicalId))) return done()
    // A listing may go on showing objects that are gone, so the purge moves past them by a marker.
    const { after } = stageOf(call)
    const query = `format=json&limit=${PURGE_BATCH}&marker=${encodeURIComponent(after ?? '')}`
    const objects = (await cloud.json<{ name: string }[] | null>('Swift', 'GET', `${path}?${query}`)) ?? []
    const method = call.props.PurgeOnDelete ? 'DELETE' : 'HEAD'
    const found = await Promise.all(
      objects.map(({ name }) =>
        unless(
          [404],
          cloud.send(
            'Swift',
            method,
            `${path}/${segment(name)}${method === 'HEAD' ? '?symlink=get' : ''}`,
            undefined,
            NEWEST,
          ),
        ),
      ),
    )
    if (method === 'HEAD' && found.some(Boolean)) throw cloud.failure(`Container "${call.physicalId}" is not empty`)
    if (objects.length > 0) return wait(0, { resume: { after: objects.at(-1)?.name } })
    // Its replicas may not all know yet that it is empty.
    if (await unless([404, 409], cloud.send('Swift', 'DELETE', path))) return done()
    if (after) return poll(call, { after: '' })
    throw cloud.failure(`Container "${call.physicalId}" is not empty`, { retry: true })
  },
} satisfies Handlers<ContainerProps>

export default defineResource({
  type: 'OS::Swift::Container',
  properties,
  attributes: { DomainName: FIXED, RootURL: FIXED, WebsiteURL: FIXED, ObjectCount: {}, BytesUsed: {} },
  id: { from: ['name'], predict: (props) => props.name },
  name: namedBy('name'),
  stateful: true,
  ...handlers,
})
