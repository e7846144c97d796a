import { existsSync } from 'node:fs'
import { open, rename, rm } from 'node:fs/promises'
import { closeWorkspace, openWorkspace } from '../../facade/anneal.ts'
import { type AuditEntry, audited, osUser } from '../../facade/audit.ts'
import * as maintenance from '../../facade/maintenance.ts'
import type { Workspace } from '../../facade/workspace.ts'
import { Refusal } from '../../model/errors.ts'
import type { Shared } from '../options.ts'
import { err, oneLine, out } from '../terminal.ts'

async function withState(work: (workspace: Workspace) => Promise<void>, isImport = false): Promise<void> {
  const workspace = await openWorkspace({}, { checksKey: !isImport })
  await work(workspace).finally(() => closeWorkspace(workspace))
}

function maintain(action: string, work: (workspace: Workspace) => Promise<void>): Promise<void> {
  return withState(
    (workspace) => audited(workspace, { actor: osUser(), action: `state ${action}` }, () => work(workspace)),
    action === 'import',
  )
}

function say({ format }: Shared, result: object, text: string): void {
  if (format === 'json') out.json(result)
  else out.print(text)
}

const toStandardOutput = (text: string) =>
  new Promise<void>((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve())))

async function exportToFile(workspace: Workspace, file: string): Promise<number> {
  if (existsSync(file)) throw new Refusal('already-exists', `${file} exists, and an export overwrites nothing.`)
  // The name is given only to a backup that is whole.
  const draft = `${file}.${process.pid}.partial`
  const handle = await open(draft, 'wx', 0o600)
  try {
    const stacks = await maintenance.exportState(workspace, (text) => handle.appendFile(text))
    await handle.sync()
    await rename(draft, file)
    return stacks
  } finally {
    await handle.close()
    await rm(draft, { force: true })
  }
}

export function exportState(file: string, options: Shared): Promise<void> {
  return maintain('export', async (workspace) => {
    if (file === '-') await maintenance.exportState(workspace, toStandardOutput)
    else {
      const stacks = await exportToFile(workspace, file)
      say(options, { file, stacks }, `Stacks exported to ${oneLine(file)}: ${stacks}`)
    }
    err.print('Secrets in the export are encrypted. Importing it needs the key of this state.')
  })
}

export function importState(file: string, options: Shared): Promise<void> {
  return maintain('import', async (workspace) => {
    const stacks = await maintenance.importState(workspace, file)
    say(options, { stacks }, `Stacks imported: ${stacks}`)
  })
}

export function rotateKey(options: Shared): Promise<void> {
  return maintain('rotate-key', async (workspace) => {
    const result = await maintenance.rotateKey(workspace, !process.env.ANNEAL_KEY)
    say(options, result, `Rows encrypted anew under the key ${result.key}: ${result.rows}`)
  })
}

export function prune(options: Shared & { readonly keepDays: number; readonly keepAuditDays?: number }): Promise<void> {
  const { keepDays, keepAuditDays } = options
  const startedAt = Date.now()
  return maintain('prune', async (workspace) => {
    const { stacks, events } = await maintenance.prune(workspace, keepDays)
    const audit =
      keepAuditDays === undefined
        ? 0
        : await workspace.store.audit.prune(startedAt - keepAuditDays * maintenance.DAY_MS)
    say(
      options,
      { stacks, events, audit },
      `Removed: deleted stacks ${stacks}, events ${events}, audit entries ${audit}`,
    )
  })
}

export function audit(stack: string | undefined, { format, days }: Shared & { readonly days?: number }): Promise<void> {
  return withState(async ({ store }) => {
    const since = days === undefined ? 0 : Date.now() - days * maintenance.DAY_MS
    const entries: (Omit<AuditEntry, 'time'> & { time: string })[] = []
    for await (const entry of store.audit.entries({ stack, since }))
      entries.push({ ...entry, time: new Date(entry.time).toISOString() })
    const rows = entries.map((entry) => [
      entry.time,
      entry.actor,
      entry.action,
      [entry.stack, entry.subject].filter(Boolean).join(' '),
      entry.outcome ?? 'unanswered',
      entry.operationId ?? '',
    ])
    if (format === 'json') out.json(entries)
    else out.print(out.table(rows))
  })
}
