import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeAutoScalingGroupsCommand,
} from '@aws-sdk/client-auto-scaling'
import { Service } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

export const autoScaling = new Service('AUTO_SCALING', (config) => new AutoScalingClient(config), {
  missing: /^ValidationError:.*not found/i,
  passing:
    /^(ResourceContention|ScalingActivityInProgress|ResourceInUse)(Fault)?:|Invalid IamInstanceProfile|Invalid IAM Instance Profile|Unable to publish test message|update too many Load Balancers|Launch configuration name not found|launch template.* does not exist/,
})

/** An activity that launches or drains instances can take many minutes. */
export const SCALING = /^ScalingActivityInProgress(Fault)?:/

export async function groupNamed(caller: Caller, name: string): Promise<AutoScalingGroup | undefined> {
  const query = { AutoScalingGroupNames: [name] }
  return (await autoScaling.get(caller, new DescribeAutoScalingGroupsCommand(query))).AutoScalingGroups?.[0]
}
