import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { Fault } from '../../src/providers/openstack/client/faults.ts'
import { Session } from '../../src/providers/openstack/client/keystone.ts'
import { readSettings } from '../../src/providers/openstack/client/settings.ts'

const folder = mkdtempSync(join(tmpdir(), 'anneal-clouds-'))
afterAll(() => rmSync(folder, { recursive: true }))

function cloud(clouds, secure = 'clouds: {}') {
  const env = {
    OS_CLOUD: 'lab',
    OS_CLIENT_CONFIG_FILE: join(folder, 'clouds.yaml'),
    OS_CLIENT_SECURE_FILE: join(folder, 'secure.yaml'),
  }
  writeFileSync(env.OS_CLIENT_CONFIG_FILE, clouds)
  writeFileSync(env.OS_CLIENT_SECURE_FILE, secure)
  return env
}

test('clouds.yaml and secure.yaml are merged, and variables of another cloud stay out', () => {
  const env = cloud(
    'base: &base {region_name: Two}\nclouds:\n  lab:\n    <<: *base\n    auth: {auth_url: "http://127.0.0.1:1", username: me}',
    'clouds: {lab: {auth: {password: 0123}}}',
  )
  expect(readSettings({ ...env, OS_PROJECT_ID: 'other' })).toEqual({
    region_name: 'Two',
    auth_url: 'http://127.0.0.1:1',
    username: 'me',
    password: '0123',
  })
})

test('a broken clouds.yaml is located without being quoted', () => {
  const read = () => readSettings(cloud('clouds:\n  lab:\n    password: hunter2\n   auth: ['))
  expect(read).toThrow(/clouds\.yaml:4:\d+: /)
  expect(read).not.toThrow(/hunter2/)
  expect(() => readSettings(cloud('clouds: {}'))).toThrow(/no such cloud/)
})

test('missing settings are named', async () => {
  expect(() => new Session(readSettings({}), {})).toThrow(/OS_AUTH_URL/)
  await expect(new Session(readSettings({ OS_AUTH_URL: 'http://127.0.0.1:1' }), {}).grant()).rejects.toThrow(
    /needs a password/,
  )
})

test.for([
  ['Nova', 409, { conflictingRequest: { message: 'In vm_state resized' } }, 'In vm_state resized', true],
  [
    'Nova',
    400,
    { badRequest: { message: "Invalid input for user_data. Value: c2VjcmV0. 'c2VjcmV0' is too long" } },
    'Invalid input for user_data.',
    false,
  ],
  ['Neutron', 409, { NeutronError: { type: 'SubnetInUse', message: 'In use' } }, 'In use', true],
  ['Neutron', 409, { NeutronError: { type: 'IpAddressAlreadyAllocated', message: 'Taken' } }, 'Taken', false],
  [
    'Cinder',
    400,
    { badRequest: { message: 'Volume status must be available' } },
    'Volume status must be available',
    true,
  ],
  ['Swift', 409, '<html><h1>Conflict</h1><p>Try again.</p></html>', 'Conflict Try again.', false],
  ['Swift', 498, 'Slow down', 'Slow down', true],
  ['Nova', 409, { conflictingRequest: { message: 'It is in vm_state paused' } }, 'It is in vm_state paused', false],
  ['Nova', 409, { conflictingRequest: { message: 'Instance x is locked' } }, 'Instance x is locked', false],
  ['Nova', 400, { badRequest: { message: "Its status must be 'in-use'" } }, "Its status must be 'in-use'", true],
  ['Glance', 503, 'Busy', 'Busy', true],
])("%s's %i is explained and judged", ([service, status, body, reason, retry]) => {
  const text = typeof body === 'string' ? body : JSON.stringify(body)
  expect(new Fault(service, { status, headers: {}, text }, true)).toMatchObject({
    message: [service, ' answered ', status, ': ', reason].map(String).join(''),
    retry,
  })
})
