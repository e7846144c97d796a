import { createInterface } from 'node:readline/promises'
import type { OperationResult, StackOperation } from '../facade/operation.ts'
import { Refusal } from '../model/errors.ts'
import type { JsonMap } from '../model/value.ts'
import type { Shared } from './options.ts'
import { startProgress } from './progress.ts'
import { duration, err, oneLine, out, statusStyle } from './terminal.ts'

export type Ending = OperationResult & {
  readonly durationMs: number
  readonly interruptions: readonly { readonly logicalId: string; readonly ms: number }[]
}

export async function confirm(question: string, { yes }: Shared): Promise<void> {
  if (yes) return
  if (!process.stdin.isTTY)
    throw new Refusal('blocked', 'Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.')
  const prompt = createInterface({ input: process.stdin, output: err.raw })
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')))
  const answer = await Promise.race([prompt.question(`\n${question} [y/N] `).catch(() => ''), closed])
  prompt.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new Refusal('blocked', 'Nothing was changed.')
}

/** Shows an operation as it goes. The first Ctrl-C cancels it; a second leaves it for the next command to finish. */
export async function follow<T extends StackOperation | undefined>(
  start: (signal: AbortSignal) => Promise<T>,
): Promise<T extends undefined ? undefined : Ending>
export async function follow(
  start: (signal: AbortSignal) => Promise<StackOperation | undefined>,
): Promise<Ending | undefined> {
  const startedAt = Date.now()
  const cancel = new AbortController()
  const progress = await startProgress()
  const onSignal = () => {
    if (cancel.signal.aborted) {
      progress.say('Stopped. Run the same command again to finish.')
      progress.end()
      process.exit(1)
    }
    progress.say('Cancelling: an update rolls back, unless its cleanup has begun. Press Ctrl-C again to stop at once.')
    cancel.abort()
  }
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  try {
    const operation = await start(cancel.signal)
    if (!operation) return undefined
    const interruptions: { logicalId: string; ms: number }[] = []
    for await (const event of operation) {
      progress.show(event)
      if (event.interruptedMs !== undefined) interruptions.push({ logicalId: event.path, ms: event.interruptedMs })
    }
    return { ...(await operation.result), durationMs: Date.now() - startedAt, interruptions }
  } finally {
    process.off('SIGINT', onSignal).off('SIGTERM', onSignal)
    progress.end()
  }
}

export function pairs(values: JsonMap): string[] {
  return out.table(
    Object.entries(values).map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  )
}

export function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', out.paint('bold', title), ...lines.map((line) => `  ${line}`)] : []
}

/** What can be done about a stack that has stopped. */
export function nextStep(stack: string, status: string): string | undefined {
  if (status === 'CREATE_FAILED' || status === 'UPDATE_FAILED')
    return `Deploy again to go on, or go back with: anneal rollback ${stack}`
  if (status === 'UPDATE_ROLLBACK_FAILED')
    return `Mend the cause, then run: anneal rollback ${stack} (with --skip ID for a resource that cannot go back)`
  return status.endsWith('_FAILED')
    ? `Mend the cause, then run: anneal delete ${stack} (with --retain ID for a resource that is to stay)`
    : undefined
}

/** Prints how an operation ended, and sets the exit status. */
export function report(ending: Ending, { format }: Shared, more: object = {}): void {
  const { stack, status, succeeded, reason, outputs, abandoned, interruptions, durationMs, notes } = ending
  if (!succeeded) process.exitCode = 1
  if (format === 'json') out.json({ ...ending, ...more })
  else {
    out.print([
      '',
      `${out.paint('bold', oneLine(stack))}: ${out.paint(statusStyle(status), status)} in ${duration(durationMs)}`,
      ...notes,
      ...section('Interrupted', out.table(interruptions.map(({ logicalId, ms }) => [logicalId, duration(ms)]))),
      ...section(
        'Not deleted, and no longer in the stack',
        out.table(abandoned.map((entry) => [entry.logicalId, entry.reason])),
      ),
      ...section('Outputs', succeeded && status !== 'DELETE_COMPLETE' ? pairs(outputs) : []),
    ])
  }
  if (!succeeded)
    err.print([err.paint('red', `anneal: ${oneLine(reason ?? status)}`), nextStep(stack, status) ?? []].flat())
}
