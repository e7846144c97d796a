import type { Course, Definition, Instance, Stack, Verb } from '../model/state.ts'
import { mapValues, masked, own, type Props } from '../model/value.ts'
import { isSameDefinition } from '../plan/nested.ts'
import type { Ledger } from './ledger.ts'
import { answerKey } from './outside.ts'

// A stack's way through an operation, and the statuses that AWS gives to each stretch of it.

export const USER_INITIATED = 'User Initiated'

export function courseOf({ verb, rolledBack, stableVersion }: Stack): Course {
  if (!rolledBack) return verb
  if (verb === 'IMPORT') return 'IMPORT_ROLLBACK'
  return stableVersion === undefined ? 'ROLLBACK' : 'UPDATE_ROLLBACK'
}

function addVersion(ledger: Ledger, definition: Definition, answers: Props): number {
  const number = ledger.stack.lastVersion + 1
  ledger.putVersion({ ...definition, number, createdAt: Date.now(), answers })
  ledger.update({ lastVersion: number })
  return number
}

/** A definition's inputs as they may be shown. `resolved` holds what the parameters that name an SSM parameter came to. */
export function inputsOf({ parameters, tags, settings }: Definition, answers: Props): NonNullable<Stack['inputs']> {
  const resolved = mapValues(parameters, (value) =>
    typeof value === 'string' ? (own(answers, answerKey('ssm', value)) ?? undefined) : undefined,
  )
  return { parameters: masked(parameters), resolved: masked(resolved), tags, settings }
}

function showing(ledger: Ledger, number: number): Pick<Stack, 'version' | 'inputs'> {
  const version = ledger.state.versions.get(number)
  return { version: number, inputs: version && inputsOf(version, version.answers) }
}

export interface Advance {
  readonly operationId: string
  readonly definition: Definition
  readonly answers?: Props
  /** The new logical id by the old one. */
  readonly moves: ReadonlyMap<string, string>
  readonly verb?: Verb
  readonly summary?: string
  readonly description?: string
}

export function enterForward(ledger: Ledger, { operationId, definition, answers = {}, moves, ...rest }: Advance): void {
  const verb = rest.verb ?? (ledger.stack.version === 0 ? 'CREATE' : 'UPDATE')
  const version = addVersion(ledger, definition, answers)
  const updatedAt = verb === 'CREATE' ? undefined : Date.now()
  ledger.update({
    verb,
    ...showing(ledger, version),
    description: rest.description,
    operationId,
    updatedAt,
    phase: 'forward',
    rolledBack: false,
    failures: [],
    firstFailure: undefined,
  })
  for (const instance of moves.size > 0 ? ledger.all : []) {
    const logicalId = moves.get(instance.logicalId)
    if (logicalId !== undefined) ledger.put(instance, { logicalId })
  }
  ledger.setStatus(`${verb}_IN_PROGRESS`, USER_INITIATED, rest.summary)
}

/**
 * Points each logical id back at the instance that it had in the last stable state.
 * A nested stack is given its `definition` anew, since its parent's resources may not come back with equal attributes.
 */
export function enterRollback(ledger: Ledger, operationId: string, reason: string, definition?: Definition): void {
  const { stableVersion, phase } = ledger.stack
  const isStable = !definition || isSameDefinition(ledger.state.versions.get(stableVersion ?? 0), definition)
  const version = isStable ? (stableVersion ?? ledger.stack.version) : addVersion(ledger, definition, {})
  for (const instance of phase === 'rollback' ? [] : ledger.all) {
    const { stableId, logicalId, current } = instance
    const isBack = stableId === undefined ? !current : current && stableId === logicalId
    if (!isBack)
      ledger.put(
        instance,
        stableId === undefined ? { current: false } : { current: true, logicalId: stableId, disposal: undefined },
      )
  }
  ledger.update({ ...showing(ledger, version), operationId, phase: 'rollback', rolledBack: true, failures: [] })
  ledger.setStatus(`${courseOf(ledger.stack)}_IN_PROGRESS`, reason)
}

/** Says that every resource has reached its goal. A nested stack shows this while the rest of the tree catches up. */
export function showConverged(ledger: Ledger, reason?: string): void {
  const course = courseOf(ledger.stack)
  const status =
    course === 'UPDATE' || course === 'UPDATE_ROLLBACK'
      ? (`${course}_COMPLETE_CLEANUP_IN_PROGRESS` as const)
      : course === 'CREATE' && ledger.stack.parentId
        ? 'CREATE_COMPLETE'
        : undefined
  if (status && status !== ledger.stack.status) ledger.setStatus(status, reason)
}

/** The barrier: what the logical ids point at now is the stable state, and there is no way back. */
export function enterCleanup(ledger: Ledger): void {
  const stableIdOf = ({ current, logicalId }: Instance) => (current ? logicalId : undefined)
  for (const instance of ledger.all)
    if (instance.stableId !== stableIdOf(instance)) ledger.put(instance, { stableId: stableIdOf(instance) })
  const { verb, rolledBack, version, stableVersion } = ledger.stack
  const isEmptied = verb === 'DELETE' || (rolledBack && stableVersion === undefined)
  ledger.update({ phase: 'cleanup', stableVersion: isEmptied ? undefined : version, failures: [] })
  showConverged(ledger)
}

/** Why a stack has failed, in AWS's words. */
export function failureSummary({ failures }: Stack): string {
  const general = failures.filter(({ logicalId }) => logicalId === undefined).map(({ reason }) => reason)
  const listed = (['CREATE', 'UPDATE', 'DELETE', 'IMPORT'] as const).flatMap((verb) => {
    const ids = new Set(failures.flatMap((failure) => (failure.verb === verb && failure.logicalId) || []))
    return ids.size > 0 ? `The following resource(s) failed to ${verb.toLowerCase()}: [${[...ids].join(', ')}]. ` : []
  })
  return general[0] ?? listed.join('')
}

export function showFailed(ledger: Ledger, otherwise: string): void {
  ledger.setStatus(`${courseOf(ledger.stack)}_FAILED`, failureSummary(ledger.stack) || otherwise)
}

export function settle(ledger: Ledger): void {
  const status = `${courseOf(ledger.stack)}_COMPLETE` as const
  const reason =
    ledger.stack.failures.length > 0 ? 'Update successful. One or more resources could not be deleted.' : undefined
  ledger.update({ phase: undefined, deletedAt: status === 'DELETE_COMPLETE' ? Date.now() : undefined })
  if (status !== ledger.stack.status) ledger.setStatus(status, reason)
}
