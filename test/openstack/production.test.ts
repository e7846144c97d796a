import { expect, test } from 'vitest'
import { cloudOf } from '../../src/providers/openstack/client/cloud.ts'
import { networks } from '../../src/providers/openstack/client/collections.ts'
import { conform } from '../../src/resource/conform.ts'
import { fakeCloud, inTurn, PROJECT, resourceOf, stack, target } from './fake-cloud.ts'

// What production clouds do and the lab does not.

const NETWORKS = '/neutron/v2.0/networks'
const SERVER = '/nova/v2.1/servers/web'
const PORT = '00000000-0000-0000-0000-000000000001'
const writes = ({ requests }) => requests.filter((route) => !/^(GET|HEAD) |auth/.test(route))
const serverIn = (status, task = null) => [200, { server: { id: 'web', status, 'OS-EXT-STS:task_state': task } }]
const volumeIn = (status, id = 'data') => [200, { volume: { id, status, metadata: {} } }]

test.for([
  ['Nova', 'compute', '', '/v2.1'],
  ['Nova', 'compute', '/compute/v2.1/', '/compute/v2.1'],
  ['Nova', 'compute', `/v2/${PROJECT}`, `/v2.1/${PROJECT}`],
  ['Cinder', 'block-storage', '/volume', `/volume/v3/${PROJECT}`],
  ['Cinder', 'volumev3', `/v3/${PROJECT}`, `/v3/${PROJECT}`],
  ['Cinder', 'volume', `/v1/${PROJECT}`, `/v3/${PROJECT}`],
  ['Neutron', 'network', '/v2.0/', '/v2.0'],
  ['Glance', 'image', '/image/v1', '/image/v2'],
  ['Swift', 'object-store', `/swift/v1/AUTH_${PROJECT}`, `/swift/v1/AUTH_${PROJECT}`],
])('%s, as %s at "%s", is called at %s', async ([service, type, given, used]) => {
  const { url } = await fakeCloud({}, { paths: { [type]: given } })
  expect(await cloudOf({ stack }).endpoint(service)).toBe(url + used)
})

test('a rate limit is waited out for as long as it asks', async () => {
  const times = []
  const answer = inTurn([429, {}, { 'retry-after': '1' }], [201, { network: { id: 'net' } }])
  await fakeCloud({ [`POST ${NETWORKS}`]: () => times.push(performance.now()) && answer() })
  expect(await cloudOf({ stack }).create(networks, {})).toEqual({ id: 'net' })
  expect(times[1] - times[0]).toBeGreaterThan(990)
})

test('a write that met a 503 is not sent again blindly', async () => {
  const cloud = await fakeCloud({ [`POST ${NETWORKS}`]: () => [503, {}, { 'retry-after': '0' }] })
  await expect(cloudOf({ stack }).create(networks, {})).rejects.toMatchObject({ retry: true, untouched: false })
  expect(writes(cloud)).toHaveLength(1)
})

test('a listing goes on when the item that it had come to is deleted', async () => {
  let ids = ['a', 'b', 'c', 'd']
  await fakeCloud({
    [`GET ${NETWORKS}`]({ query }) {
      const marker = query.get('marker')
      if (marker === 'b') ids = ['a', 'c', 'd']
      if (marker && !ids.includes(marker)) return [404]
      const id = ids[ids.indexOf(marker) + 1]
      return [200, { networks: id ? [{ id }] : [], networks_links: id ? [{ rel: 'next', href: `?marker=${id}` }] : [] }]
    },
  })
  expect((await cloudOf({ stack }).list(networks)).map(({ id }) => id)).toEqual(['a', 'c', 'd'])
})

test.for([
  ['OS::Neutron::Net', { [`GET ${NETWORKS}`]: { networks: [{ id: 'theirs', description: '' }] } }],
  ['OS::Cinder::Volume', { 'GET /cinder/volumes/detail': { volumes: [{ id: 'theirs', metadata: {} }] } }],
  [
    'OS::Nova::Server',
    {
      'GET /nova/v2.1/servers/detail': { servers: [{ id: 'theirs', tags: [] }] },
      'GET /neutron/v2.0/ports': { ports: [{ id: 'theirs', description: '' }] },
    },
  ],
])("%s takes nobody else's object for its own where a filter is ignored", async ([type, lists]) => {
  await fakeCloud(Object.fromEntries(Object.entries(lists).map(([route, body]) => [route, () => [200, body]])))
  expect(await (await resourceOf(type)).find()).toBeUndefined()
})

test.for(['ACTIVE', 'ERROR'])('a network that is built after the answer is followed to %s', async (status) => {
  let network
  const cloud = await fakeCloud({
    [`POST ${NETWORKS}`]({ body }) {
      network = { ...body.network, id: 'net', status }
      return [201, { network: { ...network, status: 'BUILD' } }]
    },
    [`GET ${NETWORKS}`]: () => [200, { networks: [network] }],
  })
  const creating = (await resourceOf('OS::Neutron::Net')).create({})
  if (status === 'ERROR')
    await expect(creating).rejects.toMatchObject({ message: expect.stringMatching(/ERROR/), untouched: false })
  else expect((await creating).attributes.status).toBe('ACTIVE')
  expect(writes(cloud)).toHaveLength(1)
})

test('a server that is only soft-deleted is deleted for good', async () => {
  const cloud = await fakeCloud({
    [`GET ${SERVER}`]: () => (writes(cloud).length === 0 ? serverIn('SOFT_DELETED') : [404]),
    [`POST ${SERVER}/action`]: ({ body }) => ['forceDelete' in body ? 202 : 400],
    'GET /neutron/v2.0/ports': () => [200, { ports: [] }],
  })
  expect((await (await resourceOf('OS::Nova::Server', { physicalId: 'web' })).delete()).note).toBeUndefined()
  expect(writes(cloud)).toEqual([`POST ${SERVER}/action`])
})

test('where a delete may not be forced, a soft-deleted server counts as gone', async () => {
  const cloud = await fakeCloud({
    [`GET ${SERVER}`]: inTurn(serverIn('ACTIVE'), serverIn('ACTIVE', 'soft-deleting'), serverIn('SOFT_DELETED')),
    [`POST ${SERVER}/action`]: () => [403],
    [`DELETE ${SERVER}`]: () => [204],
    'GET /neutron/v2.0/ports': () => [200, { ports: [] }],
  })
  expect((await (await resourceOf('OS::Nova::Server', { physicalId: 'web' })).delete()).note).toMatch(/soft-deleted/)
  expect(writes(cloud)).toEqual([`POST ${SERVER}/action`, `DELETE ${SERVER}`])
})

test('a delete that Nova drops is sent again, and ends only at 404', async () => {
  const cloud = await fakeCloud({
    [`GET ${SERVER}`]: inTurn(serverIn('ACTIVE'), serverIn('ACTIVE'), serverIn('DELETED'), [404]),
    [`POST ${SERVER}/action`]: () => [202],
    'GET /neutron/v2.0/ports': () => [200, { ports: [] }],
  })
  await (await resourceOf('OS::Nova::Server', { physicalId: 'web' })).delete()
  expect(writes(cloud)).toHaveLength(2)
  expect(cloud.requests.filter((route) => route === `GET ${SERVER}`)).toHaveLength(4)
})

test("a group's delete ends only once Nova lists none of its servers", async () => {
  const group = await resourceOf('AWS::AutoScaling::AutoScalingGroup', { physicalId: 'group' })
  const listed = [
    200,
    { servers: [{ id: 'web', status: 'DELETED', tags: [`anneal:group=${group.state.instanceId}`] }] },
  ]
  const cloud = await fakeCloud({
    'GET /nova/v2.1/servers/detail': inTurn(listed, [200, { servers: [] }]),
    'GET /neutron/v2.0/ports': () => [200, { ports: [] }],
  })
  await group.delete()
  expect(cloud.requests.filter((route) => route.includes('/servers'))).toHaveLength(2)
})

test.for([2, Infinity])('an interface that a guest gives up at request %d', async (needed) => {
  const port = () => ({ id: PORT, description: 'theirs', device_id: writes(cloud).length < needed ? 'web' : '' })
  const cloud = await fakeCloud({
    [`GET ${SERVER}`]: () => serverIn('ACTIVE'),
    [`DELETE ${SERVER}/os-interface/${PORT}`]: () => [202],
    [`GET ${SERVER}/os-instance-actions`]: () => [
      200,
      { instanceActions: [{ action: 'detach_interface', message: 'Error' }] },
    ],
    'GET /neutron/v2.0/ports': () => [200, { ports: [port()] }],
    [`GET /neutron/v2.0/ports/${PORT}`]: () => [200, { port: port() }],
  })
  const { props } = conform(await target.type('OS::Nova::Server'), { flavor: 'small', networks: [{ port: PORT }] })
  const releasing = (await resourceOf('OS::Nova::Server', { physicalId: 'web', props })).run('release', {
    successor: props,
  })
  if (needed === Infinity) await expect(releasing).rejects.toThrow(/could not detach/)
  else await releasing
  expect(writes(cloud)).toHaveLength(Math.min(needed, 4))
})

test('a volume that waits for a transfer fails its delete, and can still be renamed', async () => {
  const cloud = await fakeCloud({
    'GET /cinder/volumes/data': () => volumeIn('awaiting-transfer'),
    'PUT /cinder/volumes/data': () => volumeIn('awaiting-transfer'),
  })
  const volume = await resourceOf('OS::Cinder::Volume', { physicalId: 'data', props: { size: 1, metadata: {} } })
  await expect(volume.delete()).rejects.toThrow(/awaiting-transfer/)
  await volume.update({ size: 1, name: 'renamed' })
  expect(writes(cloud)).toEqual(['PUT /cinder/volumes/data'])
})

test.for(['available', 'error'])(
  'a volume in status %s stays when its copy fails, and the copy goes',
  async (status) => {
    const cloud = await fakeCloud({
      'GET /cinder/volumes/data': () => volumeIn(status),
      'GET /cinder/snapshots/detail': () => [200, { snapshots: [] }],
      'POST /cinder/volumes': () => volumeIn('creating', 'copy'),
      'GET /cinder/volumes/copy': () => volumeIn('error', 'copy'),
    })
    const volume = await resourceOf('OS::Cinder::Volume', { physicalId: 'data', attributes: { size: '1' } })
    await expect(volume.delete({ snapshot: true })).rejects.toThrow(/could not create/)
    expect(writes(cloud)).toEqual(['POST /cinder/volumes', 'DELETE /cinder/volumes/copy'])
  },
)

test.for([true, false])(
  'a listing of objects that are gone does not stop a delete (purge: %s)',
  async (PurgeOnDelete) => {
    const container = await resourceOf('OS::Swift::Container', { physicalId: 'box', props: { PurgeOnDelete } })
    const ghosts = Array.from({ length: 120 }, (_, n) => `a${1000 + n}`)
    let names = PurgeOnDelete ? [...ghosts, 'real'] : ghosts
    const refusals = inTurn([409], [204])
    const cloud = await fakeCloud({
      'HEAD /swift/box': () => [204, undefined, { 'x-container-meta-anneal-instance': container.state.instanceId }],
      'GET /swift/box': ({ query }) => [
        200,
        names
          .filter((name) => name > query.get('marker'))
          .slice(0, query.get('limit'))
          .map((name) => ({ name })),
      ],
      'DELETE /swift/box/real': () => [204],
      'DELETE /swift/box'() {
        names = []
        return refusals()
      },
    })
    await container.delete()
    expect(writes(cloud).includes('DELETE /swift/box/real')).toBe(PurgeOnDelete)
    expect(writes(cloud).filter((route) => route === 'DELETE /swift/box')).toHaveLength(2)
  },
)
