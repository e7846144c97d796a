import { expect, test } from 'vitest'
import { conform } from '../../../src/resource/conform.ts'
import { admin, cinder, eventually, imageId, neutron, nova, SERVER, SLOW, target, unique, workshop } from './lab.ts'

const type = await target.type('OS::Nova::Server')
const full = (props) => conform(type, { ...SERVER, ...props }).props
const actions = async (id) => (await nova(`/servers/${id}/os-instance-actions`)).map(({ action }) => action).reverse()
const reaches = (id, status) => eventually(() => nova(`/servers/${id}`), { status, 'OS-EXT-STS:task_state': null })

/** The update back to the server's first properties, after one to `attempted` failed somewhere along the way. */
function rollBack(server, attempted) {
  const earlier = [server.state.props, full(attempted)].map((props) => ({ props, tags: {} }))
  return server.run('update', {
    rollingBack: true,
    earlier,
    previous: full(attempted),
    changed: new Set(Object.keys(attempted)),
  })
}

test.concurrent('a resize left at VERIFY_RESIZE is reverted by a rollback', SLOW, async (context) => {
  const server = await workshop(context).server()
  await nova(`/servers/${server.id}/action`, 'POST', { resize: { flavorRef: '2' } })
  await reaches(server.id, 'VERIFY_RESIZE')
  await rollBack(server, { flavor: 'medium', image: 'image-b', user_data: 'new', user_data_update_policy: 'REBUILD' })
  expect(await nova(`/servers/${server.id}`)).toMatchObject({ status: 'ACTIVE', flavor: { original_name: 'small' } })
  // The failed update never got to its rebuild, so the disk is not rewritten.
  expect(await actions(server.id)).toEqual(['create', 'resize', 'revertResize'])
})

test.concurrent('a new image and flavor at once can be taken back', SLOW, async (context) => {
  const server = await workshop(context).server()
  await server.update({ ...SERVER, flavor: 'medium', image: 'image-b' })
  expect(await actions(server.id)).toEqual(['create', 'rebuild', 'resize', 'confirmResize'])
  await server.update(SERVER, { rollingBack: true })
  expect(await nova(`/servers/${server.id}`)).toMatchObject({
    status: 'ACTIVE',
    flavor: { original_name: 'small' },
    image: { id: await imageId('image-a') },
  })
})

test.concurrent('a root disk that cannot shrink fails an update, and is noted by a rollback', SLOW, async (context) => {
  const server = await workshop(context).server({ flavor: 'medium' })
  await expect(server.update(SERVER)).rejects.toMatchObject({
    message: expect.stringMatching(/disk is smaller/),
    untouched: true,
  })
  expect((await server.update(SERVER, { rollingBack: true })).note).toMatch(/keeps flavor medium/)
  expect((await server.read()).props.flavor).toBe('medium')
})

test.concurrent('a resize that no host can take fails, and the server runs on', SLOW, async (context) => {
  const flavor = await admin.nova('/flavors', 'POST', {
    flavor: { name: unique('vast'), vcpus: 100_000, ram: 256, disk: 1 },
  })
  const server = await workshop(context).server()
  await expect(server.update({ ...SERVER, flavor: flavor.name })).rejects.toThrow(/could not resize/)
  await rollBack(server, { flavor: flavor.name })
  expect(await nova(`/servers/${server.id}`)).toMatchObject({ status: 'ACTIVE', flavor: { original_name: 'small' } })
})

test.concurrent(
  'under REPLACE the same flavor by id changes nothing, and IGNORE leaves user data',
  SLOW,
  async (context) => {
    const policies = { ...SERVER, flavor_update_policy: 'REPLACE', user_data_update_policy: 'IGNORE' }
    const server = await workshop(context).server(policies)
    expect((await server.update({ ...policies, flavor: '2', name: 'early' })).kind).toBe('needs-replacement')
    expect((await nova(`/servers/${server.id}`)).name).not.toBe('early')
    expect((await server.update({ ...policies, flavor: '1', user_data: 'new' })).kind).toBe('done')
    expect(await actions(server.id)).toEqual(['create'])
  },
)

test.concurrent('ports and addresses pass to a replacement and come back', SLOW, async (context) => {
  const shop = workshop(context)
  const { network } = await shop.routed()
  const port = await shop.make('OS::Neutron::Port', { network, fixed_ips: [{ ip_address: '10.1.0.10' }] })
  const networks = [{ port: port.id }, { network, fixed_ip: '10.1.0.11' }]
  const old = await shop.server({ networks })
  const own = old.state.attributes.addresses[network][1].port
  const floating = await shop.id('OS::Neutron::FloatingIP', { floating_network: 'public', port_id: own })
  const addresses = async (id) =>
    (await neutron(`/ports?device_id=${id}`)).flatMap(({ fixed_ips }) => fixed_ips.map((ip) => ip.ip_address)).sort()

  await old.run('release', { successor: full({ networks }) })
  await old.run('release', { successor: full({ networks }) })
  const next = await shop.server({ networks })
  expect(await addresses(next.id)).toEqual(['10.1.0.10', '10.1.0.11'])

  await next.run('release', { successor: old.state.props })
  await old.run('restore')
  await next.delete()
  expect(await nova(`/servers/${next.id}`)).toBeUndefined()
  expect(await addresses(old.id)).toEqual(['10.1.0.10', '10.1.0.11'])
  expect(await neutron(`/floatingips/${floating}`)).toMatchObject({ port_id: own })

  // Neutron itself would delete it.
  await expect(port.delete()).rejects.toThrow(/still attached/)
})

test.concurrent(
  'a stopped server is resized, and a shelved one keeps its volume but refuses changes',
  SLOW,
  async (context) => {
    const shop = workshop(context)
    const [server, volume_id] = await Promise.all([shop.server(), shop.id('OS::Cinder::Volume', { size: 1 })])
    const attachment = await shop.make('OS::Cinder::VolumeAttachment', { instance_uuid: server.id, volume_id })
    await nova(`/servers/${server.id}/action`, 'POST', { 'os-stop': null })
    await reaches(server.id, 'SHUTOFF')
    const resized = { ...SERVER, flavor: 'medium' }
    await server.update(resized)
    expect(await nova(`/servers/${server.id}`)).toMatchObject({
      status: 'SHUTOFF',
      flavor: { original_name: 'medium' },
    })

    await nova(`/servers/${server.id}/action`, 'POST', { shelve: null })
    await reaches(server.id, 'SHELVED_OFFLOADED')
    expect((await cinder(`/volumes/${volume_id}`)).status).toBe('reserved')
    await attachment.run('restore')
    const attempted = { name: 'renamed', metadata: { a: 'b' } }
    await expect(server.update({ ...resized, ...attempted })).rejects.toMatchObject({
      message: expect.stringMatching(/shelved_offloaded/),
      retry: false,
    })
    await rollBack(server, attempted)
    expect((await nova(`/servers/${server.id}`)).name).not.toBe('renamed')
  },
)

test.concurrent('a create that fails leaves no port behind', SLOW, async (context) => {
  const shop = workshop(context)
  const { network } = await shop.network()
  const server = await shop.blank('OS::Nova::Server')
  await expect(server.create({ ...SERVER, networks: [{ network }], key_name: 'missing' })).rejects.toMatchObject({
    untouched: false,
  })
  expect(await neutron(`/ports?network_id=${network}`)).toHaveLength(1)
  server.state.physicalId = await server.find()
  await server.delete()
  expect(await neutron(`/ports?network_id=${network}`)).toEqual([])
})

test.concurrent('a server boots from a volume, with a key, a group and security groups', SLOW, async (context) => {
  const shop = workshop(context)
  const [volume_id, key_name, group, rules] = await Promise.all([
    shop.id('OS::Cinder::Volume', { size: 1, image: 'image-a' }),
    shop.id('OS::Nova::KeyPair', { name: unique('key') }),
    shop.id('OS::Nova::ServerGroup', {}),
    shop.id('OS::Neutron::SecurityGroup', {}),
  ])
  const { id } = await shop.server({
    image: undefined,
    block_device_mapping_v2: [{ volume_id }],
    key_name,
    scheduler_hints: { group },
    security_groups: [rules],
    config_drive: true,
    availability_zone: 'nova',
  })
  expect(await nova(`/servers/${id}`)).toMatchObject({ status: 'ACTIVE', image: '', key_name, config_drive: 'True' })
  expect((await nova(`/os-server-groups/${group}`)).members).toEqual([id])
  expect(await neutron(`/ports?device_id=${id}`)).toMatchObject([{ security_groups: [rules] }])
  expect((await cinder(`/volumes/${volume_id}`)).status).toBe('in-use')
})

test.concurrent(
  'an attached volume grows, is not taken from its server, and passes on by release',
  SLOW,
  async (context) => {
    const shop = workshop(context)
    const [server, volume] = await Promise.all([shop.server(), shop.make('OS::Cinder::Volume', { size: 1 })])
    const ends = { instance_uuid: server.id, volume_id: volume.id }
    const attachment = await shop.make('OS::Cinder::VolumeAttachment', ends)
    await volume.update({ size: 2 })
    await expect(shop.make('OS::Cinder::VolumeAttachment', ends)).rejects.toThrow(/already attached/)
    await expect(volume.delete()).rejects.toThrow(/still attached/)
    expect(await cinder(`/volumes/${volume.id}`)).toMatchObject({ size: 2, status: 'in-use' })
    await attachment.run('release', { successor: { ...ends, mountpoint: '/dev/vdc' } })
    expect((await cinder(`/volumes/${volume.id}`)).status).toBe('available')
    await attachment.run('restore')
    expect((await cinder(`/volumes/${volume.id}`)).attachments).toMatchObject([{ server_id: server.id }])
  },
)
