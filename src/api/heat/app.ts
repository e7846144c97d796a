import type { Context } from 'hono'
import { isMap, type Json, type JsonMap } from '../../model/value.ts'
import { ALARM_PATH } from '../../providers/builtin/heat/scaling-policy.ts'
import { LIMITS } from '../../template/limits.ts'
import { type Host, readBody } from '../host.ts'
import { authenticator, hasCloud } from './auth.ts'
import type { Answer } from './call.ts'
import { badRequest, HeatError, toHeatError } from './errors.ts'
import { route } from './routes.ts'
import { raiseAlarm } from './signals.ts'

const LARGEST_ALARM = 65_536
/** Room for the request's own maps around a template's deepest value. */
const DEEPEST = LIMITS.valueDepth + 10

function isTooDeep(value: Json | undefined, room: number): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    (room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1)))
  )
}

async function bodyOf(context: Context, limit?: number): Promise<JsonMap> {
  const text = context.req.method === 'GET' ? '' : (await readBody(context, limit)).toString()
  let body: Json
  try {
    body = JSON.parse(text || 'null') ?? {}
  } catch {
    throw badRequest('The body is not valid JSON.')
  }
  if (!isMap(body)) throw badRequest('The body must be a JSON object.')
  if (isTooDeep(body, DEEPEST)) throw badRequest(`Values are nested more than ${LIMITS.valueDepth} levels deep.`)
  return body
}

function responseOf([status, body]: Answer): Response {
  const headers = { 'content-type': 'application/json' }
  return body ? new Response(JSON.stringify(body), { status, headers }) : new Response(null, { status })
}

/** Answers the requests of the Heat API, whose paths start with /v1. */
export function heatApi(host: Host, token: string): (context: Context) => Promise<Response> {
  const authenticate = authenticator(token)
  // A stack of built-in types may be given cloud types by a later update, and its target is for life.
  const target = host.target ?? (hasCloud() ? 'openstack' : 'local')
  const workspaceOf = (tenant: string, access: JsonMap = {}) => ({
    ...host.workspace,
    tenant,
    access: { ...host.workspace.access, ...access, tenant },
  })

  async function answer(context: Context): Promise<Answer | string> {
    const [{ method }, url] = [context.req, new URL(context.req.url)]
    const [, project = '', ...steps] = url.pathname.split('/').filter(Boolean).map(decodeURIComponent)
    if (method === 'POST' && url.pathname.startsWith(ALARM_PATH)) {
      const [tenant = '', stackId = '', key = ''] = steps
      return raiseAlarm(workspaceOf(tenant === '-' ? '' : tenant), await bodyOf(context, LARGEST_ALARM), stackId, key)
    }
    const { tenant, access } = await authenticate(context.req.header('x-auth-token'), project)
    if (!/^\w[\w.-]{0,63}$/.test(project))
      throw badRequest('A project id is up to 64 letters, digits, "_", "." and "-".')
    const base = `${process.env.ANNEAL_URL?.replace(/\/$/, '') || url.origin}/v1/${project}`
    const [workspace, body] = [workspaceOf(tenant, access), await bodyOf(context)]
    return route({ ...host, workspace, target, project, base, method, query: url.searchParams, body }, steps)
  }

  return async (context) => {
    try {
      const answered = await answer(context)
      return typeof answered === 'string' ? context.redirect(answered) : responseOf(answered)
    } catch (error) {
      const known = toHeatError(error)
      if (!known) host.onFault(`${context.req.method} of the Heat API`, error)
      const { status, body } =
        known ?? new HeatError(500, 'InternalError', 'The request could not be processed; the server log has the cause')
      return responseOf([status, body])
    }
  }
}
