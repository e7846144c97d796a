import type { AttributeData, NameData } from '../../src/catalog/format.ts'

/** Facts from AWS's documentation that none of the machine-readable sources holds. */

const types = (names: string) => new Set(names.match(/\S+/g)?.map((name) => `AWS::${name}`))

/** They hold data too, although the CDK's specification does not say so. */
export const ALSO_STATEFUL = types(`
  AmazonMQ::Broker APS::Workspace Backup::LogicallyAirGappedBackupVault Cassandra::Keyspace Cassandra::Table
  CloudFront::KeyValueStore CloudTrail::EventDataStore CodeArtifact::Domain CodeArtifact::Repository
  CodeCommit::Repository Cognito::IdentityPool DirectoryService::MicrosoftAD DirectoryService::SimpleAD
  DocDBElastic::Cluster DSQL::Cluster ECR::PublicRepository ECR::Repository ElastiCache::ServerlessCache Events::Archive
  FSx::Volume HealthImaging::Datastore HealthLake::FHIRDatastore IoTAnalytics::Datastore Kendra::Index
  KinesisVideo::Stream Lightsail::Bucket Lightsail::Database Lightsail::Disk MediaStore::Container MemoryDB::Cluster
  MSK::Cluster MSK::ServerlessCluster NeptuneGraph::Graph OpenSearchServerless::Collection PaymentCryptography::Key
  RedshiftServerless::Namespace S3Express::DirectoryBucket S3Outposts::Bucket S3Tables::Table S3Tables::TableBucket
  S3Vectors::Index S3Vectors::VectorBucket SageMaker::FeatureGroup Timestream::Database Timestream::InfluxDBInstance
  Timestream::Table WorkSpaces::Workspace
`)

/** Their data lives in their cluster, or in their own resources. */
export const NOT_STATEFUL = types('CloudFormation::Stack DocDB::DBInstance Neptune::DBInstance')

/** Properties that CloudFormation takes, and changes in place, although no schema lists them. */
export const UNLISTED_PROPERTIES: Record<string, readonly string[] | undefined> = {
  'AWS::AutoScaling::ScalingPolicy': ['MinAdjustmentStep'],
  'AWS::CDK::Metadata': ['Analytics', 'Modules'],
}

/** Names that must be unique although the identifier is another value, and limits that the schemas leave out. */
export const NAMES: Record<string, NameData | undefined> = {
  'AWS::AutoScaling::AutoScalingGroup': { property: 'AutoScalingGroupName', maxLength: 255 },
  'AWS::Batch::ComputeEnvironment': { property: 'ComputeEnvironmentName', maxLength: 128 },
  'AWS::Batch::JobQueue': { property: 'JobQueueName', maxLength: 128 },
  'AWS::CodeBuild::Project': { property: 'Name', maxLength: 150 },
  'AWS::CodeCommit::Repository': { property: 'RepositoryName', maxLength: 100 },
  'AWS::DAX::Cluster': { property: 'ClusterName', maxLength: 20, lowercase: true },
  'AWS::DocDB::DBCluster': { property: 'DBClusterIdentifier', maxLength: 63, lowercase: true },
  'AWS::DocDB::DBInstance': { property: 'DBInstanceIdentifier', maxLength: 63, lowercase: true },
  'AWS::DynamoDB::Table': { property: 'TableName', maxLength: 255 },
  'AWS::EC2::LaunchTemplate': { property: 'LaunchTemplateName', maxLength: 128 },
  'AWS::EC2::SecurityGroup': { property: 'GroupName', scope: ['VpcId'], maxLength: 255 },
  'AWS::ECR::Repository': { property: 'RepositoryName', maxLength: 256, lowercase: true },
  'AWS::ECS::Service': { property: 'ServiceName', scope: ['Cluster'], maxLength: 255 },
  'AWS::ElastiCache::CacheCluster': { property: 'ClusterName', maxLength: 40, lowercase: true },
  'AWS::ElastiCache::ReplicationGroup': { property: 'ReplicationGroupId', maxLength: 40, lowercase: true },
  'AWS::ElasticLoadBalancing::LoadBalancer': { property: 'LoadBalancerName', maxLength: 32 },
  'AWS::ElasticLoadBalancingV2::LoadBalancer': { property: 'Name', maxLength: 32 },
  'AWS::ElasticLoadBalancingV2::TargetGroup': { property: 'Name', maxLength: 32 },
  'AWS::Elasticsearch::Domain': { property: 'DomainName', maxLength: 28, lowercase: true },
  'AWS::Events::Rule': { property: 'Name', scope: ['EventBusName'], maxLength: 64 },
  'AWS::IAM::Group': { property: 'GroupName', maxLength: 128 },
  'AWS::IAM::InstanceProfile': { property: 'InstanceProfileName', maxLength: 128 },
  'AWS::IAM::ManagedPolicy': { property: 'ManagedPolicyName', maxLength: 128 },
  'AWS::IAM::Role': { property: 'RoleName', maxLength: 64 },
  'AWS::IAM::User': { property: 'UserName', maxLength: 64 },
  'AWS::Lambda::Alias': { property: 'Name', scope: ['FunctionName'], maxLength: 128 },
  'AWS::Lambda::Function': { property: 'FunctionName', maxLength: 64 },
  'AWS::OpenSearchService::Domain': { property: 'DomainName', maxLength: 28, lowercase: true },
  'AWS::Route53::RecordSet': { property: 'Name', scope: ['HostedZoneId', 'HostedZoneName', 'Type', 'SetIdentifier'] },
  'AWS::S3::Bucket': { property: 'BucketName', maxLength: 63, lowercase: true },
  'AWS::SecretsManager::Secret': { property: 'Name', maxLength: 256 },
  'AWS::SNS::Topic': { property: 'TopicName', maxLength: 256 },
  'AWS::SQS::Queue': { property: 'QueueName', maxLength: 80 },
}

const STABLE: AttributeData = { from: [] }
const UNIQUE: AttributeData = { from: [], unique: true }
const from = (...properties: string[]): AttributeData => ({ from: properties })
const echo = (property: string): AttributeData => ({ from: [property], echo: true })
const each = (names: string, data: AttributeData) => Object.fromEntries(names.split(' ').map((name) => [name, data]))

// A stop and a start give an instance another public address, and so can a change to its interfaces.
const RESTARTS_INSTANCE = from(
  ...'AdditionalInfo Affinity EbsOptimized HostId InstanceType KernelId PrivateDnsNameOptions'.split(' '),
  ...'RamdiskId Tenancy UserData'.split(' '),
)
const SEARCH_DOMAIN = {
  ...each('Arn DomainArn', UNIQUE),
  DomainEndpoint: { ...from('VPCOptions'), unique: true },
} as const
const CLUSTER_ENDPOINTS = each('Endpoint ReadEndpoint ClusterResourceId', UNIQUE)

/** What moves the attributes that templates commonly read. */
export const ATTRIBUTES: Record<string, Record<string, AttributeData> | undefined> = {
  'AWS::ApiGateway::RestApi': { RootResourceId: UNIQUE },
  'AWS::ApiGatewayV2::Api': { ApiEndpoint: UNIQUE },
  'AWS::AppSync::GraphQLApi': each('ApiId GraphQLUrl GraphQLDns RealtimeUrl RealtimeDns', UNIQUE),
  'AWS::CloudFront::CloudFrontOriginAccessIdentity': { S3CanonicalUserId: UNIQUE },
  'AWS::CloudFront::Distribution': { DomainName: UNIQUE },
  'AWS::Cognito::UserPool': each('ProviderName ProviderURL', UNIQUE),
  'AWS::Cognito::UserPoolClient': { ClientId: UNIQUE, ClientSecret: { from: [], secret: true } },
  'AWS::DocDB::DBCluster': { ...CLUSTER_ENDPOINTS, Port: from('Port') },
  'AWS::DynamoDB::GlobalTable': { StreamArn: from('StreamSpecification', 'Replicas') },
  'AWS::DynamoDB::Table': { StreamArn: { ...from('StreamSpecification'), unique: true } },
  'AWS::EC2::EIP': each('PublicIp AllocationId', UNIQUE),
  'AWS::EC2::Instance': {
    ...each('PrivateIp VpcId', STABLE),
    PrivateDnsName: from('PrivateDnsNameOptions'),
    ...each('PublicIp PublicDnsName', RESTARTS_INSTANCE),
  },
  'AWS::EC2::LaunchTemplate': {
    LatestVersionNumber: from('LaunchTemplateData', 'VersionDescription', 'TagSpecifications'),
    DefaultVersionNumber: STABLE,
  },
  'AWS::EC2::NetworkInterface': { PrimaryPrivateIpAddress: from('PrivateIpAddresses'), VpcId: STABLE },
  'AWS::EC2::SecurityGroup': { GroupId: UNIQUE },
  'AWS::EC2::Subnet': { Ipv6CidrBlocks: from('Ipv6CidrBlock'), NetworkAclAssociationId: UNIQUE },
  'AWS::EC2::VPC': {
    ...each('DefaultNetworkAcl DefaultSecurityGroup', UNIQUE),
    ...each('CidrBlockAssociations Ipv6CidrBlocks', STABLE),
  },
  'AWS::ECR::Repository': { RepositoryUri: UNIQUE },
  'AWS::ECS::Service': { Name: echo('ServiceName') },
  'AWS::EKS::Cluster': each('Endpoint OpenIdConnectIssuerUrl ClusterSecurityGroupId', UNIQUE),
  'AWS::ElastiCache::CacheCluster': {
    ...each('RedisEndpoint.Address ConfigurationEndpoint.Address', UNIQUE),
    ...each('RedisEndpoint.Port ConfigurationEndpoint.Port', STABLE),
  },
  'AWS::ElastiCache::ReplicationGroup': {
    ...each(
      'PrimaryEndPoint.Address ReaderEndPoint.Address ConfigurationEndPoint.Address',
      from('ClusterMode', 'TransitEncryptionEnabled', 'TransitEncryptionMode'),
    ),
    ...each('PrimaryEndPoint.Port ReaderEndPoint.Port ConfigurationEndPoint.Port', from('ClusterMode')),
  },
  'AWS::ElasticLoadBalancing::LoadBalancer': {
    ...each('DNSName CanonicalHostedZoneName', UNIQUE),
    CanonicalHostedZoneNameID: STABLE,
  },
  'AWS::ElasticLoadBalancingV2::LoadBalancer': {
    ...each('DNSName LoadBalancerFullName', UNIQUE),
    CanonicalHostedZoneID: STABLE,
  },
  'AWS::ElasticLoadBalancingV2::TargetGroup': { TargetGroupFullName: UNIQUE },
  'AWS::Elasticsearch::Domain': SEARCH_DOMAIN,
  'AWS::Events::Rule': { Arn: { ...from('EventBusName'), unique: true } },
  'AWS::IAM::AccessKey': { SecretAccessKey: { ...UNIQUE, secret: true } },
  'AWS::Lambda::Url': { FunctionUrl: UNIQUE },
  'AWS::Lambda::Version': { Version: STABLE },
  'AWS::Neptune::DBCluster': { ...CLUSTER_ENDPOINTS, Port: from('DBPort') },
  'AWS::OpenSearchService::Domain': SEARCH_DOMAIN,
  'AWS::RDS::DBCluster': {
    ...each('Endpoint.Address ReadEndpoint.Address DBClusterResourceId', UNIQUE),
    'Endpoint.Port': from('Port'),
    'MasterUserSecret.SecretArn': from('ManageMasterUserPassword', 'MasterUserSecret'),
  },
  'AWS::RDS::DBInstance': {
    ...each('Endpoint.Address DbiResourceId', UNIQUE),
    'Endpoint.HostedZoneId': STABLE,
    'Endpoint.Port': from('Port'),
    'MasterUserSecret.SecretArn': from('ManageMasterUserPassword', 'MasterUserSecret'),
  },
  'AWS::RDS::DBProxy': { Endpoint: UNIQUE },
  'AWS::Redshift::Cluster': { 'Endpoint.Address': UNIQUE, 'Endpoint.Port': from('Port') },
  'AWS::Route53::HostedZone': { NameServers: STABLE },
  'AWS::S3::Bucket': each('DomainName DualStackDomainName RegionalDomainName WebsiteURL', UNIQUE),
  'AWS::SNS::Topic': { DisplayName: echo('DisplayName') },
  'AWS::StepFunctions::StateMachine': { Name: echo('StateMachineName') },
}

/** What `Ref` gives, where that is not the primary identifier and no source says so. */
export const REFS: Record<string, string[] | undefined> = { 'AWS::Lambda::Permission': ['Id'] }
