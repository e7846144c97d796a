import { DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch'
import type { StackContext } from '../../model/stack-context.ts'
import { cloudwatch } from './cloudwatch/service.ts'
import { parseArn } from './shared/naming.ts'
import { inRegion } from './shared/service.ts'
import { type Caller, persistently } from './shared/step.ts'

async function reasonFrom(caller: Caller, arn: string): Promise<string | undefined> {
  const { resource = '', region } = parseArn(arn) ?? {}
  if (!resource.startsWith('alarm:')) return `${arn} is not the ARN of an alarm.`
  const command = new DescribeAlarmsCommand({
    AlarmNames: [resource.slice('alarm:'.length)],
    AlarmTypes: ['MetricAlarm', 'CompositeAlarm'],
  })
  const { MetricAlarms = [], CompositeAlarms = [] } = await cloudwatch.get(inRegion(caller, region), command)
  const alarm = [...MetricAlarms, ...CompositeAlarms].find(({ AlarmArn }) => AlarmArn === arn)
  if (!alarm) return `The alarm ${arn} does not exist.`
  return alarm.StateValue === 'ALARM' ? `The alarm ${arn} is in the ALARM state: ${alarm.StateReason}` : undefined
}

/** For rollback triggers: the reason to roll back, when one of the alarms fires or is missing. */
export async function firingAlarm(
  alarmArns: readonly string[],
  stack: Pick<StackContext, 'binding' | 'access'>,
): Promise<string | undefined> {
  const reasons = alarmArns.map((arn) => persistently(`read the alarm ${arn}`, () => reasonFrom({ stack }, arn)))
  return (await Promise.all(reasons)).find((reason) => reason !== undefined)
}
