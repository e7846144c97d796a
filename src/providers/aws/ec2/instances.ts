import { DescribeInstancesCommand, type DescribeInstancesRequest, type Instance } from '@aws-sdk/client-ec2'
import type { Caller } from '../shared/step.ts'
import { everyPage, where } from './service.ts'
import { Tagged } from './tagged.ts'

function listInstances(caller: Caller, query: DescribeInstancesRequest): Promise<Instance[]> {
  return everyPage(
    caller,
    (NextToken) => new DescribeInstancesCommand({ ...query, NextToken }),
    (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  )
}

/** Terminated instances are listed too, for an hour or so, with the reason why they ended. */
export const instances = new Tagged<Instance>({
  resourceType: 'instance',
  idempotent: true,
  list: (caller, { ids, Filters }) => listInstances(caller, { InstanceIds: ids, Filters }),
  idOf: (instance) => instance.InstanceId,
})

export const hasEnded = ({ State }: Instance) => State?.Name === 'shutting-down' || State?.Name === 'terminated'

export const whyDown = ({ InstanceId, State, StateReason }: Instance) =>
  `${InstanceId} is ${State?.Name}: ${StateReason?.Message ?? 'no reason is given'}`

export function instancesTagged(caller: Caller, key: string, value: string): Promise<Instance[]> {
  return listInstances(caller, where({ [`tag:${key}`]: value }))
}
