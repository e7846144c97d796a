import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project } from '../../support/project.ts'
import { AWS_ENV, of } from '../../support/server.ts'
import { imageId, neutron, nova, SLOW, unique } from './lab.ts'

const AWS = join(process.env.LAB_TOOLS ?? join(tmpdir(), 'aws-lab-tools'), 'bin/aws')

/** A stack that the AWS CLI drives. `anneal exec` stays until each operation has ended. */
function newStack() {
  const [scratch, name] = [project(AWS_ENV), unique('stack')]
  async function aws(action, ...args) {
    const command = [AWS, 'cloudformation', action, '--stack-name', name, ...args]
    const { code, stderr } = await scratch.run('exec', '--target', 'openstack', '--', ...command)
    expect(code, stderr).toBe(0)
  }
  scratch.defer(() => scratch.run('delete', name, '--yes'))
  return {
    ...scratch,
    name,
    /** Gives the effect that the plan foretold for each resource, and the physical ids afterwards. */
    async send(action, Resources, expected) {
      const file = scratch.write('template.json', { Resources })
      const { changes } = action === 'update' ? await scratch.json('plan', file, '--stack', name) : { changes: [] }
      await aws(`${action}-stack`, '--template-body', `file://${file}`)
      const { status, reason, resources } = await scratch.json('status', name)
      expect(status, reason).toBe(expected ?? `${action.toUpperCase()}_COMPLETE`)
      return {
        effects: Object.fromEntries(changes.map(({ logicalId, effect }) => [logicalId, effect])),
        ...Object.fromEntries(resources.map(({ logicalId, physicalId }) => [logicalId, physicalId])),
      }
    },
  }
}

const NETWORK = {
  Vpc: of('EC2::VPC', { CidrBlock: '10.0.0.0/16' }),
  Subnet: of('EC2::Subnet', { VpcId: { Ref: 'Vpc' }, CidrBlock: '10.0.1.0/24' }),
}

test('one template goes through all three strategies by aws cloudformation update-stack', SLOW, async () => {
  const stack = newStack()
  let properties = { ImageId: 'image-a', InstanceType: 'small', SubnetId: { Ref: 'Subnet' } }
  const send = (action, edit) => {
    properties = { ...properties, ...edit }
    return stack.send(action, { ...NETWORK, Web: of('EC2::Instance', properties) })
  }
  const { Web } = await send('create')
  expect(await send('update', { Tags: [{ Key: 'Name', Value: 'web' }] })).toMatchObject({
    Web,
    effects: { Web: 'no-interruption' },
  })
  expect((await nova(`/servers/${Web}`)).name).toBe('web')
  expect(await send('update', { InstanceType: 'medium' })).toMatchObject({ Web, effects: { Web: 'some-interruption' } })
  expect((await nova(`/servers/${Web}`)).flavor.original_name).toBe('medium')
  const replaced = await send('update', { ImageId: 'image-b' })
  expect(replaced.effects).toEqual({ Web: 'replacement' })
  expect((await nova(`/servers/${replaced.Web}`)).image.id).toBe(await imageId('image-b'))
  expect(await nova(`/servers/${Web}`)).toBeUndefined()
})

test('a group rolls with one server in service, comes back from a bad image, and shrinks', {
  timeout: 600_000,
}, async () => {
  const stack = newStack()
  const template = (ImageId, DesiredCapacity = '2') => ({
    ...NETWORK,
    Launch: of('AutoScaling::LaunchConfiguration', { ImageId, InstanceType: 'small' }),
    Group: of(
      'AutoScaling::AutoScalingGroup',
      {
        LaunchConfigurationName: { Ref: 'Launch' },
        MinSize: '1',
        MaxSize: '3',
        DesiredCapacity,
        VPCZoneIdentifier: [{ Ref: 'Subnet' }],
      },
      { UpdatePolicy: { AutoScalingRollingUpdate: { MaxBatchSize: 1, MinInstancesInService: 1 } } },
    ),
  })
  const servers = () => nova(`/servers/detail?name=${stack.name}`)
  const { Group, Subnet } = await stack.send('create', template('image-a'))
  const old = await servers()
  expect(old).toMatchObject(Array(2).fill({ status: 'ACTIVE', 'OS-EXT-STS:task_state': null }))

  const rolled = await stack.send('update', template('image-b'))
  expect(rolled).toMatchObject({ Group, effects: { Launch: 'replacement', Group: 'some-interruption' } })
  // By Nova's own record: one goes before any comes, and the other only once a new one runs.
  const began = async ({ id }, name) =>
    (await nova(`/servers/${id}/os-instance-actions`)).find(({ action }) => action === name).start_time
  const fresh = await servers()
  const deleted = (await Promise.all(old.map((one) => began(one, 'delete')))).sort()
  const [created] = (await Promise.all(fresh.map((one) => began(one, 'create')))).sort()
  const [launched] = fresh.map((one) => one['OS-SRV-USG:launched_at']).sort()
  const order = [deleted[0], created, launched, deleted[1]].map(Date.parse)
  expect(order).not.toContain(Number.NaN)
  expect(order).toEqual(order.toSorted((a, b) => a - b))
  const good = { status: 'ACTIVE', image: { id: await imageId('image-b') } }
  expect(await servers()).toMatchObject([good, good])

  await stack.send('update', template('missing'), 'UPDATE_ROLLBACK_COMPLETE')
  expect(await servers()).toMatchObject([good, good])
  await stack.send('update', template('image-b', '1'))
  expect(await servers()).toMatchObject([good])
  const ports = await neutron(`/ports?fixed_ips=subnet_id%3D${Subnet}`)
  expect(ports.filter(({ device_owner }) => !device_owner.startsWith('network:'))).toHaveLength(1)
  expect((await stack.run('delete', stack.name, '--yes')).code).toBe(0)
  expect(await servers()).toEqual([])
})
