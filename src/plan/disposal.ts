import { type Desired, type Disposal, type Instance, lastDesired } from '../model/state.ts'
import { fingerprint, unseal } from '../model/value.ts'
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
  const wasStable = instance.stableId !== undefined
  // An earlier cleanup settled this, when more was known of the instance's past.
  if (instance.disposal && !wasStable) return instance.disposal
  const own = lastDesired(instance)
  const policy =
    successor && rules.replacedFollows === 'replacePolicy'
      ? (wasStable ? successor : own).replacePolicy
      : (own.deletionPolicy ?? facts.defaultDeletionPolicy?.(unseal(own.props)))
  if (policy === 'RetainExceptOnCreate' || (policy === 'Retain' && retainExceptOnCreate))
    return wasStable ? 'Retain' : 'Delete'
  if (policy === 'Snapshot' && !(facts.snapshots && instance.applied)) return 'Delete'
  return policy ?? 'Delete'
}

function holdsData({ stateful }: Facts, { props }: Desired): boolean {
  return typeof stateful === 'function' ? stateful(unseal(props)) : stateful === true
}

export function losesData(instance: Instance, facts: Facts, disposal: Disposal): boolean {
  return disposal === 'Delete' && instance.applied !== undefined && holdsData(facts, instance.applied)
}

/** Equal for instances that are one physical resource. An id alone may not say so: records of two zones can share one. */
export function physicalKey(instance: Instance, facts: Facts | undefined): string | undefined {
  const name = facts?.name?.(unseal(lastDesired(instance).props))
  return instance.physicalId === undefined ? undefined : fingerprint([instance.type, instance.physicalId, name ?? null])
}
