import { describe, expect, test } from 'vitest'
import { actions, existing, fault, fresh, script, sent, times, writes } from './script.ts'

const PROPS = { Engine: 'postgres', EngineVersion: '16.3', DBInstanceClass: 'db.t3.micro', AllocatedStorage: '20' }
const GONE = fault('DBInstanceNotFound')

const listed = (DBInstanceStatus, more) => ({
  DBInstances: { DBInstance: { DBInstanceIdentifier: 'db', ...PROPS, DBInstanceStatus, ...more } },
})
const available = (more) => listed('available', more)
const states = (...DescribeDBInstances) => script({ DescribeDBInstances })
const database = (more) => existing('RDS::DBInstance', 'db', { ...PROPS, ...more })
const edit = async (change, extra) => (await database()).update({ ...PROPS, ...change }, extra)
const looks = () => sent('DescribeDBInstances').length

describe('a new database', () => {
  test('is made once although it is listed late, and waited for with its secret', async () => {
    const secret = (SecretStatus) => available({ MasterUserSecret: { SecretStatus, SecretArn: SecretStatus } })
    states(
      GONE,
      GONE,
      listed('creating'),
      listed('creating'),
      listed('backing-up'),
      secret('creating'),
      secret('active'),
    )
    script({ CreateDBInstance: [{}, fault('DBInstanceAlreadyExists')] })
    const { attributes } = await (await fresh('RDS::DBInstance')).create(PROPS)
    expect(attributes['MasterUserSecret.SecretArn']).toBe('active')
  })

  test.each(['failed', 'incompatible-network', 'storage-full'])('fails when it is %s', async (status) => {
    states(listed('creating'), listed(status))
    await expect((await fresh('RDS::DBInstance')).create(PROPS)).rejects.toThrow(`db is ${status}`)
  })

  test('that should be encrypted is not restored from a plain snapshot', async () => {
    script({ DescribeDBSnapshots: { DBSnapshots: { DBSnapshot: { Encrypted: false } } } })
    const creating = (await fresh('RDS::DBInstance')).create({
      ...PROPS,
      DBSnapshotIdentifier: 'a',
      StorageEncrypted: true,
    })
    await expect(creating).rejects.toThrow('needs an encrypted snapshot')
    expect(writes()).toEqual([])
  })
})

describe('a modification', () => {
  test('waits for a backup, and through the moments in which nothing shows', async () => {
    const changed = { EnableIAMDatabaseAuthentication: true }
    states(
      listed('backing-up'),
      ...times(4, available()),
      listed('modifying'),
      available({ IAMDatabaseAuthenticationEnabled: true }),
    )
    await edit(changed)
    expect([actions().indexOf('ModifyDBInstance'), writes().length, looks()]).toEqual([2, 1, 8])
  })

  test('that RDS gives up is a failure', async () => {
    states(
      available(),
      available({ PendingModifiedValues: { EngineVersion: '17.1' } }),
      listed('upgrading'),
      available(),
    )
    await expect(edit({ EngineVersion: '17.1' })).rejects.toThrow('RDS did not apply EngineVersion')
  })

  test('is not held up by a certificate that waits for a restart, or by storage that RDS rounded up', async () => {
    const PendingModifiedValues = { CACertificateIdentifier: 'next', ProcessorFeatures: '' }
    states(available(), listed('storage-optimization', { AllocatedStorage: 22, PendingModifiedValues }))
    expect((await edit({ AllocatedStorage: '21' })).kind).toBe('done')
  })

  const group = (DBParameterGroupName, ParameterApplyStatus, status = 'available') =>
    listed(status, { DBParameterGroups: { DBParameterGroup: { DBParameterGroupName, ParameterApplyStatus } } })

  test('of the parameter group is followed by one reboot, which is waited for', async () => {
    states(
      ...times(2, group('old', 'in-sync')),
      group('new', 'applying'),
      ...times(2, group('new', 'pending-reboot')),
      group('new', 'pending-reboot', 'rebooting'),
      group('new', 'in-sync'),
    )
    await edit({ DBParameterGroupName: 'new' })
    expect([writes(), looks()]).toEqual([['ModifyDBInstance', 'RebootDBInstance'], 8])
  })

  test('can mend a database that its parameters broke', async () => {
    states(...times(3, group('bad', 'in-sync', 'incompatible-parameters')), group('good', 'in-sync'))
    expect((await edit({ DBParameterGroupName: 'good' })).kind).toBe('done')
  })

  test('fails with a parameter group that does not apply', async () => {
    states(group('old', 'in-sync'), group('new', 'failed-to-apply'))
    await expect(edit({ DBParameterGroupName: 'new' })).rejects.toThrow('did not apply DBParameterGroupName')
  })

  test('is refused by a stopped database, which has nothing to roll back', async () => {
    states(listed('stopped'))
    await expect(edit({ MultiAZ: true })).rejects.toThrow('db is stopped')
    await (await database({ MultiAZ: true })).update(PROPS, { rollingBack: true })
    expect(writes()).toEqual([])
  })

  test('gives a full database its storage first', async () => {
    const grown = { AllocatedStorage: 40 }
    states(
      ...times(2, listed('storage-full')),
      ...times(2, listed('storage-optimization', grown)),
      available({ ...grown, MultiAZ: true }),
    )
    await edit({ AllocatedStorage: '40', MultiAZ: true })
    expect(sent('ModifyDBInstance').map((request) => [request.AllocatedStorage, request.MultiAZ])).toEqual([
      ['40', undefined],
      [undefined, 'true'],
    ])
  })

  test('of storage waits until RDS takes another', async () => {
    states(listed('storage-optimization'), available(), available(), available({ AllocatedStorage: 40 }))
    const early = fault('InvalidParameterCombination', "You can't currently modify the storage of this DB instance.")
    script({ ModifyDBInstance: [early, {}] })
    await edit({ AllocatedStorage: '40' })
    expect([actions().indexOf('ModifyDBInstance'), writes().length]).toEqual([2, 2])
  })

  test.each([
    ['gp2', undefined, undefined],
    ['gp3', 3000, undefined],
    ['gp3', 12000, '12000'],
    ['io1', 1000, '1000'],
  ])('of %s storage with %s IOPS repeats %s', async (StorageType, Iops, repeated) => {
    states(available({ StorageType, Iops }))
    await edit({ AllocatedStorage: '500', ApplyImmediately: false })
    expect(sent('ModifyDBInstance').map((request) => request.Iops)).toEqual([repeated])
  })

  test('keeps the backups when their retention leaves the template', async () => {
    states(available({ BackupRetentionPeriod: 30 }))
    await (await database({ BackupRetentionPeriod: 30 })).update(PROPS)
    expect(writes()).toEqual([])
  })

  test('is rolled back to what RDS had chosen', async () => {
    const [closed, open] = [false, true].map((PubliclyAccessible) => available({ PubliclyAccessible }))
    const one = await database()
    states(closed, closed, open)
    await one.update({ ...PROPS, PubliclyAccessible: true })
    states(open, closed)
    await one.update(PROPS, { rollingBack: true })
    expect(sent('ModifyDBInstance').map((request) => request.PubliclyAccessible)).toEqual(['true', 'false'])
  })
})

describe('a delete', () => {
  test('waits until a snapshot can be taken, and until the database has gone', async () => {
    states(listed('modifying'), available(), available(), listed('deleting'), GONE)
    script({ DeleteDBInstance: [{}, fault('DBSnapshotAlreadyExists')] })
    const { note } = await (await database()).delete({ snapshot: true })
    expect([actions().indexOf('DeleteDBInstance'), looks()]).toEqual([2, 5])
    expect(note).toContain(sent('DeleteDBInstance')[0].FinalDBSnapshotIdentifier)
  })

  test('whose answer was lost still names the snapshot', async () => {
    states(listed('deleting'), GONE)
    script({ DescribeDBSnapshots: { DBSnapshots: { DBSnapshot: { Status: 'available' } } } })
    expect((await (await database()).delete({ snapshot: true })).note).toContain('db-final-')
  })

  test('waits for as long as a busy database refuses it', async () => {
    states(...times(16, listed('upgrading')), GONE)
    script({ DeleteDBInstance: [...times(15, fault('InvalidDBInstanceState')), {}] })
    await (await database()).delete()
    expect(writes()).toHaveLength(16)
  })

  test.each(['ReadReplicaSourceDBInstanceIdentifier', 'DBClusterIdentifier'])(
    'takes no snapshot of a database with a %s, and says so',
    async (key) => {
      states(available({ [key]: 'source' }), GONE)
      expect((await (await database()).delete({ snapshot: true })).note).toContain('no snapshot')
      expect(sent('DeleteDBInstance')).toMatchObject([{ SkipFinalSnapshot: 'true' }])
    },
  )
})
