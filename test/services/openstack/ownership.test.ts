import { createPublicKey } from 'node:crypto'
import { expect, test } from 'vitest'
import { admin, cinder, demo, eventually, neutron, nova, SLOW, stack, swift, unique, workshop } from './lab.ts'

test.concurrent('a repeated create finds its own network among others of the same name', SLOW, async (context) => {
  const shop = workshop(context)
  const name = unique('twin')
  const first = await shop.make('OS::Neutron::Net', { name })
  const second = await shop.blank('OS::Neutron::Net')
  second.state.props = first.state.props
  await second.createAgain()
  const { id } = second
  await second.createAgain()
  expect(second.id).toBe(id)
  const named = (await neutron(`/networks?name=${name}`)).map((network) => network.id)
  expect(named).toHaveLength(2)
  expect(named).toEqual(expect.arrayContaining([first.id, id]))
})

test.concurrent.for(['OS::Swift::Container', 'OS::Nova::KeyPair'])(
  '%s does not take over a name',
  SLOW,
  async (type, context) => {
    const shop = workshop(context)
    const name = unique('taken')
    const owner = await shop.make(type, { name })
    const intruder = await shop.blank(type)
    await expect(intruder.create({ name })).rejects.toMatchObject({
      message: expect.stringMatching(/already exists/),
      untouched: true,
    })
    await expect(intruder.createAgain()).rejects.toThrow(/already exists/)
    expect(await intruder.find()).toBeUndefined()
    await intruder.delete({ physicalId: name })
    expect(await owner.read()).toBeDefined()
  },
)

test.concurrent('a key pair passes its name on, and gets it back with its key', SLOW, async (context) => {
  const shop = workshop(context)
  const name = unique('key')
  const old = await shop.make('OS::Nova::KeyPair', { name, save_private_key: true })
  const liveKey = async () => (await nova(`/os-keypairs/${name}`)).public_key
  const key = await liveKey()
  const modulus = Buffer.from(
    createPublicKey(old.state.attributes.private_key).export({ format: 'jwk' }).n,
    'base64url',
  )
  expect(Buffer.from(key.split(' ')[1], 'base64').includes(modulus)).toBe(true)

  await old.run('release', { successor: { name } })
  const next = await shop.make('OS::Nova::KeyPair', { name })
  await old.delete()
  expect(await liveKey()).toContain(next.state.attributes.public_key)
  await next.run('release', { successor: { name } })
  await old.run('restore')
  await next.delete()
  expect(await liveKey()).toBe(key)
})

test.concurrent('a port lends its address and takes it back', SLOW, async (context) => {
  const shop = workshop(context)
  const props = { network: (await shop.network()).network, fixed_ips: [{ ip_address: '10.1.0.10' }] }
  const old = await shop.make('OS::Neutron::Port', props)
  await old.run('release', { successor: props })
  const next = await shop.make('OS::Neutron::Port', props)
  await next.run('release', { successor: props })
  await old.run('restore')
  expect((await neutron(`/ports/${old.id}`)).fixed_ips).toMatchObject(props.fixed_ips)
})

test.concurrent('a subnet passes between routers, and a floating IP between holders', SLOW, async (context) => {
  const shop = workshop(context)
  const { network, subnet } = await shop.network()
  const router = await shop.id('OS::Neutron::Router', { external_gateway_info: { network: 'public' } })
  const link = await shop.make('OS::Neutron::RouterInterface', { router, subnet })
  await link.run('release', { successor: { router: await shop.id('OS::Neutron::Router', {}), subnet } })
  expect(await neutron(`/ports?network_id=${network}`)).toEqual([])
  await link.run('restore')

  const [port_id, other] = await Promise.all([1, 2].map(() => shop.id('OS::Neutron::Port', { network })))
  const floating = await shop.make('OS::Neutron::FloatingIP', { floating_network: 'public', port_id })
  await expect(
    shop.make('OS::Neutron::FloatingIPAssociation', { floatingip_id: floating.id, port_id: other }),
  ).rejects.toThrow(/in use/)
  await floating.run('release', { successor: floating.state.props })
  expect((await neutron(`/floatingips/${floating.id}`)).port_id).toBeNull()
  await floating.run('restore')
  expect((await neutron(`/floatingips/${floating.id}`)).port_id).toBe(port_id)
})

test.concurrent("a group's update keeps the rules that stay and those of others", SLOW, async (context) => {
  const shop = workshop(context)
  const open = (port) => ({ protocol: 'tcp', port_range_min: port, port_range_max: port })
  const group = await shop.make('OS::Neutron::SecurityGroup', { rules: [open(22), open(80)] })
  const rule = await shop.make('OS::Neutron::SecurityGroupRule', { security_group: group.id, ...open(25) })
  await neutron('/security-group-rules', 'POST', {
    security_group_rule: { security_group_id: group.id, direction: 'ingress', ...open(53) },
  })
  const ids = async () =>
    Object.fromEntries(
      (await neutron(`/security-group-rules?security_group_id=${group.id}&direction=ingress`)).map((one) => [
        one.port_range_min,
        one.id,
      ]),
    )
  const before = await ids()
  await group.update({ rules: [open(80)] })
  expect(await ids()).toEqual({ ...before, 22: undefined })
  expect((await group.read()).props.rules.map((one) => one.port_range_min)).toEqual([80, 53])

  await rule.run('release', { successor: { ...rule.state.props, description: 'Mail' } })
  expect((await ids())[25]).toBeUndefined()
  await rule.run('restore')
  expect((await ids())[25]).toBeDefined()
  await rule.delete()
  expect((await ids())[25]).toBeUndefined()
})

test.concurrent(
  'a network is not deleted from under a subnet, and a subnet keeps to its VPC',
  SLOW,
  async (context) => {
    const shop = workshop(context)
    const vpc = await shop.make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })
    await expect(shop.make('AWS::EC2::Subnet', { VpcId: vpc.id, CidrBlock: '10.1.0.0/24' })).rejects.toThrow(
      /within its VPC/,
    )
    const subnet = await shop.id('OS::Neutron::Subnet', { network: vpc.id, cidr: '10.0.0.0/24' })
    await expect(vpc.delete()).rejects.toThrow(/still has subnet/)
    expect(await neutron(`/subnets/${subnet}`)).toBeDefined()
  },
)

test.concurrent('a container with objects goes only when it is to be purged', SLOW, async (context) => {
  const container = await workshop(context).make('OS::Swift::Container', {})
  for (const name of ['a', 'b/c d', 'x%2F..%2Fy']) await swift(`/${container.id}/${name}`, 'PUT', {})
  await expect(container.delete()).rejects.toThrow(/is not empty/)
  expect(await swift(`/${container.id}/a`, 'HEAD')).toBeDefined()
  await container.update({ PurgeOnDelete: true })
  await container.delete()
  expect(await swift(`/${container.id}`, 'HEAD')).toBeUndefined()
})

test.concurrent('a grown volume stays grown in a rollback, and Snapshot keeps a copy', SLOW, async (context) => {
  const name = unique('data')
  const volume = await workshop(context).make('OS::Cinder::Volume', { name, size: 2 })
  await expect(volume.update({ name, size: 1 })).rejects.toThrow(/cannot shrink/)
  expect((await volume.update({ name, size: 1 }, { rollingBack: true })).note).toMatch(/stays at 2 GB/)
  await volume.delete({ snapshot: true })
  const copies = await cinder(`/volumes/detail?name=${name}-snapshot`)
  expect(copies).toMatchObject([{ source_volid: volume.id, size: 2, status: 'available' }])
  expect(await cinder(`/volumes/${volume.id}`)).toBeUndefined()
  await cinder(`/volumes/${copies[0].id}`, 'DELETE')
})

test.concurrent('a volume with a snapshot is neither copied nor deleted', SLOW, async (context) => {
  const name = unique('data')
  const volume = await workshop(context).make('OS::Cinder::Volume', { name, size: 1 })
  const { id } = await cinder('/snapshots', 'POST', { snapshot: { volume_id: volume.id } })
  await eventually(() => cinder(`/snapshots/${id}`), { status: 'available' })
  await expect(volume.delete({ snapshot: true })).rejects.toMatchObject({
    message: expect.stringContaining(`still has snapshot ${id}`),
    untouched: true,
  })
  expect(await cinder(`/volumes?name=${name}-snapshot`)).toEqual([])
  await cinder(`/snapshots/${id}`, 'DELETE')
  await volume.delete()
  expect(await cinder(`/volumes/${volume.id}`)).toBeUndefined()
})

test.concurrent("a delete by another user says that it leaves the maker's key pair", SLOW, async (context) => {
  const key = await workshop(context).make('OS::Nova::KeyPair', { name: unique('key') })
  const { note } = await key.delete({ stack: { ...stack, access: { token: admin.token } } })
  expect(note).toContain(`only user ${demo.user}`)
  expect(await nova(`/os-keypairs/${key.id}`)).toBeDefined()
  expect((await key.delete()).note).toBeUndefined()
})
