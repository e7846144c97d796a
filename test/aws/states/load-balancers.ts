import { describe, expect, test } from 'vitest'
import { existing, fault, fresh, script, sent, times, writes } from './script.ts'

describe('a load balancer', () => {
  const TYPE = 'ElasticLoadBalancingV2::LoadBalancer'
  const props = { Subnets: ['a', 'b'] }
  const listed = (Code) => ({ LoadBalancers: { member: { LoadBalancerArn: 'arn', State: { Code, Reason: 'why' } } } })
  const made = { CreateLoadBalancer: listed('provisioning'), DescribeLoadBalancerAttributes: {} }

  test('waits for its gateway and until it is active, then gets its attributes twenty at a time', async () => {
    script({
      ...made,
      CreateLoadBalancer: [fault('InvalidSubnet', 'VPC vpc-1 has no internet gateway'), listed('provisioning')],
      DescribeLoadBalancers: [fault('LoadBalancerNotFound'), listed('provisioning'), listed('active')],
    })
    const LoadBalancerAttributes = Array.from({ length: 21 }, (_, n) => ({ Key: `key${n}`, Value: 'true' }))
    await (await fresh(TYPE)).create({ ...props, LoadBalancerAttributes })
    expect(sent('DescribeLoadBalancers')).toHaveLength(3)
    const counts = sent('ModifyLoadBalancerAttributes').map(
      (request) => Object.keys(request).filter((key) => key.endsWith('.Key')).length,
    )
    expect(counts).toEqual([20, 1])
  })

  test('can fail, and is given no name that the service keeps for itself', async () => {
    script({ ...made, DescribeLoadBalancers: ['provisioning', 'failed'].map(listed) })
    const creating = (await fresh(TYPE)).create(props, { generateName: () => 'internal-tools-Lb-1' })
    await expect(creating).rejects.toThrow('failed: why')
    expect(sent('CreateLoadBalancer')).toMatchObject([{ Name: 'internaltools-Lb-1' }])
  })

  test.each([
    ['ipv4', 'dualstack', ['SetSubnets', 'SetIpAddressType']],
    ['dualstack', 'ipv4', ['SetIpAddressType', 'SetSubnets']],
  ])('moves from %s to %s by %j, and is waited for', async (before, after, calls) => {
    script({ DescribeLoadBalancers: ['provisioning', 'active'].map(listed) })
    await (await existing(TYPE, 'arn', { ...props, IpAddressType: before })).update({
      Subnets: ['c', 'd'],
      IpAddressType: after,
    })
    expect([writes(), sent('DescribeLoadBalancers').length]).toEqual([calls, 2])
  })
})

describe('a target group', () => {
  const group = (props) => existing('ElasticLoadBalancingV2::TargetGroup', 'arn', props)

  test('loses its other targets when one of them is gone', async () => {
    script({ DeregisterTargets: [fault('InvalidTarget'), {}] })
    await (await group({ Targets: [{ Id: 'i-1' }, { Id: 'i-2' }] })).update({})
    expect(
      sent('DeregisterTargets')
        .map((request) => request['Targets.member.1.Id'])
        .sort(),
    ).toEqual(['i-1', 'i-2'])
  })

  test('outlasts the listeners of a deleted load balancer', async () => {
    script({ DeleteTargetGroup: [...times(12, fault('ResourceInUse')), {}] })
    await (await group({})).delete()
    expect(writes()).toHaveLength(13)
  })
})
