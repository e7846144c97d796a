import type {
  CreateTableInput,
  GlobalSecondaryIndex,
  PointInTimeRecoverySpecification,
  StreamViewType,
  TableDescription,
  UpdateTableInput,
} from '@aws-sdk/client-dynamodb'
import { ResourceError, type UpdateCall } from '../../../resource/handlers.ts'
import { memberChange, pick, same, touches } from '../shared/changes.ts'
import { meansTheSame } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'

export const SENT_AS_IS = [
  'AttributeDefinitions',
  'BillingMode',
  'DeletionProtectionEnabled',
  'GlobalSecondaryIndexes',
  'KeySchema',
  'LocalSecondaryIndexes',
  'OnDemandThroughput',
  'ProvisionedThroughput',
  'TableClass',
] as const

export interface Table extends Pick<CreateTableInput, (typeof SENT_AS_IS)[number]> {
  readonly TableName?: string
  readonly StreamSpecification?: { readonly StreamViewType: StreamViewType }
  readonly SSESpecification?: {
    readonly SSEEnabled: boolean
    readonly SSEType?: 'KMS'
    readonly KMSMasterKeyId?: string
  }
  readonly PointInTimeRecoverySpecification?: Partial<PointInTimeRecoverySpecification>
  readonly TimeToLiveSpecification?: { readonly Enabled: boolean; readonly AttributeName?: string }
  readonly Tags?: TagList
}

type Edit = Omit<UpdateTableInput, 'TableName'>

const NO_LIMITS = { MaxReadRequestUnits: -1, MaxWriteRequestUnits: -1 }
const NO_CAPACITY = { ReadCapacityUnits: 0, WriteCapacityUnits: 0 }

export const DEFAULTS = {
  BillingMode: 'PROVISIONED',
  DeletionProtectionEnabled: false,
  GlobalSecondaryIndexes: [{ ProvisionedThroughput: NO_CAPACITY, OnDemandThroughput: NO_LIMITS }],
  OnDemandThroughput: NO_LIMITS,
  PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false, RecoveryPeriodInDays: 35 },
  ProvisionedThroughput: NO_CAPACITY,
  SSESpecification: { SSEEnabled: false, SSEType: 'KMS' },
  TableClass: 'STANDARD',
  TimeToLiveSpecification: { Enabled: false },
} as const

const capacityOf = ({ ProvisionedThroughput: units }: Pick<TableDescription, 'ProvisionedThroughput'>) =>
  pick(units ?? {}, ['ReadCapacityUnits', 'WriteCapacityUnits'])
const shapeOf = (index: Partial<Pick<GlobalSecondaryIndex, 'IndexName' | 'KeySchema' | 'Projection'>>) =>
  pick(index, ['IndexName', 'KeySchema', 'Projection'])
const billingOf = (live: TableDescription) => live.BillingModeSummary?.BillingMode ?? DEFAULTS.BillingMode
const streamOf = ({ StreamSpecification: stream }: TableDescription) =>
  stream?.StreamEnabled ? stream.StreamViewType : undefined

function streamRequest({ StreamSpecification: stream }: Table) {
  return stream && { StreamEnabled: true, StreamViewType: stream.StreamViewType }
}

function encryptionRequest({ SSESpecification: { SSEEnabled, ...key } = { SSEEnabled: false } }: Table) {
  return SSEEnabled ? { Enabled: true, SSEType: 'KMS' as const, ...key } : { Enabled: false }
}

export function createRequest(props: Table): Omit<CreateTableInput, 'TableName'> {
  return {
    ...pick(props, SENT_AS_IS),
    // DynamoDB refuses an empty list of indexes.
    GlobalSecondaryIndexes: props.GlobalSecondaryIndexes?.length ? props.GlobalSecondaryIndexes : undefined,
    LocalSecondaryIndexes: props.LocalSecondaryIndexes?.length ? props.LocalSecondaryIndexes : undefined,
    StreamSpecification: streamRequest(props),
    SSESpecification: props.SSESpecification && encryptionRequest(props),
  }
}

export function liveSettings(live: TableDescription, declared: Table): object {
  const key = declared.SSESpecification?.KMSMasterKeyId
  const indexes = [live, ...(live.GlobalSecondaryIndexes ?? []), ...(live.LocalSecondaryIndexes ?? [])]
  const keys = indexes.flatMap((index) => index.KeySchema ?? [])
  const keyArn = live.SSEDescription?.KMSMasterKeyArn
  return {
    AttributeDefinitions: live.AttributeDefinitions?.filter(({ AttributeName }) =>
      keys.some((part) => part.AttributeName === AttributeName),
    ),
    ...pick(live, ['KeySchema', 'DeletionProtectionEnabled', 'OnDemandThroughput']),
    BillingMode: billingOf(live),
    ProvisionedThroughput: billingOf(live) === 'PROVISIONED' ? capacityOf(live) : undefined,
    GlobalSecondaryIndexes: live.GlobalSecondaryIndexes?.map((index) => ({
      ...shapeOf(index),
      ProvisionedThroughput: billingOf(live) === 'PROVISIONED' ? capacityOf(index) : undefined,
      OnDemandThroughput: index.OnDemandThroughput,
    })),
    LocalSecondaryIndexes: live.LocalSecondaryIndexes?.map(shapeOf),
    StreamSpecification: { StreamViewType: streamOf(live) },
    // The key is reported by its ARN, which an alias in the template cannot be checked against.
    SSESpecification: {
      SSEEnabled: live.SSEDescription?.Status === 'ENABLED',
      KMSMasterKeyId: key === undefined || key.includes('alias/') || keyArn?.endsWith(key) ? key : keyArn,
    },
    TableClass: live.TableClassSummary?.TableClass,
  }
}

/** Whether the update asks for a key that only a new table can have. */
export function needsNewTable({ props }: UpdateCall<Table>, live: TableDescription): boolean {
  const local = live.LocalSecondaryIndexes ?? []
  const keys = [live, ...local].flatMap((index) => index.KeySchema ?? [])
  const typeIn = ({ AttributeDefinitions }: Pick<TableDescription, 'AttributeDefinitions'>, name: string | undefined) =>
    AttributeDefinitions?.find(({ AttributeName }) => AttributeName === name)?.AttributeType
  return (
    !meansTheSame(live.KeySchema, props.KeySchema) ||
    !meansTheSame(local.map(shapeOf), props.LocalSecondaryIndexes?.map(shapeOf)) ||
    keys.some(({ AttributeName }) => typeIn(live, AttributeName) !== typeIn(props, AttributeName))
  )
}

function indexChange(call: UpdateCall<Table>) {
  return memberChange(
    call,
    (props) => props.GlobalSecondaryIndexes,
    (index) => index.IndexName,
  )
}

const liveIndex = (live: TableDescription, name: string | undefined) =>
  live.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === name)

/** What CloudFormation refuses, in its words. */
export function refuseIndexChanges(call: UpdateCall<Table>, live: TableDescription): void {
  const { put, drop } = indexChange(call)
  const added = put.filter((index) => !liveIndex(live, index.IndexName))
  const removed = drop.filter((index) => liveIndex(live, index.IndexName))
  if (added.length + removed.length > 1 && !call.rollingBack) {
    throw new ResourceError('Cannot perform more than one GSI creation or deletion in a single update')
  }
  for (const index of put) {
    const existing = liveIndex(live, index.IndexName)
    if (existing && !meansTheSame(shapeOf(existing), shapeOf(index))) {
      throw new ResourceError(
        "Cannot update GSI's properties other than Provisioned Throughput and Contributor Insights Specification. You can create a new GSI with a different name.",
      )
    }
  }
}

/**
 * The billing mode and every provisioned capacity go in one call, but on-demand limits of indexes follow in their own.
 * DynamoDB refuses a capacity that equals the one it has.
 */
function capacityEdit(call: UpdateCall<Table>, live: TableDescription, part: 'table' | 'indexes'): Edit | undefined {
  const { props } = call
  const BillingMode = props.BillingMode ?? DEFAULTS.BillingMode
  const switching = part === 'table' && touches(call, 'BillingMode') && BillingMode !== billingOf(live)
  function capacity(
    wanted: Pick<Table, 'ProvisionedThroughput' | 'OnDemandThroughput'>,
    has: Pick<TableDescription, 'ProvisionedThroughput' | 'OnDemandThroughput'>,
  ) {
    if (BillingMode === 'PROVISIONED') {
      const { ProvisionedThroughput } = wanted
      return switching || !same(ProvisionedThroughput, capacityOf(has)) ? { ProvisionedThroughput } : undefined
    }
    const OnDemandThroughput = { ...NO_LIMITS, ...wanted.OnDemandThroughput }
    return same(OnDemandThroughput, { ...NO_LIMITS, ...has.OnDemandThroughput }) ? undefined : { OnDemandThroughput }
  }
  const own =
    part === 'table' &&
    (switching || touches(call, 'ProvisionedThroughput', 'OnDemandThroughput')) &&
    capacity(props, live)
  const hasIndexes = part === (BillingMode === 'PROVISIONED' ? 'table' : 'indexes')
  const isNewMode = part === 'table' ? switching : touches(call, 'BillingMode')
  const indexes = isNewMode ? (props.GlobalSecondaryIndexes ?? []) : indexChange(call).put
  const updates = (hasIndexes ? indexes : []).flatMap((index) => {
    const existing = liveIndex(live, index.IndexName)
    const change = existing && capacity(index, existing)
    return change ? [{ Update: { IndexName: index.IndexName, ...change } }] : []
  })
  if (!switching && !own && updates.length === 0) return undefined
  return {
    ...own,
    ...(switching && { BillingMode }),
    ...(updates.length > 0 && { GlobalSecondaryIndexUpdates: updates }),
  }
}

/** DynamoDB refuses the ARN of the key that it has. By any other name, that key costs one of a day's four changes. */
function encryptionEdit(call: UpdateCall<Table>, { SSEDescription: live }: TableDescription): Edit | undefined {
  const SSESpecification = encryptionRequest(call.props)
  if (live?.Status !== 'ENABLED') return SSESpecification.Enabled ? { SSESpecification } : undefined
  const key = SSESpecification.Enabled && call.props.SSESpecification?.KMSMasterKeyId
  const isInUse = key && live.KMSMasterKeyArn?.endsWith(key)
  const isReworded = call.earlier.every(({ props }) => same(encryptionRequest(props), SSESpecification))
  return isInUse || isReworded ? undefined : { SSESpecification }
}

/** UpdateTable takes one kind of change at a time. Each of these gives the call that its kind still needs, if any. */
export function edits(call: UpdateCall<Table>): Record<string, (live: TableDescription) => Edit | undefined> {
  const { props } = call
  const { put, drop } = indexChange(call)
  const stream = props.StreamSpecification?.StreamViewType
  const { DeletionProtectionEnabled = false, TableClass = DEFAULTS.TableClass } = props
  const only =
    (key: keyof Table, edit: (live: TableDescription) => Edit | false | undefined) => (live: TableDescription) =>
      (touches(call, key) && edit(live)) || undefined
  const dropIndex =
    ({ IndexName }: GlobalSecondaryIndex) =>
    (live: TableDescription) =>
      liveIndex(live, IndexName) && { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName } }] }
  const addIndex = (Create: GlobalSecondaryIndex) => (live: TableDescription) =>
    liveIndex(live, Create.IndexName)
      ? undefined
      : { AttributeDefinitions: props.AttributeDefinitions, GlobalSecondaryIndexUpdates: [{ Create }] }
  return {
    ...Object.fromEntries(drop.map((index) => [`drop ${index.IndexName}`, dropIndex(index)])),
    capacity: (live) => capacityEdit(call, live, 'table'),
    indexLimits: (live) => capacityEdit(call, live, 'indexes'),
    ...Object.fromEntries(put.map((index) => [`add ${index.IndexName}`, addIndex(index)])),
    // A stream's view cannot change: the stream is closed and another opened.
    closeStream: only(
      'StreamSpecification',
      (live) => streamOf(live) && streamOf(live) !== stream && { StreamSpecification: { StreamEnabled: false } },
    ),
    openStream: only(
      'StreamSpecification',
      (live) => stream && !streamOf(live) && { StreamSpecification: streamRequest(props) },
    ),
    encryption: only('SSESpecification', (live) => encryptionEdit(call, live)),
    class: only(
      'TableClass',
      (live) => TableClass !== (live.TableClassSummary?.TableClass ?? DEFAULTS.TableClass) && { TableClass },
    ),
    protection: only(
      'DeletionProtectionEnabled',
      (live) =>
        DeletionProtectionEnabled !== (live.DeletionProtectionEnabled ?? false) && { DeletionProtectionEnabled },
    ),
  }
}
