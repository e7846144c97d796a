import { execFileSync } from 'node:child_process'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling'
import { DescribeInstancesCommand } from '@aws-sdk/client-ec2'
import { DescribeDBSnapshotsCommand, RDSClient } from '@aws-sdk/client-rds'
import { describe, expect, test } from 'vitest'
import { compare } from '../../../src/plan/compare.ts'
import { unique } from '../../aws/environment.ts'
import { collect, project } from '../../support/project.ts'
import { tags } from './fixtures.ts'
import { ec2, IMAGES, machine } from './infrastructure.ts'
import { clearFaults, inject, log, outside, requestsOf, resource, target } from './lab.ts'
import { of } from './stacks.ts'

const EDITS = resolve(process.env.ANNEAL_SHARED ?? '../shared', 'template-edits/template-edits.tar.xz')
const WEB_TIER = resolve(import.meta.dirname, '../../../examples/web-tier/template.yaml')

/** A stack that is driven through the command line, and checked by reading its resources. */
function stackIn(here) {
  const name = unique('stack')
  const seen = new Map()
  async function run(code, command, ...args) {
    const result = await here.run(command, name, ...args, '--yes')
    expect(result.code, result.stderr).toBe(code)
    return result
  }
  async function expectNoDrift() {
    const anneal = await here.open()
    const events = await collect(anneal.events(name))
    const { resources } = await anneal.status(name)
    for (const { logicalId, physicalId, type } of resources) {
      const settled = events.filter(
        (event) => event.physicalId === physicalId && event.logicalId === logicalId && event.properties,
      )
      const { properties: props } = settled.findLast(({ status }) => status.endsWith('_COMPLETE'))
      const one = await resource(type)
      Object.assign(one.state, { physicalId, props })
      seen.set(`${type} ${physicalId}`, one)
      const table = (await target.type(type)).properties
      const live = Object.entries((await one.read()).props)
      expect
        .soft(
          live.filter(([key, value]) => compare(props[key], value, table[key]) !== 'same'),
          logicalId,
        )
        .toEqual([])
    }
    return Object.fromEntries(resources.map(({ logicalId, physicalId }) => [logicalId, physicalId]))
  }
  return {
    name,
    async deploy(args, code = 0) {
      const { stdout, stderr } = await run(code, 'deploy', ...args)
      return { output: stdout + stderr, ids: await expectNoDrift() }
    },
    async remove() {
      await run(0, 'delete')
      for (const [what, one] of seen) expect.soft(await one.read(), what).toBeUndefined()
    },
  }
}

describe('real templates go from before to after, and leave nothing', () => {
  function unpack(here, pair) {
    const folder = `template-edits/cloudformation/${pair}`
    execFileSync('tar', ['-xJf', EDITS, '-C', here.folder, folder])
    return ['before', 'after'].map((side) => join(here.folder, folder, `${side}.yaml`))
  }

  test('a VPC in four zones', async () => {
    const here = project()
    const stack = stackIn(here)
    for (const template of unpack(here, 'vpc-4azs-2fa2c51-98e8')) await stack.deploy([template])
    await stack.remove()
  })

  test('a VPC in three zones, and a NAT gateway that imports from it', async () => {
    const here = project()
    const [vpc, nat] = [stackIn(here), stackIn(here)]
    for (const template of unpack(here, 'vpc-3azs-3aebeeb-0b9e')) await vpc.deploy([template])
    for (const template of unpack(here, 'vpc-nat-gateway-13bb892-ae2f'))
      await nat.deploy([template, '-p', `ParentVPCStack=${vpc.name}`])
    await nat.remove()
    await vpc.remove()
  })
})

/** The fewest instances in service, if every replacement were still starting when the next request came. */
function fewestInService(requests, size) {
  let [capacity, fewest] = [size, size]
  for (const { body } of requests.filter(({ status }) => status === 200)) {
    const sent = new URLSearchParams(body)
    capacity = Number(sent.get('DesiredCapacity') ?? capacity)
    const terminates = sent.get('Action') === 'TerminateInstanceInAutoScalingGroup'
    fewest = Math.min(fewest, capacity - Number(terminates))
    if (sent.get('ShouldDecrementDesiredCapacity') === 'true') capacity--
  }
  return fewest
}

test('the web tier rolls without falling below its minimum, also when it fails half-way', async () => {
  const here = project()
  const stack = stackIn(here)
  const release = (name, ...more) => [
    WEB_TIER,
    '-p',
    `Image=${IMAGES[0]}`,
    '-p',
    'Pause=PT0S',
    '-p',
    `Release=${name}`,
    ...more,
  ]
  const unknown = await here.run('deploy', stack.name, WEB_TIER, '-p', 'Image=ami-00000000', '--yes')
  expect(unknown.stderr).toMatch(/Image.*exist/)

  const { ids } = await stack.deploy(release('v1'))
  async function expectAllNew(old) {
    const query = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [ids.Servers] })
    const [group] = (await outside(AutoScalingClient).send(query)).AutoScalingGroups
    expect(group).toMatchObject({ DesiredCapacity: 2, SuspendedProcesses: [] })
    const members = group.Instances.map(({ InstanceId }) => InstanceId)
    expect(members.filter((id) => !old.includes(id))).toHaveLength(2)
    return members
  }
  const first = await expectAllNew([])

  const rolled = await requestsOf(async () => {
    const updated = await stack.deploy(release('v2', '-p', 'DatabaseClass=db.t4g.large'))
    expect(updated.ids).toEqual(ids)
    expect(updated.output).toContain(
      'batches of up to 1 (2 or more batches for 2), with at least 2 in service and 1 added first',
    )
    expect(updated.output).toContain('Batch 2 of 2')
  })
  expect(fewestInService(rolled, 2)).toBe(2)
  await expectAllNew(first)

  await inject({ mode: 'deny', action: 'TerminateInstanceInAutoScalingGroup', skip: 1 })
  const failed = await requestsOf(() => stack.deploy(release('v3'), 1))
  expect(await here.json('status', stack.name)).toMatchObject({ status: 'UPDATE_ROLLBACK_COMPLETE' })
  expect(fewestInService(failed, 2)).toBe(2)
  await expectAllNew(first)

  await stack.remove()
  const { DBSnapshots } = await outside(RDSClient).send(new DescribeDBSnapshotsCommand({ SnapshotType: 'manual' }))
  expect(DBSnapshots.filter(({ DBInstanceIdentifier }) => DBInstanceIdentifier === ids.Database)).toHaveLength(1)
}, 120_000)

test('a deploy killed at any call on an instance leaves exactly one, running, when it is run again', async () => {
  const [here, name, props] = [project(), unique('stack'), await machine()]
  for (const [action, InstanceType] of [
    ['RunInstances', 't3.micro'],
    ['StopInstances', 't3.small'],
    ['ModifyInstanceAttribute', 't3.large'],
  ]) {
    const Box = of('EC2::Instance', { ...props, InstanceType, Tags: tags({ stack: name }) })
    const args = ['deploy', name, here.write('template.json', { Resources: { Box } }), '--yes']
    await inject({ mode: 'hang', action })
    const { child, ended } = here.start(args)
    const hangs = async () =>
      (await log()).some(({ call, fault, status }) => call === `ec2:${action}` && fault && status)
    while (!(await hangs()) && child.exitCode === null) await sleep(50)
    child.kill('SIGKILL')
    expect((await ended).code).toBeNull()
    await clearFaults()

    expect(await here.run(...args)).toMatchObject({ code: 0 })
    const { Reservations } = await ec2.send(
      new DescribeInstancesCommand({ Filters: [{ Name: 'tag:stack', Values: [name] }] }),
    )
    expect(Reservations.flatMap(({ Instances }) => Instances)).toMatchObject([
      { InstanceType, State: { Name: 'running' } },
    ])
  }
}, 120_000)
