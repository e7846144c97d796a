import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type * as Aws from '@aws-sdk/client-cloudformation'
import { observeStack, type Sighting } from '../../facade/drift.ts'
import { messageOf } from '../../model/errors.ts'
import type { Stack } from '../../model/state.ts'
import { type Json, masked } from '../../model/value.ts'
import { type Api, action, PAGE, pageOf, stackNamed } from './action.ts'
import { invalid } from './errors.ts'

type Drift = Omit<Aws.StackResourceDrift, 'Timestamp'> & { readonly time: number }
type Detection = Omit<Aws.DescribeStackDriftDetectionStatusOutput, 'Timestamp'> & { readonly time: number }

const STATUSES = { 'in-sync': 'IN_SYNC', modified: 'MODIFIED', deleted: 'DELETED', unknown: 'UNKNOWN' } as const
const PATIENCE_MS = 10_000
/** A detection that has not ended by then was cut short by a restart. */
const LONGEST_DETECTION_MS = 10 * 60_000

/** Under its own id, and under its stack's while it is that stack's latest. */
const detections = ({ workspace }: Api) => workspace.store.records<Detection>(`drift detections of ${workspace.tenant}`)
const drifts = ({ workspace }: Api) => workspace.store.records<Drift>(`drifts of ${workspace.tenant}`)

const text = (value: Json | undefined) => (typeof value === 'string' ? value : JSON.stringify(value ?? null))
const dated = <T extends { time: number }>({ time, ...rest }: T) => ({ ...rest, Timestamp: new Date(time) })

function driftOf({ drift, state, instance, live }: Sighting): Drift {
  return {
    StackId: state.stack.id,
    LogicalResourceId: instance.logicalId,
    PhysicalResourceId: drift.physicalId,
    ResourceType: drift.type,
    StackResourceDriftStatus: STATUSES[drift.status],
    DriftStatusReason: drift.reason,
    ExpectedProperties: JSON.stringify(masked(instance.applied?.props ?? {})),
    ActualProperties: live && JSON.stringify(masked(live.applied.props)),
    PropertyDifferences: drift.differences.map(({ steps, expected, actual }) => ({
      PropertyPath: `/${steps.join('/')}`,
      ExpectedValue: text(expected),
      ActualValue: text(actual),
      DifferenceType: expected === undefined ? 'ADD' : actual === undefined ? 'REMOVE' : 'NOT_EQUAL',
    })),
    time: Date.now(),
  }
}

/** As on AWS, the resources of a nested stack are that stack's affair. */
async function detect(api: Api, stack: Stack, only: readonly string[] | undefined): Promise<Drift[]> {
  const found = (await observeStack(api.workspace, stack.id, only))
    .filter(({ state }) => state.stack.id === stack.id)
    .map(driftOf)
  const store = drifts(api)
  const stale = only
    ? []
    : (await store.list(`${stack.id} `)).filter(
        (old) => !found.some((drift) => drift.LogicalResourceId === old.LogicalResourceId),
      )
  await Promise.all([
    ...found.map((drift) => store.put(`${stack.id} ${drift.LogicalResourceId}`, drift)),
    ...stale.map((old) => store.delete(`${stack.id} ${old.LogicalResourceId}`)),
  ])
  return found
}

async function checkable(api: Api, name: string): Promise<Stack> {
  const stack = await stackNamed(api, name)
  if (stack.status.endsWith('_IN_PROGRESS') || stack.status === 'DELETE_COMPLETE')
    throw invalid(`Drift detection cannot be performed on stack [${stack.name}] in ${stack.status} state`)
  return stack
}

export async function stackDriftOf(api: Api, stackId: string): Promise<Aws.StackDriftInformation> {
  const latest = await detections(api).get(stackId)
  return {
    StackDriftStatus: latest?.StackDriftStatus ?? 'NOT_CHECKED',
    LastCheckTimestamp: latest && new Date(latest.time),
  }
}

export async function resourceDriftsOf(
  api: Api,
  stackId: string,
): Promise<(logicalId: string) => Aws.StackResourceDriftInformation> {
  const known = new Map((await drifts(api).list(`${stackId} `)).map((drift) => [drift.LogicalResourceId, drift]))
  return (logicalId) => {
    const drift = known.get(logicalId)
    return {
      StackResourceDriftStatus: drift?.StackResourceDriftStatus ?? 'NOT_CHECKED',
      LastCheckTimestamp: drift && new Date(drift.time),
    }
  }
}

export const DetectStackDrift = action<Aws.DetectStackDriftInput, Aws.DetectStackDriftOutput>(
  ['StackName', 'LogicalResourceIds'],
  async (api, input) => {
    const [stack, only] = [await checkable(api, input.required('StackName')), input.texts('LogicalResourceIds')]
    const id = randomUUID()
    const begun: Detection = {
      StackId: stack.id,
      StackDriftDetectionId: id,
      DetectionStatus: 'DETECTION_IN_PROGRESS',
      time: Date.now(),
    }
    await detections(api).put(id, begun)
    const conclude = (found: readonly Drift[]): Detection => {
      const count = (...statuses: string[]) =>
        found.filter((drift) => statuses.includes(drift.StackResourceDriftStatus ?? '')).length
      const [drifted, unread] = [count('MODIFIED', 'DELETED'), count('UNKNOWN')]
      return {
        ...begun,
        DetectionStatus: unread > 0 ? 'DETECTION_FAILED' : 'DETECTION_COMPLETE',
        DetectionStatusReason: unread > 0 ? `${unread} resource(s) could not be read` : undefined,
        StackDriftStatus: drifted > 0 ? 'DRIFTED' : unread > 0 ? 'UNKNOWN' : 'IN_SYNC',
        DriftedStackResourceCount: drifted,
      }
    }
    const ended = detect(api, stack, only?.length ? only : undefined)
      .then(
        conclude,
        (error: unknown): Detection => ({
          ...begun,
          DetectionStatus: 'DETECTION_FAILED',
          DetectionStatusReason: messageOf(error),
          StackDriftStatus: 'UNKNOWN',
        }),
      )
      .then((detection) => Promise.all([id, stack.id].map((key) => detections(api).put(key, detection))))
      .catch(() => {})
    // A private server stops with its command, so a quick detection is seen through before the answer.
    await Promise.race([ended, sleep(PATIENCE_MS, undefined, { ref: false })])
    return { StackDriftDetectionId: id }
  },
)

export const DescribeStackDriftDetectionStatus = action<
  Aws.DescribeStackDriftDetectionStatusInput,
  Aws.DescribeStackDriftDetectionStatusOutput
>(['StackDriftDetectionId'], async (api, input) => {
  const id = input.required('StackDriftDetectionId')
  const detection = await detections(api).get(id)
  if (!detection) throw invalid(`Drift detection [${id}] does not exist`)
  const isLost =
    detection.DetectionStatus === 'DETECTION_IN_PROGRESS' && Date.now() - detection.time > LONGEST_DETECTION_MS
  return dated<Detection>(
    isLost
      ? { ...detection, DetectionStatus: 'DETECTION_FAILED', DetectionStatusReason: 'The detection was interrupted' }
      : detection,
  )
})

export const DetectStackResourceDrift = action<Aws.DetectStackResourceDriftInput, Aws.DetectStackResourceDriftOutput>(
  ['StackName', 'LogicalResourceId'],
  async (api, input) => {
    const [stack, logicalId] = [await checkable(api, input.required('StackName')), input.required('LogicalResourceId')]
    const [drift] = await detect(api, stack, [logicalId])
    if (!drift)
      throw invalid(`Resource ${logicalId} does not exist for stack ${stack.name}, or does not support drift detection`)
    return { StackResourceDrift: dated(drift) }
  },
)

export const DescribeStackResourceDrifts = action<
  Aws.DescribeStackResourceDriftsInput,
  Aws.DescribeStackResourceDriftsOutput
>(['StackName', 'StackResourceDriftStatusFilters', 'NextToken', 'MaxResults'], async (api, input) => {
  const [stack, statuses] = [
    await stackNamed(api, input.required('StackName')),
    input.texts('StackResourceDriftStatusFilters'),
  ]
  const all = (await drifts(api).list(`${stack.id} `)).filter(
    (drift) => !statuses?.length || statuses.includes(drift.StackResourceDriftStatus ?? ''),
  )
  const { items, NextToken } = pageOf(all, input.text('NextToken'), input.integer('MaxResults', 1, PAGE))
  return { StackResourceDrifts: items.map(dated), NextToken }
})
