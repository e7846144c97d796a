import {
  DescribeAddressesCommand,
  DescribeInstancesCommand,
  DescribeInternetGatewaysCommand,
  DescribeNatGatewaysCommand,
  DescribeNetworkAclsCommand,
  DescribeRouteTablesCommand,
  DescribeSubnetsCommand,
  DescribeVolumesCommand,
  DescribeVpcsCommand,
} from '@aws-sdk/client-ec2'
import { ACCOUNT, REGION, unique } from '../../aws/environment.ts'
import { aRole, tags } from './fixtures.ts'
import {
  aGroup,
  aLaunchConfiguration,
  anInstance,
  aSubnet,
  aTargetGroup,
  aVpc,
  DATABASE,
  ec2,
  IMAGES,
  machine,
  open,
  ref,
  theSubnets,
  theVpc,
  ZONE,
} from './infrastructure.ts'
import { made } from './lab.ts'

const Tags = tags({ team: 'a' })
const EMPTY = '<Response/>'
const TOPIC = `arn:aws:sns:${REGION}:${ACCOUNT}:scaling`
const anAddress = async () => (await made('AWS::EC2::EIP', {})).AllocationId
const aProfile = async () => ref('IAM::InstanceProfile', { Roles: [(await aRole()).ref] })
const forward = (TargetGroupArn) => [{ Type: 'forward', TargetGroupArn }]

/** For a type with no name: each resource gets a tag of its own, by which its copies are counted. */
function counted(Command, list, base, edits = async () => []) {
  return {
    shared: true,
    base: async () => ({ ...(await base()), Tags: tags({ mark: unique() }) }),
    edits: async (props) => [{ Tags }, ...(await edits(props))],
    async count({ Tags: [{ Value }] }) {
      const Filters = [{ Name: 'tag:mark', Values: [Value] }]
      return (await ec2.send(new Command({ Filters })))[list].filter((one) => JSON.stringify(one).includes(Value))
        .length
    },
  }
}

const inVpc = async () => ({ VpcId: await theVpc() })
let subnets = 0

const singleRule = {
  base: async () => ({ GroupId: await aGroup(), ...open(443) }),
  edits: () => [{ Description: 'web' }],
}

/** As `CASES`, for servers, networks and databases. */
export const INFRASTRUCTURE = {
  'AWS::AutoScaling::AutoScalingGroup': {
    base: async () => ({
      AutoScalingGroupName: unique(),
      MinSize: '0',
      MaxSize: '2',
      DesiredCapacity: '0',
      HealthCheckGracePeriod: 10,
      LaunchConfigurationName: await aLaunchConfiguration(),
      VPCZoneIdentifier: await theSubnets(),
    }),
    edits: async ({ VPCZoneIdentifier }) => [
      { MinSize: '1', MaxSize: '3', DesiredCapacity: '2' },
      { HealthCheckType: 'ELB', HealthCheckGracePeriod: 60, NewInstancesProtectedFromScaleIn: true },
      { LaunchConfigurationName: await aLaunchConfiguration() },
      { VPCZoneIdentifier: VPCZoneIdentifier.slice(1) },
      { TargetGroupARNs: [await aTargetGroup()] },
      {
        LifecycleHookSpecificationList: [
          { LifecycleHookName: 'drain', LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' },
        ],
      },
      { Tags: [{ Key: 'team', Value: 'a', PropagateAtLaunch: false }] },
    ],
    sent: {
      AvailabilityZones: [[ZONE], `AvailabilityZones.member.1=${ZONE}`, 'VPCZoneIdentifier=subnet-'],
      CapacityRebalance: [true, 'CapacityRebalance=true', 'CapacityRebalance=false'],
      Cooldown: ['60', 'DefaultCooldown=60', 'DefaultCooldown=300'],
      DefaultInstanceWarmup: [60, 'DefaultInstanceWarmup=60', 'DefaultInstanceWarmup=-1'],
      LoadBalancerNames: [['classic'], 'LoadBalancerNames.member.1=classic', 'DescribeLoadBalancers'],
      MaxInstanceLifetime: [86400, 'MaxInstanceLifetime=86400', 'MaxInstanceLifetime=0'],
      MetricsCollection: [[{ Granularity: '1Minute' }], 'EnableMetricsCollection', 'DisableMetricsCollection'],
      NotificationConfigurations: [
        [{ TopicARN: TOPIC, NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH'] }],
        'PutNotificationConfiguration',
        'DeleteNotificationConfiguration',
      ],
      TerminationPolicies: [['OldestInstance'], 'member.1=OldestInstance', 'member.1=Default'],
    },
    unserved: [
      'AttachLoadBalancers',
      'DisableMetricsCollection',
      'PutNotificationConfiguration',
      'DeleteNotificationConfiguration',
      'UpdateAutoScalingGroup',
    ].map((action) => [{ action }, EMPTY]),
    elsewhere: ['LaunchTemplate'],
  },

  'AWS::AutoScaling::LaunchConfiguration': {
    base: () => ({
      LaunchConfigurationName: unique(),
      ImageId: IMAGES[0],
      InstanceType: 't3.micro',
      UserData: btoa('boot'),
      InstanceMonitoring: false,
    }),
  },

  'AWS::AutoScaling::ScalingPolicy': {
    shared: true,
    base: async () => ({
      AutoScalingGroupName: await ref('AutoScaling::AutoScalingGroup', {
        MinSize: '0',
        MaxSize: '1',
        AvailabilityZones: [ZONE],
        LaunchConfigurationName: await aLaunchConfiguration(),
      }),
      PolicyType: 'SimpleScaling',
      AdjustmentType: 'ChangeInCapacity',
      ScalingAdjustment: 1,
    }),
    edits: () => [
      { AdjustmentType: 'PercentChangeInCapacity', ScalingAdjustment: 10, Cooldown: '120', MinAdjustmentMagnitude: 2 },
      { AdjustmentType: 'PercentChangeInCapacity', MinAdjustmentStep: 2 },
      {
        PolicyType: 'StepScaling',
        ScalingAdjustment: undefined,
        MetricAggregationType: 'Maximum',
        EstimatedInstanceWarmup: 30,
        StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 2 }],
      },
      {
        PolicyType: 'TargetTrackingScaling',
        AdjustmentType: undefined,
        ScalingAdjustment: undefined,
        TargetTrackingConfiguration: {
          TargetValue: 50,
          PredefinedMetricSpecification: { PredefinedMetricType: 'ASGAverageCPUUtilization' },
        },
      },
    ],
  },

  'AWS::EC2::EIP': {
    ...counted(
      DescribeAddressesCommand,
      'Addresses',
      () => ({}),
      async () => [{ InstanceId: await anInstance() }, { Domain: 'vpc' }],
    ),
    unread: ['Domain'],
  },

  'AWS::EC2::EIPAssociation': {
    base: async () => ({ AllocationId: await anAddress(), InstanceId: await anInstance() }),
  },

  'AWS::EC2::Instance': {
    ...counted(
      DescribeInstancesCommand,
      'Reservations',
      async () => ({ ...(await machine()), SecurityGroupIds: [await aGroup()] }),
      async () => [
        { InstanceType: 't3.large' },

        { EbsOptimized: true },
        { DisableApiTermination: true },
        { SourceDestCheck: false },
        { SecurityGroupIds: [await aGroup()] },
        { IamInstanceProfile: await aProfile() },
        { MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 2 } },
        { PropagateTagsToVolumeOnCreation: true },
      ],
    ),
    unread: ['PropagateTagsToVolumeOnCreation'],
    sent: {
      Monitoring: [true, 'ec2:MonitorInstances', 'ec2:UnmonitorInstances'],
      InstanceInitiatedShutdownBehavior: ['terminate', 'Behavior.Value=terminate', 'Behavior.Value=stop'],
    },
    unserved: ['MonitorInstances', 'UnmonitorInstances'].map((action) => [{ action }, EMPTY]),
    elsewhere: ['BlockDeviceMappings', 'UserData'],
  },

  'AWS::EC2::InternetGateway': counted(DescribeInternetGatewaysCommand, 'InternetGateways', () => ({})),

  'AWS::EC2::LaunchTemplate': {
    base: () => ({
      LaunchTemplateName: unique(),
      LaunchTemplateData: { ImageId: IMAGES[0], InstanceType: 't3.micro' },
    }),
    edits: () => [
      { LaunchTemplateData: { ImageId: IMAGES[1], Monitoring: { Enabled: true } } },
      { VersionDescription: 'second' },
    ],
    sent: { TagSpecifications: [[{ ResourceType: 'launch-template', Tags }], 'Tag.1.Value=a', 'DeleteTags'] },
  },

  'AWS::EC2::NatGateway': counted(DescribeNatGatewaysCommand, 'NatGateways', async () => ({
    SubnetId: (await theSubnets())[0],
    AllocationId: await anAddress(),
  })),

  'AWS::EC2::NetworkAcl': counted(DescribeNetworkAclsCommand, 'NetworkAcls', inVpc),

  'AWS::EC2::NetworkAclEntry': {
    base: async () => ({
      NetworkAclId: await ref('EC2::NetworkAcl', await inVpc()),
      RuleNumber: 10,
      Protocol: 6,
      RuleAction: 'allow',
      CidrBlock: '10.0.0.0/8',
      PortRange: { From: 80, To: 80 },
    }),
    edits: () => [
      { RuleAction: 'deny', CidrBlock: '10.1.0.0/16', PortRange: { From: 1, To: 90 } },
      { CidrBlock: undefined, Ipv6CidrBlock: '::/0' },
      { Protocol: 17 },
    ],
    sent: { Icmp: [{ Type: 8, Code: -1 }, 'Icmp.Type=8', 'ReplaceNetworkAclEntry'] },
  },

  'AWS::EC2::Route': {
    async base() {
      const [RouteTableId, GatewayId] = [await ref('EC2::RouteTable', await inVpc()), await ref('EC2::InternetGateway')]
      return { RouteTableId, GatewayId, DestinationCidrBlock: '0.0.0.0/0' }
    },
    edits: async () => [
      { GatewayId: await ref('EC2::InternetGateway') },
      { GatewayId: undefined, InstanceId: await anInstance() },
      {
        GatewayId: undefined,
        NatGatewayId: await ref('EC2::NatGateway', { SubnetId: await aSubnet(), AllocationId: await anAddress() }),
      },
    ],
    sent: Object.fromEntries(
      ['EgressOnlyInternetGatewayId', 'NetworkInterfaceId', 'TransitGatewayId', 'VpcPeeringConnectionId'].map((key) => [
        key,
        ['x-1', `${key}=x-1`, 'ec2:ReplaceRoute'],
      ]),
    ),
    unserved: [[{ action: 'ReplaceRoute' }, EMPTY]],
  },

  'AWS::EC2::RouteTable': counted(DescribeRouteTablesCommand, 'RouteTables', inVpc),

  'AWS::EC2::SecurityGroup': {
    base: async () => ({
      ...(await inVpc()),
      GroupName: unique(),
      GroupDescription: 'test',
      SecurityGroupIngress: [open(80)],
      SecurityGroupEgress: [open(53)],
    }),
    edits: async () => [
      { SecurityGroupIngress: [open(443), open(22, { CidrIp: undefined, SourceSecurityGroupId: await aGroup() })] },
      { SecurityGroupIngress: [open(80, { Description: 'web' })] },
      { SecurityGroupIngress: undefined },
      { SecurityGroupEgress: [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }] },
      { Tags },
    ],
  },

  'AWS::EC2::SecurityGroupEgress': singleRule,
  'AWS::EC2::SecurityGroupIngress': singleRule,

  'AWS::EC2::Subnet': counted(
    DescribeSubnetsCommand,
    'Subnets',
    async () => ({ ...(await inVpc()), CidrBlock: `10.0.${128 + subnets++}.0/24` }),
    () => [{ MapPublicIpOnLaunch: true }, { Ipv6CidrBlock: '2001:db8::/64', AssignIpv6AddressOnCreation: true }],
  ),

  'AWS::EC2::SubnetNetworkAclAssociation': {
    base: async () => ({ SubnetId: await aSubnet(), NetworkAclId: await ref('EC2::NetworkAcl', await inVpc()) }),
  },

  'AWS::EC2::SubnetRouteTableAssociation': {
    base: async () => ({ SubnetId: await aSubnet(), RouteTableId: await ref('EC2::RouteTable', await inVpc()) }),
  },

  'AWS::EC2::Volume': counted(
    DescribeVolumesCommand,
    'Volumes',
    () => ({ AvailabilityZone: ZONE, Size: 10, VolumeType: 'gp3' }),
    () => [
      { Iops: 4000, Throughput: 250 },
      { VolumeType: 'io2', Iops: 500 },
    ],
  ),

  'AWS::EC2::VolumeAttachment': {
    base: async () => ({
      InstanceId: await anInstance(),
      VolumeId: await ref('EC2::Volume', { AvailabilityZone: ZONE, Size: 1 }),
      Device: '/dev/sdf',
    }),
  },

  'AWS::EC2::VPC': {
    ...counted(
      DescribeVpcsCommand,
      'Vpcs',
      () => ({ CidrBlock: '10.0.0.0/16' }),
      () => [{ EnableDnsHostnames: true }, { EnableDnsSupport: false }],
    ),
    elsewhere: ['InstanceTenancy'],
  },

  'AWS::EC2::VPCGatewayAttachment': {
    base: async () => ({ VpcId: await aVpc(), InternetGatewayId: await ref('EC2::InternetGateway') }),
    edits: async () => [{ InternetGatewayId: await ref('EC2::InternetGateway') }],
  },

  'AWS::ElasticLoadBalancingV2::Listener': {
    base: async () => ({
      LoadBalancerArn: await ref('ElasticLoadBalancingV2::LoadBalancer', { Subnets: await theSubnets() }),
      Port: 80,
      Protocol: 'HTTP',
      DefaultActions: forward(await aTargetGroup()),
    }),
    edits: async () => [{ Port: 8080 }, { DefaultActions: forward(await aTargetGroup()) }, { Tags }],
    sent: {
      Protocol: ['HTTPS', 'SslPolicy=ELBSecurityPolicy-2016-08', 'Port=80&Protocol=HTTP'],
      Certificates: [[{ CertificateArn: 'one' }], 'CertificateArn=one', 'ModifyListener'],
      SslPolicy: ['strict', 'SslPolicy=strict', 'ModifyListener'],
    },
    unserved: [[{ action: 'ModifyListener' }, EMPTY]],
  },

  'AWS::ElasticLoadBalancingV2::LoadBalancer': {
    base: async () => ({ Name: unique(), Subnets: await theSubnets(), SecurityGroups: [await aGroup()] }),
    edits: async ({ Subnets }) => [
      { Subnets: [...Subnets, await aSubnet('c')] },
      { SecurityGroups: [await aGroup()] },
      { LoadBalancerAttributes: tags({ 'idle_timeout.timeout_seconds': '5' }) },
      { Tags },
    ],
    sent: { IpAddressType: ['dualstack', 'IpAddressType=dualstack', 'IpAddressType=ipv4'] },
    unserved: [[{ action: 'SetIpAddressType' }, EMPTY]],
  },

  'AWS::ElasticLoadBalancingV2::TargetGroup': {
    base: async () => ({ ...(await inVpc()), Name: unique(), Port: 80, Protocol: 'HTTP' }),
    edits: async () => [
      { HealthCheckPath: '/up', HealthCheckPort: '81', HealthCheckProtocol: 'HTTPS', Matcher: { HttpCode: '204' } },
      {
        HealthCheckIntervalSeconds: 20,
        HealthCheckTimeoutSeconds: 9,
        HealthyThresholdCount: 3,
        UnhealthyThresholdCount: 4,
      },
      { TargetGroupAttributes: tags({ 'deregistration_delay.timeout_seconds': '5' }) },
      { Targets: [{ Id: await anInstance() }] },
      { Tags },
    ],
    sent: { HealthCheckEnabled: [false, 'HealthCheckEnabled=false', 'HealthCheckEnabled=true'] },
  },

  'AWS::RDS::DBInstance': {
    base: async () => ({
      ...DATABASE,
      DBInstanceIdentifier: unique(),
      VPCSecurityGroups: [await aGroup()],
      BackupRetentionPeriod: 1,
      Port: '5432',
      StorageType: 'gp2',
    }),
    edits: async () => [
      { DBInstanceClass: 'db.t3.large', MultiAZ: true, BackupRetentionPeriod: 7, AutoMinorVersionUpgrade: false },
      { CopyTagsToSnapshot: true, DeletionProtection: true, EnableIAMDatabaseAuthentication: true },
      { VPCSecurityGroups: [await aGroup()] },
      { StorageType: 'gp3' },
      {
        MasterUserPassword: 'not-a-secret-2',
        AllowMajorVersionUpgrade: true,
        ApplyImmediately: true,
        DeleteAutomatedBackups: false,
      },
      { Tags },
    ],
    unread: ['MasterUserPassword', 'AllowMajorVersionUpgrade', 'ApplyImmediately', 'DeleteAutomatedBackups'],
    elsewhere: [
      'AvailabilityZone',
      'DBParameterGroupName',
      'DBSnapshotIdentifier',
      'Engine',
      'OptionGroupName',
      'Port',
      'EnableCloudwatchLogsExports',
      'EnablePerformanceInsights',
      'Iops',
      'ManageMasterUserPassword',
      'MaxAllocatedStorage',
      'MonitoringInterval',
      'MonitoringRoleArn',
      'PerformanceInsightsRetentionPeriod',
      'PreferredBackupWindow',
      'PreferredMaintenanceWindow',
      'PubliclyAccessible',
      'StorageThroughput',
    ],
  },

  'AWS::RDS::DBSubnetGroup': {
    base: async () => ({ DBSubnetGroupName: unique(), DBSubnetGroupDescription: 'one', SubnetIds: await theSubnets() }),
    edits: () => [{ Tags }],
    sent: {
      DBSubnetGroupDescription: ['two', 'Description=two', 'Description=one'],
      SubnetIds: [['subnet-x'], '.1=subnet-x', '.2=subnet-'],
    },
    unserved: [[{ action: 'ModifyDBSubnetGroup' }, EMPTY]],
  },
}
