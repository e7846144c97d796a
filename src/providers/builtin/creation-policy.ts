import { isMap, type JsonMap } from '../../model/value.ts'
import { type Call, type Done, type Progress, type ResourceType, wait } from '../../resource/handlers.ts'
import { expectationOf, hasEnough, LONGEST_WAIT_SECONDS, SIGNAL_POLL_MS } from './signals.ts'

const POLICIES: Readonly<Record<string, readonly string[]>> = {
  'AWS::EC2::Instance': ['ResourceSignal'],
  'AWS::AutoScaling::AutoScalingGroup': ['ResourceSignal', 'AutoScalingCreationPolicy'],
}

type Awaiting = { readonly awaitingSince: number; readonly created: JsonMap }

/** Has a create wait for the signals that its CreationPolicy asks for, under any target. */
export function withCreationPolicy(type: ResourceType): ResourceType {
  const policies = POLICIES[type.type]
  if (!policies) return type

  async function create(call: Call): Promise<Progress> {
    const expectation = expectationOf(call.creationPolicy)
    if (isMap(call.resume) && 'awaitingSince' in call.resume && expectation) {
      const { awaitingSince, created } = call.resume as Awaiting
      if (hasEnough(call.signals(), expectation, awaitingSince)) return { ...(created as Partial<Done>), kind: 'done' }
      return wait(SIGNAL_POLL_MS, { resume: call.resume, cancellable: true })
    }
    const progress = await type.create(call)
    if (progress.kind !== 'done' || !expectation) return progress
    const { physicalId, memory } = progress
    return wait(0, {
      physicalId,
      memory,
      resume: { awaitingSince: Date.now(), created: { ...progress } },
      cancellable: true,
    })
  }

  return {
    ...type,
    create,
    policies: [...(type.policies ?? []), ...policies],
    timeoutSeconds: (type.timeoutSeconds ?? 3600) + LONGEST_WAIT_SECONDS,
  }
}
