import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { CLI } from '../../support/project.ts'
import { cinder, demo, imageId, neutron, nova, SERVER, SLOW, unique } from './lab.ts'

const of = (Type, Properties = {}, more = {}) => ({ Type, Properties, ...more })
const Ref = (name) => ({ Ref: name })

/** A stack with a state of its own, driven through the command line and deleted when the test ends. */
function newStack({ onTestFinished }, extraEnv = {}) {
  const [folder, name] = [mkdtempSync(join(tmpdir(), 'anneal-openstack-')), unique('stack')]
  const file = join(folder, 'template.json')

  function start(...args) {
    const env = { ...process.env, ...extraEnv, ANNEAL_STATE: join(folder, 'state') }
    const child = spawn(process.execPath, [CLI, ...args], { env })
    const output = { stdout: '', stderr: '' }
    for (const stream of ['stdout', 'stderr']) child[stream].on('data', (chunk) => (output[stream] += chunk))
    return { child, ended: once(child, 'close').then(([code]) => ({ code, ...output })) }
  }

  async function json(...args) {
    const { stdout, stderr } = await start(...args, '--format', 'json').ended
    expect(stdout, stderr).not.toBe('')
    return JSON.parse(stdout)
  }

  function write(Resources) {
    writeFileSync(file, JSON.stringify({ Resources }))
    return file
  }

  onTestFinished(async () => {
    const { code, stderr } = await start('delete', name, '--yes').ended
    rmSync(folder, { recursive: true })
    expect(code, stderr).toBe(0)
  }, SLOW.timeout)

  const begin = (resources, ...args) =>
    start('deploy', name, write(resources), '--target', 'openstack', '--yes', ...args)
  return {
    name,
    begin,
    async effects(resources) {
      const { changes } = await json('plan', write(resources), '--stack', name)
      return Object.fromEntries(
        changes.map(({ logicalId, effect, certain }) => [logicalId, certain ? effect : `${effect}?`]),
      )
    },
    /** Gives the physical ids. */
    async deploy(resources, expected, ...args) {
      const { stderr } = await begin(resources, ...args).ended
      const { status, resources: live } = await json('status', name)
      expect(status, stderr).toBe(expected)
      return Object.fromEntries(live.map(({ logicalId, physicalId }) => [logicalId, physicalId]))
    },
  }
}

/** Passes requests on to Nova. `onAccepted` hears of each write that Nova has taken, before its sender does. */
async function relayToNova({ onTestFinished }) {
  const { origin, pathname } = new URL(demo.urlOf('compute'))
  const relay = {}
  async function pass(incoming, outgoing) {
    const { url, method, headers } = incoming
    const body = await text(incoming)
    const [answer] = await once(request(origin + url, { method, headers, agent: false }).end(body), 'response')
    if (body && answer.statusCode < 300) relay.onAccepted?.(JSON.parse(body))
    outgoing.writeHead(answer.statusCode, { 'content-type': 'application/json' }).end(await text(answer))
  }
  const server = createServer((...exchange) => void pass(...exchange)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}${pathname}` })
}

test.concurrent('an AWS template goes through all three strategies', SLOW, async (context) => {
  const stack = newStack(context)
  const template = (instance) => ({
    Vpc: of('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' }),
    Subnet: of('AWS::EC2::Subnet', { VpcId: Ref('Vpc'), CidrBlock: '10.0.1.0/24' }),
    Gateway: of('AWS::EC2::InternetGateway'),
    Way: of('AWS::EC2::VPCGatewayAttachment', { VpcId: Ref('Vpc'), InternetGatewayId: Ref('Gateway') }),
    Web: of('AWS::EC2::Instance', {
      ImageId: 'image-a',
      InstanceType: 'small',
      SubnetId: Ref('Subnet'),
      PrivateIpAddress: '10.0.1.10',
      ...instance,
    }),
    Address: of('AWS::EC2::EIP', { InstanceId: Ref('Web') }, { DependsOn: 'Way' }),
    Data: of('AWS::EC2::Volume', { Size: 1, AvailabilityZone: 'nova' }),
    Mount: of('AWS::EC2::VolumeAttachment', { InstanceId: Ref('Web'), VolumeId: Ref('Data'), Device: '/dev/sdf' }),
  })
  const first = await stack.deploy(template({}), 'CREATE_COMPLETE')

  const tagged = { Tags: [{ Key: 'Name', Value: 'web' }] }
  expect(await stack.effects(template(tagged))).toEqual({ Web: 'no-interruption' })
  expect(await stack.deploy(template(tagged), 'UPDATE_COMPLETE')).toEqual(first)
  expect((await nova(`/servers/${first.Web}`)).name).toBe('web')

  const resized = { ...tagged, InstanceType: 'medium' }
  expect(await stack.effects(template(resized))).toEqual({ Web: 'some-interruption' })
  expect(await stack.deploy(template(resized), 'UPDATE_COMPLETE')).toEqual(first)
  expect(await nova(`/servers/${first.Web}`)).toMatchObject({ status: 'ACTIVE', flavor: { original_name: 'medium' } })

  const replaced = template({ ...resized, ImageId: 'image-b' })
  expect(await stack.effects(replaced)).toEqual({
    Web: 'replacement',
    Mount: 'replacement',
    Address: 'no-interruption',
  })
  const { Web, Address, Data } = await stack.deploy(replaced, 'UPDATE_COMPLETE')
  expect(await nova(`/servers/${first.Web}`)).toBeUndefined()
  expect([Address, Data]).toEqual([first.Address, first.Data])
  expect((await cinder(`/volumes/${Data}`)).attachments).toMatchObject([{ server_id: Web }])
  const [port] = await neutron(`/ports?device_id=${Web}`)
  expect(await neutron(`/floatingips?port_id=${port.id}`)).toMatchObject([
    { floating_ip_address: Address, fixed_ip_address: '10.0.1.10' },
  ])
})

test.concurrent('a failed update keeps the original server, its key and a removed volume', SLOW, async (context) => {
  const stack = newStack(context)
  const template = (version) => ({
    Port: of('OS::Neutron::Port', { network: 'shared' }),
    Key: of('OS::Nova::KeyPair', { name: stack.name, save_private_key: version === 'two' }),
    Web: of('OS::Nova::Server', {
      ...SERVER,
      networks: [{ port: Ref('Port') }],
      user_data: version,
      key_name: Ref('Key'),
    }),
    Data: of('OS::Cinder::Volume', { size: version === 'one' ? 1 : 2 }),
    Mount: of('OS::Cinder::VolumeAttachment', { instance_uuid: Ref('Web'), volume_id: Ref('Data') }),
  })
  const first = await stack.deploy(
    { ...template('one'), Spare: of('OS::Cinder::Volume', { size: 1 }) },
    'CREATE_COMPLETE',
  )
  const key = await nova(`/os-keypairs/${stack.name}`)

  const Broken = of('OS::Neutron::Port', { network: 'missing' }, { DependsOn: 'Mount' })
  const after = await stack.deploy(
    { ...template('two'), Broken },
    'UPDATE_ROLLBACK_COMPLETE',
    '--allow-data-loss',
    'Spare',
  )
  expect(after).toEqual(first)
  expect(await nova(`/servers/detail?name=${stack.name}`)).toMatchObject([{ id: first.Web, status: 'ACTIVE' }])
  expect((await neutron(`/ports/${first.Port}`)).device_id).toBe(first.Web)
  expect(await cinder(`/volumes/${first.Data}`)).toMatchObject({ size: 2, attachments: [{ server_id: first.Web }] })
  expect((await cinder(`/volumes/${first.Spare}`)).status).toBe('available')
  expect((await nova(`/os-keypairs/${stack.name}`)).public_key).toBe(key.public_key)
})

test.concurrent(
  'SIGKILL during a create, a resize and a rebuild leaves one server, finished',
  SLOW,
  async (context) => {
    const relay = await relayToNova(context)
    const stack = newStack(context, { OS_COMPUTE_ENDPOINT_OVERRIDE: relay.url })
    const servers = () => nova(`/servers/detail?name=${stack.name}`)
    const actions = async () => {
      const [server] = await servers()
      return server
        ? ((await nova(`/servers/${server.id}/os-instance-actions`)) ?? []).map(({ action }) => action).reverse()
        : []
    }

    async function killedDuring(action, props, status) {
      const resources = { Web: of('OS::Nova::Server', { ...SERVER, ...props }) }
      const { child, ended } = stack.begin(resources)
      relay.onAccepted = (body) => action in body && child.kill('SIGKILL')
      expect(await ended).toMatchObject({ code: null })
      relay.onAccepted = undefined
      const { Web } = await stack.deploy(resources, status)
      expect(await servers()).toMatchObject([{ id: Web, status: 'ACTIVE', 'OS-EXT-STS:task_state': null }])
      return Web
    }

    const id = await killedDuring('server', {}, 'CREATE_COMPLETE')
    await killedDuring('resize', { flavor: 'medium' }, 'UPDATE_COMPLETE')
    await killedDuring('rebuild', { flavor: 'medium', image: 'image-b' }, 'UPDATE_COMPLETE')

    expect(await actions()).toEqual(['create', 'resize', 'confirmResize', 'rebuild'])
    expect(await servers()).toMatchObject([
      { id, flavor: { original_name: 'medium' }, image: { id: await imageId('image-b') } },
    ])
    const mark = (await servers())[0].tags[0]
    expect(await neutron(`/ports?description=${mark}`)).toHaveLength(1)
  },
)

test.concurrent('a change made in place is rolled back in place, whatever the old policy', SLOW, async (context) => {
  const stack = newStack(context)
  const first = await stack.deploy({ Web: of('OS::Nova::Server', { ...SERVER, user_data: 'one' }) }, 'CREATE_COMPLETE')
  const Web = of('OS::Nova::Server', { ...SERVER, user_data: 'two', user_data_update_policy: 'IGNORE' })
  const Broken = of('OS::Neutron::Port', { network: 'missing' }, { DependsOn: 'Web' })
  expect(await stack.deploy({ Web, Broken }, 'UPDATE_ROLLBACK_COMPLETE')).toEqual(first)
  expect((await nova(`/servers/${first.Web}`)).status).toBe('ACTIVE')
})
