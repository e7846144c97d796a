import { afterEach, expect, test, vi } from 'vitest'
import { cloudOf } from '../../../src/providers/openstack/client/cloud.ts'
import { flavors, images, networks } from '../../../src/providers/openstack/client/collections.ts'
import { sessionFor } from '../../../src/providers/openstack/client/keystone.ts'
import { subject } from '../../support/handlers.ts'
import { admin, demo, signIn, stack, target, unique } from './lab.ts'

afterEach(() => vi.unstubAllEnvs())

test('a stack is bound to the project, region and Keystone', () => {
  expect(stack.binding).toEqual({
    target: 'openstack',
    account: demo.project,
    region: 'RegionOne',
    partition: 'aws',
    endpoint: process.env.OS_AUTH_URL,
  })
})

test('an application credential and a token sign in, and a wrong password does not', async () => {
  vi.stubEnv('OS_PASSWORD', 'wrong')
  await expect(target.bind({})).rejects.toThrow(/Keystone answered 401/)
  vi.stubEnv('OS_TOKEN', demo.token)
  vi.stubEnv('OS_AUTH_TYPE', 'token')
  expect(await target.bind({})).toEqual(stack.binding)
  vi.stubEnv('OS_AUTH_TYPE', undefined)
  const { id, secret } = await demo.keystone(`/users/${demo.user}/application_credentials`, 'POST', {
    application_credential: { name: unique('ci') },
  })
  vi.stubEnv('OS_APPLICATION_CREDENTIAL_ID', id)
  vi.stubEnv('OS_APPLICATION_CREDENTIAL_SECRET', secret)
  expect(await target.bind({})).toEqual(stack.binding)
})

test("a caller's token acts for its own project, and for no other", async () => {
  const access = { token: admin.token, project: admin.project }
  expect((await target.bind(access)).account).toBe(admin.project)
  await expect(target.bind({ ...access, project: demo.project })).rejects.toThrow(/another project/)
  await expect(target.bind({ ...access, token: 'expired' })).rejects.toThrow(/401/)

  const network = subject(await target.type('OS::Neutron::Net'), { ...stack, access })
  await network.create({})
  await network.update({ shared: true })
  expect(await admin.neutron(`/networks/${network.state.physicalId}`)).toMatchObject({
    project_id: admin.project,
    shared: true,
  })
  await network.delete()
})

test('a token that cannot be renewed suspends the call', async () => {
  const [own, callers] = await Promise.all([signIn('demo'), signIn('demo')])
  vi.stubEnv('OS_PASSWORD', undefined)
  vi.stubEnv('OS_TOKEN', own.token)
  const type = await target.type('OS::Neutron::Net')
  for (const [{ token }, access, advice] of [
    [own, {}, /set a new one in OS_TOKEN/],
    [callers, { token: callers.token }, /send the request again/],
  ]) {
    for (const held of new Set([(await sessionFor(access).grant()).token, token]))
      await admin.keystone('/auth/tokens', 'DELETE', undefined, { 'x-subject-token': held })
    await expect(subject(type, { ...stack, access }).create({})).rejects.toMatchObject({
      message: expect.stringMatching(advice),
      suspend: true,
    })
  }
})

test('a revoked token is renewed', async () => {
  const { token } = await sessionFor({}).grant()
  await admin.keystone('/auth/tokens', 'DELETE', undefined, { 'x-subject-token': token })
  expect(await target.lookup('zones', 'RegionOne', stack)).toEqual(['nova'])
  expect((await sessionFor({}).grant()).token).not.toBe(token)
})

test.for([
  [flavors, ['small', 'medium', 'large']],
  [images, ['image-a', 'image-b']],
  [networks, ['public', 'shared'], { project_id: admin.project }],
])('a list is followed through its pages (%#)', async ([collection, names, filter]) => {
  const items = await cloudOf({ stack }).list(collection, { ...filter, limit: '1' })
  expect(items.map(({ name }) => name)).toEqual(expect.arrayContaining(names))
})

test.for([
  ['nova.flavor=small', true],
  ['nova.flavor=2', true],
  ['nova.flavor=tiny', false],
  ['nova.keypair=none', false],
  ['nova.server=(', false],
  ['glance.image=image-a', true],
  ['neutron.network=public', true],
  ['AWS::EC2::Image::Id=ami-12345678', false],
  ['AWS::EC2::AvailabilityZone::Name=nova', true],
  ['trove.flavor=small', undefined],
])('exists %s: %s', async ([key, answer]) => {
  expect(await target.lookup('exists', key, stack)).toBe(answer)
})
