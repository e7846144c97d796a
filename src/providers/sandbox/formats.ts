import { mapValues } from '../../model/value.ts'
import { Seeded } from './seeded.ts'
import { type Format, privateIp, publicIp, type Subject, textAt } from './subject.ts'

type Unnamed = Omit<Subject, 'arn'>

const prefixed = (prefix: string) => (random: Seeded) => `${prefix}-${random.hex(17)}`
const uuid = (random: Seeded) => random.uuid()
const capitals = (prefix: string, length: number) => (random: Seeded) => prefix + random.word(length).toUpperCase()
const regional = (service: string, resource: (subject: Unnamed) => string) => (subject: Unnamed) =>
  `${service}:${subject.region}:${subject.account}:${resource(subject)}`
const lastPart = (arn: string | undefined) => arn?.split(/[:/]/).at(-1)
const functionArn = (suffix: (subject: Unnamed) => string) =>
  regional('lambda', (subject) => `function:${lastPart(textAt(subject.props, 'FunctionName'))}:${suffix(subject)}`)
const queueUrl = ({ region, account, name }: Subject) => `https://sqs.${region}.amazonaws.com/${account}/${name}`
const dashed = (address: string) => address.replaceAll('.', '-')

const ID_PREFIXES = {
  'AWS::EC2::CustomerGateway': 'cgw',
  'AWS::EC2::DHCPOptions': 'dopt',
  'AWS::EC2::EgressOnlyInternetGateway': 'eigw',
  'AWS::EC2::EIPAssociation': 'eipassoc',
  'AWS::EC2::FlowLog': 'fl',
  'AWS::EC2::InternetGateway': 'igw',
  'AWS::EC2::NatGateway': 'nat',
  'AWS::EC2::NetworkAcl': 'acl',
  'AWS::EC2::NetworkInterface': 'eni',
  'AWS::EC2::RouteTable': 'rtb',
  'AWS::EC2::SecurityGroup': 'sg',
  'AWS::EC2::SecurityGroupEgress': 'sgr',
  'AWS::EC2::SecurityGroupIngress': 'sgr',
  'AWS::EC2::Subnet': 'subnet',
  'AWS::EC2::SubnetNetworkAclAssociation': 'aclassoc',
  'AWS::EC2::SubnetRouteTableAssociation': 'rtbassoc',
  'AWS::EC2::TransitGateway': 'tgw',
  'AWS::EC2::Volume': 'vol',
  'AWS::EC2::VPCEndpoint': 'vpce',
  'AWS::EC2::VPCPeeringConnection': 'pcx',
  'AWS::EC2::VPNGateway': 'vgw',
  'AWS::EFS::AccessPoint': 'fsap',
  'AWS::EFS::FileSystem': 'fs',
  'AWS::EFS::MountTarget': 'fsmt',
}

const ENGINE_PORTS = { postgres: '5432', oracle: '1521', sqlserver: '1433', db2: '50000', memcached: '11211' }

function port({ props }: Subject, standard: string): string {
  const known = Object.entries(ENGINE_PORTS).find(([engine]) => textAt(props, 'Engine')?.includes(engine))
  return textAt(props, 'Port') ?? known?.[1] ?? standard
}

const databaseHost = ({ name, random, region }: Subject, role = '') =>
  `${name}.${role}${random.word(12)}.${region}.rds.amazonaws.com`

function balancerAttributes({ name, random, region }: Subject) {
  return { DNSName: `${name}-${random.number()}.${region}.elb.amazonaws.com` }
}

const balancerPath = ({ props, name, random }: Unnamed) =>
  `${{ network: 'net', gateway: 'gwy' }[textAt(props, 'Type') ?? ''] ?? 'app'}/${name}/${random.hex(16)}`
const pathIn = (arn: string | undefined) => arn?.slice(arn.indexOf('/') + 1)
const eventRulePath = ({ props, name }: Unnamed) =>
  [lastPart(textAt(props, 'EventBusName')), name].filter((part, n) => part && (n > 0 || part !== 'default'))

export const FORMATS: { readonly [type: string]: Format } = {
  ...mapValues(ID_PREFIXES, (prefix) => ({ id: prefixed(prefix) })),
  'AWS::ApiGatewayV2::Api': {
    attributes: ({ id, region }) => ({ ApiEndpoint: `https://${id}.execute-api.${region}.amazonaws.com` }),
  },
  'AWS::CertificateManager::Certificate': { id: uuid, ref: ({ arn }) => arn },
  'AWS::CloudFront::Distribution': {
    id: capitals('E', 13),
    attributes: ({ random }) => ({ DomainName: `d${random.word(13)}.cloudfront.net` }),
  },
  'AWS::Cognito::UserPool': {
    arn: regional('cognito-idp', ({ region, id }) => `userpool/${region}_${id}`),
    ref: ({ region, id }) => `${region}_${id}`,
    attributes: ({ region, id }) => ({
      UserPoolId: `${region}_${id}`,
      ProviderName: `cognito-idp.${region}.amazonaws.com/${region}_${id}`,
      ProviderURL: `https://cognito-idp.${region}.amazonaws.com/${region}_${id}`,
    }),
  },
  'AWS::DynamoDB::Table': {
    attributes({ arn, props }) {
      const opened = new Date(1.7e12 + new Seeded(arn, JSON.stringify(props.StreamSpecification)).number())
      return { StreamArn: `${arn}/stream/${opened.toISOString().slice(0, -1)}` }
    },
  },
  'AWS::EC2::EIP': {
    id: prefixed('eipalloc'),
    ref: ({ random }) => publicIp(random),
    attributes: ({ random }) => ({ PublicIp: publicIp(random) }),
  },
  'AWS::EC2::Instance': {
    id: prefixed('i'),
    attributes({ props, random, id, region, earlier }) {
      const inner = textAt(props, 'PrivateIpAddress') ?? privateIp(random)
      const outer = publicIp(new Seeded(id, textAt(earlier, 'PublicIp') ?? ''))
      return {
        PrivateIp: inner,
        PrivateDnsName: `ip-${dashed(inner)}.${region}.compute.internal`,
        PublicIp: outer,
        PublicDnsName: `ec2-${dashed(outer)}.${region}.compute.amazonaws.com`,
      }
    },
  },
  'AWS::EC2::LaunchTemplate': {
    id: prefixed('lt'),
    attributes: ({ earlier }) => ({
      LatestVersionNumber: String(Number(textAt(earlier, 'LatestVersionNumber') ?? 0) + 1),
      DefaultVersionNumber: '1',
    }),
  },
  'AWS::EC2::Route': {
    ref: ({ props, id }) =>
      `${textAt(props, 'RouteTableId')}|${textAt(props, 'DestinationCidrBlock') ?? textAt(props, 'DestinationIpv6CidrBlock') ?? id}`,
  },
  'AWS::EC2::VPC': {
    id: prefixed('vpc'),
    attributes: ({ random }) => ({
      CidrBlockAssociations: [prefixed('vpc-cidr-assoc')(random)],
      DefaultNetworkAcl: prefixed('acl')(random),
      DefaultSecurityGroup: prefixed('sg')(random),
    }),
  },
  'AWS::ECR::Repository': {
    attributes: ({ account, region, name }) => ({
      RepositoryUri: `${account}.dkr.ecr.${region}.amazonaws.com/${name}`,
    }),
  },
  'AWS::ECS::Service': {
    arn: regional('ecs', ({ props, name }) => `service/${lastPart(textAt(props, 'Cluster')) ?? 'default'}/${name}`),
  },
  'AWS::ECS::TaskDefinition': {
    arn: regional(
      'ecs',
      ({ props, name, random }) => `task-definition/${textAt(props, 'Family') ?? name}:${random.number()}`,
    ),
  },
  'AWS::ElastiCache::CacheCluster': {
    attributes: (cache) => ({
      'RedisEndpoint.Port': port(cache, '6379'),
      'ConfigurationEndpoint.Port': port(cache, '6379'),
    }),
  },
  'AWS::ElastiCache::ReplicationGroup': {
    attributes: (cache) => ({
      'PrimaryEndPoint.Port': port(cache, '6379'),
      'ReaderEndPoint.Port': port(cache, '6379'),
      'ConfigurationEndPoint.Port': port(cache, '6379'),
    }),
  },
  'AWS::ElasticLoadBalancing::LoadBalancer': { attributes: balancerAttributes },
  'AWS::ElasticLoadBalancingV2::Listener': {
    arn: regional(
      'elasticloadbalancing',
      ({ props, random }) => `listener/${pathIn(textAt(props, 'LoadBalancerArn'))}/${random.hex(16)}`,
    ),
  },
  'AWS::ElasticLoadBalancingV2::LoadBalancer': {
    arn: regional('elasticloadbalancing', (balancer) => `loadbalancer/${balancerPath(balancer)}`),
    attributes: (balancer) => ({ ...balancerAttributes(balancer), LoadBalancerFullName: balancerPath(balancer) }),
  },
  'AWS::ElasticLoadBalancingV2::TargetGroup': {
    arn: regional('elasticloadbalancing', ({ name, random }) => `targetgroup/${name}/${random.hex(16)}`),
    attributes: ({ arn }) => ({ TargetGroupFullName: arn.split(':').at(-1) }),
  },
  'AWS::Events::Rule': {
    arn: regional('events', (rule) => `rule/${eventRulePath(rule).join('/')}`),
    ref: (rule) => eventRulePath(rule).join('|'),
  },
  'AWS::IAM::AccessKey': { id: capitals('AKIA', 16) },
  'AWS::IAM::Role': { id: capitals('AROA', 17) },
  'AWS::KMS::Key': { id: uuid },
  'AWS::Lambda::Alias': { arn: functionArn(({ name }) => name) },
  'AWS::Lambda::EventSourceMapping': { id: uuid },
  'AWS::Lambda::LayerVersion': {
    arn: regional(
      'lambda',
      ({ props, name, random }) => `layer:${textAt(props, 'LayerName') ?? name}:${random.number()}`,
    ),
  },
  'AWS::Lambda::Url': {
    attributes: ({ random, region }) => ({ FunctionUrl: `https://${random.word(32)}.lambda-url.${region}.on.aws/` }),
  },
  'AWS::Lambda::Version': {
    arn: functionArn(({ random }) => String(random.number())),
    attributes: ({ random }) => ({ Version: String(random.number()) }),
  },
  'AWS::Logs::LogGroup': { arn: regional('logs', ({ name }) => `log-group:${name}:*`) },
  'AWS::RDS::DBCluster': {
    attributes: (cluster) => ({
      'Endpoint.Address': databaseHost(cluster, 'cluster-'),
      'ReadEndpoint.Address': databaseHost(cluster, 'cluster-ro-'),
      'Endpoint.Port': port(cluster, '3306'),
    }),
  },
  'AWS::RDS::DBInstance': {
    attributes: (database) => ({ 'Endpoint.Address': databaseHost(database), 'Endpoint.Port': port(database, '3306') }),
  },
  'AWS::Route53::HostedZone': { id: capitals('Z', 20) },
  'AWS::S3::Bucket': {
    attributes: ({ name, region }) => ({
      DomainName: `${name}.s3.amazonaws.com`,
      DualStackDomainName: `${name}.s3.dualstack.${region}.amazonaws.com`,
      RegionalDomainName: `${name}.s3.${region}.amazonaws.com`,
      WebsiteURL: `http://${name}.s3-website-${region}.amazonaws.com`,
    }),
  },
  'AWS::SecretsManager::Secret': {
    arn: regional('secretsmanager', ({ name, random }) => `secret:${name}-${random.word(6)}`),
    ref: ({ arn }) => arn,
    attributes: ({ arn }) => ({ Id: arn }),
  },
  'AWS::SecretsManager::SecretTargetAttachment': { ref: ({ props, id }) => textAt(props, 'SecretId') ?? id },
  'AWS::SNS::Subscription': {
    arn: regional('sns', ({ props, random }) => `${lastPart(textAt(props, 'TopicArn'))}:${random.uuid()}`),
  },
  'AWS::SNS::Topic': { attributes: ({ props }) => ({ DisplayName: textAt(props, 'DisplayName') ?? '' }) },
  'AWS::SQS::Queue': { ref: queueUrl, attributes: (queue) => ({ QueueUrl: queueUrl(queue) }) },
  'OS::Nova::Server': {
    attributes: ({ random }) => ({
      addresses: { private: [{ addr: privateIp(random), version: 4 }] },
      networks: { private: [privateIp(random)] },
    }),
  },
}
