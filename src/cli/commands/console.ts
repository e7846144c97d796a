import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startServer } from '../../api/server.ts'
import { newToken } from '../../api/token.ts'
import { closeWorkspace } from '../../facade/anneal.ts'
import { messageOf } from '../../model/errors.ts'
import type { TemplateOptions } from '../options.ts'
import { drained, openHosted, type ServiceOptions, stopSignal } from '../service.ts'
import { err, oneLine, out } from '../terminal.ts'

type ConsoleOptions = Pick<TemplateOptions, 'target' | 'format'> & Pick<ServiceOptions, 'allowLocal' | 'plugin'>

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' }

/** Other users can read a command's arguments, so the browser gets a private file that leads to the link. */
function openBrowser(link: string): void {
  const folder = mkdtempSync(join(tmpdir(), 'anneal-console-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  const file = join(folder, 'sign-in.html')
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${link}">`, { mode: 0o600 })
  spawn(process.env.BROWSER || OPENERS[process.platform] || 'xdg-open', [file], { stdio: 'ignore', detached: true })
    .on('error', () => err.print('No browser could be started. Open the link yourself.'))
    .unref()
}

/** Serves the console on loopback until it is stopped. The link is printed, so its token ends with the process. */
export async function openConsole(options: ConsoleOptions): Promise<void> {
  const workspace = await openHosted(options)
  try {
    const [stopped, token] = [stopSignal(), newToken()]
    const server = await startServer({
      workspace,
      target: options.target,
      onFault: (subject, error) => err.print(`anneal: ${oneLine(`${subject}: ${messageOf(error)}`)}`),
      hostname: '127.0.0.1',
      port: 0,
      token,
      credentials: async () => undefined,
    })
    const link = `${server.url}/console#token=${token}`
    if (options.format === 'json') out.json({ url: link })
    else out.print(link)
    err.print('The console is at that link, which signs you in. Ctrl-C stops it.')
    if (out.isTerminal) openBrowser(link)
    await stopped
    await server.close()
    if (workspace.running.size > 0)
      err.print('Waiting for the stack operation to end. After another Ctrl-C, `anneal resume` finishes it.')
    await Promise.race([drained(workspace), stopSignal()])
  } finally {
    await closeWorkspace(workspace)
  }
}
