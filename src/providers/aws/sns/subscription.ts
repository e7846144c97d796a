import {
  GetSubscriptionAttributesCommand,
  SetSubscriptionAttributesCommand,
  SubscribeCommand,
} from '@aws-sdk/client-sns'
import type { Json } from '../../../model/value.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { changedValues, pick } from '../shared/changes.ts'
import { attributeTexts, attributeValues } from '../shared/documents.ts'
import { present } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { parseArn } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { claim, hasClaimed } from '../shared/ownership.ts'
import { inRegion } from '../shared/service.ts'
import { sns } from './service.ts'
import { looksAlike, type Subscriber, subscriptionsOf, unsubscribe } from './subscribers.ts'

const DEFAULTS = {
  DeliveryPolicy: '',
  FilterPolicyScope: 'MessageAttributes',
  FilterPolicy: {},
  RawMessageDelivery: false,
  RedrivePolicy: '',
  ReplayPolicy: {},
  SubscriptionRoleArn: '',
}

type Subscription = { readonly [K in keyof typeof DEFAULTS]?: Json } & Subscriber & {
    readonly TopicArn: string
    readonly Region?: string
  }

function atTopic(call: Call<Subscription>, arn = call.props.TopicArn): Call<Subscription> {
  return inRegion(call, call.props.Region ?? parseArn(arn)?.region)
}

/** One that awaits confirmation does not count: it may be this resource's from before, which no delete can remove. */
async function existing(call: Call<Subscription>): Promise<string | undefined> {
  const { TopicArn, Protocol, Endpoint } = call.props
  return (await subscriptionsOf(atTopic(call), TopicArn)).find(
    (found) => found.Protocol === Protocol && found.Endpoint === Endpoint && found.SubscriptionArn?.startsWith('arn:'),
  )?.SubscriptionArn
}

export default direct<Subscription>({
  properties: [...keysOf(DEFAULTS), 'TopicArn', 'Protocol', 'Endpoint', 'Region'],
  notes: ['SNS cannot delete a subscription that awaits confirmation, so an equal one that does is taken over.'],

  async create(call) {
    const { TopicArn, Protocol, Endpoint } = call.props
    // Subscribe answers with the subscription that is already there, if there is one.
    const claimed = await claim(call, `This ${Protocol} subscription to ${TopicArn}`, () => existing(call))
    if (claimed) return claimed
    const Attributes = attributeTexts(pick(call.props, keysOf(DEFAULTS)))
    const command = new SubscribeCommand({ TopicArn, Protocol, Endpoint, Attributes, ReturnSubscriptionArn: true })
    const Arn = present((await sns.send(atTopic(call), command)).SubscriptionArn, 'a subscription ARN')
    return done({ physicalId: Arn, attributes: { Arn } })
  },

  find: (call) => (hasClaimed(call) ? existing(call) : undefined),

  async read(call) {
    const command = new GetSubscriptionAttributesCommand({ SubscriptionArn: call.physicalId })
    const texts = (await sns.find(atTopic(call, call.physicalId), command))?.Attributes
    if (!texts) return undefined
    const kinds = { ...DEFAULTS, DeliveryPolicy: {}, RedrivePolicy: {}, TopicArn: '', Protocol: '', Endpoint: '' }
    const live = {
      ...attributeValues(texts, kinds),
      ...(looksAlike(texts, call.props) && pick(call.props, ['Endpoint'])),
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: { Arn: call.physicalId } }
  },

  async update(call) {
    const changes = Object.entries(attributeTexts(changedValues(call, DEFAULTS) ?? {}))
    // Only the MessageBody scope allows a nested filter: it is entered before the filter changes, and left after.
    if (call.props.FilterPolicyScope !== 'MessageBody') changes.reverse()
    for (const [AttributeName, AttributeValue] of changes) {
      const input = { SubscriptionArn: call.physicalId, AttributeName, AttributeValue: AttributeValue || undefined }
      await sns.send(atTopic(call), new SetSubscriptionAttributesCommand(input))
    }
    return done()
  },

  async delete(call) {
    await unsubscribe(atTopic(call, call.physicalId), call.physicalId)
    return done()
  },
})
