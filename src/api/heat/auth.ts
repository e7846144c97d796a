import { InputError } from '../../model/errors.ts'
import type { JsonMap } from '../../model/value.ts'
import { isResourceError } from '../../resource/handlers.ts'
import { isToken } from '../token.ts'
import { HeatError } from './errors.ts'

/** With the server's own token, this project holds the stacks that the command line sees. */
export const OWN_PROJECT = 'anneal'

const TRUST_MS = 30_000
const MOST_TOKENS = 1000

export function hasCloud(): boolean {
  return Boolean(process.env.OS_AUTH_URL || process.env.OS_CLOUD)
}

const unauthorized = () => new HeatError(401, 'HTTPUnauthorized', 'The request you have made requires authentication.')

async function inspect(token: string): Promise<{ project: string; until: number }> {
  const [{ Session }, { readSettings }] = await Promise.all([
    import('../../providers/openstack/client/keystone.ts'),
    import('../../providers/openstack/client/settings.ts'),
  ])
  try {
    const { project, expiresAt } = await new Session(readSettings(), { token }).grant()
    return { project, until: Math.min(Date.now() + TRUST_MS, expiresAt) }
  } catch (error) {
    throw error instanceof InputError || (isResourceError(error) && !error.retry) ? unauthorized() : error
  }
}

export type Authenticator = (token: string | undefined, project: string) => Promise<{ tenant: string; access: JsonMap }>

/** The server's token opens every project. A Keystone token opens its own, and acts on the cloud as its holder. */
export function authenticator(serverToken: string): Authenticator {
  const trusted = new Map<string, { project: string; until: number }>()
  return async (token, project) => {
    if (isToken(serverToken, token)) return { tenant: project === OWN_PROJECT ? '' : project, access: {} }
    if (!token || !hasCloud()) throw unauthorized()
    let known = trusted.get(token)
    if (!known || known.until < Date.now()) {
      known = await inspect(token)
      if (trusted.size >= MOST_TOKENS) trusted.clear()
      trusted.set(token, known)
    }
    if (known.project !== project) throw new HeatError(403, 'Forbidden', 'You are not authorized to use this project.')
    return { tenant: project, access: { token, project } }
  }
}
