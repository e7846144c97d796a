import { describe, expect, test } from 'vitest'
import { existing, fault, fresh, script, sent, times, writes } from './script.ts'

const acl = (association) => ({
  networkAclSet: { item: { networkAclId: 'acl-1', associationSet: { item: association } } },
})

test('what a create made before its answer was lost is found on a later page', async () => {
  const one = await fresh('EC2::InternetGateway')
  const item = { internetGatewayId: 'igw-1', tagSet: { item: { key: 'anneal:instance', value: one.state.instanceId } } }
  script({ DescribeInternetGateways: [{ nextToken: 'more' }, { internetGatewaySet: { item } }] })
  expect((await one.createAgain()).physicalId).toBe('igw-1')
  expect(sent('DescribeInternetGateways').map(({ NextToken }) => NextToken)).toEqual([undefined, 'more'])
  expect(writes()).toEqual([])
})

describe('a subnet', () => {
  const props = { VpcId: 'vpc-1', CidrBlock: '10.0.0.0/24' }
  const dual = { ...props, Ipv6CidrBlock: '2001:db8::/64', AssignIpv6AddressOnCreation: true }
  const listed = (state, more) => ({ subnetSet: { item: { subnetId: 'subnet-1', state, ...more } } })
  const range = (state) =>
    listed('available', {
      ipv6CidrBlockAssociationSet: {
        item: { ipv6CidrBlock: dual.Ipv6CidrBlock, ipv6CidrBlockState: { state, statusMessage: 'why' } },
      },
    })
  const CreateSubnet = { subnet: { subnetId: 'subnet-1' } }

  test('can fail', async () => {
    script({ CreateSubnet, DescribeSubnets: [listed('pending'), listed('failed-insufficient-capacity')] })
    await expect((await fresh('EC2::Subnet')).create(props)).rejects.toThrow('insufficient-capacity')
  })

  test('hands out IPv6 addresses only once it has its range', async () => {
    script({
      CreateSubnet,
      DescribeSubnets: [listed('pending'), range('associating'), range('associated')],
      DescribeNetworkAcls: acl({ subnetId: 'subnet-1' }),
    })
    await (await fresh('EC2::Subnet')).create(dual)
    expect(sent('DescribeSubnets')).toHaveLength(3)
    expect(writes()).toEqual(['CreateSubnet', 'ModifySubnetAttribute'])
  })

  test('reports a range that could not be added', async () => {
    script({ DescribeSubnets: [...times(2, listed('available')), ...['associating', 'failing', 'failed'].map(range)] })
    await expect((await existing('EC2::Subnet', 'subnet-1', props)).update(dual)).rejects.toThrow('associated: why')
    expect(writes()).toEqual(['AssociateSubnetCidrBlock'])
  })
})

describe('a NAT gateway', () => {
  const props = { SubnetId: 'subnet-1', AllocationId: 'eipalloc-1' }
  const listed = (state) => ({ natGatewaySet: { item: { natGatewayId: 'nat-1', state, failureMessage: 'why' } } })

  test('can fail, and then counts as gone', async () => {
    script({
      CreateNatGateway: { natGateway: { natGatewayId: 'nat-1' } },
      DescribeNatGateways: [fault('NatGatewayNotFound'), listed('pending'), listed('failed')],
    })
    const one = await fresh('EC2::NatGateway')
    await expect(one.create(props)).rejects.toThrow('nat-1 is failed: why')
    expect(await one.read()).toBeUndefined()
  })

  test('is deleted only once it has let go of its address', async () => {
    script({ DescribeNatGateways: ['available', 'deleting', 'deleting', 'deleted'].map(listed) })
    await (await existing('EC2::NatGateway', 'nat-1', props)).delete()
    expect([sent('DescribeNatGateways').length, writes()]).toEqual([4, ['DeleteNatGateway']])
  })
})

describe("what a service's interface holds", () => {
  const item = { networkInterfaceId: 'eni-1', requesterManaged: true, association: { publicIp: '192.0.2.1' } }
  const held = {
    DescribeNetworkInterfaces: { networkInterfaceSet: { item } },
    DescribeInternetGateways: {},
    DescribeAddresses: { addressesSet: { item: { publicIp: '192.0.2.1', allocationId: 'eipalloc-1' } } },
    DescribeSecurityGroups: { securityGroupInfo: { item: { groupId: 'sg-1' } } },
  }

  test.each([
    ['Subnet', 'subnet-1', 'DeleteSubnet', 'DependencyViolation'],
    ['SecurityGroup', 'sg-1', 'DeleteSecurityGroup', 'InvalidGroup.InUse'],
    ['VPCGatewayAttachment', 'IGW|vpc-1', 'DetachInternetGateway', 'DependencyViolation'],
    ['EIP', '192.0.2.1', 'ReleaseAddress', 'AuthFailure'],
  ])('is waited for: %s', async (type, id, action, code) => {
    script({ ...held, [action]: [...times(15, fault(code)), {}] })
    await (
      await existing(
        `EC2::${type}`,
        id,
        type === 'VPCGatewayAttachment' ? { VpcId: 'vpc-1', InternetGatewayId: 'igw-1' } : {},
      )
    ).delete()
    expect(sent(action)).toHaveLength(16)
  })

  test('is not waited for without end', async () => {
    script({ ...held, DeleteSubnet: fault('DependencyViolation') })
    const deleting = (await existing('EC2::Subnet', 'subnet-1', {})).delete({ startedAt: Date.now() - 44 * 60_000 })
    await expect(deleting).rejects.toThrow('DependencyViolation')
  })
})

describe('an association', () => {
  const routed = { RouteTableId: 'rtb-1', SubnetId: 'subnet-1' }
  const table = (state) => ({
    routeTableSet: {
      item: {
        associationSet: {
          item: {
            routeTableAssociationId: 'a-1',
            subnetId: 'subnet-1',
            associationState: { state, statusMessage: 'why' },
          },
        },
      },
    },
  })
  const address = { addressesSet: { item: { associationId: 'a-1' } } }
  const gateway = { internetGatewaySet: { item: { internetGatewayId: 'igw-1' } } }
  const guarded = acl({ networkAclAssociationId: 'a-1' })

  test.each([
    [
      'SubnetRouteTableAssociation',
      routed,
      'DescribeRouteTables',
      ['associated', 'disassociating', 'disassociated'].map(table),
    ],
    ['EIPAssociation', { AllocationId: 'eipalloc-1' }, 'DescribeAddresses', [address, address, {}]],
    [
      'VPCGatewayAttachment',
      { VpcId: 'vpc-1', InternetGatewayId: 'igw-1' },
      'DescribeInternetGateways',
      [gateway, gateway, {}],
    ],
    ['SubnetNetworkAclAssociation', { SubnetId: 'subnet-1' }, 'DescribeNetworkAcls', [...times(4, guarded), {}]],
  ])('is deleted only once its successor would find the place free: %s', async (type, props, action, listings) => {
    script({ [action]: listings })
    await (await existing(`EC2::${type}`, 'a-1', props)).delete()
    expect([sent(action).length, writes().length]).toEqual([listings.length, 1])
  })

  test('with a route table takes the place of one that has ended, and can fail', async () => {
    script({
      DescribeRouteTables: ['disassociated', 'associating', 'failed'].map(table),
      AssociateRouteTable: { associationId: 'a-1', associationState: { state: 'associating' } },
    })
    await expect((await fresh('EC2::SubnetRouteTableAssociation')).create(routed)).rejects.toThrow('failed: why')
  })
})

test.each([
  ['RouteAlreadyExists', 'no'],
  ['InvalidGatewayID.NotFound', 'no'],
  ['InvalidParameterValue', 'route table rtb-1 and network gateway igw-1 belong to different networks'],
])('a route is tried again after %s', async (code, message) => {
  script({ DescribeRouteTables: {}, CreateRoute: [fault(code, message), {}] })
  await (await fresh('EC2::Route')).create({
    RouteTableId: 'rtb-1',
    GatewayId: 'igw-1',
    DestinationCidrBlock: '0.0.0.0/0',
  })
  expect(sent('CreateRoute')).toHaveLength(2)
})

test('an ACL entry is complete once it is listed', async () => {
  const entry = { networkAclSet: { item: { entrySet: { item: { ruleNumber: 10, egress: false } } } } }
  script({ DescribeNetworkAcls: [{}, {}, entry] })
  const props = { NetworkAclId: 'acl-1', RuleNumber: 10, Protocol: -1, RuleAction: 'allow', CidrBlock: '10.0.0.0/8' }
  await (await fresh('EC2::NetworkAclEntry')).create(props)
  expect([sent('DescribeNetworkAcls').length, writes()]).toEqual([3, ['CreateNetworkAclEntry']])
})

describe('a security group', () => {
  const rule = { IpProtocol: 'tcp', FromPort: 53, ToPort: 53, CidrIp: '10.0.0.0/8' }
  const item = { securityGroupRuleId: 'sgr-open', isEgress: true, ipProtocol: '-1', cidrIpv4: '0.0.0.0/0' }

  test('loses its default egress rule although that is listed late, and gets a repeated rule once', async () => {
    script({
      CreateSecurityGroup: { groupId: 'sg-1' },
      DescribeSecurityGroups: { securityGroupInfo: { item: { groupId: 'sg-1' } } },
      DescribeSecurityGroupRules: [{}, { securityGroupRuleSet: { item } }],
    })
    const SecurityGroupEgress = [rule, { ...rule, IpProtocol: '6' }]
    await (await fresh('EC2::SecurityGroup')).create({ VpcId: 'vpc-1', GroupDescription: 'a', SecurityGroupEgress })
    expect(sent('RevokeSecurityGroupEgress')).toMatchObject([{ 'SecurityGroupRuleId.1': 'sgr-open' }])
    expect(sent('AuthorizeSecurityGroupEgress').map((request) => request['IpPermissions.2.IpProtocol'])).toEqual([
      undefined,
    ])
  })

  test('loses a rule that is not listed yet', async () => {
    script({ DescribeSecurityGroupRules: {} })
    await (await existing('EC2::SecurityGroupIngress', 'sgr-1', { GroupId: 'sg-1', ...rule })).delete()
    expect(sent('RevokeSecurityGroupIngress')).toMatchObject([{ 'SecurityGroupRuleId.1': 'sgr-1' }])
  })
})

test('a rollback says that a VPC cannot become dedicated again', async () => {
  script({ DescribeVpcs: { vpcSet: { item: { instanceTenancy: 'default' } } } })
  const one = await existing('EC2::VPC', 'vpc-1', { CidrBlock: '10.0.0.0/16' })
  const { note } = await one.update({ CidrBlock: '10.0.0.0/16', InstanceTenancy: 'dedicated' }, { rollingBack: true })
  expect(note).toContain('stays default')
})
