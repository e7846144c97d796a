import { type DBInstance, ModifyDBInstanceCommand, RebootDBInstanceCommand } from '@aws-sdk/client-rds'
import { isMap } from '../../../model/value.ts'
import { type Call, ResourceError, type Wait, wait } from '../../../resource/handlers.ts'
import { isFault } from '../shared/errors.ts'
import { poll } from '../shared/waiting.ts'
import { type Database, irreversible, modification, type Setting, STORAGE, unapplied } from './db-settings.ts'
import { current, isBusy, isMendable, isServing, isSettled, isStuck } from './db-status.ts'
import { rds } from './service.ts'

/** `grow` gives a full database its storage, since it takes no other change. */
type Stage = 'modify' | 'cooldown' | 'grow' | 'settle' | 'reboot'
type State = { readonly stage: Stage; readonly since: number }

export interface Modification {
  readonly id: string
  readonly keys: readonly Setting[]
  readonly immediately: boolean
}

/** How long after a request the database may look as if there had been none. */
const STARTS_WITHIN_MS = 5 * 60_000
const COOLDOWN_POLL_MS = 60_000

const enter = (stage: Stage): Wait => wait(0, { resume: { stage, since: Date.now() } })
const hasGroupThatIs = (db: DBInstance, status: string) =>
  db.DBParameterGroups?.some((group) => group.ParameterApplyStatus === status)

function coolDown(call: Call<Database>, stage: Stage, reason: string): Wait {
  if (stage !== 'cooldown') call.report(`Waiting until RDS takes another change of storage: ${reason}`)
  return { ...enter('cooldown'), ms: COOLDOWN_POLL_MS, cancellable: true }
}

async function request(
  call: Call<Database>,
  job: Modification,
  db: DBInstance,
  stage: Stage,
): Promise<Wait | undefined> {
  if (isBusy(db)) return poll(call)
  const isFull = db.DBInstanceStatus === 'storage-full'
  const growth = isFull
    ? await modification(
        call,
        db,
        job.keys.filter((key) => STORAGE.includes(key)),
      )
    : undefined
  const change = growth ?? (await modification(call, db, job.keys))
  if (!change && isStuck(db)) return undefined
  if (!isMendable(db)) isServing(db)
  if (change?.AllocatedStorage && db.DBInstanceStatus === 'storage-optimization')
    return coolDown(call, stage, 'the last one is still being optimized')
  try {
    const input = { ...change, DBInstanceIdentifier: job.id, ApplyImmediately: job.immediately }
    if (change) await rds.send(call, new ModifyDBInstanceCommand(input))
  } catch (error) {
    if (isFault(error, /can't currently modify the storage/)) return coolDown(call, stage, error.message)
    if (!isFault(error, /No modifications were requested/)) throw error
  }
  return job.immediately ? enter(growth ? 'grow' : 'settle') : undefined
}

/** The status stays `available` for a while after a request, and comes back to it when a change is given up. */
async function isInForce(call: Call<Database>, { keys }: Modification, db: DBInstance, isEarly: boolean) {
  if ((isEarly && isMendable(db)) || !isSettled(db)) return false
  const failed = {
    DBParameterGroupName: hasGroupThatIs(db, 'failed-to-apply'),
    OptionGroupName: db.OptionGroupMemberships?.some(({ Status }) => Status === 'failed'),
  }
  const missing = await unapplied(call, db, keys)
  const refused = keys.filter((key) => (failed as Partial<Record<Setting, boolean>>)[key])
  const lacking = [...new Set([...missing, ...refused])]
  if (lacking.length === 0 || isEarly) return lacking.length === 0
  // It is asked again, since a database can be available for a moment between two parts of one change.
  throw new ResourceError(`RDS did not apply ${lacking.join(', ')}. The database's events give the reason.`, {
    retry: true,
  })
}

export const isModifying = (call: Call<Database>) => isMap(call.resume)

/** Gives a database some of its settings, each step on record; `undefined` once they are in force. */
export async function modifyDatabase(call: Call<Database>, asked: Modification): Promise<Wait | undefined> {
  const { stage, since } = isModifying(call) ? (call.resume as State) : { stage: 'modify' as const, since: 0 }
  const isEarly = Date.now() - since < STARTS_WITHIN_MS
  const db = await current(call, asked.id)
  const kept = irreversible(call, db, asked.keys)
  const job = { ...asked, keys: asked.keys.filter((key) => !kept.includes(key)) }
  switch (stage) {
    case 'modify':
    case 'cooldown':
      return request(call, job, db, stage)
    case 'grow':
      return (isEarly && isMendable(db)) || !isSettled(db) ? poll(call) : enter('modify')
    case 'settle':
      if (!(await isInForce(call, job, db, isEarly))) return poll(call)
      if (!job.keys.includes('DBParameterGroupName') || !hasGroupThatIs(db, 'pending-reboot')) return undefined
      await rds.send(call, new RebootDBInstanceCommand({ DBInstanceIdentifier: job.id }))
      return enter('reboot')
    case 'reboot':
      return isServing(db) && !(isEarly && hasGroupThatIs(db, 'pending-reboot')) ? undefined : poll(call)
  }
}
