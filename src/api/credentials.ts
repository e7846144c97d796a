import { findKey } from '../facade/keys.ts'
import type { Workspace } from '../facade/workspace.ts'
import type { AcceptedKeys, Credentials } from './cloudformation/signature.ts'

/** Looking for credentials can take seconds where there are none, and a stranger must not be able to cause that at will. */
const RECHECK_MS = 60_000

/** The AWS credentials that this process has, if any. */
export function ownCredentials(): () => Promise<Credentials | undefined> {
  const provider = import('@aws-sdk/credential-provider-node').then(({ defaultProvider }) => defaultProvider())
  let found: Promise<Credentials | undefined> | undefined
  let foundAt = 0
  return () => {
    if (!found || Date.now() - foundAt > RECHECK_MS)
      [found, foundAt] = [
        provider.then(async (provide) => ({ ...(await provide()), knownToAws: true })).catch(() => undefined),
        Date.now(),
      ]
    return found
  }
}

/** The keys that may sign a request: the given ones, and those that were issued and not revoked. */
export function acceptedKeys(workspace: Workspace, given: () => Promise<Credentials | undefined>): AcceptedKeys {
  const assumed = new Map<string, Credentials & { readonly expiresAt: number }>()
  return {
    async find(accessKeyId) {
      const temporary = assumed.get(accessKeyId)
      if (temporary && temporary.expiresAt > Date.now()) return temporary
      const key = (await findKey(workspace, accessKeyId)) ?? (await given())
      return key?.accessKeyId === accessKeyId ? key : undefined
    },
    add(credentials) {
      for (const [id, { expiresAt }] of assumed) if (expiresAt <= Date.now()) assumed.delete(id)
      assumed.set(credentials.accessKeyId, { ...credentials, knownToAws: true })
    },
  }
}
