import { hostname, userInfo } from 'node:os'
import { codeOf, InputError } from '../model/errors.ts'
import type { AuditEntry } from '../store/audit.ts'
import type { Workspace } from './workspace.ts'

export type { AuditEntry }
export type Asked = Pick<AuditEntry, 'actor' | 'action' | 'stack' | 'subject'>

const LONGEST_NAME = 256

export function osUser(): string {
  try {
    return `user ${userInfo().username}@${hostname()}`
  } catch {
    // In a container, a uid often has no account.
    return `user ${process.getuid?.()}@${hostname()}`
  }
}

/** Records a request before it is acted on, and then how it was answered and which operation `work` began. */
export async function audited<T>(
  workspace: Workspace,
  { stack, subject, ...asked }: Asked,
  work: (workspace: Workspace) => Promise<T>,
  idOf?: (result: T) => string | undefined,
  refusalIn?: (result: T) => string | undefined,
): Promise<T> {
  const { store, tenant } = workspace
  const named = stack === undefined ? undefined : ((await store.stacks.find(tenant, stack))?.name ?? stack)
  const complete = await store.audit.record({
    time: Date.now(),
    ...asked,
    tenant,
    stack: named?.slice(0, LONGEST_NAME),
    subject: subject?.slice(0, LONGEST_NAME),
  })
  let begun: Partial<AuditEntry> = {}
  const observe: Workspace['observe'] = (running) => {
    begun = { operationId: running.id, stack: running.state.stack.name }
    workspace.observe?.(running)
  }
  // The answer stands even if it cannot be added to the entry.
  const conclude = (more: Partial<AuditEntry>) => complete({ ...begun, ...more }).catch(() => {})
  try {
    const result = await work({ ...workspace, observe })
    await conclude({ outcome: refusalIn?.(result) ?? 'accepted', operationId: idOf?.(result) ?? begun.operationId })
    return result
  } catch (error) {
    await conclude({ outcome: codeOf(error) ?? (error instanceof InputError ? 'bad-input' : 'error') })
    throw error
  }
}
