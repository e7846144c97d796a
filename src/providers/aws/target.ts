import { awsFacts, awsSchema } from '../../catalog/index.ts'
import { own } from '../../model/value.ts'
import type { ResourceType } from '../../resource/handlers.ts'
import type { Target } from '../../resource/target.ts'
import { customFacts, LONGEST_TIMEOUT_SECONDS } from './custom/facts.ts'
import { DECLARATIONS } from './declarations.ts'
import { HANDLERS } from './registry.ts'
import { chooser, routed } from './routing.ts'

/** Time for the calls before and after the provider's own. */
const CUSTOM_MARGIN_SECONDS = 120

/** Cloud Control ends a request itself when the type's own time is up, which is after 36 hours at the most. */
const CLOUD_CONTROL_SECONDS = 36 * 3600

function customType(name: string): ResourceType | undefined {
  const facts = customFacts(name)
  const handlers = routed(async () => (await import('./custom/handlers.ts')).customHandlers)
  const timeoutSeconds = LONGEST_TIMEOUT_SECONDS + CUSTOM_MARGIN_SECONDS
  // A checkpoint holds the response, which may be NoEcho.
  return facts && { ...facts, ...handlers, timeoutSeconds, secretMemory: true }
}

function catalogType(name: string): ResourceType | undefined {
  const [facts, schema] = [awsFacts(name), awsSchema(name)]
  if (!facts || !schema || !(schema.hasHandlers || own(HANDLERS, name))) return undefined
  const declaration = own(DECLARATIONS, name)
  return {
    ...facts,
    ...routed(chooser(facts, schema)),
    policies: declaration?.policies ?? [],
    checkUpdatePolicy: declaration?.checkUpdatePolicy,
    timeoutSeconds: own(HANDLERS, name) ? declaration?.timeoutSeconds : CLOUD_CONTROL_SECONDS,
    validate: (props) => [
      ...(facts.validate?.(props) ?? []),
      ...(declaration?.refusals?.(props) ?? []).filter((refusal) => refusal !== false),
    ],
  }
}

/** `AWS::*` types and custom resources, on the account that the AWS SDK's usual settings lead to. */
export function awsTarget(): Target {
  const types = new Map<string, ResourceType | undefined>()
  return {
    bind: async (access) => (await import('./bind.ts')).bind(access),
    lookup: async (kind, key, stack) => (await import('./lookups/index.ts')).lookup(kind, key, stack),
    firingAlarm: async (alarms, stack) => (await import('./alarms.ts')).firingAlarm(alarms, stack),
    notify: async (event, stack) => (await import('./notifications.ts')).notify(event, stack),
    upload: async (object, stack) => (await import('./assets.ts')).uploadAsset(object, stack),
    async type(name) {
      if (!types.has(name)) types.set(name, customType(name) ?? catalogType(name))
      return types.get(name)
    },
  }
}
