import {
  AutoScalingClient,
  DescribeAutoScalingGroupsCommand,
  SetDesiredCapacityCommand,
} from '@aws-sdk/client-auto-scaling'
import {
  DescribeInstancesCommand,
  DescribeSecurityGroupsCommand,
  DescribeSnapshotsCommand,
  DescribeVolumesCommand,
  DescribeVpcsCommand,
  StopInstancesCommand,
} from '@aws-sdk/client-ec2'
import { DescribeDBInstancesCommand, RDSClient } from '@aws-sdk/client-rds'
import { describe, expect, onTestFinished, test } from 'vitest'
import { tags } from './fixtures.ts'
import {
  aLaunchConfiguration,
  DATABASE,
  ec2,
  IMAGES,
  machine,
  open,
  theSubnets,
  theVpc,
  writes,
  ZONE,
} from './infrastructure.ts'
import { answer, callsOf, inject, outside, requestsOf, resource } from './lab.ts'
import { failing, newStack, of } from './stacks.ts'

const [scaling, rds] = [AutoScalingClient, RDSClient].map(outside)
const EMPTY = '<Response/>'
const fault = (code) => `<Response><Errors><Error><Code>${code}</Code><Message>no</Message></Error></Errors></Response>`

async function existing(type, props) {
  const one = await resource(`AWS::${type}`)
  await one.create(props)
  return one
}

const sentBy = async (work) => (await requestsOf(work)).map(({ body }) => decodeURIComponent(body)).join('\n')
const instance = async (id) =>
  (await ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }))).Reservations[0].Instances[0]

describe('an instance', async () => {
  const props = await machine()
  const large = { ...props, InstanceType: 't3.large' }

  test('is stopped, modified and started for a type, tagged in one call, and replaced for an image', async () => {
    const stack = await newStack()
    const deploy = (given) =>
      stack.deploy({ Resources: { Box: of('EC2::Instance', given) } }, { allowDataLoss: ['Box'] })
    await deploy(props)
    const { Box } = await stack.ids()
    const ec2Calls = async (given) => (await callsOf(() => deploy(given))).filter((call) => call.startsWith('ec2'))
    expect(writes(await ec2Calls(large))).toEqual([
      'ec2:StopInstances',
      'ec2:ModifyInstanceAttribute',
      'ec2:StartInstances',
    ])
    expect(await instance(Box)).toMatchObject({ InstanceType: 't3.large', State: { Name: 'running' } })
    expect(await ec2Calls({ ...large, Tags: tags({ a: '1' }) })).toEqual(['ec2:CreateTags'])
    expect(await stack.ids()).toEqual({ Box })

    await deploy({ ...large, ImageId: IMAGES[1] })
    expect(await instance((await stack.ids()).Box)).toMatchObject({ ImageId: IMAGES[1], State: { Name: 'running' } })
    expect((await instance(Box)).State.Name).toBe('terminated')
  })

  test.each([
    ['deny', 'ModifyInstanceAttribute', 1],
    ['deny', 'ModifyInstanceAttribute', -1],
    ['outage', 'ModifyInstanceAttribute', 9],
    ['deny', 'StartInstances', 1],
  ])('runs as it was after the fault %s on %s (%i times), with no rollback', async (mode, action, times) => {
    const one = await existing('EC2::Instance', props)
    await (mode === 'deny' ? inject({ mode, action, times }) : answer({ action, times }, fault('Unavailable'), 503))
    await expect(one.update(large)).rejects.toThrow(/denied|authoriz|unavailable/i)
    expect(await instance(one.state.physicalId)).toMatchObject({ InstanceType: 't3.micro', State: { Name: 'running' } })
    const previous = [{ props: large, tags: {} }]
    const back = () => one.update(props, { rollingBack: true, earlier: previous, changed: new Set(['InstanceType']) })
    expect(writes(await callsOf(back))).toEqual([])
  })

  test('that its owner stopped stays stopped', async () => {
    const one = await existing('EC2::Instance', props)
    await ec2.send(new StopInstancesCommand({ InstanceIds: [one.state.physicalId] }))
    expect(writes(await callsOf(() => one.update(large)))).toEqual(['ec2:ModifyInstanceAttribute'])
  })

  test('is given its user data encoded once, and a new DeleteOnTermination', async () => {
    const disk = (DeleteOnTermination) => [{ DeviceName: '/dev/sdf', Ebs: { VolumeSize: 1, DeleteOnTermination } }]
    const one = await existing('EC2::Instance', { ...props, BlockDeviceMappings: disk(true) })
    await answer({ action: 'ModifyInstanceAttribute', times: -1 }, EMPTY)
    const sent = await sentBy(() => one.update({ ...props, BlockDeviceMappings: disk(false), UserData: btoa('boot') }))
    expect(sent).toMatch(
      new RegExp(`DeleteOnTermination=false.*StopInstances.*UserData.Value=${btoa('boot')}.*StartInstances`, 's'),
    )
  })
})

test('a VPC goes from dedicated to default tenancy in place', async () => {
  const one = await existing('EC2::VPC', { CidrBlock: '10.0.0.0/16', InstanceTenancy: 'dedicated' })
  await one.update({ CidrBlock: '10.0.0.0/16' })
  const { Vpcs } = await ec2.send(new DescribeVpcsCommand({ VpcIds: [one.state.physicalId] }))
  expect(Vpcs[0].InstanceTenancy).toBe('default')
})

test('a new id that EC2 does not know yet is tried again, and so is a delete that something holds up', async () => {
  await answer({ action: 'ModifyVpcAttribute', times: 2 }, fault('InvalidVpcID.NotFound'), 400)
  await answer({ action: 'DeleteVpc', times: 2 }, fault('DependencyViolation'), 400)
  const one = await existing('EC2::VPC', { CidrBlock: '10.0.0.0/16', EnableDnsHostnames: true })
  expect((await one.read()).props.EnableDnsHostnames).toBe(true)
  await one.delete()
  expect(await one.read()).toBeUndefined()
})

describe('a security group', async () => {
  const props = { VpcId: await theVpc(), GroupDescription: 'test' }

  test('gets new rules before it loses old ones', async () => {
    const one = await existing('EC2::SecurityGroup', { ...props, SecurityGroupIngress: [open(80), open(22)] })
    const calls = await callsOf(() => one.update({ ...props, SecurityGroupIngress: [open(443), open(22)] }))
    expect(writes(calls)).toEqual(['ec2:AuthorizeSecurityGroupIngress', 'ec2:RevokeSecurityGroupIngress'])
  })

  test.each([
    [false, []],
    [true, ['-1']],
  ])('without its egress rules, when rollingBack is %s, lets out %j', async (rollingBack, protocols) => {
    const one = await existing('EC2::SecurityGroup', props)
    await one.update({ ...props, SecurityGroupEgress: [open(53)] })
    await one.update(props, { rollingBack })
    const { SecurityGroups } = await ec2.send(new DescribeSecurityGroupsCommand({ GroupIds: [one.state.physicalId] }))
    expect(SecurityGroups[0].IpPermissionsEgress.map(({ IpProtocol }) => IpProtocol)).toEqual(protocols)
  })
})

test('a rollback leaves what cannot shrink or go back, undoes the rest, and says so', async () => {
  const stack = await newStack()
  const resources = (volume, database) => ({
    Disk: of('EC2::Volume', { AvailabilityZone: ZONE, Size: 10, ...volume }),
    Db: of('RDS::DBInstance', { ...DATABASE, ...database }),
  })
  await stack.deploy({ Resources: resources() })
  const grown = resources(
    { Size: 20, VolumeType: 'gp3' },
    { AllocatedStorage: '40', EngineVersion: '16.4', DBInstanceClass: 'db.t3.large' },
  )
  const { status, events } = await stack.deploy({ Resources: { ...grown, Bad: failing(['Disk', 'Db']) } })
  expect(status).toBe('UPDATE_ROLLBACK_COMPLETE')
  const { Disk, Db } = await stack.ids()
  expect((await ec2.send(new DescribeVolumesCommand({ VolumeIds: [Disk] }))).Volumes).toMatchObject([
    { Size: 20, VolumeType: 'gp2' },
  ])
  expect((await rds.send(new DescribeDBInstancesCommand({ DBInstanceIdentifier: Db }))).DBInstances).toMatchObject([
    { AllocatedStorage: 40, EngineVersion: '16.4', DBInstanceClass: 'db.t3.micro' },
  ])
  expect(events.map(({ reason }) => reason).join()).toMatch(/Size stays 20/)
  expect(events.map(({ reason }) => reason).join()).toMatch(/cannot take back EngineVersion, AllocatedStorage/)
})

describe('snapshots', () => {
  test('a volume goes only once its one snapshot is made', async () => {
    const one = await existing('EC2::Volume', { AvailabilityZone: ZONE, Size: 1 })
    await inject({ mode: 'deny', action: 'CreateSnapshot' })
    await expect(one.delete({ snapshot: true })).rejects.toThrow(/denied|authoriz/i)
    expect(await one.read()).toBeDefined()
    await inject({ mode: 'drop', action: 'CreateSnapshot' })
    await one.delete({ snapshot: true })
    const Filters = [{ Name: 'volume-id', Values: [one.state.physicalId] }]
    expect((await ec2.send(new DescribeSnapshotsCommand({ Filters }))).Snapshots).toHaveLength(1)
    expect(await one.read()).toBeUndefined()
  })

  test("a database's final snapshot can be restored", async () => {
    const { note } = await (await existing('RDS::DBInstance', DATABASE)).delete({ snapshot: true })
    const DBSnapshotIdentifier = /snapshot (.*)\./.exec(note)[1]
    const restored = await existing('RDS::DBInstance', {
      DBSnapshotIdentifier,
      DBInstanceClass: 'db.t3.small',
      BackupRetentionPeriod: 9,
    })
    const { DBInstances } = await rds.send(
      new DescribeDBInstancesCommand({ DBInstanceIdentifier: restored.state.physicalId }),
    )
    expect(DBInstances).toMatchObject([
      { Engine: 'postgres', DBInstanceClass: 'db.t3.small', BackupRetentionPeriod: 9 },
    ])
  })

  test('a database is left alone when its snapshot and its zone leave the template', async () => {
    const { note } = await (await existing('RDS::DBInstance', DATABASE)).delete({ snapshot: true })
    const props = { DBInstanceClass: 'db.t3.small', MultiAZ: true }
    const one = await existing('RDS::DBInstance', { ...props, DBSnapshotIdentifier: /snapshot (.*)\./.exec(note)[1] })
    one.state.props.AvailabilityZone = ZONE
    expect(await callsOf(async () => expect((await one.update(props)).kind).toBe('done'))).toEqual([])
  })

  test('a handler that takes none does not delete', async () => {
    const one = await existing('SQS::Queue', {})
    await expect(one.delete({ snapshot: true })).rejects.toThrow('cannot take a snapshot')
    expect(await one.read()).toBeDefined()
  })
})

describe('a database', () => {
  const described = (body) =>
    `<DescribeDBInstancesResponse><DescribeDBInstancesResult><DBInstances><DBInstance>${body}</DBInstance></DBInstances></DescribeDBInstancesResult></DescribeDBInstancesResponse>`

  test('is waited for while a change is pending, although it says that it is available', async () => {
    const one = await existing('RDS::DBInstance', DATABASE)
    const pending =
      '<DBInstanceStatus>available</DBInstanceStatus><PendingModifiedValues><MultiAZ>true</MultiAZ></PendingModifiedValues>'
    await answer({ action: 'DescribeDBInstances', skip: 1, times: 4 }, described(pending))
    const calls = await callsOf(() => one.update({ ...DATABASE, MultiAZ: true }))
    expect(writes(calls)).toEqual(['rds:ModifyDBInstance'])
    expect(calls.length - calls.indexOf('rds:ModifyDBInstance')).toBeGreaterThan(5)
  })

  test.each([
    [{ DBParameterGroupName: 'tuned' }, 'DBParameterGroupName=tuned'],
    [{ Engine: 'oracle-se2' }, 'Engine=oracle-se2'],
    [{ OptionGroupName: 'audit' }, 'OptionGroupName=audit'],
    [{ Port: '6543' }, 'DBPortNumber=6543'],
    [{ EnableCloudwatchLogsExports: ['postgresql'] }, 'EnableLogTypes.member.1=postgresql'],
    [{ EnablePerformanceInsights: true, PerformanceInsightsRetentionPeriod: 31 }, 'Insights=true.*Period=31'],
    [{ Iops: 4000, StorageThroughput: 500 }, 'AllocatedStorage=20.*Iops=4000&StorageThroughput=500'],
    [{ ManageMasterUserPassword: true, MasterUserPassword: undefined }, 'ManageMasterUserPassword=true'],
    [{ MaxAllocatedStorage: 90, PubliclyAccessible: true }, 'PubliclyAccessible=true.*MaxAllocatedStorage=90'],
    [{ MonitoringInterval: 5, MonitoringRoleArn: 'role' }, 'MonitoringInterval=5.*MonitoringRoleArn=role'],
    [
      { PreferredBackupWindow: '01:00-02:00', PreferredMaintenanceWindow: 'sun:03:00-sun:04:00' },
      '=01:00-02:00.*=sun:03',
    ],
  ])('asks for %j', async (edit, request) => {
    const one = await existing('RDS::DBInstance', DATABASE)
    await answer({ action: 'ModifyDBInstance' }, EMPTY)
    expect(await sentBy(() => one.update({ ...DATABASE, ...edit, ApplyImmediately: false }))).toMatch(
      new RegExp(request),
    )
  })
})

describe('a group', async () => {
  const [v1, v2] = [await aLaunchConfiguration(), await aLaunchConfiguration('t3.large')]
  const props = {
    MinSize: '1',
    MaxSize: '4',
    DesiredCapacity: '3',
    LaunchConfigurationName: v1,
    VPCZoneIdentifier: await theSubnets(),
  }
  const next = { ...props, LaunchConfigurationName: v2 }
  const live = async (name) =>
    (await scaling.send(new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] }))).AutoScalingGroups[0]
  const launches = async (name) => (await live(name)).Instances.map((one) => one.LaunchConfigurationName)

  test('goes on with each instance that signals success', async () => {
    const one = await existing('AutoScaling::AutoScalingGroup', props)
    const members = async () => (await live(one.state.physicalId)).Instances.map(({ InstanceId }) => InstanceId)
    const old = await members()
    let booted = []
    const watch = setInterval(() => void members().then((ids) => (booted = ids)), 50)
    onTestFinished(() => clearInterval(watch))
    await one.update(next, {
      updatePolicy: { AutoScalingRollingUpdate: { WaitOnResourceSignals: true, MaxBatchSize: 2 } },
      signals: () => booted.map((uniqueId) => ({ uniqueId, success: true })),
    })
    expect((await members()).filter((id) => !old.includes(id))).toHaveLength(3)
  })

  test('keeps its instances when it has no policy', async () => {
    const one = await existing('AutoScaling::AutoScalingGroup', props)
    expect(writes(await callsOf(() => one.update(next)))).toEqual(['autoscaling:UpdateAutoScalingGroup'])
  })

  test('stops at an instance that does not signal, and resumes its processes', async () => {
    const one = await existing('AutoScaling::AutoScalingGroup', props)
    const rolling = {
      WaitOnResourceSignals: true,
      PauseTime: 'PT1S',
      MinInstancesInService: 2,
      SuspendProcesses: ['AZRebalance'],
    }
    const calls = await callsOf(() =>
      expect(one.update(next, { updatePolicy: { AutoScalingRollingUpdate: rolling } })).rejects.toThrow(
        'did not signal in time',
      ),
    )
    expect(writes(calls).map((call) => call.split(':')[1])).toEqual([
      'SuspendProcesses',
      'UpdateAutoScalingGroup',
      'TerminateInstanceInAutoScalingGroup',
      'ResumeProcesses',
    ])
  })

  test.each([
    [{ MinInstancesInService: 4 }, 'from 0 to 3'],
    [{ PauseTime: '5 minutes' }, 'PauseTime'],
    [{ MaxBatch: 1 }, 'no setting MaxBatch'],
  ])('refuses the policy %j before it touches anything', async (rolling, words) => {
    const one = await existing('AutoScaling::AutoScalingGroup', props)
    const update = () => one.update(next, { updatePolicy: { AutoScalingRollingUpdate: rolling } })
    expect(await callsOf(() => expect(update()).rejects.toThrow(words))).toEqual([])
    const Group = of('AutoScaling::AutoScalingGroup', props, { UpdatePolicy: { AutoScalingRollingUpdate: rolling } })
    const { blockers } = await (await newStack()).plan({ Resources: { Group } })
    expect(blockers).toMatchObject([{ kind: 'invalid-property', message: expect.stringContaining(words) }])
  })

  test.each([
    [true, 1],
    [false, 3],
  ])('that a schedule shrank, with IgnoreUnmodifiedGroupSizeProperties %s, has %i', async (ignore, size) => {
    const one = await existing('AutoScaling::AutoScalingGroup', props)
    await scaling.send(
      new SetDesiredCapacityCommand({ AutoScalingGroupName: one.state.physicalId, DesiredCapacity: 1 }),
    )
    const updatePolicy = { AutoScalingScheduledAction: { IgnoreUnmodifiedGroupSizeProperties: ignore } }
    await one.update({ ...props, MaxSize: '5' }, { updatePolicy })
    expect(await live(one.state.physicalId)).toMatchObject({ MaxSize: 5, DesiredCapacity: size })
  })

  test('is replaced whole under WillReplace', async () => {
    const stack = await newStack()
    const UpdatePolicy = { AutoScalingReplacingUpdate: { WillReplace: true } }
    const deploy = (given) =>
      stack.deploy({ Resources: { Group: of('AutoScaling::AutoScalingGroup', given, { UpdatePolicy }) } })
    await deploy(props)
    const { Group: old } = await stack.ids()
    await deploy(next)
    expect(await launches((await stack.ids()).Group)).toEqual([v2, v2, v2])
    expect(await live(old)).toBeUndefined()
  })
})
