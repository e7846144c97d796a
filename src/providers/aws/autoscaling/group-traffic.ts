import {
  AttachLoadBalancersCommand,
  AttachLoadBalancerTargetGroupsCommand,
  DescribeLoadBalancersCommand,
  DescribeLoadBalancerTargetGroupsCommand,
  DetachLoadBalancersCommand,
  DetachLoadBalancerTargetGroupsCommand,
} from '@aws-sdk/client-auto-scaling'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { memberChange } from '../shared/changes.ts'
import type { Command } from '../shared/service.ts'
import type { Parts } from './group-parts.ts'
import { autoScaling } from './service.ts'

const MOST_AT_ONCE = 10

interface Sources {
  readonly property: 'TargetGroupARNs' | 'LoadBalancerNames'
  states(): Promise<(readonly [name: string | undefined, state: string | undefined])[]>
  attach(names: string[]): Command<unknown>
  detach(names: string[]): Command<unknown>
}

function sourcesOf(call: UpdateCall<Parts>): Sources[] {
  const group = { AutoScalingGroupName: call.physicalId }
  return [
    {
      property: 'TargetGroupARNs',
      states: () =>
        autoScaling.list(
          call,
          (NextToken) => new DescribeLoadBalancerTargetGroupsCommand({ ...group, NextToken }),
          (page) => [
            page.LoadBalancerTargetGroups?.map((one) => [one.LoadBalancerTargetGroupARN, one.State] as const),
            page.NextToken,
          ],
        ),
      attach: (TargetGroupARNs) => new AttachLoadBalancerTargetGroupsCommand({ ...group, TargetGroupARNs }),
      detach: (TargetGroupARNs) => new DetachLoadBalancerTargetGroupsCommand({ ...group, TargetGroupARNs }),
    },
    {
      property: 'LoadBalancerNames',
      states: () =>
        autoScaling.list(
          call,
          (NextToken) => new DescribeLoadBalancersCommand({ ...group, NextToken }),
          (page) => [page.LoadBalancers?.map((one) => [one.LoadBalancerName, one.State] as const), page.NextToken],
        ),
      attach: (LoadBalancerNames) => new AttachLoadBalancersCommand({ ...group, LoadBalancerNames }),
      detach: (LoadBalancerNames) => new DetachLoadBalancersCommand({ ...group, LoadBalancerNames }),
    },
  ]
}

const inBatches = (names: string[], command: Sources['attach']) =>
  Array.from({ length: Math.ceil(names.length / MOST_AT_ONCE) }, (_, n) =>
    command(names.slice(n * MOST_AT_ONCE, (n + 1) * MOST_AT_ONCE)),
  )

async function workLeft(call: UpdateCall<Parts>, sources: Sources) {
  const { put, drop } = memberChange(call, (props) => props[sources.property])
  const live = new Map(put.length + drop.length > 0 ? await sources.states() : [])
  const isAttached = (name: string) => live.has(name) && !live.get(name)?.startsWith('Remov')
  return {
    isMoving: [...live.values()].some((state) => state === 'Adding' || state === 'Removing'),
    attach: inBatches(
      put.filter((name) => !isAttached(name)),
      sources.attach,
    ),
    detach: inBatches(drop.filter(isAttached), sources.detach),
  }
}

/**
 * Sends the next batch once the last has ended, so that the instances are in the new load balancers before they
 * leave the old ones. True when no batch is left.
 */
export async function moveTraffic(call: UpdateCall<Parts>): Promise<boolean> {
  const work = await Promise.all(sourcesOf(call).map((sources) => workLeft(call, sources)))
  const [next, ...later] = [...work.flatMap(({ attach }) => attach), ...work.flatMap(({ detach }) => detach)]
  if (!next) return true
  if (work.some(({ isMoving }) => isMoving)) return false
  await autoScaling.send(call, next)
  return later.length === 0
}
