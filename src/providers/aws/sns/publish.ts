import { PublishCommand } from '@aws-sdk/client-sns'
import { parseArn } from '../shared/naming.ts'
import { inRegion } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'
import { sns } from './service.ts'

export async function publish(caller: Caller, TopicArn: string, Subject: string, Message: string): Promise<void> {
  await sns.send(inRegion(caller, parseArn(TopicArn)?.region), new PublishCommand({ TopicArn, Subject, Message }))
}
