import {
  CreateTableCommand,
  DeleteTableCommand,
  DescribeContinuousBackupsCommand,
  DescribeTableCommand,
  DescribeTimeToLiveCommand,
  ListTagsOfResourceCommand,
  type TableDescription,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateContinuousBackupsCommand,
  UpdateTableCommand,
  UpdateTimeToLiveCommand,
} from '@aws-sdk/client-dynamodb'
import { mapValues } from '../../../model/value.ts'
import { type Call, done, ResourceError, type Tags, type UpdateCall } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { isFault, vanished, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { pendingOn } from '../shared/lag.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import type { Command } from '../shared/service.ts'
import { initialTagList, tagChange, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { PENDING, stages } from '../shared/waiting.ts'
import { dynamodb } from './service.ts'
import {
  createRequest,
  DEFAULTS,
  edits,
  liveSettings,
  needsNewTable,
  refuseIndexChanges,
  SENT_AS_IS,
  type Table,
} from './table-settings.ts'

type TableCall = Call<Table>

const UNDER_WAY = /^(CREATING|UPDATING|DELETING|ENABLING|DISABLING)$/
const EXPIRY_LOCKED = /Time to live has been modified multiple times/
const TAGS_LOCKED = /Table tags are being updated/

const tableArn = (call: TableCall, name: string) => arnOf(call, 'dynamodb', `table/${name}`)

async function describe(call: TableCall, TableName: string): Promise<TableDescription | undefined> {
  return (await dynamodb.find(call, new DescribeTableCommand({ TableName })))?.Table
}

async function tagsOf(call: TableCall, name: string): Promise<Tags> {
  const tags = await dynamodb.list(
    call,
    (NextToken) => new ListTagsOfResourceCommand({ ResourceArn: tableArn(call, name), NextToken }),
    (page) => [page.Tags, page.NextToken],
  )
  return tagMap(tags)
}

function holder(call: TableCall): Holder {
  const name = nameFor(call, call.props.TableName, { maxLength: 255 })
  return {
    ...name,
    async tags() {
      const live = await describe(call, name.name)
      if (live?.TableStatus === 'CREATING' && name.fixed) {
        throw new ResourceError(`${name.name} is being created, and its tags cannot be read yet.`, { retry: true })
      }
      return live && tagsOf(call, name.name)
    },
  }
}

function isBusy(live: TableDescription): boolean {
  const indexes = (live.GlobalSecondaryIndexes ?? []).map((index) => index.IndexStatus)
  return [live.TableStatus, live.SSEDescription?.Status, ...indexes].some((status) => UNDER_WAY.test(status ?? ''))
}

function attributesOf(call: TableCall, name: string, live: TableDescription | undefined) {
  return {
    Arn: tableArn(call, name),
    StreamArn: live?.StreamSpecification?.StreamEnabled ? live.LatestStreamArn : undefined,
  }
}

async function liveExpiry(call: TableCall, TableName: string) {
  const { TimeToLiveDescription: ttl } = await dynamodb.get(call, new DescribeTimeToLiveCommand({ TableName }))
  return { Enabled: ttl?.TimeToLiveStatus?.startsWith('ENABL') ?? false, AttributeName: ttl?.AttributeName }
}

/** DynamoDB refuses to enable what is enabled, and to disable what is not. */
async function setExpiry(call: TableCall, TableName: string): Promise<unknown> {
  const { Enabled = false, AttributeName } = call.props.TimeToLiveSpecification ?? {}
  const live = await liveExpiry(call, TableName)
  if (Enabled && live.Enabled && AttributeName !== live.AttributeName) {
    throw new ResourceError(
      'The time-to-live attribute cannot change while it is enabled. Disable it in an update of its own.',
    )
  }
  if (Enabled === live.Enabled) return undefined
  const TimeToLiveSpecification = { Enabled, AttributeName: Enabled ? AttributeName : live.AttributeName }
  return dynamodb
    .send(call, new UpdateTimeToLiveCommand({ TableName, TimeToLiveSpecification }))
    .catch((error: unknown) => {
      // A rollback that gave up here would leave items expiring.
      if (!call.rollingBack || !isFault(error, EXPIRY_LOCKED)) throw error
      if (call.resume !== 'expiry')
        call.report('DynamoDB takes up to an hour to allow another change of the time to live')
      return PENDING
    })
}

function setRecovery(call: TableCall, TableName: string): Promise<unknown> {
  const declared = call.props.PointInTimeRecoverySpecification
  const PointInTimeRecoverySpecification = declared?.PointInTimeRecoveryEnabled
    ? { ...DEFAULTS.PointInTimeRecoverySpecification, ...declared }
    : { PointInTimeRecoveryEnabled: false }
  return dynamodb
    .send(call, new UpdateContinuousBackupsCommand({ TableName, PointInTimeRecoverySpecification }))
    .catch(pendingOn(/^ContinuousBackupsUnavailableException:/))
}

/** Each write of tags locks them for some seconds, so each is a stage. Removals go first, to make room. */
function tagStages(call: UpdateCall<Table>) {
  const ResourceArn = tableArn(call, call.physicalId)
  const { set = {}, unset: TagKeys = [] } = tagChange(call) ?? {}
  const Tags = tagList(set)
  const send = (command: Command<unknown>) => dynamodb.send(call, command).catch(pendingOn(TAGS_LOCKED))
  return {
    untag: () => TagKeys.length > 0 && send(new UntagResourceCommand({ ResourceArn, TagKeys })),
    tag: () => Tags.length > 0 && send(new TagResourceCommand({ ResourceArn, Tags })),
  }
}

export default direct<Table>({
  properties: [
    ...SENT_AS_IS,
    'TableName',
    'StreamSpecification',
    'SSESpecification',
    'PointInTimeRecoverySpecification',
    'TimeToLiveSpecification',
    'Tags',
  ],
  lacks: [
    'StreamSpecification.ResourcePolicy',
    'StreamSpecification.Tags',
    'GlobalSecondaryIndexes.*.ContributorInsightsSpecification',
    'GlobalSecondaryIndexes.*.WarmThroughput',
  ],
  notes: ['A new index is waited for until its backfill ends.'],

  async create(call) {
    const { props } = call
    const table = holder(call)
    let live: TableDescription | undefined
    const look = async () => (live ??= await describe(call, table.name))
    const waiting = await stages(
      call,
      {
        async create() {
          const input = { ...createRequest(props), TableName: table.name, Tags: initialTagList(call, table.fixed) }
          const make = () => dynamodb.send(call, new CreateTableCommand(input))
          live = (await createOnce(call, table, make, /^ResourceInUseException:/))?.TableDescription
        },
        active: async () => isBusy(visible(await look(), table.name)) && PENDING,
        expiry: () => props.TimeToLiveSpecification?.Enabled && setExpiry(call, table.name),
        recovery: () =>
          props.PointInTimeRecoverySpecification?.PointInTimeRecoveryEnabled && setRecovery(call, table.name),
      },
      () => ({ physicalId: table.name }),
    )
    return waiting ?? done({ physicalId: table.name, attributes: attributesOf(call, table.name, await look()) })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const { props, physicalId: TableName } = call
    const table = await describe(call, TableName)
    if (!table || table.TableStatus === 'DELETING') return undefined
    const [expiry, backups, tags] = await Promise.all([
      liveExpiry(call, TableName),
      dynamodb.get(call, new DescribeContinuousBackupsCommand({ TableName })),
      tagsOf(call, TableName),
    ])
    const recovery = backups.ContinuousBackupsDescription?.PointInTimeRecoveryDescription
    const live = {
      ...liveSettings(table, props),
      TableName: props.TableName && TableName,
      TimeToLiveSpecification: expiry.Enabled ? expiry : { ...props.TimeToLiveSpecification, Enabled: false },
      PointInTimeRecoverySpecification: {
        PointInTimeRecoveryEnabled: recovery?.PointInTimeRecoveryStatus === 'ENABLED',
        RecoveryPeriodInDays: recovery?.RecoveryPeriodInDays,
      },
      Tags: tagList(visibleTags(call, tags)),
    }
    return { props: observed(props, live, DEFAULTS), attributes: attributesOf(call, TableName, table) }
  },

  async update(call) {
    const TableName = call.physicalId
    if ([...call.changed].every((key) => key === 'Tags')) return (await stages(call, tagStages(call))) ?? done()

    const found = await describe(call, TableName)
    if (!found) throw vanished(TableName)
    let live = found
    if (call.resume === undefined) {
      if (needsNewTable(call, live)) return { kind: 'needs-replacement' }
      refuseIndexChanges(call, live)
    }
    const waiting = await stages(call, {
      ...mapValues(edits(call), (next) => async () => {
        if (isBusy(live)) return PENDING
        const edit = next(live)
        if (edit)
          live = (await dynamodb.send(call, new UpdateTableCommand({ TableName, ...edit }))).TableDescription ?? live
        return undefined
      }),
      active: () => isBusy(live) && PENDING,
      recovery: () => touches(call, 'PointInTimeRecoverySpecification') && setRecovery(call, TableName),
      ...tagStages(call),
      // Last, since it is the slowest to undo.
      expiry: () => touches(call, 'TimeToLiveSpecification') && setExpiry(call, TableName),
    })
    return waiting ?? done({ attributes: attributesOf(call, TableName, live) })
  },

  async delete(call) {
    const TableName = call.physicalId
    const waiting = await stages(call, {
      // A table that is being changed, or deleted already, refuses the call.
      delete: () =>
        dynamodb.remove(call, new DeleteTableCommand({ TableName })).catch(pendingOn(/^ResourceInUseException:/)),
      gone: async () => (await describe(call, TableName)) && PENDING,
    })
    return waiting ?? done()
  },
})
