import { describe, expect, test } from 'vitest'
import { actions, existing, fault, fresh, script, sent, times, writes } from './script.ts'

const TYPE = 'AutoScaling::AutoScalingGroup'
const PROPS = { MinSize: '1', MaxSize: '2', LaunchConfigurationName: 'v1', VPCZoneIdentifier: ['subnet-1'] }

const member = (LifecycleState, version = 'v1') => ({
  InstanceId: `i-${version}`,
  LaunchConfigurationName: version,
  LifecycleState,
  HealthStatus: 'Healthy',
})
const listed = (members, more) => ({
  AutoScalingGroups: { member: { DesiredCapacity: 1, MaxSize: 2, Instances: { member: members }, ...more } },
})
const states = (...DescribeAutoScalingGroups) => script({ DescribeAutoScalingGroups })
const group = (more) => existing(TYPE, 'group', { ...PROPS, ...more })

describe('a new group', () => {
  const activity = (Description, StatusCode) => ({
    Description,
    StatusCode,
    StatusMessage: 'why',
    StartTime: '2999-01-01T00:00:00Z',
  })
  const [failed, ended] = [
    activity('Launching a new EC2 instance', 'Cancelled'),
    activity('Terminating EC2 instance', 'Successful'),
  ]

  test('is made once although it is listed late, and waited for through a failed launch and a hook', async () => {
    states({}, {}, ...times(2, listed([])), listed([member('Pending:Wait')]), listed([member('InService')]))
    script({
      CreateAutoScalingGroup: [{}, fault('AlreadyExists')],
      DescribeScalingActivities: { Activities: { member: [failed] } },
    })
    await (await fresh(TYPE)).create(PROPS)
    expect(sent('DescribeAutoScalingGroups')).toHaveLength(7)
  })

  test('fails when launch after launch is abandoned', async () => {
    states(listed([]))
    script({ DescribeScalingActivities: { Activities: { member: times(3, [ended, failed]).flat() } } })
    await expect((await fresh(TYPE)).create(PROPS)).rejects.toThrow('cannot launch instances: why')
    expect(Number(sent('DescribeScalingActivities')[0].MaxRecords)).toBeGreaterThanOrEqual(6)
  })
})

test('a rolling update waits out a scaling activity, and for the new instance', async () => {
  const [old, leaving] = [member('InService'), member('Terminating:Wait')]
  script({
    TerminateInstanceInAutoScalingGroup: [...times(12, fault('ScalingActivityInProgress')), {}],
    DescribeScalingActivities: {},
  })
  states(
    ...times(32, listed([old])),
    listed([leaving]),
    listed([leaving, member('Pending', 'v2')]),
    listed([member('InService', 'v2')]),
  )
  const updatePolicy = { AutoScalingRollingUpdate: {} }
  await (await group()).update({ ...PROPS, LaunchConfigurationName: 'v2' }, { updatePolicy })
  expect(sent('TerminateInstanceInAutoScalingGroup')).toHaveLength(13)
  expect(sent('DescribeAutoScalingGroups').length).toBeGreaterThan(34)
})

test('a group is drained before it is deleted, and waited for until it has gone', async () => {
  const empty = { MaxSize: 0, DesiredCapacity: 0 }
  states(
    listed([member('InService')]),
    listed([member('Terminating:Wait')], empty),
    listed([], empty),
    listed([], { ...empty, Status: 'Delete in progress' }),
    {},
  )
  await (await group()).delete()
  const look = 'DescribeAutoScalingGroups'
  expect(actions()).toEqual([look, 'UpdateAutoScalingGroup', look, look, 'DeleteAutoScalingGroup', look, look])
})

test('a group joins new target groups ten at a time, and only then leaves the old one', async () => {
  const arns = Array.from({ length: 11 }, (_, n) => `new-${n}`)
  const attached = (added, adding = added) => ({
    LoadBalancerTargetGroups: {
      member: ['old', ...arns.slice(0, adding)].map((LoadBalancerTargetGroupARN, n) => ({
        LoadBalancerTargetGroupARN,
        State: n > added ? 'Adding' : 'Added',
      })),
    },
  })
  script({
    DescribeLoadBalancerTargetGroups: [attached(0), attached(0, 10), attached(10), attached(10, 11), attached(11)],
  })
  await (await group({ TargetGroupARNs: ['old'] })).update({ ...PROPS, TargetGroupARNs: arns })
  expect(
    actions()
      .map((action) => action.replace('LoadBalancerTargetGroups', ''))
      .join(' '),
  ).toBe('Describe Attach Describe Describe Attach Describe Describe Detach')
})

test("a hook's target is cleared when it is removed", async () => {
  const hook = { LifecycleHookName: 'drain', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' }
  const one = await group({ LifecycleHookSpecificationList: [{ ...hook, NotificationTargetARN: 'queue' }] })
  await one.update({ ...PROPS, LifecycleHookSpecificationList: [hook] })
  expect(sent('PutLifecycleHook')).toMatchObject([{ NotificationTargetARN: '' }])
})

test('a launch configuration is complete once it is listed', async () => {
  script({ DescribeLaunchConfigurations: [{}, { LaunchConfigurations: { member: { ImageId: 'ami-1' } } }] })
  await (await fresh('AutoScaling::LaunchConfiguration')).create({ ImageId: 'ami-1', InstanceType: 't3.micro' })
  expect([sent('DescribeLaunchConfigurations').length, writes().length]).toEqual([2, 1])
})
