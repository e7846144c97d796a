import {
  CreateEventSourceMappingCommand,
  type CreateEventSourceMappingRequest,
  DeleteEventSourceMappingCommand,
  type EventSourceMappingConfiguration,
  GetEventSourceMappingCommand,
  ListEventSourceMappingsCommand,
  ListTagsCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateEventSourceMappingCommand,
} from '@aws-sdk/client-lambda'
import { type Call, done, wait } from '../../../resource/handlers.ts'
import { changedValues, pick } from '../shared/changes.ts'
import { present, retrying, visible } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { pendingOn } from '../shared/lag.ts'
import { recallList, recallText, remember } from '../shared/memory.ts'
import { arnOf, parseArn } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createClaimed } from '../shared/ownership.ts'
import { initialTags, retag, type TagList, tagList, visibleTags } from '../shared/tags.ts'
import { PENDING, stages } from '../shared/waiting.ts'
import { BUSY, lambda } from './service.ts'

const RESETS = {
  BisectBatchOnFunctionError: false,
  DestinationConfig: { OnFailure: {} },
  Enabled: true,
  FilterCriteria: {},
  FunctionResponseTypes: [],
  MaximumBatchingWindowInSeconds: 0,
  MaximumRecordAgeInSeconds: -1,
  MaximumRetryAttempts: -1,
  MetricsConfig: { Metrics: [] },
  ParallelizationFactor: 1,
  ScalingConfig: {},
  TumblingWindowInSeconds: 0,
} satisfies Partial<CreateEventSourceMappingRequest>

const SETTINGS = [...keysOf(RESETS), 'BatchSize', 'EventSourceArn', 'StartingPosition'] as const
const UNDER_WAY = new Set(['Creating', 'Enabling', 'Disabling', 'Updating', 'Deleting'])

interface Mapping extends Pick<CreateEventSourceMappingRequest, (typeof SETTINGS)[number] | 'FunctionName'> {
  readonly StartingPositionTimestamp?: number
  readonly Tags?: TagList
}
type MappingCall = Call<Mapping>

function defaultsFor({ EventSourceArn = '' }: Mapping) {
  return { ...RESETS, BatchSize: parseArn(EventSourceArn)?.service === 'sqs' ? 10 : 100 }
}

const mappingArn = (call: MappingCall, id: string) => arnOf(call, 'lambda', `event-source-mapping:${id}`)
const attributesOf = (call: MappingCall, Id: string) => ({ Id, EventSourceMappingArn: mappingArn(call, Id) })

function siblings(call: MappingCall): Promise<EventSourceMappingConfiguration[]> {
  return lambda.list(
    call,
    (Marker) => new ListEventSourceMappingsCommand({ ...pick(call.props, ['FunctionName', 'EventSourceArn']), Marker }),
    (page) => [page.EventSourceMappings, page.NextMarker],
  )
}

/** The create call takes no token. Ours is the mapping of this source and function that was not there before. */
async function ownMapping(call: MappingCall): Promise<EventSourceMappingConfiguration | undefined> {
  const before = recallList(call, 'before')
  return before && (await siblings(call)).find(({ UUID = '' }) => !before.includes(UUID))
}

const liveMapping = (call: MappingCall, UUID: string) => lambda.find(call, new GetEventSourceMappingCommand({ UUID }))

async function settle(call: MappingCall, UUID: string, known?: EventSourceMappingConfiguration) {
  const { State = '' } = known ?? visible(await liveMapping(call, UUID), `The mapping ${UUID}`)
  return UNDER_WAY.has(State) ? PENDING : undefined
}

export default direct<Mapping>({
  properties: [...SETTINGS, 'FunctionName', 'StartingPositionTimestamp', 'Tags'],

  async create(call) {
    if (!recallList(call, 'before')) {
      return wait(0, { memory: remember(call, { before: (await siblings(call)).map(({ UUID = '' }) => UUID) }) })
    }
    const { FunctionName, StartingPositionTimestamp: seconds } = call.props
    const command = new CreateEventSourceMappingCommand({
      ...pick(call.props, SETTINGS),
      FunctionName,
      StartingPositionTimestamp: seconds === undefined ? undefined : new Date(seconds * 1000),
      Tags: initialTags(call, false),
    })
    const known = recallText(call, 'id')
    const send = () => lambda.send(call, command)
    // The mapping that an earlier try made may not be listed yet.
    const make = () => (call.repeated ? send().catch(retrying(/^ResourceConflictException:/)) : send())
    const made = known ? undefined : await createClaimed(call, () => ownMapping(call), make)
    const id = present(known ?? made?.UUID, 'a mapping id')
    const waiting = await stages(call, { settle: () => settle(call, id, made) }, () => ({
      physicalId: id,
      memory: remember(call, { id }),
    }))
    return waiting ?? done({ physicalId: id, attributes: attributesOf(call, id) })
  },

  find: async (call) => (await ownMapping(call))?.UUID,

  async read(call) {
    const found = await liveMapping(call, call.physicalId)
    if (!found || found.State === 'Deleting') return undefined
    const Resource = found.EventSourceMappingArn
    const tags = Resource ? await lambda.find(call, new ListTagsCommand({ Resource })) : undefined
    const { FunctionName = '' } = call.props
    const Enabled = found.State !== 'Disabled' && found.State !== 'Disabling'
    const live = {
      ...pick({ ...found, Enabled }, SETTINGS),
      FunctionName: found.FunctionArn?.endsWith(`:${FunctionName}`) ? FunctionName : found.FunctionArn,
      ...(tags && { Tags: tagList(visibleTags(call, tags.Tags)) }),
    }
    return {
      props: observed(call.props, live, defaultsFor(call.props)),
      attributes: attributesOf(call, call.physicalId),
    }
  },

  async update(call) {
    const UUID = call.physicalId
    const Resource = mappingArn(call, UUID)
    const changed = changedValues(call, { ...defaultsFor(call.props), FunctionName: call.props.FunctionName })
    let live: EventSourceMappingConfiguration | undefined
    const waiting = await stages(call, {
      change: () =>
        changed &&
        lambda
          .send(call, new UpdateEventSourceMappingCommand({ UUID, ...changed }))
          .then((answer) => (live = answer), pendingOn(BUSY)),
      settle: () => changed && settle(call, UUID, live),
      tags: () =>
        retag(
          call,
          (Tags) => lambda.send(call, new TagResourceCommand({ Resource, Tags })),
          (TagKeys) => lambda.send(call, new UntagResourceCommand({ Resource, TagKeys })),
        ),
    })
    return waiting ?? done()
  },

  async delete(call) {
    const UUID = call.physicalId
    const waiting = await stages(call, {
      delete: () => lambda.remove(call, new DeleteEventSourceMappingCommand({ UUID })).catch(pendingOn(BUSY)),
      gone: async () => (await liveMapping(call, UUID)) && PENDING,
    })
    return waiting ?? done()
  },
})
