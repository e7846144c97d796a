import {
  type CreateDBInstanceMessage,
  type DBInstance,
  DescribeDBEngineVersionsCommand,
  type ModifyDBInstanceMessage,
} from '@aws-sdk/client-rds'
import { isOlder, isUnset } from '../../../catalog/rules/patterns.ts'
import { toNumber } from '../../../resource/conform.ts'
import type { Call, UpdateCall } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { keysOf } from '../shared/handler.ts'
import { meansTheSame } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { hasPendingValues } from './db-status.ts'
import { rds } from './service.ts'

/** Settings that go back to these values when they are removed. */
export const DEFAULTS = {
  AutoMinorVersionUpgrade: true,
  CopyTagsToSnapshot: false,
  DeletionProtection: false,
  EnableIAMDatabaseAuthentication: false,
  EnablePerformanceInsights: false,
  ManageMasterUserPassword: false,
  MonitoringInterval: 0,
  MultiAZ: false,
}

/** Settings that RDS chooses when they are not given. Removed, they stay as they are, as on AWS. */
const CHOSEN = [
  // Its default of one day would delete the older backups.
  'BackupRetentionPeriod',
  'DBInstanceClass',
  'EngineVersion',
  'Iops',
  'MonitoringRoleArn',
  'PerformanceInsightsRetentionPeriod',
  'PreferredBackupWindow',
  'PreferredMaintenanceWindow',
  'PubliclyAccessible',
  'StorageThroughput',
  'StorageType',
] as const

/** Settings that both calls take as they are. */
export const PLAIN = [
  ...keysOf(DEFAULTS),
  ...CHOSEN,
  'DBParameterGroupName',
  'MasterUserPassword',
  'MaxAllocatedStorage',
  'OptionGroupName',
] as const
export const SETTINGS = [
  ...PLAIN,
  'AllocatedStorage',
  'EnableCloudwatchLogsExports',
  'Engine',
  'Port',
  'VPCSecurityGroups',
] as const
export const FIXED = [
  'AvailabilityZone',
  'DBClusterIdentifier',
  'DBName',
  'DBSubnetGroupName',
  'KmsKeyId',
  'MasterUsername',
  'StorageEncrypted',
] as const

export type Setting = (typeof SETTINGS)[number]

export const STORAGE: readonly Setting[] = ['AllocatedStorage', 'Iops', 'StorageThroughput', 'StorageType']
/** Settings that RDS hides, rounds or rewrites, so that the live value proves nothing. */
const INEXACT: readonly Setting[] = [
  'Iops',
  'MasterUserPassword',
  'MaxAllocatedStorage',
  'MonitoringRoleArn',
  'PerformanceInsightsRetentionPeriod',
  'PreferredBackupWindow',
  'PreferredMaintenanceWindow',
  'StorageThroughput',
]
/** A member of a cluster may take any other setting from the cluster. */
const MEMBERS_OWN: readonly Setting[] = ['DBInstanceClass', 'DBParameterGroupName']
/** What a small gp3 volume has, and cannot be asked for. */
const GP3_FIXED_IOPS = 3000

export interface Database
  extends Pick<
    CreateDBInstanceMessage,
    (typeof PLAIN | typeof FIXED)[number] | 'Engine' | 'EnableCloudwatchLogsExports'
  > {
  readonly AllocatedStorage?: string
  readonly AllowMajorVersionUpgrade?: boolean
  readonly ApplyImmediately?: boolean
  readonly DBInstanceIdentifier?: string
  readonly DBSnapshotIdentifier?: string
  readonly DeleteAutomatedBackups?: boolean
  readonly Port?: string
  readonly Tags?: TagList
  readonly VPCSecurityGroups?: string[]
}

/** The settings as the database has them, in the template's words. */
export function liveSettings(db: DBInstance, declared: Database) {
  const like = (
    key: 'Engine' | 'PreferredMaintenanceWindow' | 'DBParameterGroupName' | 'OptionGroupName' | 'StorageType',
    live: string | undefined,
  ) => (live === declared[key]?.toLowerCase() ? declared[key] : live)
  const { EngineVersion: version } = declared
  return {
    ...pick(db, [
      ...CHOSEN,
      'AutoMinorVersionUpgrade',
      'CopyTagsToSnapshot',
      'DeletionProtection',
      'MaxAllocatedStorage',
      'MonitoringInterval',
      'MultiAZ',
    ]),
    AllocatedStorage: db.AllocatedStorage?.toString(),
    DBParameterGroupName: like('DBParameterGroupName', db.DBParameterGroups?.[0]?.DBParameterGroupName),
    EnableCloudwatchLogsExports: db.EnabledCloudwatchLogsExports,
    EnableIAMDatabaseAuthentication: db.IAMDatabaseAuthenticationEnabled,
    EnablePerformanceInsights: db.PerformanceInsightsEnabled,
    Engine: like('Engine', db.Engine),
    // A version such as 8.0 stands for any of its minor versions.
    EngineVersion: db.EngineVersion?.startsWith(`${version}.`) ? version : db.EngineVersion,
    ManageMasterUserPassword: db.MasterUserSecret !== undefined,
    OptionGroupName: like(
      'OptionGroupName',
      db.OptionGroupMemberships?.find(({ Status }) => !Status?.includes('remov'))?.OptionGroupName,
    ),
    Port: db.Endpoint?.Port?.toString(),
    PreferredMaintenanceWindow: like('PreferredMaintenanceWindow', db.PreferredMaintenanceWindow),
    StorageType: like('StorageType', db.StorageType),
    VPCSecurityGroups: db.VpcSecurityGroups?.filter(({ Status }) => Status !== 'removing').map(
      ({ VpcSecurityGroupId = '' }) => VpcSecurityGroupId,
    ),
  }
}

/** What cannot go back: storage does not shrink, and an engine keeps its version and the groups made for it. */
export function irreversible(call: Call<Database>, db: DBInstance, keys: readonly Setting[]): Setting[] {
  const { AllocatedStorage, EngineVersion } = call.props
  const isDowngrade = isOlder(EngineVersion, db.EngineVersion)
  const major = (version = '') =>
    version
      .split('.')
      .slice(0, /postgres|oracle/.test(db.Engine ?? '') ? 1 : 2)
      .join('.')
  const crossesMajor = isDowngrade && !`${EngineVersion}.`.startsWith(`${major(db.EngineVersion)}.`)
  const stuck: Partial<Record<Setting, boolean>> = {
    AllocatedStorage: (toNumber(AllocatedStorage) ?? Infinity) < (db.AllocatedStorage ?? 0),
    Engine: call.rollingBack && call.props.Engine?.toLowerCase() !== db.Engine,
    EngineVersion: isDowngrade,
    DBParameterGroupName: call.rollingBack && crossesMajor,
    OptionGroupName: call.rollingBack && crossesMajor,
  }
  return keys.filter((key) => stuck[key])
}

/**
 * The settings that an update gives for the first time, and that have no default for a rollback to go back to.
 * Storage is left out, since RDS refuses to be asked for some of the values that it chooses.
 */
export function takenOver({ earlier, props }: UpdateCall<Database>): Setting[] {
  return ([...CHOSEN, 'Port'] as const).filter(
    (key) => !STORAGE.includes(key) && props[key] !== undefined && earlier[0]?.props[key] === undefined,
  )
}

async function defaultOf(call: Call<Database>, db: DBInstance, key: Setting): Promise<unknown> {
  if (key === 'MaxAllocatedStorage')
    return Math.max(db.AllocatedStorage ?? 0, toNumber(call.props.AllocatedStorage) ?? 0)
  if (key === 'EnableCloudwatchLogsExports') return []
  if (key === 'VPCSecurityGroups') {
    const { defaultGroupOf } = await import('../ec2/security-group.ts')
    return [await defaultGroupOf(call, db.DBSubnetGroup?.VpcId ?? '')]
  }
  if (key !== 'DBParameterGroupName' && key !== 'OptionGroupName') return (DEFAULTS as Partial<Database>)[key]
  const query = { Engine: db.Engine, EngineVersion: call.props.EngineVersion ?? db.EngineVersion }
  const [engine] = (await rds.get(call, new DescribeDBEngineVersionsCommand(query))).DBEngineVersions ?? []
  return key === 'DBParameterGroupName'
    ? `default.${engine?.DBParameterGroupFamily}`
    : `default:${db.Engine}-${engine?.MajorEngineVersion?.replaceAll('.', '-')}`
}

/** Each of these settings that has a value to go to, and whether the database has that already. */
async function targets(call: Call<Database>, db: DBInstance, keys: readonly Setting[]) {
  const live: { readonly [key in Setting]?: unknown } = liveSettings(db, call.props)
  const all = await Promise.all(
    keys.map(async (key) => ({
      key,
      value: isUnset(call.props[key]) ? await defaultOf(call, db, key) : call.props[key],
    })),
  )
  return all.flatMap(({ key, value }) => {
    // RDS leaves out a flag that is off.
    const isMet = meansTheSame(live[key] ?? (DEFAULTS as Partial<Database>)[key], value)
    return value === undefined ? [] : [{ key, value, isMet }]
  })
}

/** Those settings that the database surely does not have. */
export async function unapplied(call: Call<Database>, db: DBInstance, keys: readonly Setting[]): Promise<Setting[]> {
  const exact = keys.filter((key) => (db.DBClusterIdentifier ? MEMBERS_OWN.includes(key) : !INEXACT.includes(key)))
  return (await targets(call, db, exact)).flatMap(({ key, isMet }) => (isMet ? [] : [key]))
}

/** A change of storage has to repeat provisioned IOPS, also those that the template leaves to RDS. */
function iopsToKeep({ StorageType }: Database, db: DBInstance): number | undefined {
  const type = StorageType ?? db.StorageType
  const isProvisioned = (db.Iops ?? 0) > GP3_FIXED_IOPS || db.Engine?.startsWith('sqlserver')
  return type?.startsWith('io') || (type === 'gp3' && db.StorageType === 'gp3' && isProvisioned) ? db.Iops : undefined
}

/** The request that gives the database these settings; `undefined` when it has them. */
export async function modification(
  call: Call<Database>,
  db: DBInstance,
  keys: readonly Setting[],
): Promise<Omit<ModifyDBInstanceMessage, 'DBInstanceIdentifier'> | undefined> {
  const { props } = call
  // A change that waits for the maintenance window is called off by asking for the present value. Logs never wait.
  const isDeferred = (key: Setting) => hasPendingValues(db) && key !== 'EnableCloudwatchLogsExports'
  const entries = (await targets(call, db, keys)).flatMap(({ key, value, isMet }) =>
    isMet && !isDeferred(key) ? [] : [[key, value] as const],
  )
  if (entries.length === 0) return undefined

  const wanted: Partial<Database> = Object.fromEntries(entries)
  const has = (...some: Setting[]) => some.some((key) => key in wanted)
  const [logs, liveLogs = []] = [wanted.EnableCloudwatchLogsExports, db.EnabledCloudwatchLogsExports]
  return {
    ...pick(wanted, [...PLAIN, 'Engine']),
    AllocatedStorage: toNumber(wanted.AllocatedStorage),
    // RDS checks these against each other, and wants them together.
    ...(has(...STORAGE) && {
      AllocatedStorage: toNumber(wanted.AllocatedStorage) ?? db.AllocatedStorage,
      Iops: props.Iops ?? iopsToKeep(props, db),
      StorageThroughput: props.StorageThroughput,
    }),
    ...(has('MonitoringInterval', 'MonitoringRoleArn') &&
      props.MonitoringInterval &&
      pick(props, ['MonitoringInterval', 'MonitoringRoleArn'])),
    ...(has('PerformanceInsightsRetentionPeriod') && pick(props, ['EnablePerformanceInsights'])),
    ...(has('EngineVersion') && pick(props, ['AllowMajorVersionUpgrade'])),
    DBPortNumber: toNumber(wanted.Port),
    VpcSecurityGroupIds: wanted.VPCSecurityGroups,
    CloudwatchLogsExportConfiguration: logs && {
      EnableLogTypes: logs.filter((log) => !liveLogs.includes(log)),
      DisableLogTypes: liveLogs.filter((log) => !logs.includes(log)),
    },
  }
}
