import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { heatClient, hot, serveHeat, TOKEN, thing } from '../../support/heat.ts'
import { compared, misjudged, record, recordings } from '../../support/heat-recordings.ts'
import { project } from '../../support/project.ts'
import { admin, demo, neutron, SLOW, unique } from './lab.ts'

/** The server has no credentials of its own, so whatever it does in the cloud it does as its caller. */
const serveAsCaller = () => serveHeat(project({ ANNEAL_TOKEN: TOKEN, OS_PASSWORD: '' }), demo.project, demo.token)

test('the recordings that need a cloud', { timeout: 900_000 }, async () => {
  const server = { ...(await serveAsCaller()), env: process.env }
  // The longest go first.
  const all = recordings.filter(({ needs }) => needs.length > 0).sort((a, b) => b.needs.length - a.needs.length)
  const saw = await record(server, all, ['--jobs', '8'])
  const unlike = ['drift', 'server-replace-rolled-back', 'swift-container', 'volume-removed-then-rollback']
  expect(all.length).toBeGreaterThan(20)
  for (const recording of all) {
    const { name, steps, heat_fault } = recording
    if (name !== 'drift') expect.soft(misjudged(saw[name]), name).toEqual([])
    if (heat_fault) expect(unlike).toContain(name)
    if (!unlike.includes(name))
      expect.soft(compared(recording, saw[name]), name).toEqual(
        compared(
          recording,
          steps.map((step) => step.saw),
        ),
      )
  }

  const kept = { id: 'kept' }
  const [, , , plain, , converged, renamed] = saw.drift
  expect([plain.preview, converged.preview]).toEqual([
    { unchanged: ['net', 'port', 'subnet'] },
    { added: ['port'], unchanged: ['subnet'], updated: ['net'] },
  ])
  expect(converged).toMatchObject({ status: 'UPDATE_COMPLETE', resources: { net: kept, port: { id: 'changed' } } })
  expect(renamed.fields).toEqual({ name: 'wanted' })
  expect(saw['server-replace-rolled-back'][1]).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    resources: { server: kept },
    outputs: { port_owner: '<server#1>', state: 'ACTIVE' },
  })
  expect(saw['volume-removed-then-rollback'].slice(1)).toMatchObject([
    { status: 'ROLLBACK_COMPLETE', resources: { volume: kept }, outputs: { volume: '<volume#1>' } },
    { http: 200 },
  ])
  expect(saw['swift-container'][1]).toMatchObject({ status: 'UPDATE_COMPLETE', resources: { box: kept } })
})

test("a Keystone token opens its own project's stacks and no other's", SLOW, async () => {
  const server = await serveAsCaller()
  const { id } = await server.create(hot({ a: thing('one') }))
  const [other, intruder] = [admin.project, demo.project].map((one) =>
    heatClient(`${server.url}/v1/${one}`, admin.token),
  )
  expect((await other.send('GET', '/stacks')).stacks).toEqual([])
  for (const method of ['GET', 'DELETE']) {
    expect((await other.send(method, `/stacks/app/${id}`)).status).toBe(404)
    expect((await intruder.send(method, `/stacks/app/${id}`)).status).toBe(403)
  }
  expect((await heatClient(server.endpoint, 'forged').send('GET', '/stacks')).status).toBe(401)
  expect((await server.settled()).stack_status).toBe('CREATE_COMPLETE')
  expect(server.storedBytes()).not.toContain(demo.token)
})

test(
  'an external network is only read, REPLACE_ALWAYS holds each time, and a check finds what is gone',
  SLOW,
  async () => {
    const server = await serveAsCaller()
    const net = await neutron('/networks', 'POST', { network: { name: unique('external') } })
    const port = (properties) => ({
      type: 'OS::Neutron::Port',
      properties: { network_id: { get_resource: 'net' }, fixed_ips: [], ...properties },
    })
    const outputs = {
      name: { value: { get_attr: ['net', 'name'] } },
      always: { value: { get_resource: 'always' } },
      plain: { value: { get_resource: 'plain' } },
    }
    const template = hot(
      {
        net: { type: 'OS::Neutron::Net', external_id: net.id },
        always: port({ replacement_policy: 'REPLACE_ALWAYS' }),
        plain: port(),
      },
      { outputs },
    )
    const first = (await server.create(template)).outputs
    expect(first.name).toBe(net.name)
    await neutron(`/ports/${first.plain}`, 'DELETE')
    await server.taken('POST', '/stacks/app/actions', { check: null })
    expect(await server.settled()).toMatchObject({
      stack_status: 'CHECK_FAILED',
      stack_status_reason: 'plain: It no longer exists',
    })

    const { always, plain } = (await server.update(template)).outputs
    expect(always).not.toBe(first.always)
    expect(new Set((await neutron(`/ports?network_id=${net.id}`)).map(({ id }) => id))).toEqual(
      new Set([always, plain]),
    )
    await server.taken('DELETE', '/stacks/app')
    await expect.poll(async () => (await server.send('GET', '/stacks/app')).status, { timeout: 120_000 }).toBe(404)
    expect(await neutron(`/networks/${net.id}`, 'DELETE')).toBe(true)
  },
)

test('the example stack that the lab ships is valid', SLOW, async () => {
  const template = readFileSync(new URL('../../../labs/openstack/example.yaml', import.meta.url), 'utf8')
  const { Parameters } = await (await serveAsCaller()).taken('POST', '/validate', { template })
  expect(Parameters.flavor).toMatchObject({ Type: 'String', Default: 'small' })
})
