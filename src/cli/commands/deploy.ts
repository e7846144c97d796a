import type { StackRequest } from '../../facade/propose.ts'
import { confirm, follow, report } from '../follow.ts'
import type { TemplateOptions } from '../options.ts'
import { planText } from '../plan-text.ts'
import { requestOf, withAnneal } from '../session.ts'
import { err, out } from '../terminal.ts'

export interface DeployOptions extends TemplateOptions {
  readonly allowDataLoss?: readonly string[]
  readonly rollback?: boolean
  readonly refresh?: boolean
  readonly maxInterruptions?: number
  readonly timeout?: number
  readonly detach?: boolean
}

export async function deploy(stack: string, template: string, options: DeployOptions): Promise<void> {
  await carryOut({ ...(await requestOf(options)), stack, template, refresh: options.refresh }, options)
}

/** Shows the plan of a request, asks, and follows the operation. True when the stack got there. */
export async function carryOut(request: StackRequest, options: DeployOptions): Promise<boolean> {
  const { stack } = request
  const { allowDataLoss, rollback, maxInterruptions, timeout } = options
  const limits = { allowDataLoss, rollback, maxInterruptions, timeoutMs: timeout && timeout * 60_000 }
  await withAnneal(options, async (anneal) => {
    let wasCancelled = false
    const resumed = await follow(async (signal) => {
      const operation = options.detach ? undefined : await anneal.resume(stack, { signal })
      if (operation) err.print(`Finishing an interrupted operation on ${stack} first.`)
      signal.addEventListener('abort', () => {
        wasCancelled = true
      })
      return operation
    })
    if (resumed && (wasCancelled || resumed.status.endsWith('ROLLBACK_FAILED'))) return report(resumed, options)

    const plan = await anneal.plan(request)
    const isJson = options.format === 'json'
    const stream = isJson ? err : out
    stream.print(planText(plan, stream))
    if (plan.blockers.length > 0) {
      if (isJson) out.json({ stack, succeeded: false, plan })
      err.print('anneal: the plan is blocked, so nothing was changed.')
      process.exitCode = 3
      return
    }
    const hasWork = anneal.check(plan, limits)
    if (plan.changes.length > 0 || plan.outputs.length > 0) await confirm('Go ahead?', options)
    if (options.detach) {
      const { id } = await anneal.detach(plan, limits)
      if (isJson) out.json({ stack, operationId: id, plan })
      else if (id)
        out.print(['', `Handed to the workers as operation ${id}. Follow it with: anneal events ${stack} -f`])
      return
    }
    if (hasWork && !isJson) err.print([''])
    const ending = await follow((signal) => anneal.apply(plan, { ...limits, signal }))
    if (hasWork || isJson || resumed)
      report(hasWork ? ending : (resumed?.succeeded && resumed) || ending, options, { plan })
  })
  return !process.exitCode
}
