import { isScalar, Unknown, type Value } from '../../model/value.ts'
import { byValue } from '../../resource/define.ts'
import type { Rule } from '../../resource/facts.ts'
import { byPresence, forEach, growOnly, isTrue, isUnset, noted, replacedIf, upgradeOnly } from './patterns.ts'
import type { Refinements } from './refinement.ts'

// Where the documentation says only "conditional", these follow the published source of AWS's RDS handlers.

function engine(...conversions: readonly string[]): Rule {
  const name = (value: Value | undefined) => (isScalar(value) ? String(value).toLowerCase() : '')
  return byValue(
    'replacement',
    `replacement, except some-interruption from ${conversions.join(', from ')}`,
    ({ before, after }) =>
      conversions.includes(`${name(before)} to ${name(after)}`) ? 'some-interruption' : 'replacement',
  )
}

const origin = byPresence('replacement, except some-interruption when it is removed', {
  added: 'replacement',
  edited: 'replacement',
  removed: 'some-interruption',
})

const replicaSource = byPresence('replacement, except that removing it promotes the replica, with some-interruption', {
  added: 'replacement',
  edited: 'replacement',
  removed: { effect: 'some-interruption', note: 'a read replica is promoted to a database of its own' },
})

const zone: Rule = {
  worst: 'replacement',
  summary: 'replacement, except some-interruption when it is removed and MultiAZ is true',
  decide({ after, next }) {
    if (!isUnset(after)) return 'replacement'
    if (next.MultiAZ instanceof Unknown) return replacedIf('it is replaced unless MultiAZ is true')
    return isTrue(next.MultiAZ) ? 'some-interruption' : 'replacement'
  },
}

const interrupts = (note: string) => noted('some-interruption', note)

function mayBeUnset(value: Value | undefined): boolean {
  if (!(value instanceof Unknown)) return isUnset(value)
  // A parameter may be empty, but the id of another resource is not.
  return value.choice ? mayBeUnset(value.choice.whenTrue) || mayBeUnset(value.choice.whenFalse) : !value.fresh
}

export const RDS: Refinements = {
  'AWS::RDS::DBInstance': {
    snapshots: true,
    // An Aurora instance's data is its cluster's, and a replica's is its source's.
    stateful: (props) =>
      mayBeUnset(props.DBClusterIdentifier) &&
      mayBeUnset(props.SourceDBInstanceIdentifier) &&
      mayBeUnset(props.SourceDBClusterIdentifier),
    defaultDeletionPolicy: (props) => (isUnset(props.DBClusterIdentifier) ? 'Snapshot' : 'Delete'),
    changes: {
      ...forEach(['DBClusterSnapshotIdentifier', 'DBSnapshotIdentifier', 'RestoreTime'], origin),
      ...forEach(['SourceDBInstanceAutomatedBackupsArn', 'SourceDbiResourceId'], origin),
      ...forEach(['SourceDBClusterIdentifier', 'SourceDBInstanceIdentifier'], replicaSource),
      ...forEach(['AutoMinorVersionUpgrade', 'MultiAZ', 'StorageType'], 'some-interruption' as const),
      AllocatedStorage: growOnly("a database's storage"),
      AvailabilityZone: zone,
      BackupRetentionPeriod: interrupts('the database restarts when backups are turned on or off'),
      DBParameterGroupName: interrupts('the database restarts to take static parameters'),
      Engine: engine(
        'aurora to aurora-mysql',
        'oracle-se to oracle-se2',
        'oracle-se1 to oracle-se2',
        'oracle-se2 to oracle-se2-cdb',
        'oracle-ee to oracle-ee-cdb',
      ),
      EngineVersion: upgradeOnly('some-interruption'),
      PerformanceInsightsKMSKeyId: byPresence('no-interruption when it is first set, otherwise replacement', {
        added: 'no-interruption',
        edited: 'replacement',
        removed: 'replacement',
      }),
      Port: interrupts('the database restarts'),
      PreferredMaintenanceWindow: interrupts('pending actions can restart the database if the new window is now'),
      UseLatestRestorableTime: byValue(
        'replacement',
        'replacement when true, otherwise some-interruption',
        ({ after }) => (isTrue(after) ? 'replacement' : 'some-interruption'),
      ),
    },
  },
  'AWS::RDS::DBCluster': {
    snapshots: true,
    stateful: (props) => mayBeUnset(props.ReplicationSourceIdentifier),
    defaultDeletionPolicy: () => 'Snapshot',
    changes: {
      Engine: engine('aurora to aurora-mysql'),
      EngineVersion: upgradeOnly('some-interruption'),
      GlobalClusterIdentifier: origin,
    },
  },
}
