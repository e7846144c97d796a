import {
  CreateTopicCommand,
  DeleteTopicCommand,
  GetTopicAttributesCommand,
  ListTagsForResourceCommand,
  SetTopicAttributesCommand,
  SubscribeCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-sns'
import type { Json } from '../../../model/value.ts'
import { type Call, done } from '../../../resource/handlers.ts'
import { changedValues, memberChange, pick } from '../shared/changes.ts'
import { attributeTexts, attributeValues } from '../shared/documents.ts'
import { retrying } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { arnOf, nameFor, parseArn } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, isOurs } from '../shared/ownership.ts'
import { together } from '../shared/step.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { NOT_FOUND, sns } from './service.ts'
import { looksAlike, type Subscriber, subscriptionsOf, unsubscribe } from './subscribers.ts'

const DEFAULTS = {
  ArchivePolicy: {},
  ContentBasedDeduplication: false,
  DisplayName: '',
  FifoThroughputScope: 'Topic',
  KmsMasterKeyId: '',
  SignatureVersion: '1',
  TracingConfig: 'PassThrough',
}

type Topic = { readonly [K in keyof typeof DEFAULTS]?: Json } & {
  readonly TopicName?: string
  readonly FifoTopic?: boolean
  readonly Subscription?: readonly Subscriber[]
  readonly Tags?: TagList
}

function holder(call: Call<Topic>): Holder & { readonly arn: string } {
  const name = nameFor(call, call.props.TopicName, { maxLength: 256 }, call.props.FifoTopic ? '.fifo' : '')
  const arn = arnOf(call, 'sns', name.name)
  return {
    ...name,
    arn,
    async tags() {
      // SNS lists tags only ten times a second, and most names that are asked about are free.
      if (!(await sns.find(call, new GetTopicAttributesCommand({ TopicArn: arn })))) return undefined
      const found = await sns.find(call, new ListTagsForResourceCommand({ ResourceArn: arn }))
      return found && tagMap(found.Tags)
    },
  }
}

function attributesOf(TopicArn: string, { DisplayName = '' }: Pick<Topic, 'DisplayName'> = {}) {
  return { TopicArn, TopicName: parseArn(TopicArn)?.resource, DisplayName }
}

function subscribe(call: Call<Topic>, TopicArn: string, subscribers: readonly Subscriber[] = []): Promise<unknown> {
  return together(subscribers.map((subscriber) => sns.send(call, new SubscribeCommand({ TopicArn, ...subscriber }))))
}

async function dismiss(call: Call<Topic>, TopicArn: string, subscribers: readonly Subscriber[]): Promise<void> {
  const live = subscribers.length > 0 ? await subscriptionsOf(call, TopicArn) : []
  const leaving = live.filter((found) => subscribers.some((subscriber) => looksAlike(found, subscriber)))
  await together(leaving.map(({ SubscriptionArn }) => unsubscribe(call, SubscriptionArn)))
}

export default direct<Topic>({
  properties: [...keysOf(DEFAULTS), 'TopicName', 'FifoTopic', 'Subscription', 'Tags'],

  async create(call) {
    const topic = holder(call)
    const { FifoTopic, ContentBasedDeduplication } = call.props
    const Attributes = attributeTexts({
      ...pick(call.props, keysOf(DEFAULTS)),
      // A standard topic refuses these two, even as false.
      FifoTopic: FifoTopic || undefined,
      ContentBasedDeduplication: ContentBasedDeduplication || undefined,
    })
    const command = new CreateTopicCommand({ Name: topic.name, Attributes, Tags: initialTagList(call, topic.fixed) })
    await createOnce(call, topic, () => sns.send(call, command))
    await subscribe(call, topic.arn, call.props.Subscription).catch(retrying(NOT_FOUND))
    return done({ physicalId: topic.arn, attributes: attributesOf(topic.arn, call.props) })
  },

  async find(call) {
    const topic = holder(call)
    return (await isOurs(call, topic)) ? topic.arn : undefined
  },

  async read(call) {
    const TopicArn = call.physicalId
    const [topic, tags, subscriptions] = await Promise.all([
      sns.find(call, new GetTopicAttributesCommand({ TopicArn })),
      sns.find(call, new ListTagsForResourceCommand({ ResourceArn: TopicArn })),
      call.props.Subscription ? subscriptionsOf(call, TopicArn) : [],
    ])
    if (!topic) return undefined
    const defaults = { ...DEFAULTS, FifoTopic: false }
    const live = {
      ...attributeValues(topic.Attributes ?? {}, defaults),
      TopicName: call.props.TopicName && parseArn(TopicArn)?.resource,
      // The others belong to subscription resources.
      Subscription: call.props.Subscription?.filter((subscriber) =>
        subscriptions.some((found) => looksAlike(found, subscriber)),
      ),
      Tags: tagList(visibleTags(call, tags?.Tags)),
    }
    return { props: observed(call.props, live, defaults), attributes: attributesOf(TopicArn, topic.Attributes) }
  },

  async update(call) {
    const TopicArn = call.physicalId
    for (const [AttributeName, AttributeValue] of Object.entries(attributeTexts(changedValues(call, DEFAULTS) ?? {}))) {
      if (AttributeName === 'ContentBasedDeduplication' && AttributeValue === 'false' && !call.props.FifoTopic) continue
      await sns.send(call, new SetTopicAttributesCommand({ TopicArn, AttributeName, AttributeValue }))
    }
    const { put, drop } = memberChange(call, (props) => props.Subscription)
    // New subscribers come first, so that no message is missed, unless they could not be told from the old.
    const isAmbiguous = drop.some((old) => put.some((subscriber) => looksAlike(old, subscriber)))
    if (isAmbiguous) await dismiss(call, TopicArn, drop)
    await subscribe(call, TopicArn, put)
    if (!isAmbiguous) await dismiss(call, TopicArn, drop)
    await retag(
      call,
      (tags) => sns.send(call, new TagResourceCommand({ ResourceArn: TopicArn, Tags: tagList(tags) })),
      (TagKeys) => sns.send(call, new UntagResourceCommand({ ResourceArn: TopicArn, TagKeys })),
    )
    return done({ attributes: attributesOf(TopicArn, call.props) })
  },

  async delete(call) {
    await sns.remove(call, new DeleteTopicCommand({ TopicArn: call.physicalId }))
    return done()
  },
})
