import { StartInstancesCommand, StopInstancesCommand } from '@aws-sdk/client-ec2'
import { type ExistingCall, ResourceError, type Wait, wait } from '../../../resource/handlers.ts'
import { AwsError, isFault, visible } from '../shared/errors.ts'
import { recall, remember } from '../shared/memory.ts'
import { poll } from '../shared/waiting.ts'
import { hasEnded, instances, whyDown } from './instances.ts'
import { ec2 } from './service.ts'

type Stage = 'stop' | 'stopping' | 'modify' | 'check' | 'start' | 'starting' | 'revert' | 'over'

type State = {
  readonly stage: Stage
  readonly since: number
  readonly tries?: number
  /** Why the update has failed. It is reported once the instance is running again. */
  readonly failure?: string
}

export interface Modification {
  apply(): Promise<unknown>
  revert(): Promise<unknown>
}

const AFTER_FAILURE = {
  stop: 'check',
  stopping: 'start',
  modify: 'revert',
  check: 'start',
  start: 'revert',
  starting: 'revert',
  revert: 'start',
} as const

/** Failures are counted here, since the engine would give up on the call with the instance still stopped. */
const MOST_TRIES = 8
/** How long after a start the instance may still be listed as stopped. */
const LISTING_LAG_MS = 30_000

/** An update has stopped the instance, or is about to, and has not seen it run since. */
export const owesStart = (call: ExistingCall<unknown>) => recall(call, 'owesStart') === true

const enter = (stage: Stage, failure?: string): Wait => wait(0, { resume: { stage, since: Date.now(), failure } })

/** Records, before the instance is touched, that it has to be started again. */
export function beginRestart(call: ExistingCall<unknown>, from: 'stop' | 'check'): Wait {
  return { ...enter(from), memory: remember(call, { owesStart: true }) }
}

async function advance(call: ExistingCall<unknown>, state: State, change: Modification): Promise<Wait> {
  const { stage, failure } = state
  const InstanceIds = [call.physicalId]
  if (stage === 'stop') {
    await ec2.send(call, new StopInstancesCommand({ InstanceIds }))
    call.report('Stopping the instance')
    return enter('stopping')
  }
  if (stage === 'modify' || stage === 'revert') {
    await (stage === 'modify' ? change.apply() : change.revert())
    return enter('start', failure)
  }
  if (stage === 'start') {
    // Without a look first: a listing that lags may still say that it runs.
    await ec2.send(call, new StartInstancesCommand({ InstanceIds }))
    call.report('Starting the instance')
    return enter('starting', failure)
  }
  const live = visible(await instances.get(call, call.physicalId), call.physicalId)
  const status = live.State?.Name
  if (hasEnded(live)) return enter('over', whyDown(live))
  if (stage === 'stopping') return status === 'stopped' ? enter('modify') : poll(call)
  if (status === 'running') return { ...enter('over', failure), memory: remember(call, { owesStart: false }) }
  if (status !== 'stopped') return poll(call)
  if (stage === 'check') return enter('start', failure)
  if (Date.now() - state.since < LISTING_LAG_MS) return poll(call)
  throw new ResourceError(whyDown(live))
}

/**
 * Stops an instance, modifies it and starts it, each step on record; `undefined` when it runs again. If a step
 * fails, the instance is given its old settings and started before the failure is reported.
 */
export async function restart(call: ExistingCall<unknown>, change: Modification): Promise<Wait | undefined> {
  const state = call.resume as State
  const { stage, failure, tries = 0 } = state
  if (stage === 'over') {
    if (failure) throw new ResourceError(failure)
    return undefined
  }
  try {
    return await advance(call, state, change)
  } catch (error) {
    if (!(error instanceof AwsError || error instanceof ResourceError)) throw error
    // With new credentials, the operation goes on from this stage.
    if (error instanceof AwsError && error.lockedOut) throw error
    const mayPass = error instanceof AwsError ? error.passing : error.retry
    const isLastResort = failure !== undefined && stage !== 'revert'
    if (mayPass && (tries < MOST_TRIES || isLastResort)) {
      // A start is refused while the instance is on its way somewhere, which may be for good.
      const next = isLastResort && isFault(error, /^IncorrectInstanceState:/) ? 'check' : stage
      return poll(call, { resume: { ...state, stage: next, tries: tries + 1 } })
    }
    if (isLastResort) throw new ResourceError(`${failure} The instance could not be started again: ${error.message}`)
    return enter(AFTER_FAILURE[stage], failure ?? error.message)
  }
}
