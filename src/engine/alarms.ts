import { setTimeout as sleep } from 'node:timers/promises'
import type { Run } from './run.ts'

const POLL_MS = 5000

/** Runs the forward phase under the stack's rollback triggers, and goes on watching them for their monitoring time. */
export async function underAlarms(run: Run, forward: () => Promise<boolean>): Promise<boolean> {
  const { root, services } = run
  const { alarms = [], minutes = 0 } = root.version?.settings.rollbackTriggers ?? {}
  if (alarms.length === 0 || !services.firingAlarm) return forward()

  let isQuiet = true
  const check = async () => {
    const reason = await services
      .firingAlarm?.(
        alarms.map(({ arn }) => arn),
        run.contextOf(root),
      )
      .catch((error: unknown) => run.reasonFor(error))
    if (!reason || !isQuiet) return
    isQuiet = run.fail(root, { verb: root.stack.verb, reason })
    run.stop()
  }
  await check()
  let checking: Promise<void> = Promise.resolve()
  const timer = setInterval(() => {
    checking = checking.then(check).catch(() => {})
  }, POLL_MS)
  try {
    if (!isQuiet || !(await forward())) return false
    await sleep(minutes * 60_000, undefined, { signal: AbortSignal.any([run.stopping, run.halted]) }).catch(() => {})
    await check()
    return isQuiet
  } finally {
    clearInterval(timer)
    await checking
  }
}
