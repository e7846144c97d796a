import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { expect, vi } from 'vitest'
import { openstackTarget } from '../../../src/providers/openstack/target.ts'
import { subject } from '../../support/handlers.ts'

const LAB = fileURLToPath(new URL('../../../labs/openstack/lab', import.meta.url))

export function labEnv(user = 'demo') {
  const lines = execFileSync(LAB, ['env', user], { encoding: 'utf8' }).trim().split('\n')
  return Object.fromEntries(lines.map((line) => line.replace('export ', '').split('=')))
}

for (const name of Object.keys(process.env)) if (name.startsWith('OS_')) delete process.env[name]
Object.assign(process.env, labEnv())

/** A client that shares no code with the one under test. */
export async function signIn(user) {
  const { OS_AUTH_URL, OS_PASSWORD } = labEnv(user)
  const domain = { id: 'default' }
  const identity = { methods: ['password'], password: { user: { name: user, domain, password: OS_PASSWORD } } }
  const reply = await fetch(`${OS_AUTH_URL}/auth/tokens`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ auth: { identity, scope: { project: { name: user, domain } } } }),
  }).catch((cause) => {
    throw new Error('The OpenStack lab is not running. Start it with: labs/openstack/lab up cloud', { cause })
  })
  const token = reply.headers.get('x-subject-token')
  const { catalog, project, user: who } = (await reply.json()).token
  const urlOf = (type) => catalog.find((entry) => entry.type === type).endpoints[0].url
  const service =
    (type, prefix = '') =>
    async (path, method = 'GET', body, headers = {}) => {
      const answer = await fetch(urlOf(type) + prefix + path, {
        method,
        headers: {
          'x-auth-token': token,
          'content-type': 'application/json',
          'x-openstack-nova-api-version': '2.64',
          ...headers,
        },
        body: body && JSON.stringify(body),
      })
      const text = await answer.text()
      if (answer.status === 404) return undefined
      if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${text}`)
      if (type === 'object-store') return Object.fromEntries(answer.headers)
      return text ? Object.entries(JSON.parse(text)).find(([key]) => !key.endsWith('_links'))[1] : true
    }
  return {
    token,
    urlOf,
    project: project.id,
    user: who.id,
    keystone: service('identity'),
    nova: service('compute'),
    neutron: service('network', '/v2.0'),
    cinder: service('volumev3'),
    glance: service('image', '/v2'),
    swift: service('object-store'),
  }
}

export const demo = await signIn('demo')
export const admin = await signIn('admin')
export const { nova, neutron, cinder, swift } = demo
export const target = openstackTarget()

export const unique = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`

export const stack = {
  id: randomUUID(),
  name: unique('test'),
  binding: await target.bind({}),
  directory: '.',
  notificationTopics: [],
  access: {},
}

export const imageId = async (name) => (await demo.glance(`/images?name=${name}`))[0].id

/** Each look at a server costs Neutron two requests, and many tests polling at once would hold up what they wait for. */
function unhurried(type) {
  const slowed = (handler) => async (call) => {
    const progress = await type[handler](call)
    return progress.ms > 0 ? { ...progress, ms: Math.max(progress.ms, 1000) } : progress
  }
  return { ...type, create: slowed('create'), update: slowed('update'), delete: slowed('delete') }
}

/** Makes resources for one test, and deletes them afterwards, newest first. */
export function workshop({ onTestFinished }) {
  const made = []
  onTestFinished(async () => {
    for (const resource of made.toReversed()) {
      resource.state.physicalId ??= await resource.find()
      if (resource.state.physicalId) await resource.delete()
    }
  }, 300_000)

  async function blank(name, wrap = (type) => type) {
    const resource = subject(unhurried(wrap(await target.type(name))), stack)
    made.push(resource)
    return Object.defineProperty(resource, 'id', { get: () => resource.state.physicalId })
  }

  async function make(name, props, extra) {
    const resource = await blank(name)
    await resource.create(props, extra)
    return resource
  }

  async function network() {
    const net = await make('OS::Neutron::Net', {})
    const subnet = await make('OS::Neutron::Subnet', { network: net.id, cidr: '10.1.0.0/24' })
    return { network: net.id, subnet: subnet.id }
  }

  return {
    blank,
    make,
    network,
    id: async (name, props) => (await make(name, props)).id,
    server: (props = {}) => make('OS::Nova::Server', { ...SERVER, ...props }),
    async routed() {
      const place = await network()
      const router = await make('OS::Neutron::Router', { external_gateway_info: { network: 'public' } })
      await make('OS::Neutron::RouterInterface', { router: router.id, subnet: place.subnet })
      return place
    },
    async vpc({ gateway = false } = {}) {
      const VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).id
      if (gateway) {
        const InternetGatewayId = (await make('AWS::EC2::InternetGateway', {})).id
        await make('AWS::EC2::VPCGatewayAttachment', { VpcId, InternetGatewayId })
      }
      return { VpcId, SubnetId: (await make('AWS::EC2::Subnet', { VpcId, CidrBlock: '10.0.1.0/24' })).id }
    },
  }
}

export const SERVER = { flavor: 'small', image: 'image-a', networks: [{ network: 'shared' }] }

export const SLOW = { timeout: 600_000 }

/** `expect.poll` looks for the current test, and among concurrent ones fails once another has ended. */
export const eventually = (look, fields) =>
  vi.waitFor(async () => expect(await look()).toMatchObject(fields), { ...SLOW, interval: 500 })
