import { Refusal } from '../model/errors.ts'
import { resume } from './operate.ts'
import type { Workspace } from './workspace.ts'

const SWEEP_MS = 2000

/** Resumes, now and from then on, each operation whose process has died. It stops when the result is called. */
export function keepResuming(
  workspace: Workspace,
  onFault: (stackName: string, error: unknown) => void,
): () => Promise<void> {
  const givenUp = new Set<string | undefined>()
  async function sweep(): Promise<void> {
    for (const { id, name, tenant, operation } of await workspace.store.stacks.unfinished()) {
      if (givenUp.has(operation?.id)) continue
      await resume({ ...workspace, tenant }, id).catch((error: unknown) => {
        if (error instanceof Refusal && (error.code === 'busy' || error.code === 'stale-plan')) return
        // What this process lacks, such as a plugin, it will still lack at the next sweep.
        if (error instanceof Refusal && error.code !== 'state') givenUp.add(operation?.id)
        onFault(name, error)
      })
    }
  }
  let sweeping = Promise.resolve()
  const again = () => {
    sweeping = sweeping.then(sweep).catch((error: unknown) => onFault('', error))
  }
  again()
  const timer = setInterval(again, SWEEP_MS)
  return () => {
    clearInterval(timer)
    return sweeping
  }
}
