import { type Desired, type Disposal, type Instance, lastDesired } from '../model/state.ts'
import { unseal } from '../model/value.ts'
import type { Facts } from '../resource/facts.ts'
import type { DialectRules } from './dialects.ts'

export interface DisposalContext {
  readonly rules: DialectRules
  factsOf(type: string): Facts
}

/** What becomes of an instance that the stack lets go of. `successor` is what takes over its logical id. */
export function disposalOf(
  instance: Instance,
  facts: Facts,
  successor: Desired | undefined,
  rules: DialectRules,
  retainExceptOnCreate = false,
): Disposal {
  const own = lastDesired(instance)
  const wasStable = instance.stableId !== undefined
  const policy =
    successor && rules.replacedFollows === 'replacePolicy'
      ? (wasStable ? successor : own).replacePolicy
      : (own.deletionPolicy ?? facts.defaultDeletionPolicy?.(unseal(own.props)))
  if (policy === 'RetainExceptOnCreate' || (policy === 'Retain' && retainExceptOnCreate))
    return wasStable ? 'Retain' : 'Delete'
  if (policy === 'Snapshot' && !(facts.snapshots && instance.applied)) return 'Delete'
  return policy ?? 'Delete'
}

export function losesData(instance: Instance, facts: Facts, disposal: Disposal): boolean {
  return disposal === 'Delete' && facts.stateful === true && instance.applied !== undefined
}
