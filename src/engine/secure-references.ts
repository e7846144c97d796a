import type { StackContext } from '../model/stack-context.ts'
import type { Desired } from '../model/state.ts'
import { own, type Props, seal, type Value } from '../model/value.ts'
import { conform } from '../resource/conform.ts'
import type { Facts } from '../resource/facts.ts'
import { fillDynamicReferences, hasDynamicReference } from '../template/dynamic-references.ts'
import { answerKey } from './outside.ts'
import type { Run } from './run.ts'

/** Reads the secrets that a resource's dynamic references name. That happens only when it is about to be called. */
export async function withSecrets(run: Run, desired: Desired, stack: StackContext): Promise<Desired> {
  if (run.root.stack.dialect !== 'cloudformation' || !hasDynamicReference(desired.props)) return desired
  const fetches = new Map<string, Promise<[string, Value]>>()
  fillDynamicReferences(desired.props, (service, key) => {
    const name = answerKey(service, key)
    const fetch = async (): Promise<[string, Value]> => {
      const value = await run.services.lookup(service, key, stack, undefined)
      if (value === undefined)
        throw new Error(`The dynamic reference to ${service}:${key} cannot be resolved: there is no such value`)
      return [name, seal(value)]
    }
    if (!fetches.has(name)) fetches.set(name, fetch())
    return undefined
  })
  return { ...desired, secrets: Object.fromEntries(await Promise.all(fetches.values())) }
}

/** The properties as the provider gets them. */
export function propsToSend(facts: Facts, { props, secrets }: Desired): Props {
  if (!secrets) return props
  return conform(facts, fillDynamicReferences(props, (service, key) => own(secrets, answerKey(service, key))) as Props)
    .props
}
