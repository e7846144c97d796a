import { describe, expect, test } from 'vitest'
import { actions, existing, fault, fresh, script, sent, times, writes } from './script.ts'

const PROPS = { ImageId: 'ami-1', InstanceType: 't3.micro' }
const LARGE = { ...PROPS, InstanceType: 't3.large' }
const UNKNOWN = fault('InvalidInstanceID.NotFound')

const listed = (name, more = {}) => ({
  reservationSet: {
    item: { instancesSet: { item: { instanceId: 'i-1', instanceType: 't3.micro', instanceState: { name }, ...more } } },
  },
})
const states = (...names) => ({ DescribeInstances: names.map((name) => listed(name)) })
const instance = (props = PROPS) => existing('EC2::Instance', 'i-1', props)
const typesSent = () => sent('ModifyInstanceAttribute').map((request) => request['InstanceType.Value'])

describe('a new instance', () => {
  const RunInstances = { instancesSet: { item: { instanceId: 'i-1' } } }

  test('waits for its profile, for its listing and until it runs', async () => {
    script({
      RunInstances: [fault('InvalidParameterValue', 'Profile web has no associated IAM Roles'), RunInstances],
      DescribeInstances: [UNKNOWN, listed('pending'), listed('running', { ipAddress: '192.0.2.1' })],
    })
    const { attributes } = await (await fresh('EC2::Instance')).create(PROPS)
    expect(attributes.PublicIp).toBe('192.0.2.1')
    expect(new Set(sent('RunInstances').map(({ ClientToken }) => ClientToken)).size).toBe(1)
  })

  test('fails with the reason why it ended', async () => {
    const ended = listed('terminated', { stateReason: { message: 'Client.VolumeLimitExceeded' } })
    script({ RunInstances, DescribeInstances: [listed('pending'), ended] })
    await expect((await fresh('EC2::Instance')).create(PROPS)).rejects.toThrow('VolumeLimitExceeded')
  })

  test('that was never listed is still found and terminated', async () => {
    script({ RunInstances, DescribeInstances: fault('UnauthorizedOperation') })
    const one = await fresh('EC2::Instance')
    await expect(one.create(PROPS)).rejects.toThrow('Unauthorized')
    script({
      DescribeInstances: [UNKNOWN, listed('running'), listed('shutting-down'), listed('terminated')],
      TerminateInstances: [UNKNOWN, {}],
    })
    one.state.physicalId = await one.find()
    await one.delete()
    expect(sent('TerminateInstances').map((request) => request['InstanceId.1'])).toEqual(['i-1', 'i-1'])
  })
})

describe('a restart', () => {
  test('modifies only once the instance has stopped, and ends once it runs', async () => {
    script(states('running', 'running', 'stopping', 'stopped', 'stopped', 'pending', 'running'))
    await (await instance()).update(LARGE)
    const look = (count) => times(count, 'DescribeInstances')
    expect(actions()).toEqual([
      ...look(1),
      'StopInstances',
      ...look(3),
      'ModifyInstanceAttribute',
      'StartInstances',
      ...look(4),
    ])
  })

  test('starts the instance although a stale listing says that it runs', async () => {
    script(states('running', 'stopped', 'running'))
    await (await instance()).update(LARGE)
    expect(writes().at(-1)).toBe('StartInstances')
  })

  test('goes back to the old type when the new one falls back to stopped', async () => {
    script(states('running', 'stopped', 'pending', 'stopping', 'stopped', 'pending', 'running'))
    await expect((await instance()).update(LARGE)).rejects.toThrow('i-1 is stopped')
    expect(typesSent()).toEqual(['t3.large', 't3.micro'])
    expect(writes().at(-1)).toBe('StartInstances')
  })

  test('starts the instance once it can, after it lost sight of the stop', async () => {
    script({
      DescribeInstances: [
        listed('running'),
        fault('UnauthorizedOperation'),
        ...['stopping', 'stopped', 'running'].map((name) => listed(name)),
      ],
      StartInstances: [fault('IncorrectInstanceState'), {}],
    })
    await expect((await instance()).update(LARGE)).rejects.toThrow('Unauthorized')
    expect(writes()).toEqual(['StopInstances', 'StartInstances', 'StartInstances'])
  })

  test('ends when the instance is terminated meanwhile', async () => {
    script(states('running', 'stopping', 'terminated'))
    await expect((await instance()).update(LARGE)).rejects.toThrow('i-1 is terminated')
    expect(writes()).toEqual(['StopInstances'])
  })

  test('is suspended, not given up, when the credentials run out', async () => {
    script({ ...states('running', 'stopped'), ModifyInstanceAttribute: fault('ExpiredToken') })
    await expect((await instance()).update(LARGE)).rejects.toMatchObject({ suspend: true })
  })

  test("goes back to the launch template's type where the instance had none of its own", async () => {
    script({
      ...states('running', 'stopped', 'running'),
      StartInstances: [fault('Unsupported'), {}],
      DescribeLaunchTemplateVersions: {
        launchTemplateVersionSet: { item: { launchTemplateData: { instanceType: 't3.micro' } } },
      },
    })
    const props = { LaunchTemplate: { LaunchTemplateId: 'lt-1', Version: '2' } }
    await expect((await instance(props)).update({ ...props, InstanceType: 't3.large' })).rejects.toThrow('Unsupported')
    expect(typesSent()).toEqual(['t3.large', 't3.micro'])
  })
})

test.each([
  ['running', ['ReplaceIamInstanceProfileAssociation']],
  ['stopped', ['DisassociateIamInstanceProfile', 'AssociateIamInstanceProfile']],
])('a %s instance gets another profile by %j', async (state, calls) => {
  const item = { associationId: 'iip-1', instanceId: 'i-1', state: 'associated' }
  script({ ...states(state), DescribeIamInstanceProfileAssociations: { iamInstanceProfileAssociationSet: { item } } })
  await (await instance({ ...PROPS, IamInstanceProfile: 'a' })).update({ ...PROPS, IamInstanceProfile: 'b' })
  expect(writes()).toEqual(calls)
})

test('an instance with two interfaces gets its groups on the first', async () => {
  const item = [1, 0].map((deviceIndex) => ({ networkInterfaceId: `eni-${deviceIndex}`, attachment: { deviceIndex } }))
  script({ DescribeInstances: listed('running', { networkInterfaceSet: { item } }) })
  await (await instance()).update({ ...PROPS, SecurityGroupIds: ['sg-1'] })
  expect(sent('ModifyNetworkInterfaceAttribute')).toMatchObject([
    { NetworkInterfaceId: 'eni-0', 'SecurityGroupId.1': 'sg-1' },
  ])
})

test("one disk's DeleteOnTermination leaves that of the others alone", async () => {
  const disks = (DeleteOnTermination) => ({
    ...PROPS,
    BlockDeviceMappings: [
      { DeviceName: '/dev/xvda', Ebs: { VolumeSize: 8 } },
      { DeviceName: '/dev/sdf', Ebs: { VolumeSize: 8, DeleteOnTermination } },
    ],
  })
  script(states('running'))
  await (await instance(disks(true))).update(disks(false))
  expect(Object.values(sent('ModifyInstanceAttribute')[0]).filter((value) => value.startsWith('/dev'))).toEqual([
    '/dev/sdf',
  ])
})
