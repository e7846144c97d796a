import { DescribeInstancesCommand, type Instance } from '@aws-sdk/client-ec2'
import type { Caller } from '../shared/step.ts'
import { ec2, where } from './service.ts'
import { Tagged } from './tagged.ts'

/** Terminated instances are listed too, for an hour or so, with the reason why they ended. */
export const instances = new Tagged<Instance>({
  resourceType: 'instance',
  idempotent: true,
  async list(caller, { ids, Filters }) {
    const found = await ec2.find(caller, new DescribeInstancesCommand({ InstanceIds: ids, Filters }))
    return found?.Reservations?.flatMap(({ Instances = [] }) => Instances)
  },
  idOf: (instance) => instance.InstanceId,
})

export const hasEnded = ({ State }: Instance) => State?.Name === 'shutting-down' || State?.Name === 'terminated'

export const whyDown = ({ InstanceId, State, StateReason }: Instance) =>
  `${InstanceId} is ${State?.Name}: ${StateReason?.Message ?? 'no reason is given'}`

export function instancesTagged(caller: Caller, key: string, value: string): Promise<Instance[]> {
  return ec2.list(
    caller,
    (NextToken) => new DescribeInstancesCommand({ ...where({ [`tag:${key}`]: value }), NextToken }),
    (page) => [page.Reservations?.flatMap(({ Instances = [] }) => Instances), page.NextToken],
  )
}
