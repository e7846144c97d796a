import { expect, test } from 'vitest'
import { Unknown } from '../../src/model/value.ts'
import { decide } from '../../src/plan/decide.ts'
import { defaultGateway, defaultPools } from '../../src/providers/openstack/neutron/cidr.ts'
import { support } from '../../src/providers/openstack/support.ts'
import { openstackTarget } from '../../src/providers/openstack/target.ts'
import { TYPES } from '../../src/providers/openstack/types.ts'
import { conform } from '../../src/resource/conform.ts'

const target = openstackTarget()
const SERVER = { name: 'OS::Nova::Server', props: { flavor: 'small', image: 'a', networks: [{ port: 'p' }] } }
const VOLUME = { name: 'OS::Cinder::Volume', props: { size: 2 } }
const INSTANCE = { name: 'AWS::EC2::Instance', props: { ImageId: 'a', InstanceType: 'small' } }
const GROUP = { name: 'AWS::EC2::SecurityGroup', props: { GroupDescription: 'Web' } }

test.for([
  [SERVER, { name: 'web', metadata: { a: 1 } }, 'no-interruption'],
  [SERVER, { flavor: 'medium' }, 'some-interruption'],
  [SERVER, { flavor: 'medium', flavor_update_policy: 'REPLACE' }, 'replacement'],
  [SERVER, { flavor: '1', flavor_update_policy: 'REPLACE' }, 'replacement?'],
  [SERVER, { flavor: 'medium', flavor_update_policy: Unknown.named('Policy') }, 'replacement?'],
  [SERVER, { image: 'b' }, 'some-interruption'],
  [SERVER, { image: 'b', image_update_policy: 'REPLACE' }, 'replacement'],
  [SERVER, { user_data: 'x' }, 'replacement'],
  [SERVER, { user_data: 'x', user_data_update_policy: 'REBUILD' }, 'some-interruption'],
  [SERVER, { user_data: 'x', user_data_update_policy: 'IGNORE' }, 'no-interruption'],
  [SERVER, { networks: [{ port: 'p' }, { port: 'q' }] }, 'no-interruption'],
  [SERVER, { networks: [{ port: Unknown.named('Port', { fresh: true }) }] }, 'some-interruption'],
  [SERVER, { networks: [] }, 'replacement'],
  [SERVER, { key_name: 'k' }, 'replacement'],
  [VOLUME, { size: 3 }, 'no-interruption'],
  [VOLUME, { size: 1 }, 'not-supported'],
  [VOLUME, { image: 'a' }, 'replacement'],
  [VOLUME, { size: 1, image: 'a' }, 'replacement'],
  [INSTANCE, { Tags: [{ Key: 'a', Value: 'b' }] }, 'no-interruption'],
  [INSTANCE, { InstanceType: 'medium' }, 'some-interruption'],
  [INSTANCE, { ImageId: 'b' }, 'replacement'],
  [{ name: 'AWS::EC2::Volume', props: { Size: 2 } }, { Size: 1 }, 'not-supported'],
])('change %#', async ([{ name, props }, edit, effect]) => {
  const type = await target.type(name)
  const decision = decide(type, conform(type, props).props, conform(type, { ...props, ...edit }).props)
  expect(decision.effect + (decision.certain ? '' : '?')).toBe(effect)
})

test("an instance's new user data is declared to lose its disk", async () => {
  const decision = decide(await target.type(INSTANCE.name), INSTANCE.props, { ...INSTANCE.props, UserData: 'eA==' })
  expect(decision.differences).toMatchObject([{ effect: 'some-interruption', losesData: true }])
})

test.for([
  [SERVER, { personality: {} }, /personality is not a known property/],
  [SERVER, { user_data_format: 'SOFTWARE_CONFIG' }, /must be one of/],
  [SERVER, { security_groups: ['web'] }, /cannot be given with a port/],
  [SERVER, { image: undefined }, /Give image/],
  [VOLUME, { size: undefined }, /size is required/],
  [{ name: 'OS::Neutron::Subnet', props: { network: 'n' } }, { cidr: '10.0.0.0/33' }, /must be a CIDR block/],
  [{ name: 'OS::Neutron::SecurityGroup', props: {} }, { rules: [{ remote_group_id: 'g' }] }, /remote_mode/],
  [{ name: 'OS::Swift::Container', props: {} }, { name: 'a/b' }, /no slash/],
  [{ name: 'OS::Swift::Container', props: {} }, { name: '..' }, /no slash/],
  [
    { name: 'OS::Swift::Container', props: {} },
    { 'X-Container-Meta': { a: 'b\r\nX-Container-Read: .r:*' } },
    /control characters/,
  ],
  [INSTANCE, { IamInstanceProfile: 'p' }, /IamInstanceProfile cannot be honoured/],
  [INSTANCE, { SourceDestCheck: 'false' }, /can only be true/],
  [INSTANCE, { Tags: [{ Key: 'anneal:instance', Value: 'x' }] }, /must not start/],
  [{ name: 'AWS::EC2::Volume', props: { Size: 1 } }, { Encrypted: true }, /Encrypted cannot be honoured/],
  [GROUP, { SecurityGroupIngress: [{ IpProtocol: 'tcp', SourcePrefixListId: 'pl-1' }] }, /SourcePrefixListId/],
  [GROUP, { SecurityGroupIngress: [{ IpProtocol: 'tcp' }] }, /needs a CIDR block or a security group/],
])('refusal %#', async ([{ name, props }, edit, message]) => {
  const type = await target.type(name)
  expect(conform(type, props).problems.filter((problem) => message.test(problem.message))).toEqual([])
  expect(
    conform(type, Object.assign({}, props, edit))
      .problems.map((problem) => problem.message)
      .join(' '),
  ).toMatch(message)
})

test('each type is registered under its own name, and declares only properties that it has', async () => {
  const declared = await support()
  expect(declared.map(({ type }) => type)).toEqual(Object.keys(TYPES))
  for (const { type, properties } of declared) {
    expect(Object.keys((await target.type(type)).properties)).toEqual(expect.arrayContaining(properties))
  }
  expect(await target.type('constructor')).toBeUndefined()
})

test("a subnet's defaults are worked out as Neutron does", () => {
  expect([defaultGateway('10.1.0.0/23'), defaultGateway('fd00:0:0:1::/64')]).toEqual(['10.1.0.1', 'fd00:0:0:1::'])
  expect(defaultPools('10.1.0.0/23', '10.1.0.100')).toEqual([
    { start: '10.1.0.1', end: '10.1.0.99' },
    { start: '10.1.0.101', end: '10.1.1.254' },
  ])
  expect(defaultPools('fd00::/64', 'fd00::')).toEqual([{ start: 'fd00::1', end: 'fd00::ffff:ffff:ffff:ffff' }])
})
