import type { Anneal } from '../../facade/anneal.ts'
import { readSource } from '../../facade/files.ts'
import { Refusal } from '../../model/errors.ts'
import { confirm, follow, report } from '../follow.ts'
import type { Shared } from '../options.ts'
import { planText } from '../plan-text.ts'
import { eventLine } from '../progress.ts'
import { withAnneal } from '../session.ts'
import { err, oneLine, out, statusStyle } from '../terminal.ts'

async function showStatus(anneal: Anneal, stack: string, { format }: Shared, remark = ''): Promise<string> {
  const { name, status } = await anneal.status(stack)
  if (format === 'json') out.json({ stack: name, status })
  else out.print(`${oneLine(name)}: ${out.paint(statusStyle(status), status)}${remark}`)
  return status
}

export function resume(stack: string, options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) => {
    const ending = await follow((signal) => anneal.resume(stack, { signal }))
    if (ending) report(ending, options)
    else await showStatus(anneal, stack, options, '. There is nothing to resume.')
  })
}

/** Cancels, and stays until the rollback has ended. It carries the rollback out itself if the other process is dead. */
export function cancel(stack: string, options: Shared): Promise<void> {
  return withAnneal(options, async (anneal) => {
    const since = Date.now()
    await anneal.cancel(stack)
    for await (const event of anneal.events(stack, { follow: true, whileHeld: true }))
      if (event.time >= since) err.print(eventLine(event, err))
    await follow(() => anneal.resume(stack))
    const status = await showStatus(anneal, stack, options)
    if (!status.endsWith('ROLLBACK_COMPLETE')) {
      throw new Refusal(
        'wrong-status',
        status.endsWith('_FAILED')
          ? 'The rollback did not finish.'
          : 'The operation finished before it could be cancelled.',
      )
    }
  })
}

export function rollback(stack: string, options: Shared & { readonly skip?: readonly string[] }): Promise<void> {
  return withAnneal(options, async (anneal) => {
    const { interrupted, status } = await anneal.status(stack)
    if (interrupted && /^(CREATE|UPDATE)_IN_PROGRESS$/.test(status)) await anneal.cancel(stack)
    const resumed = await follow((signal) => anneal.resume(stack, { signal }))
    if (resumed?.status.endsWith('ROLLBACK_COMPLETE')) report({ ...resumed, succeeded: true }, options)
    else report(await follow((signal) => anneal.rollback(stack, { skip: options.skip, signal })), options)
  })
}

export function remove(stack: string, options: Shared & { readonly retain?: readonly string[] }): Promise<void> {
  return withAnneal(options, async (anneal) => {
    const { retain } = options
    const plan = await anneal.planDelete(stack, { retain })
    const stream = options.format === 'json' ? err : out
    stream.print(planText(plan, stream))
    if (plan.blockers[0]) throw new Refusal('blocked', `${plan.blockers[0].message} Nothing was changed.`)
    await confirm(`Delete ${stack}?`, options)
    report(await follow((signal) => anneal.delete(stack, { retain, signal })), options)
  })
}

export function signal(
  stack: string,
  logicalId: string,
  options: Shared & { readonly id?: string; readonly failure?: boolean; readonly data?: string },
): Promise<void> {
  const sent = { uniqueId: options.id ?? crypto.randomUUID(), success: !options.failure, data: options.data }
  return withAnneal(options, (anneal) => anneal.signal(stack, logicalId, sent))
}

export async function protect(
  stack: string,
  options: Shared & { readonly policy?: string; readonly termination?: 'on' | 'off' },
): Promise<void> {
  const { policy, termination } = options
  const change = {
    stackPolicy: policy && (await readSource(policy)).text,
    terminationProtection: termination && termination === 'on',
  }
  await withAnneal(options, async (anneal) => {
    const { stackPolicy, terminationProtection = false } = await anneal.protect(stack, change)
    if (options.format === 'json')
      out.json({ terminationProtection, stackPolicy: stackPolicy && JSON.parse(stackPolicy) })
    else
      out.print([
        `Termination protection: ${terminationProtection ? 'on' : 'off'}`,
        `Stack policy: ${oneLine(stackPolicy ?? 'none')}`,
      ])
  })
}
