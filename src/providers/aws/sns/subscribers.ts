import {
  ListSubscriptionsByTopicCommand,
  ListSubscriptionsCommand,
  type Subscription,
  UnsubscribeCommand,
} from '@aws-sdk/client-sns'
import { ignoring } from '../shared/errors.ts'
import { parseArn } from '../shared/naming.ts'
import type { Caller } from '../shared/step.ts'
import { sns } from './service.ts'

export interface Subscriber {
  readonly Protocol: string
  readonly Endpoint?: string
}

export async function subscriptionsOf(caller: Caller, TopicArn: string): Promise<Subscription[]> {
  // Only its owner may list a topic's subscriptions. For another account's topic, this account's own are listed.
  const isOwn = parseArn(TopicArn)?.account === caller.stack.binding.account
  const all = await sns.list(
    caller,
    (NextToken) =>
      isOwn
        ? new ListSubscriptionsByTopicCommand({ TopicArn, NextToken })
        : new ListSubscriptionsCommand({ NextToken }),
    (page) => [page.Subscriptions, page.NextToken],
  )
  return all.filter((found) => found.TopicArn === TopicArn && found.SubscriptionArn !== 'Deleted')
}

/** SNS shows stars for the password in a URL, so subscribers that differ only in that look alike. */
export function looksAlike(one: Partial<Subscriber>, other: Partial<Subscriber>): boolean {
  const shown = ({ Endpoint }: Partial<Subscriber>) => Endpoint?.replace(/^(https?:\/\/[^:/]*):[^/]*@/, '$1:****@')
  return one.Protocol === other.Protocol && shown(one) === shown(other)
}

/** A subscription that was never confirmed cannot be removed. SNS lets it lapse. */
export async function unsubscribe(caller: Caller, SubscriptionArn: string | undefined): Promise<void> {
  if (!SubscriptionArn?.startsWith('arn:')) return
  await sns.remove(caller, new UnsubscribeCommand({ SubscriptionArn })).catch(ignoring(/pending confirmation/i))
}
