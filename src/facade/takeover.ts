import { AnnealError, Refusal } from '../model/errors.ts'
import type { Job } from '../store/backend.ts'
import { wasOvertaken } from '../store/leases.ts'
import { resume } from './operate.ts'
import type { StackOperation } from './operation.ts'
import type { Workspace } from './workspace.ts'

const SWEEP_MS = 1000
const DEFAULT_CONCURRENCY = 32

/**
 * Runs, now and from then on, each operation that no live process is running. On a shared state they come as jobs,
 * `concurrency` at once. After the result is called, no more are taken; those under way go on.
 */
export function keepResuming(
  workspace: Workspace,
  onFault: (subject: string, error: unknown) => void,
  concurrency = DEFAULT_CONCURRENCY,
): () => Promise<void> {
  const { leases, backend } = workspace.store
  const { queue } = backend
  let refused = new Set<string>()
  let isStopping = false
  const starting = new Set<Promise<unknown>>()

  function take({ rootId, tenant, operationId }: Job): Promise<StackOperation | undefined> {
    const started = resume({ ...workspace, tenant }, rootId)
      .catch((error: unknown) => {
        if (wasOvertaken(error)) return undefined
        // What this process lacks, such as a plugin or the stack's host, it will still lack at the next sweep.
        if (error instanceof AnnealError && !(error instanceof Refusal && error.code === 'state'))
          refused.add(operationId)
        onFault(`operation ${operationId} of ${rootId}`, error)
        return undefined
      })
      .finally(() => starting.delete(started))
    starting.add(started)
    return started
  }

  async function sweep(): Promise<void> {
    const unfinished = await leases.unfinished()
    refused = new Set(unfinished.map(({ operationId }) => operationId).filter((id) => refused.has(id)))
    const unheld = unfinished.filter(({ isHeld, operationId }) => !isHeld && !refused.has(operationId))
    const offered = unheld.length > 0 ? await queue?.offered() : undefined
    for (const job of unheld) {
      if (!queue) await take(job)
      else if (!offered?.has(job.rootId)) await queue.add(job, { isUrgent: true })
    }
  }

  const stopConsuming = queue?.consume({
    concurrency,
    refused: () => [...refused],
    async run(job) {
      if (!isStopping) await (await take(job))?.result.catch(() => {})
    },
    onFault: (error) => onFault('the job queue', error),
  })
  let sweeping: Promise<void> | undefined
  const again = () => {
    sweeping ??= sweep()
      .catch((error: unknown) => onFault('looking for interrupted operations', error))
      .finally(() => {
        sweeping = undefined
      })
  }
  again()
  const timer = setInterval(again, SWEEP_MS)
  return async () => {
    isStopping = true
    clearInterval(timer)
    stopConsuming?.()
    await Promise.all([queue ? undefined : sweeping, ...starting])
  }
}
