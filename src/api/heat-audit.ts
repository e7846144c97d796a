import { createHash } from 'node:crypto'
import type { Context } from 'hono'
import { audited } from '../facade/audit.ts'
import { heatApi } from './heat/app.ts'
import { authenticator } from './heat/auth.ts'
import type { Host } from './host.ts'
import { isToken } from './token.ts'

const ONLY_READS = /^\/v1\/[^/]+\/(validate|stacks\/preview|stacks\/[^/]+\/[^/]+\/preview)\/?$/
const STACK_ID = /^[\da-f-]{36}$/

/** The Heat API, with each authenticated request for a change in the audit trail. */
export function auditedHeatApi(host: Host, token: string): (context: Context) => Promise<Response> {
  const [answer, authenticate] = [heatApi(host, token), authenticator(token)]
  return async (context) => {
    const { method, path } = context.req
    if (method === 'GET' || ONLY_READS.test(path)) return answer(context)
    const [, project = '', kind, stack, ...rest] = path.split('/').filter(Boolean)
    const given = context.req.header('x-auth-token') ?? ''
    // The API words the refusal of a stranger, who must not be able to fill the trail.
    const caller = await authenticate(given, project).catch(() => undefined)
    if (!caller || kind !== 'stacks') return answer(context)
    const actor = isToken(token, given)
      ? 'server token'
      : `keystone token ${createHash('sha256').update(given).digest('hex').slice(0, 12)} of project ${project}`
    const subject = rest.filter((step) => !STACK_ID.test(step)).join('/') || undefined
    return audited(
      { ...host.workspace, tenant: caller.tenant },
      { actor, action: `Heat ${method}`, stack, subject },
      (workspace) => heatApi({ ...host, workspace }, token)(context),
      undefined,
      ({ status }) => (status < 400 ? undefined : `HTTP ${status}`),
    )
  }
}
