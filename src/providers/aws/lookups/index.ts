import type { LookupKind, StackContext } from '../../../model/stack-context.ts'
import type { Json } from '../../../model/value.ts'
import { type Caller, persistently } from '../shared/step.ts'

type Answer = (caller: Caller, key: string) => Promise<Json | undefined>

const LOOKUPS: Partial<Record<LookupKind, () => Promise<Answer>>> = {
  export: async () => (await import('./stacks.ts')).exportValue,
  'stack-output': async () => (await import('./stacks.ts')).stackOutput,
  zones: async () => (await import('./ec2.ts')).zones,
  exists: async () => (await import('./exists.ts')).exists,
  ssm: async () => (await import('./ssm.ts')).plainParameter,
  'ssm-secure': async () => (await import('./ssm.ts')).secureParameter,
  secretsmanager: async () => (await import('./secrets.ts')).secretText,
  document: async () => (await import('./document.ts')).document,
}

export async function lookup(kind: LookupKind, key: string, stack: StackContext): Promise<Json | undefined> {
  const answer = await LOOKUPS[kind]?.()
  if (!answer) return undefined
  // A presigned URL carries a signature after the question mark.
  return persistently(`look up ${kind} ${key.split('?')[0]}`, () => answer({ stack }, key))
}
