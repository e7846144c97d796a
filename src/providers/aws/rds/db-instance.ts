import {
  CreateDBInstanceCommand,
  type DBInstance,
  DeleteDBInstanceCommand,
  DescribeDBSnapshotsCommand,
  RestoreDBInstanceFromDBSnapshotCommand,
} from '@aws-sdk/client-rds'
import { isUnset } from '../../../catalog/rules/patterns.ts'
import type { Json } from '../../../model/value.ts'
import { toNumber } from '../../../resource/conform.ts'
import { type Call, done, ResourceError, type UpdateCall, wait } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { recall, remember } from '../shared/memory.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed, whereDeclared } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { poll, stages, until, waitingOut } from '../shared/waiting.ts'
import { isModifying, modifyDatabase } from './db-modification.ts'
import {
  type Database,
  DEFAULTS,
  FIXED,
  irreversible,
  liveSettings,
  PLAIN,
  SETTINGS,
  takenOver,
} from './db-settings.ts'
import { current, isBusy, isSettled, lookUp } from './db-status.ts'
import { rds, retagRds } from './service.ts'

function holder(call: Call<Database>): Holder {
  const name = nameFor(call, call.props.DBInstanceIdentifier?.toLowerCase() || undefined, {
    maxLength: 63,
    lowercase: true,
  })

  return { ...name, tags: () => lookUp(call, name.name).then((db) => db && tagMap(db.TagList ?? [])) }
}

async function snapshotNamed(call: Call<Database>, DBSnapshotIdentifier: string | undefined) {
  const query = { DBSnapshotIdentifier, IncludeShared: true }
  return (await rds.find(call, new DescribeDBSnapshotsCommand(query)))?.DBSnapshots?.[0]
}

/** A restore takes its encryption from the snapshot, whatever it is asked for. */
async function refusePlainSnapshot(call: Call<Database>): Promise<void> {
  const { DBSnapshotIdentifier, StorageEncrypted } = call.props
  if (StorageEncrypted && (await snapshotNamed(call, DBSnapshotIdentifier))?.Encrypted === false)
    throw new ResourceError(`StorageEncrypted needs an encrypted snapshot, and ${DBSnapshotIdentifier} is not one.`)
}

async function make(call: Call<Database>, { name, fixed }: Holder): Promise<unknown> {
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
  await refusePlainSnapshot(call)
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

/** In a rollback, a setting that the update gave for the first time goes back to what RDS had chosen. */
function withChosen(call: UpdateCall<Database>): UpdateCall<Database> {
  const chosen = Object.entries((call.rollingBack && recall(call, 'chosen')) || {})
  const removed = chosen.filter(([key]) => call.props[key as keyof Database] === undefined)
  return { ...call, props: { ...call.props, ...Object.fromEntries(removed) } }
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
    'A setting that RDS chose at creation, such as a window, the port, the storage type or the retention of backups, stays when it is removed.',
  ],

  async create(call) {
    const database = holder(call)
    const physicalId = database.name
    const steps = {
      create: () => createOnce(call, database, () => make(call, database)),
      start: until(async () => isSettled(await current(call, physicalId))),
    }
    const starting = !isModifying(call) && (await stages(call, steps, () => ({ physicalId, cancellable: true })))
    if (starting) return starting
    if (call.props.DBSnapshotIdentifier) {
      // A restore takes only some of the settings.
      const keys = SETTINGS.filter((key) => !isUnset(call.props[key]))
      const waiting = await modifyDatabase(call, { id: physicalId, keys, immediately: true })
      if (waiting) return { ...waiting, physicalId }
    }
    return done({ physicalId, attributes: attributesOf(await current(call, physicalId)) })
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
    if (!call.resume && !call.rollingBack && takenOver(call).length > 0) {
      const live: { readonly [key: string]: Json | undefined } = liveSettings(await current(call, id), call.props)
      return wait(0, { resume: 'noted', memory: remember(call, { chosen: pick(live, takenOver(call)) }) })
    }
    const waiting = await modifyDatabase(withChosen(call), {
      id,
      keys,
      immediately: call.props.ApplyImmediately ?? true,
    })
    if (waiting) return waiting
    const db = await current(call, id)
    const kept = irreversible(withChosen(call), db, keys)
    const note =
      kept.length > 0 ? `RDS cannot take back ${kept.join(', ')}, so the database keeps what it has.` : undefined
    return done({ attributes: attributesOf(db), note })
  },

  async delete(call) {
    const DBInstanceIdentifier = call.physicalId
    const name = `${DBInstanceIdentifier}-final-${call.token.slice(0, 8)}`
    const db = await lookUp(call, DBInstanceIdentifier)
    if (!db) {
      if (call.resume === 'copy')
        return done({ note: 'RDS takes no snapshot of a replica or of a member of a cluster.' })
      const isKept = call.snapshot && (call.resume === 'snapshot' || (await snapshotNamed(call, name)))
      return done(isKept ? { note: `Its data is in the snapshot ${name}.` } : {})
    }
    // As on AWS, the policy asks nothing of a database whose data is its source's or its cluster's.
    const isCopy =
      db.DBClusterIdentifier || db.ReadReplicaSourceDBInstanceIdentifier || db.ReadReplicaSourceDBClusterIdentifier
    const snapshot = call.snapshot && !isCopy
    if (db.DBInstanceStatus === 'deleting' || (snapshot && isBusy(db))) return poll(call)
    const command = new DeleteDBInstanceCommand({
      DBInstanceIdentifier,
      SkipFinalSnapshot: !snapshot,
      FinalDBSnapshotIdentifier: snapshot ? name : undefined,
      DeleteAutomatedBackups: call.props.DeleteAutomatedBackups,
    })
    const resume = snapshot ? 'snapshot' : call.snapshot ? 'copy' : undefined
    const deleting = rds.remove(call, command).then(() => poll(call, { resume }))
    return isBusy(db) ? deleting.catch(waitingOut(call, /^InvalidDB(Instance|Cluster)State/)) : deleting
  },
})
