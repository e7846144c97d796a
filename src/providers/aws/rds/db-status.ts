import { type DBInstance, DescribeDBInstancesCommand } from '@aws-sdk/client-rds'
import { ResourceError } from '../../../resource/handlers.ts'
import { visible } from '../shared/errors.ts'
import type { Caller } from '../shared/step.ts'
import { rds } from './service.ts'

const SERVING = /^(available|storage-optimization)$/
/** States that it does not leave by itself. */
const STUCK =
  /^(failed|stopped|storage-full|restore-error|upgrade-failed|insufficient-capacity|inaccessible-.*|incompatible-.*)$/
/** Of those, the ones that a modification may get it out of. */
const MENDABLE = /^(storage-full|incompatible-parameters|incompatible-option-group)$/

export async function lookUp(caller: Caller, DBInstanceIdentifier: string): Promise<DBInstance | undefined> {
  return (await rds.find(caller, new DescribeDBInstancesCommand({ DBInstanceIdentifier })))?.DBInstances?.[0]
}

export const current = async (caller: Caller, id: string) => visible(await lookUp(caller, id), id)

export const isStuck = ({ DBInstanceStatus = '' }: DBInstance) => STUCK.test(DBInstanceStatus)
export const isMendable = ({ DBInstanceStatus = '' }: DBInstance) => MENDABLE.test(DBInstanceStatus)
export const isBusy = (db: DBInstance) => !isStuck(db) && !SERVING.test(db.DBInstanceStatus ?? '')

/** It throws for a database that never will be. */
export function isServing(db: DBInstance): boolean {
  if (isStuck(db)) throw new ResourceError(`${db.DBInstanceIdentifier} is ${db.DBInstanceStatus}.`)
  return !isBusy(db)
}

const holdsValue = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.values(value).some(holdsValue) : value !== undefined

/** A new certificate stays pending until the next restart, whenever that is. */
export const hasPendingValues = (db: DBInstance) =>
  holdsValue({ ...db.PendingModifiedValues, CACertificateIdentifier: undefined })

export function isSettled(db: DBInstance): boolean {
  const underWay = [
    ...(db.DBParameterGroups ?? []).map((group) => group.ParameterApplyStatus),
    ...[...(db.VpcSecurityGroups ?? []), ...(db.OptionGroupMemberships ?? [])].map((group) => group.Status),
    db.MasterUserSecret?.SecretStatus,
  ].some((status) => /^(applying|adding|creating|removing|pending-apply|pending-removal)$/.test(status ?? ''))
  return isServing(db) && !underWay && !hasPendingValues(db)
}
