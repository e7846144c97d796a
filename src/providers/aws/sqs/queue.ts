import {
  CreateQueueCommand,
  DeleteQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ListQueueTagsCommand,
  SetQueueAttributesCommand,
  TagQueueCommand,
  UntagQueueCommand,
} from '@aws-sdk/client-sqs'
import type { Json, JsonMap } from '../../../model/value.ts'
import { type Call, done, wait } from '../../../resource/handlers.ts'
import { changedValues, pick } from '../shared/changes.ts'
import { attributeTexts, attributeValues } from '../shared/documents.ts'
import { isFault, visible } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { removed } from '../shared/lag.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, isOurs } from '../shared/ownership.ts'
import { initialTags, retag, type TagList, tagList, visibleTags } from '../shared/tags.ts'
import { sqs } from './service.ts'

const DEFAULTS = {
  ContentBasedDeduplication: false,
  DeduplicationScope: 'queue',
  DelaySeconds: 0,
  FifoThroughputLimit: 'perQueue',
  KmsDataKeyReusePeriodSeconds: 300,
  KmsMasterKeyId: '',
  MaximumMessageSize: 1_048_576,
  MessageRetentionPeriod: 345_600,
  ReceiveMessageWaitTimeSeconds: 0,
  RedriveAllowPolicy: '',
  RedrivePolicy: '',
  SqsManagedSseEnabled: true,
  VisibilityTimeout: 30,
}

type Queue = { [K in keyof typeof DEFAULTS]?: Json } & {
  readonly QueueName?: string
  readonly FifoQueue?: boolean
  readonly Tags?: TagList
}

// The two kinds of encryption exclude each other.
const defaultsFor = (props: Queue) => ({ ...DEFAULTS, SqsManagedSseEnabled: !props.KmsMasterKeyId })

async function urlOf(call: Call<Queue>, QueueName: string): Promise<string | undefined> {
  return (await sqs.find(call, new GetQueueUrlCommand({ QueueName })))?.QueueUrl
}

function holder(call: Call<Queue>): Holder {
  const name = nameFor(call, call.props.QueueName, { maxLength: 80 }, call.props.FifoQueue ? '.fifo' : '')
  return {
    ...name,
    async tags() {
      const QueueUrl = await urlOf(call, name.name)
      // The name of a deleted queue may still be answered for.
      const found = QueueUrl ? await sqs.find(call, new ListQueueTagsCommand({ QueueUrl })) : undefined
      return found && (found.Tags ?? {})
    },
  }
}

function attributesOf(call: Call<Queue>, QueueUrl: string): JsonMap {
  const QueueName = QueueUrl.slice(QueueUrl.lastIndexOf('/') + 1)
  return { Arn: arnOf(call, 'sqs', QueueName), QueueName, QueueUrl }
}

export default direct<Queue>({
  properties: [...keysOf(DEFAULTS), 'QueueName', 'FifoQueue', 'Tags'],
  notes: ['A change is reported complete when SQS accepts it; SQS may take up to a minute to apply it everywhere.'],

  async create(call) {
    const queue = holder(call)
    const command = new CreateQueueCommand({
      QueueName: queue.name,
      // SQS refuses FifoQueue=false as an unknown attribute.
      Attributes: attributeTexts({
        ...pick(call.props, keysOf(DEFAULTS)),
        FifoQueue: call.props.FifoQueue || undefined,
      }),
      tags: initialTags(call, queue.fixed),
    })
    try {
      const made = await createOnce(call, queue, () => sqs.send(call, command))
      const url = visible(made?.QueueUrl ?? (await urlOf(call, queue.name)), queue.name)
      return done({ physicalId: url, attributes: attributesOf(call, url) })
    } catch (error) {
      if (!isFault(error, /QueueDeletedRecently:/)) throw error
      call.report('SQS keeps the name of a deleted queue for 60 seconds')
      return wait(5000, { cancellable: true })
    }
  },

  async find(call) {
    const queue = holder(call)
    return (await isOurs(call, queue)) ? urlOf(call, queue.name) : undefined
  },

  async read(call) {
    const QueueUrl = call.physicalId
    const [queue, tags] = await Promise.all([
      sqs.find(call, new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] })),
      sqs.find(call, new ListQueueTagsCommand({ QueueUrl })),
    ])
    if (!queue) return undefined
    const attributes = attributesOf(call, QueueUrl)
    const kinds = { ...DEFAULTS, FifoQueue: false, RedrivePolicy: {}, RedriveAllowPolicy: {} }
    const live = {
      ...attributeValues(queue.Attributes ?? {}, kinds),
      ...(queue.Attributes?.KmsMasterKeyId && { SqsManagedSseEnabled: false }),
      QueueName: call.props.QueueName && attributes.QueueName,
      Tags: tagList(visibleTags(call, tags?.Tags)),
    }
    return { props: observed(call.props, live, { ...defaultsFor(call.props), FifoQueue: false }), attributes }
  },

  async update(call) {
    const QueueUrl = call.physicalId
    const values = changedValues(call, defaultsFor(call.props))
    if (values?.KmsMasterKeyId === '') values.SqsManagedSseEnabled = call.props.SqsManagedSseEnabled ?? true
    if (values) await sqs.send(call, new SetQueueAttributesCommand({ QueueUrl, Attributes: attributeTexts(values) }))
    await retag(
      call,
      (Tags) => sqs.send(call, new TagQueueCommand({ QueueUrl, Tags })),
      (TagKeys) => sqs.send(call, new UntagQueueCommand({ QueueUrl, TagKeys })),
    )
    return done()
  },

  async delete(call) {
    return removed(call, await sqs.remove(call, new DeleteQueueCommand({ QueueUrl: call.physicalId })))
  },
})
