import {
  type CreateDBInstanceMessage,
  type DBInstance,
  DescribeDBEngineVersionsCommand,
  type ModifyDBInstanceMessage,
} from '@aws-sdk/client-rds'
import { isOlder } from '../../../catalog/rules/patterns.ts'
import { toNumber } from '../../../resource/conform.ts'
import type { Call } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { keysOf } from '../shared/handler.ts'
import { meansTheSame } from '../shared/observe.ts'
import type { TagList } from '../shared/tags.ts'
import { rds } from './service.ts'

/** Settings that go back to these values when they are removed. */
export const DEFAULTS = {
  AutoMinorVersionUpgrade: true,
  BackupRetentionPeriod: 1,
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
  const like = (key: 'Engine' | 'PreferredMaintenanceWindow' | 'DBParameterGroupName', live: string | undefined) =>
    live === declared[key]?.toLowerCase() ? declared[key] : live
  const { EngineVersion: version } = declared
  return {
    ...pick(db, [
      ...CHOSEN,
      'AutoMinorVersionUpgrade',
      'BackupRetentionPeriod',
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
    OptionGroupName: db.OptionGroupMemberships?.find(({ Status }) => !Status?.includes('remov'))?.OptionGroupName,
    Port: db.Endpoint?.Port?.toString(),
    PreferredMaintenanceWindow: like('PreferredMaintenanceWindow', db.PreferredMaintenanceWindow),
    VPCSecurityGroups: db.VpcSecurityGroups?.filter(({ Status }) => Status !== 'removing').map(
      (one) => one.VpcSecurityGroupId,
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
      .slice(0, db.Engine === 'postgres' ? 1 : -1)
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

/** The request that gives the database these settings; `undefined` when it has them. */
export async function modification(
  call: Call<Database>,
  db: DBInstance,
  keys: readonly Setting[],
): Promise<Omit<ModifyDBInstanceMessage, 'DBInstanceIdentifier'> | undefined> {
  const { props } = call
  const live: { readonly [key in Setting]?: unknown } = liveSettings(db, props)
  // A change that waits for the maintenance window is called off by asking for the present value.
  const isDeferred = Object.keys(db.PendingModifiedValues ?? {}).length > 0
  const entries: [Setting, unknown][] = []
  for (const key of keys) {
    const value = props[key] ?? (await defaultOf(call, db, key))
    if (value !== undefined && (isDeferred || !meansTheSame(live[key], value))) entries.push([key, value])
  }
  if (entries.length === 0) return undefined

  const wanted: Partial<Database> = Object.fromEntries(entries)
  const has = (...some: Setting[]) => some.some((key) => key in wanted)
  const [logs, liveLogs = []] = [wanted.EnableCloudwatchLogsExports, db.EnabledCloudwatchLogsExports]
  return {
    ...pick(wanted, [...PLAIN, 'Engine']),
    AllocatedStorage: toNumber(wanted.AllocatedStorage),
    // RDS checks these against each other, and wants them together.
    ...(has('AllocatedStorage', 'Iops', 'StorageType', 'StorageThroughput') && {
      AllocatedStorage: toNumber(wanted.AllocatedStorage) ?? db.AllocatedStorage,
      Iops: props.Iops,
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
