import { execFileSync } from 'node:child_process'
import { expect, test, vi } from 'vitest'
import { heatClient, hot, serveHeat, TOKEN } from '../support/heat.ts'
import { project } from '../support/project.ts'
import { fakeCloud, PROJECT, stack, target } from './fake-cloud.ts'

const template = (name) =>
  hot({
    first: { type: 'OS::Neutron::Net', properties: { name: `${name}-1` } },
    second: { type: 'OS::Neutron::Net', properties: { name: `${name}-2` }, depends_on: 'first' },
  })

/** A cloud of networks, in which the token `old` expires as the first of them is renamed. */
async function expiringCloud() {
  const [networks, routes] = [[], {}]
  routes['POST /neutron/v2.0/networks'] = ({ body }) => {
    const network = { ...body.network, id: `net${networks.length}` }
    networks.push(network)
    routes[`GET /neutron/v2.0/networks/${network.id}`] = () => [200, { network }]
    routes[`PUT /neutron/v2.0/networks/${network.id}`] = (request) => {
      cloud.tokens.delete('old')
      return [200, { network: Object.assign(network, request.body.network) }]
    }
    return [201, { network }]
  }
  const cloud = await fakeCloud(routes)
  cloud.tokens.add('old').add('new')
  return { ...cloud, names: () => networks.map(({ name }) => name) }
}

test('an update whose token expires is suspended, and finished with a new one', async () => {
  const cloud = await expiringCloud()
  const scratch = project({ OS_PASSWORD: '' })
  const deploy = (name, OS_TOKEN) =>
    scratch.start(['deploy', 'app', scratch.write('app.yaml', template(name)), '--yes'], { env: { OS_TOKEN } }).ended
  expect(await deploy('a', 'old')).toMatchObject({ code: 0 })
  expect((await deploy('b', 'old')).stderr).toMatch(/suspended.*set a new one in OS_TOKEN/s)
  expect(cloud.names()).toEqual(['b-1', 'a-2'])
  expect((await scratch.json('status', 'app')).status).toBe('UPDATE_IN_PROGRESS')
  expect(await deploy('b', 'new')).toMatchObject({ code: 0 })
  expect(cloud.names()).toEqual(['b-1', 'b-2'])
  expect((await scratch.json('status', 'app')).status).toBe('UPDATE_COMPLETE')
})

const cancel = (client) =>
  client.taken('POST', '/stacks/app/actions', { cancel_update: null }).then(() => client.settled())

test.for([
  ['an update', (client) => client.update(template('b')), 'UPDATE_COMPLETE', ['b-1', 'b-2']],
  ['a cancel', cancel, 'ROLLBACK_COMPLETE', ['a-1', 'a-2']],
])("an update whose caller's token expires waits for %s with a new one", async ([, ask, status, names]) => {
  const cloud = await expiringCloud()
  const server = await serveHeat(project({ ANNEAL_TOKEN: TOKEN }), PROJECT, 'old')
  await server.create(template('a'))
  await server.startUpdate(template('b'))
  // The server tries once to resume it, and never with its own credentials.
  const logged = /operation interrupted[\s\S]*send the request again/
  await expect.poll(() => server.running.stderr, { timeout: 50_000 }).toMatch(logged)
  expect(cloud.names()).toEqual(['b-1', 'a-2'])
  expect((await ask(heatClient(server.endpoint, 'new'))).stack_status).toBe(status)
  expect(cloud.names()).toEqual(names)
})

test('a password that is mended in clouds.yaml is taken up by the same process', async () => {
  const [{ url }, scratch] = [await fakeCloud(), project()]
  const write = (password) => scratch.write('clouds.yaml', { clouds: { lab: { auth: { auth_url: url, password } } } })
  vi.stubEnv('OS_CLOUD', 'lab')
  vi.stubEnv('OS_CLIENT_CONFIG_FILE', write('wrong'))
  await expect(target.bind({})).rejects.toThrow(/401.*Check the credentials/)
  write('issued')
  expect((await target.bind({})).account).toBe(PROJECT)
})

test('a token that is about to expire is not asked for at each request', async () => {
  const cloud = await fakeCloud()
  await target.bind({})
  await target.bind({})
  expect(cloud.requests).toHaveLength(1)
})

test.for([
  ['OS_AUTH_TYPE', 'v3oidcpassword'],
  ['OS_TRUST_ID', 'abc'],
])('%s=%s is refused before a password is sent', async ([name, value]) => {
  const cloud = await fakeCloud()
  vi.stubEnv(name, value)
  await expect(target.bind({})).rejects.toThrow(/is not supported/)
  expect(cloud.requests).toEqual([])
})

/** A cloud behind a self-signed certificate. `reach` calls Nova there, with these options in clouds.yaml. */
async function secureCloud({ host = '127.0.0.1', ...tls } = {}) {
  const scratch = project()
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:${host}`
  execFileSync('openssl', command.split(' '), { cwd: scratch.folder, stdio: 'ignore' })
  const [cert, key] = [scratch.read('cert.pem'), scratch.read('key.pem')]
  const routes = { 'GET /nova/v2.1/os-keypairs/mine': () => [200, { keypair: {} }] }
  const cloud = await fakeCloud(routes, { tls: { cert, key, ca: cert, ...tls } })
  let files = 0
  function reach(options) {
    if (options) {
      const clouds = { lab: { auth: { auth_url: cloud.url }, ...options } }
      vi.stubEnv('OS_CLOUD', 'lab')
      vi.stubEnv('OS_CLIENT_CONFIG_FILE', scratch.write(`clouds${files++}.yaml`, { clouds }))
    }
    return target.lookup('exists', 'nova.keypair=mine', stack)
  }
  const both = scratch.write('both.pem', cert + key)
  return { ...cloud, reach, both, cert: scratch.path('cert.pem'), key: scratch.path('key.pem') }
}

test('a certificate is checked, unless the settings say not to', async () => {
  const { reach, cert, requests } = await secureCloud()
  const refusal = { message: expect.stringMatching(/self-signed.*OS_CACERT/), retry: false }
  for (const options of [undefined, { verify: true }, { insecure: false }])
    await expect(reach(options)).rejects.toMatchObject(refusal)
  expect(requests).toEqual([])
  for (const options of [{ cacert: cert }, { verify: cert }, { verify: false }, { verify: 'no' }, { insecure: true }])
    expect(await reach(options)).toBe(true)
  vi.stubEnv('OS_CACERT', cert)
  expect(await reach({})).toBe(true)
  vi.stubEnv('OS_CLOUD', undefined)
  expect(await reach()).toBe(true)
})

test('a trusted certificate for another host is refused, and so is a file that is not one', async () => {
  const { reach, cert } = await secureCloud({ host: '127.0.0.2' })
  await expect(reach({ cacert: cert })).rejects.toThrow(/does not match/)
  await expect(reach({ cacert: `${cert}.missing` })).rejects.toThrow(/cacert .*missing cannot be read: ENOENT/)
  await expect(reach({ cacert: project().write('note.txt', 'text') })).rejects.toThrow(/not a PEM file/)
  await expect(reach({ cert })).rejects.toThrow(/cert and key cannot be used/)
})

test("the client's own certificate is presented, from two files or one", async () => {
  const { reach, cert, key, both } = await secureCloud({ requestCert: true })
  await expect(reach({ cacert: cert })).rejects.toThrow(/cannot be reached/)
  expect(await reach({ cacert: cert, cert, key })).toBe(true)
  expect(await reach({ cacert: cert, cert: both })).toBe(true)
})
