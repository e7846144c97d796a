import {
  CreateDBInstanceCommand,
  type DBInstance,
  DeleteDBInstanceCommand,
  DescribeDBInstancesCommand,
  ModifyDBInstanceCommand,
  RebootDBInstanceCommand,
  RestoreDBInstanceFromDBSnapshotCommand,
} from '@aws-sdk/client-rds'
import { toNumber } from '../../../resource/conform.ts'
import { type Call, done, ResourceError, type UpdateCall } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { PENDING, poll, stages, until } from '../shared/waiting.ts'
import {
  type Database,
  DEFAULTS,
  FIXED,
  irreversible,
  liveSettings,
  modification,
  PLAIN,
  SETTINGS,
  type Setting,
} from './db-settings.ts'
import { rds, retagRds } from './service.ts'

const SERVING = /^(available|storage-optimization)$/
const STUCK = /^(failed|stopped|restore-error|insufficient-capacity|inaccessible-.*|incompatible-.*)$/
/** States that only a modification gets it out of. */
const MENDABLE = /^(storage-full|incompatible-parameters|incompatible-option-group)$/

async function lookUp(call: Call<Database>, DBInstanceIdentifier: string): Promise<DBInstance | undefined> {
  return (await rds.find(call, new DescribeDBInstancesCommand({ DBInstanceIdentifier })))?.DBInstances?.[0]
}

const current = async (call: Call<Database>, id: string) => visible(await lookUp(call, id), id)

function holder(call: Call<Database>): Holder {
  const name = nameFor(call, call.props.DBInstanceIdentifier?.toLowerCase() || undefined, {
    maxLength: 63,
    lowercase: true,
  })

  return { ...name, tags: () => lookUp(call, name.name).then((db) => db && tagMap(db.TagList ?? [])) }
}

function isServing({ DBInstanceIdentifier, DBInstanceStatus = '' }: DBInstance): boolean {
  if (STUCK.test(DBInstanceStatus)) throw new ResourceError(`${DBInstanceIdentifier} is ${DBInstanceStatus}.`)
  return SERVING.test(DBInstanceStatus)
}

/** The status stays `available` for a while after a modification is accepted, so it alone says nothing. */
function isSettled(db: DBInstance): boolean {
  const underWay = [
    ...(db.DBParameterGroups ?? []).map((group) => group.ParameterApplyStatus),
    ...[...(db.VpcSecurityGroups ?? []), ...(db.OptionGroupMemberships ?? [])].map((group) => group.Status),
  ].some((status) => /^(applying|adding|removing|pending-apply|pending-removal)$/.test(status ?? ''))
  return isServing(db) && !underWay && Object.keys(db.PendingModifiedValues ?? {}).length === 0
}

/** Stages that give a database some of its settings, and wait until they are in force. */
function modifying(
  call: Call<Database>,
  DBInstanceIdentifier: string,
  keys: readonly Setting[],
  ApplyImmediately: boolean,
) {
  const live = () => current(call, DBInstanceIdentifier)
  async function isInForce(): Promise<boolean> {
    const db = await live()
    const { Port } = call.props
    return isSettled(db) && !(keys.includes('Port') && Port && Number(Port) !== db.Endpoint?.Port)
  }
  return {
    async modify() {
      const db = await live()
      if (!MENDABLE.test(db.DBInstanceStatus ?? '') && !isServing(db)) return PENDING
      const kept = irreversible(call, db, keys)
      const change = await modification(
        call,
        db,
        keys.filter((key) => !kept.includes(key)),
      )
      return (
        change && rds.send(call, new ModifyDBInstanceCommand({ ...change, DBInstanceIdentifier, ApplyImmediately }))
      )
    },
    settle: until(async () => !ApplyImmediately || isInForce()),
    async reboot() {
      if (!ApplyImmediately || !keys.includes('DBParameterGroupName')) return undefined
      const db = await live()
      if (!isServing(db)) return PENDING
      const needsIt = db.DBParameterGroups?.some((group) => group.ParameterApplyStatus === 'pending-reboot')
      return needsIt && rds.send(call, new RebootDBInstanceCommand({ DBInstanceIdentifier }))
    },
    return: until(async () => !ApplyImmediately || isServing(await live())),
  }
}

function make(call: Call<Database>, { name, fixed }: Holder): Promise<unknown> {
  const { props } = call
  const common = {
    ...pick(props, ['Engine', 'EnableCloudwatchLogsExports']),
    DBInstanceIdentifier: name,
    Port: toNumber(props.Port),
    VpcSecurityGroupIds: props.VPCSecurityGroups,
    Tags: initialTagList(call, fixed),
  }
  if (!props.DBSnapshotIdentifier) {
    const input = {
      ...common,
      ...pick(props, [...PLAIN, ...FIXED]),
      AllocatedStorage: toNumber(props.AllocatedStorage),
    }
    return rds.send(call, new CreateDBInstanceCommand(input))
  }
  const restored = pick(props, [
    'AvailabilityZone',
    'DBInstanceClass',
    'DBName',
    'DBParameterGroupName',
    'DBSnapshotIdentifier',
    'DBSubnetGroupName',
    'MultiAZ',
    'OptionGroupName',
    'PubliclyAccessible',
  ])
  return rds.send(call, new RestoreDBInstanceFromDBSnapshotCommand({ ...common, ...restored }))
}

const attributesOf = (db: DBInstance) => ({
  ...pick(db, ['DBInstanceArn', 'DbiResourceId', 'DBInstanceStatus']),
  'CertificateDetails.CAIdentifier': db.CACertificateIdentifier,
  'Endpoint.Address': db.Endpoint?.Address,
  'Endpoint.HostedZoneId': db.Endpoint?.HostedZoneId,
  'Endpoint.Port': db.Endpoint?.Port?.toString(),
  'MasterUserSecret.SecretArn': db.MasterUserSecret?.SecretArn,
})

/** Changes that the catalog calls conditional, and that no modification can make. */
function needsReplacement(call: UpdateCall<Database>): boolean {
  const moves = (key: 'DBSubnetGroupName' | 'DBClusterIdentifier') =>
    call.earlier.every(({ props }) => props[key]?.toLowerCase() !== call.props[key]?.toLowerCase())
  const isRenamed = touches(call, 'DBInstanceIdentifier') && holder(call).name !== call.physicalId
  return isRenamed || moves('DBSubnetGroupName') || moves('DBClusterIdentifier')
}

export default direct<Database>({
  properties: [
    ...SETTINGS,
    ...FIXED,
    'AllowMajorVersionUpgrade',
    'ApplyImmediately',
    'DBInstanceIdentifier',
    'DBSnapshotIdentifier',
    'DeleteAutomatedBackups',
    'Tags',
  ],
  snapshots: true,
  notes: [
    'A setting that RDS chose at creation, such as a window, the port or the storage type, stays when it is removed.',
  ],

  async create(call) {
    const database = holder(call)
    const physicalId = database.name
    const declared = SETTINGS.filter((key) => call.props[key] !== undefined)
    const waiting = await stages(
      call,
      {
        create: () => createOnce(call, database, () => make(call, database)),
        start: until(async () => isServing(await current(call, physicalId))),
        // A restore takes only some of the settings.
        ...(call.props.DBSnapshotIdentifier && modifying(call, physicalId, declared, true)),
      },
      () => ({ physicalId }),
    )
    return waiting ?? done({ physicalId, attributes: attributesOf(await current(call, physicalId)) })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const db = await lookUp(call, call.physicalId)
    if (!db) return undefined
    const settings = liveSettings(db, call.props)
    // A member of a cluster, or a restored database, has settings that are not its template's to give.
    const inherits = call.props.DBClusterIdentifier || call.props.DBSnapshotIdentifier
    const live = {
      ...whereDeclared(call.props, {
        ...settings,
        ...pick(db, ['AvailabilityZone', 'DBName', 'MasterUsername', 'StorageEncrypted']),
      }),
      ...(!inherits && pick(settings, [...keysOf(DEFAULTS), 'EnableCloudwatchLogsExports'])),
      Tags: tagList(visibleTags(call, db.TagList ?? [])),
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: attributesOf(db) }
  },

  async update(call) {
    if (needsReplacement(call)) return { kind: 'needs-replacement' }
    const id = call.physicalId
    if (!call.resume) await retagRds(call, arnOf(call, 'rds', `db:${id}`))
    const keys = SETTINGS.filter((key) => touches(call, key))
    if (keys.length === 0) return done()
    const waiting = await stages(call, modifying(call, id, keys, call.props.ApplyImmediately ?? true))
    if (waiting) return waiting
    const db = await current(call, id)
    const kept = irreversible(call, db, keys)
    const note =
      kept.length > 0 ? `RDS cannot take back ${kept.join(', ')}, so the database keeps what it has.` : undefined
    return done({ attributes: attributesOf(db), note })
  },

  async delete(call) {
    const DBInstanceIdentifier = call.physicalId
    const snapshot = call.snapshot ? `${DBInstanceIdentifier}-final-${call.token.slice(0, 8)}` : undefined
    const db = await lookUp(call, DBInstanceIdentifier)
    if (!db) return done(snapshot && call.resume ? { note: `Its data is in the snapshot ${snapshot}.` } : {})
    if (db.DBInstanceStatus === 'deleting') return poll(call)
    if (snapshot && (db.DBClusterIdentifier || db.ReadReplicaSourceDBInstanceIdentifier))
      throw new ResourceError(
        'RDS takes no final snapshot of a replica or of a member of a cluster. Set the policy to Delete or Retain.',
      )
    const { DBInstanceStatus = '' } = db
    if (snapshot && ![SERVING, STUCK, MENDABLE].some((state) => state.test(DBInstanceStatus))) return poll(call)
    const command = new DeleteDBInstanceCommand({
      DBInstanceIdentifier,
      SkipFinalSnapshot: !snapshot,
      FinalDBSnapshotIdentifier: snapshot,
      DeleteAutomatedBackups: call.props.DeleteAutomatedBackups,
    })
    await rds.remove(call, command)
    return poll(call, { resume: 'deleting' })
  },
})
