import { describe, expect, test } from 'vitest'
import { awsFacts } from '../../src/catalog/index.ts'
import { REFINEMENTS } from '../../src/catalog/rules/index.ts'
import { Unknown } from '../../src/model/value.ts'
import { decide } from '../../src/plan/decide.ts'

const [NONE, SOME, REPLACED, REFUSED] = ['no-interruption', 'some-interruption', 'replacement', 'not-supported']
const maybe = (effect) => `maybe ${effect}`
const [X, Y] = [Unknown.named('X'), Unknown.named('Y')]
const onlyIf = (value) => Unknown.named(`if ${JSON.stringify(value)}`, { choice: { condition: 'C', whenTrue: value } })

/** Each case is: the properties before, the edits to them, the outcome, and an update policy. */
function cases(type, rows) {
  describe(type, () => {
    test.each(rows.map(([before, edits, outcome, policy = {}]) => [before, edits, policy, outcome]))(
      '%j edited by %j under %j is %s',
      (before, edits, policy, outcome) => {
        const decision = decide(awsFacts(`AWS::${type}`), before, { ...before, ...edits }, policy)
        expect(decision ? (decision.certain ? decision.effect : maybe(decision.effect)) : 'unchanged').toBe(outcome)
      },
    )
  })
}

const key = (AttributeName) => [{ AttributeName, KeyType: 'HASH' }]
const index = (IndexName, rest = {}) => ({
  IndexName,
  KeySchema: key('k'),
  Projection: { ProjectionType: 'ALL' },
  ...rest,
})
const globals = (...GlobalSecondaryIndexes) => ({ GlobalSecondaryIndexes })
const types = (map) => ({
  AttributeDefinitions: Object.entries(map).map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
})

cases('DynamoDB::Table', [
  [{ KeySchema: key('a') }, { KeySchema: key('b') }, REPLACED],
  [types({ a: 'S' }), types({ a: 'S', b: 'N' }), NONE],
  [types({ a: 'S' }), types({ a: 'N' }), REPLACED],
  [types({ a: 'S' }), types({ a: X }), maybe(REPLACED)],
  [{}, globals(index('a')), NONE],
  [{}, globals(index('a'), index('b')), REFUSED],
  [globals(index('a')), globals(index('b')), REFUSED],
  [globals(index('a')), globals(index('a', { KeySchema: key('other') })), REFUSED],
  [globals(index('a')), globals(index('a', { KeySchema: key(X) })), maybe(REFUSED)],
  [globals(index('a')), globals(index('a', { ProvisionedThroughput: { ReadCapacityUnits: X } })), NONE],
  [globals(onlyIf(index('a')), index('b')), globals(onlyIf(index('a')), index('b', { WarmThroughput: {} })), NONE],
  [{}, globals(onlyIf(index('a')), index('b')), maybe(REFUSED)],
  [{}, { LocalSecondaryIndexes: [index('a')] }, REFUSED],
  [
    { LocalSecondaryIndexes: [index('a'), index('b')] },
    { LocalSecondaryIndexes: [index('b'), index('a')] },
    'unchanged',
  ],
  [{ TableName: 'a' }, { TableName: 'b', LocalSecondaryIndexes: [index('a')] }, REPLACED],
  [{ TableName: X }, { TableName: Y, LocalSecondaryIndexes: [index('a')] }, maybe(REFUSED)],
])

const disk = (Ebs) => ({ BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs }] })
const storeRoot = { BlockDeviceMappings: [{ DeviceName: '/dev/sda1', VirtualName: 'ephemeral0' }] }

cases('EC2::Instance', [
  [{ InstanceType: 'a' }, { InstanceType: 'b' }, SOME],
  [{ InstanceType: X }, { InstanceType: Y }, maybe(SOME)],
  [storeRoot, { InstanceType: 'b' }, maybe(REPLACED)],
  [{ ImageId: 'a' }, { ImageId: 'b' }, REPLACED],
  [disk({ VolumeSize: X }), disk({ VolumeSize: X, DeleteOnTermination: false }), NONE],
  [disk({ VolumeSize: 8 }), disk({ VolumeSize: 9 }), REPLACED],
  [disk({ VolumeSize: 8 }), disk({ VolumeSize: X }), maybe(REPLACED)],
])

cases('EC2::Volume', [
  [{ Size: 10 }, { Size: 20 }, NONE],
  [{ Size: 10 }, { Size: 9 }, REFUSED],
  [{ Size: 10 }, { Size: X }, maybe(REFUSED)],
  [{ AvailabilityZone: 'a' }, { AvailabilityZone: 'b' }, REFUSED],
])

cases('EC2::VPC', [
  [{}, { InstanceTenancy: 'dedicated' }, REPLACED],
  [{ InstanceTenancy: 'dedicated' }, { InstanceTenancy: 'default' }, SOME],
])

const ingress = (...ports) => ({ SecurityGroupIngress: ports.map((FromPort) => ({ IpProtocol: 'tcp', FromPort })) })

cases('EC2::SecurityGroup', [
  [ingress(80, 443), ingress(443, 80), 'unchanged'],
  [ingress(80, 443), ingress(443), SOME],
  [{}, ingress(), 'unchanged'],
])

cases('RDS::DBInstance', [
  [{ DBInstanceClass: 'a' }, { DBInstanceClass: 'b' }, SOME],
  [{ MultiAZ: false }, { MultiAZ: true }, SOME],
  [{ Port: '1' }, { Port: '2' }, SOME],
  [{ Engine: 'mysql' }, { Engine: 'MySQL' }, 'unchanged'],
  [{ Engine: 'mysql' }, { Engine: 'postgres' }, REPLACED],
  [{ Engine: 'oracle-ee' }, { Engine: 'oracle-ee-cdb' }, SOME],
  [{ EngineVersion: '9.6' }, { EngineVersion: '10.1' }, SOME],
  [{ EngineVersion: '8.0.36' }, { EngineVersion: '8.0' }, SOME],
  [{ EngineVersion: '15.10' }, { EngineVersion: '15.9' }, REFUSED],
  [
    { EngineVersion: '19.0.0.0.ru-2024-04.rur-2024-04.r1' },
    { EngineVersion: '19.0.0.0.ru-2024-01.rur-2024-01.r1' },
    REFUSED,
  ],
  [{ AllocatedStorage: '100' }, { AllocatedStorage: '20' }, REFUSED],
  [{ AllocatedStorage: '100' }, { AllocatedStorage: '20', DBName: 'new' }, REPLACED],
  [{ DBSnapshotIdentifier: 'a' }, { DBSnapshotIdentifier: 'b' }, REPLACED],
  [{ SourceDBInstanceIdentifier: 'a' }, { SourceDBInstanceIdentifier: undefined }, SOME],
  [{ AvailabilityZone: 'a' }, { AvailabilityZone: 'b' }, REPLACED],
  [{ AvailabilityZone: 'a' }, { AvailabilityZone: undefined, MultiAZ: true }, SOME],
])

cases('RDS::DBCluster', [
  [{ Engine: 'aurora' }, { Engine: 'aurora-mysql' }, SOME],
  [{ EngineVersion: '8.0.mysql_aurora.3.05.2' }, { EngineVersion: '8.0.mysql_aurora.3.04.1' }, REFUSED],
  [{ EngineVersion: '8.0.mysql_aurora.3.05.2' }, { EngineVersion: '8.0.mysql_aurora.3.10.0' }, SOME],
  [{ EngineVersion: '5.7.12' }, { EngineVersion: '5.7.mysql_aurora.2.11.2' }, SOME],
  [{}, { GlobalClusterIdentifier: 'g' }, REPLACED],
  [{ GlobalClusterIdentifier: 'g' }, { GlobalClusterIdentifier: '' }, SOME],
])

cases('ElastiCache::ReplicationGroup', [
  [{ NumNodeGroups: 1 }, { NumNodeGroups: 2 }, REPLACED],
  [{ NumNodeGroups: 1 }, { NumNodeGroups: 2 }, NONE, { UseOnlineResharding: 'true' }],
  [{ NumNodeGroups: 1 }, { NumNodeGroups: 2 }, maybe(REPLACED), { UseOnlineResharding: X }],
  [{}, { AuthToken: 'a' }, REPLACED],
  [{ AuthToken: 'a' }, { AuthToken: 'b' }, SOME],
  [{ EngineVersion: '6.2' }, { EngineVersion: '6.x' }, NONE],
  [{ EngineVersion: '7.0' }, { EngineVersion: '6.x' }, REFUSED],
])

cases('ElastiCache::CacheCluster', [
  [{ NumCacheNodes: 1 }, { NumCacheNodes: 2 }, REPLACED],
  [{ NumCacheNodes: 1, PreferredAvailabilityZone: 'a' }, { NumCacheNodes: 2 }, SOME],
])

cases('OpenSearchService::Domain', [
  [{ EngineVersion: 'a' }, { EngineVersion: 'b' }, REPLACED],
  [{ EngineVersion: 'a' }, { EngineVersion: 'b' }, NONE, { EnableVersionUpgrade: true }],
  [{}, { EncryptionAtRestOptions: { Enabled: true } }, NONE],
  [{ VPCOptions: { SubnetIds: ['a'] } }, { VPCOptions: { SubnetIds: ['b'] } }, SOME],
  [{ VPCOptions: { SubnetIds: ['a'] } }, { VPCOptions: undefined }, REPLACED],
])

cases('KMS::Key', [
  [{}, { KeySpec: 'RSA_2048' }, REFUSED],
  [{}, { MultiRegion: false }, 'unchanged'],
])

cases('Lambda::Function', [
  [{}, { DurableConfig: { ExecutionTimeout: 1 } }, REPLACED],
  [{ DurableConfig: { ExecutionTimeout: 1 } }, { DurableConfig: { ExecutionTimeout: 2 } }, NONE],
])

const [v1, v2] = ['1', '2'].map((Version) => ({ LaunchTemplate: { Version } }))
const rolling = { AutoScalingRollingUpdate: { MaxBatchSize: '2', MinInstancesInService: 1 } }
const share = (OnDemandBaseCapacity) => ({ MixedInstancesPolicy: { InstancesDistribution: { OnDemandBaseCapacity } } })

cases('AutoScaling::AutoScalingGroup', [
  [v1, v2, NONE],
  [v1, v2, SOME, rolling],
  [v1, v2, SOME, { AutoScalingInstanceRefresh: { Strategy: 'Rolling' } }],
  [v1, v2, maybe(SOME), { AutoScalingRollingUpdate: onlyIf({}) }],
  [v1, v2, REPLACED, { ...rolling, AutoScalingReplacingUpdate: { WillReplace: true } }],
  [v1, v2, SOME, { ...rolling, AutoScalingReplacingUpdate: { WillReplace: 'false' } }],
  [v1, v2, maybe(REPLACED), { AutoScalingReplacingUpdate: { WillReplace: X } }],
  [v1, { MaxSize: '9' }, NONE, rolling],
  [{ VPCZoneIdentifier: ['a'] }, { VPCZoneIdentifier: ['b'] }, SOME],
  [share(1), share(2), SOME],
])

const limits = (MinimumHealthyPercent, MaximumPercent) => ({
  DeploymentConfiguration: { MinimumHealthyPercent, MaximumPercent },
})

cases('ECS::Service', [
  [{}, { TaskDefinition: 'b' }, NONE],
  [limits(0, 200), { TaskDefinition: 'b' }, NONE],
  [limits(0, 100), { TaskDefinition: 'b' }, SOME],
  [limits(X, 100), { TaskDefinition: 'b' }, maybe(SOME)],
  [{ SchedulingStrategy: 'DAEMON' }, { TaskDefinition: 'b' }, SOME],
  [limits(0, 100), { ForceNewDeployment: { EnableForceNewDeployment: true } }, SOME],
  [limits(0, 150), { TaskDefinition: 'b' }, maybe(SOME)],
  [{ ...limits(0, 150), DesiredCount: 1 }, { TaskDefinition: 'b' }, SOME],
  [{ ...limits(0, 150), DesiredCount: 2 }, { TaskDefinition: 'b' }, NONE],
  [{ ...limits(0, 100), DeploymentController: { Type: 'CODE_DEPLOY' } }, { TaskDefinition: 'b' }, NONE],
  [{ ...limits(0, 100), DeploymentController: { Type: X } }, { TaskDefinition: 'b' }, maybe(SOME)],
  [
    { DeploymentConfiguration: { MinimumHealthyPercent: 0, MaximumPercent: 100, Strategy: 'BLUE_GREEN' } },
    { TaskDefinition: 'b' },
    NONE,
  ],
  [{ LaunchType: 'EC2' }, { LaunchType: 'FARGATE' }, REPLACED],
])

test('a rolling update tells its batches', () => {
  const group = awsFacts('AWS::AutoScaling::AutoScalingGroup')
  const size = { DesiredCapacity: '5' }
  const [{ note }] = decide(group, { ...v1, ...size }, { ...v2, ...size }, rolling).differences
  expect(note).toBe(
    'its instances are replaced in batches of up to 2 (3 or more batches for 5), with at least 1 in service',
  )
})

test('a security group tells whether access is taken away', () => {
  const note = (after) => decide(awsFacts('AWS::EC2::SecurityGroup'), ingress(80), after).differences[0].note
  expect(note(ingress(443))).toBe('1 of its ingress rules is revoked')
  expect(note({ SecurityGroupIngress: [{ IpProtocol: '6', FromPort: 80 }] })).toContain('takes no access away')
})

test('every rule is for a property that exists, takes any value, and stays within its worst case', () => {
  const values = [undefined, '', 'a', 2, true, X, [], [X], [{ IndexName: Y }], { Enabled: X }, onlyIf('a')]
  const order = [NONE, SOME, REPLACED, REFUSED]
  for (const [type, { changes = {} }] of Object.entries(REFINEMENTS)) {
    const facts = awsFacts(type)
    expect(facts, type).toBeDefined()
    for (const [name, change] of Object.entries(changes)) {
      expect(facts.properties[name], `${type} ${name}`).toBeDefined()
      const effects = values.flatMap((a) => values.map((b) => decide(facts, { [name]: a }, { [name]: b })?.effect))
      const worst = Math.max(...effects.map((effect) => order.indexOf(effect)))
      expect(worst, `${type} ${name}`).toBeLessThanOrEqual(order.indexOf(change.worst ?? change))
    }
  }
})
