import type { Workspace } from '../../facade/workspace.ts'
import type { Stack } from '../../model/state.ts'
import type { TargetName } from '../../providers/registry.ts'
import type { StoredStack } from '../../store/stacks.ts'
import { invalid } from './errors.ts'
import { Input, type parseForm } from './query.ts'

/** What an action works with. */
export interface Api {
  readonly workspace: Workspace
  /** Where new stacks go. Left out, their types decide. */
  readonly target: TargetName | undefined
}

export type Action = (api: Api, fields: ReturnType<typeof parseForm>) => Promise<object | undefined>

/** An action, with the fields of its input that it implements. Both shapes are the SDK's. */
export function action<In, Out extends object | undefined = undefined>(
  accepted: readonly (keyof In & string)[],
  run: (api: Api, input: Input<In>) => Promise<Out>,
): Action {
  return (api, fields) => run(api, new Input<In>(fields, accepted))
}

export const STACK_NAME = '[a-zA-Z][-a-zA-Z0-9]*'
export const NAME_OR_ID = `${STACK_NAME}|arn:[-a-zA-Z0-9:/._+]*`
export const TOKEN = '[a-zA-Z0-9][-a-zA-Z0-9]{0,127}'
export const STACK_TYPE = 'AWS::CloudFormation::Stack'

export async function lookUp({ workspace }: Api, name: string, open = false): Promise<StoredStack | undefined> {
  const stack = await workspace.store.stacks.find(workspace.tenant, name, open)
  return stack?.dialect === 'cloudformation' ? stack : undefined
}

/** AWS words a missing stack in two ways, depending on the action. */
export async function stackNamed(
  api: Api,
  name: string,
  wording: 'id' | 'brackets' = 'brackets',
  open = false,
): Promise<StoredStack> {
  const stack = await lookUp(api, name, open)
  if (!stack)
    throw invalid(wording === 'id' ? `Stack with id ${name} does not exist` : `Stack [${name}] does not exist`)
  return stack
}

export function cannotBeUpdated({ id, status }: Stack): Error {
  return invalid(`Stack:${id} is in ${status} state and can not be updated.`)
}

export const PAGE = 100

/** One page of a list that is held in memory. The token is an offset. */
export function pageOf<T>(
  items: readonly T[],
  token: string | undefined,
  size = PAGE,
): { items: T[]; NextToken: string | undefined } {
  if (token !== undefined && !/^\d+$/.test(token)) throw invalid('NextToken is not valid')
  const start = Number(token ?? 0)
  return {
    items: items.slice(start, start + size),
    NextToken: start + size < items.length ? String(start + size) : undefined,
  }
}

export const dateOf = (time: number | undefined): Date | undefined => (time === undefined ? undefined : new Date(time))
export const orNothing = <T>(items: readonly T[] | undefined): T[] | undefined =>
  items?.length ? [...items] : undefined
