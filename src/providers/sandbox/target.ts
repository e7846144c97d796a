import type { Facts } from '../../resource/facts.ts'
import type { ResourceType } from '../../resource/handlers.ts'
import type { Target, TargetServices } from '../../resource/target.ts'
import { lookUp } from './lookups.ts'
import { recordOnly } from './resource.ts'
import { textAt } from './subject.ts'

/** A target that makes nothing real: every type that `factsOf` knows becomes a record with realistic values. */
export function sandboxTarget(services: TargetServices, factsOf: (type: string) => Promise<Facts | undefined>): Target {
  const types = new WeakMap<Facts, ResourceType>()
  return {
    bind: async (access) => ({
      target: 'sandbox',
      account: '123456789012',
      partition: 'aws',
      region: textAt(access, 'region') ?? (process.env.AWS_REGION || 'us-east-1'),
    }),
    async type(name) {
      const facts = await factsOf(name)
      if (facts && !types.has(facts)) types.set(facts, recordOnly(facts, services.records))
      return facts && types.get(facts)
    },
    lookup: (kind, key, stack) => lookUp(services.records, kind, key, stack.binding),
  }
}
