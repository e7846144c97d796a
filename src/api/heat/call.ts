import type { Workspace } from '../../facade/workspace.ts'
import type { Stack } from '../../model/state.ts'
import type { JsonMap } from '../../model/value.ts'
import type { TargetName } from '../../providers/registry.ts'
import type { Host } from '../host.ts'
import { badRequest, notFound } from './errors.ts'

/** One request, from a caller who is known. */
export interface Call extends Pick<Host, 'onFault'> {
  readonly workspace: Workspace
  /** Where a new stack goes. */
  readonly target: TargetName
  readonly project: string
  /** The URL of the project. */
  readonly base: string
  readonly method: string
  readonly query: URLSearchParams
  readonly body: JsonMap
}

export type Answer = readonly [status: number, body?: object]

/** Only HOT stacks are seen here. */
export async function stackNamed({ workspace }: Pick<Call, 'workspace'>, nameOrId: string): Promise<Stack> {
  const stack = await workspace.store.stacks.find(workspace.tenant, nameOrId)
  if (stack?.dialect !== 'hot') throw notFound('Stack', nameOrId)
  return stack
}

export function urlOf({ base }: Call, { name, id }: Pick<Stack, 'name' | 'id'>): string {
  return `${base}/stacks/${encodeURIComponent(name)}/${id}`
}

export function flagOf(name: string, value: unknown): boolean | undefined {
  if (value === undefined || value === null || typeof value === 'boolean') return value ?? undefined
  if (typeof value === 'string' && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true'
  throw badRequest(`${name} must be true or false.`)
}

export function countOf(name: string, value: unknown): number | undefined {
  if (value === undefined || value === null) return undefined
  if ((typeof value === 'string' || typeof value === 'number') && /^\d+$/.test(String(value))) return Number(value)
  throw badRequest(`${name} must be a whole number.`)
}

export const queryFlag = ({ query }: Call, name: string): boolean | undefined => flagOf(name, query.get(name))

export function nestedDepth({ query }: Call): number {
  return query.get('nested_depth') === 'MAX' ? Infinity : (countOf('nested_depth', query.get('nested_depth')) ?? 0)
}

/** Whether a field has one of the values that the query asks for under `name`, if it asks for any. */
export function isAsked({ query }: Call, name: string, value: string | undefined): boolean {
  return !query.has(name) || query.getAll(name).includes(value ?? '')
}

export function timeOf(time: number | undefined): string | null {
  return time === undefined ? null : `${new Date(time).toISOString().slice(0, 19)}Z`
}

/** `UPDATE_IN_PROGRESS` as its action and its state. */
export function partsOf(status: string): [action: string, state: string] {
  const bar = status.indexOf('_')
  return [status.slice(0, bar), status.slice(bar + 1)]
}
