import { isTrue, valueAt } from '../../../catalog/rules/patterns.ts'
import { messageOf } from '../../../model/errors.ts'
import { isList, isMap, type JsonMap, own, type Props } from '../../../model/value.ts'
import { toNumber } from '../../../resource/conform.ts'
import { durationMs } from '../../../resource/duration.ts'
import { ResourceError } from '../../../resource/handlers.ts'
import type { RollingPolicy } from '../../../resource/rolling.ts'

export interface GroupPolicy {
  readonly rolling: (RollingPolicy & { readonly suspend: readonly string[] }) | undefined
  /** Sizes that the template did not change are left as a schedule or an alarm has set them. */
  readonly keepsSizes: boolean
}

const SETTINGS = {
  AutoScalingReplacingUpdate: ['WillReplace'],
  AutoScalingScheduledAction: ['IgnoreUnmodifiedGroupSizeProperties'],
  AutoScalingRollingUpdate: [
    'MaxBatchSize',
    'MinActiveInstancesPercent',
    'MinInstancesInService',
    'MinSuccessfulInstancesPercent',
    'PauseTime',
    'SuspendProcesses',
    'WaitOnResourceSignals',
  ],
}

function pauseMs(text: unknown): number {
  const ms = durationMs(String(text))
  if (ms === undefined || ms > 3_600_000)
    throw new ResourceError('PauseTime must be a duration such as PT5M, of an hour at most.')
  return ms
}

function rollingPolicy(given: JsonMap, maxSize: number): GroupPolicy['rolling'] {
  function within(key: string, standard: number, least: number, most: number): number {
    const value = toNumber(given[key] ?? standard)
    if (value !== undefined && Number.isInteger(value) && value >= least && value <= most) return value
    throw new ResourceError(`${key} must be a whole number from ${least} to ${most}.`)
  }
  const { SuspendProcesses: suspend = [], WaitOnResourceSignals, PauseTime } = given
  if (!isList(suspend) || !suspend.every((name) => typeof name === 'string'))
    throw new ResourceError('SuspendProcesses must be a list of names.')
  if (suspend.includes('Launch') || suspend.includes('Terminate'))
    throw new ResourceError('A rolling update cannot suspend Launch or Terminate.')
  const waitOnSignals = isTrue(WaitOnResourceSignals)
  return {
    maxBatchSize: within('MaxBatchSize', 1, 1, 100),
    // It has to stay below MaxSize, or no instance could ever be taken away.
    minInService: within('MinInstancesInService', 0, 0, Math.max(maxSize - 1, 0)),
    minSuccessfulPercent: within('MinSuccessfulInstancesPercent', 100, 0, 100),
    minReadyPercent: within('MinActiveInstancesPercent', 100, 0, 100),
    pauseMs: pauseMs(PauseTime ?? (waitOnSignals ? 'PT5M' : 'PT0S')),
    waitOnSignals,
    suspend,
  }
}

/** It throws for a policy that cannot be carried out, so ask before anything is touched. */
export function groupPolicy(updatePolicy: JsonMap, maxSize: number): GroupPolicy {
  for (const [name, keys] of Object.entries(SETTINGS)) {
    const settings = own(updatePolicy, name) ?? {}
    if (!isMap(settings)) throw new ResourceError(`${name} must be a map.`)
    const unknown = Object.keys(settings).find((key) => !keys.includes(key))
    if (unknown) throw new ResourceError(`${name} has no setting ${unknown}.`)
  }
  const { AutoScalingRollingUpdate: rolling } = updatePolicy
  return {
    rolling: isMap(rolling) ? rollingPolicy(rolling, maxSize) : undefined,
    keepsSizes: isTrue(valueAt(updatePolicy, 'AutoScalingScheduledAction', 'IgnoreUnmodifiedGroupSizeProperties')),
  }
}

export function checkGroupPolicy(updatePolicy: JsonMap, { MaxSize }: Props): string | undefined {
  try {
    groupPolicy(updatePolicy, toNumber(MaxSize) ?? Number.MAX_SAFE_INTEGER)
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}
