import { DescribeImagesCommand, EC2Client } from '@aws-sdk/client-ec2'
import { REGION } from '../../aws/environment.ts'
import { made, outside } from './lab.ts'

export const ec2 = outside(EC2Client)
export const ZONE = `${REGION}a`
export const IMAGES = (await ec2.send(new DescribeImagesCommand({ Owners: ['amazon'] }))).Images.filter(
  ({ RootDeviceType }) => RootDeviceType === 'ebs',
).map(({ ImageId }) => ImageId)

export const ref = async (type, props = {}) => (await made(`AWS::${type}`, props)).ref

export const aVpc = () => ref('EC2::VPC', { CidrBlock: '10.0.0.0/16' })

let network
/** One VPC for a test file, in which each test makes what it needs. */
export const theVpc = () => (network ??= aVpc())

let subnets = 0
export async function aSubnet(zone = 'a') {
  const CidrBlock = `10.0.${subnets++}.0/24`
  return ref('EC2::Subnet', { VpcId: await theVpc(), CidrBlock, AvailabilityZone: REGION + zone })
}

let pair
export const theSubnets = () => (pair ??= Promise.all([aSubnet('a'), aSubnet('b')]))

export const aGroup = async () => ref('EC2::SecurityGroup', { VpcId: await theVpc(), GroupDescription: 'test' })
export const machine = async () => ({ ImageId: IMAGES[0], InstanceType: 't3.micro', SubnetId: (await theSubnets())[0] })
export const anInstance = async () => ref('EC2::Instance', await machine())
export const aLaunchConfiguration = (InstanceType = 't3.micro') =>
  ref('AutoScaling::LaunchConfiguration', { ImageId: IMAGES[0], InstanceType })
export const aTargetGroup = async () =>
  ref('ElasticLoadBalancingV2::TargetGroup', { VpcId: await theVpc(), Port: 80, Protocol: 'HTTP' })

export const DATABASE = {
  Engine: 'postgres',
  EngineVersion: '16.3',
  DBInstanceClass: 'db.t3.micro',
  AllocatedStorage: '20',
  MasterUsername: 'app',
  MasterUserPassword: 'not-a-secret-1',
}

export const open = (port, more = {}) => ({
  IpProtocol: 'tcp',
  FromPort: port,
  ToPort: port,
  CidrIp: '10.0.0.0/8',
  ...more,
})

/** The requests of a log that change something. */
export const writes = (calls) => calls.filter((call) => !/:(Describe|List|Get)/.test(call))
