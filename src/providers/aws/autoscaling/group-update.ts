import {
  ResumeProcessesCommand,
  SuspendProcessesCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling'
import { done, type Progress, ResourceError, type UpdateCall, wait } from '../../../resource/handlers.ts'
import { type Rolling, roll } from '../../../resource/rolling.ts'
import { touches } from '../shared/changes.ts'
import { visible } from '../shared/errors.ts'
import { recall, remember } from '../shared/memory.ts'
import { poll } from '../shared/waiting.ts'
import { fleetOf, isAtCapacity, outdatedIn, resize } from './fleet.ts'
import { updateParts } from './group-parts.ts'
import { changedSettings, type Group, LAUNCH, SETTINGS, SIZES, sizesOf } from './group-settings.ts'
import { moveTraffic } from './group-traffic.ts'
import { autoScaling, groupNamed } from './service.ts'
import { type GroupPolicy, groupPolicy } from './update-policy.ts'

/** What a rolling update has to put back. It outlasts the call, so that after a failure the next update does it. */
type Borrowed = { readonly size: number; readonly suspended: string[] }
type State = {
  readonly stage: 'settings' | 'roll' | 'restore' | 'settle'
  readonly outdated?: string[]
  readonly rolling?: Rolling
}

const borrowedBy = (call: UpdateCall<Group>) => (recall(call, 'borrowed') ?? undefined) as Borrowed | undefined
const liveGroup = async (call: UpdateCall<Group>) => visible(await groupNamed(call, call.physicalId), call.physicalId)

async function setProcesses(
  call: UpdateCall<Group>,
  Command: typeof SuspendProcessesCommand | typeof ResumeProcessesCommand,
): Promise<void> {
  const ScalingProcesses = borrowedBy(call)?.suspended ?? []
  // An empty list would mean all of them.
  if (ScalingProcesses.length > 0)
    await autoScaling.send(call, new Command({ AutoScalingGroupName: call.physicalId, ScalingProcesses }))
}

async function borrow(call: UpdateCall<Group>, policy: GroupPolicy): Promise<Borrowed> {
  const [live, earlier, { MinSize, MaxSize }] = [await liveGroup(call), borrowedBy(call), sizesOf(call.props)]
  const size = changedSettings(call, policy.keepsSizes).DesiredCapacity ?? earlier?.size ?? live.DesiredCapacity ?? 0
  const running = policy.rolling?.suspend.filter(
    (name) => !live.SuspendedProcesses?.some((one) => one.ProcessName === name),
  )
  return {
    size: Math.min(Math.max(size, MinSize), MaxSize),
    suspended: [...new Set([...(earlier?.suspended ?? []), ...(running ?? [])])],
  }
}

async function rollOn(call: UpdateCall<Group>, policy: NonNullable<GroupPolicy['rolling']>, state: State) {
  const group = { size: borrowedBy(call)?.size ?? 0, maxSize: sizesOf(call.props).MaxSize }
  const fleet = fleetOf(call, state.outdated ?? [])
  try {
    return await roll({ call, fleet, group, policy }, state.rolling)
  } catch (error) {
    if (error instanceof ResourceError && !error.retry) await setProcesses(call, ResumeProcessesCommand)
    throw error
  }
}

export async function updateGroup(call: UpdateCall<Group>): Promise<Progress> {
  const policy = groupPolicy(call.updatePolicy, sizesOf(call.props).MaxSize)
  const rolling = touches(call, ...LAUNCH, 'VPCZoneIdentifier') ? policy.rolling : undefined
  const [state, borrowed] = [call.resume as State | undefined, borrowedBy(call)]

  switch (state?.stage) {
    case undefined: {
      if (!(await moveTraffic(call))) return poll(call)
      await updateParts(call)
      if (!borrowed && !touches(call, ...SETTINGS)) return done()
      const memory = rolling || borrowed ? remember(call, { borrowed: await borrow(call, policy) }) : undefined
      return wait(0, { resume: { stage: 'settings', outdated: rolling && (await outdatedIn(call)) }, memory })
    }
    case 'settings': {
      const settings = changedSettings(call, policy.keepsSizes)
      if (rolling) await setProcesses(call, SuspendProcessesCommand)
      // Scaling in now would take instances of the group's own choice. The batches take the outdated ones.
      const size = rolling && { DesiredCapacity: undefined }
      await autoScaling.send(call, new UpdateAutoScalingGroupCommand({ ...settings, ...size }))
      if (rolling && borrowed) {
        // The group may have launched one more with its old settings since the first look.
        const outdated = [...new Set([...(state.outdated ?? []), ...(await outdatedIn(call))])]
        await fleetOf(call, outdated).add(borrowed.size)
        return wait(0, { resume: { stage: 'roll', outdated } })
      }
      if (!borrowed && !touches(call, ...SIZES)) return done()
      return wait(0, { resume: { stage: borrowed ? 'restore' : 'settle' } })
    }
    case 'roll': {
      const step = rolling && (await rollOn(call, rolling, state))
      if (!step) return wait(0, { resume: { stage: 'restore' } })
      return wait(step.ms, { resume: { ...state, rolling: step.state }, cancellable: true })
    }
    case 'restore':
      if (borrowed && (await liveGroup(call)).DesiredCapacity !== borrowed.size) await resize(call, borrowed.size)
      await setProcesses(call, ResumeProcessesCommand)
      return wait(0, { resume: { stage: 'settle' }, memory: remember(call, { borrowed: null }) })
    case 'settle':
      return (await isAtCapacity(call, call.physicalId)) ? done() : poll(call, { cancellable: true })
  }
}
