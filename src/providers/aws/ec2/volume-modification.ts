import {
  DescribeVolumesModificationsCommand,
  ModifyVolumeCommand,
  type Volume,
  type VolumeModification,
} from '@aws-sdk/client-ec2'
import { done, type ExistingCall, type Progress, ResourceError, wait } from '../../../resource/handlers.ts'
import { pick } from '../shared/changes.ts'
import { isFault } from '../shared/errors.ts'
import { poll } from '../shared/waiting.ts'
import { ec2 } from './service.ts'

export const SETTINGS = ['Size', 'VolumeType', 'Iops', 'Throughput'] as const
const GP3_BASELINE = { Iops: 3000, Throughput: 125 }
const COOLDOWN_POLL_MS = 60_000

type Settings = Pick<Volume, (typeof SETTINGS)[number]>
/** Once the request is sent, `previous` tells the modification before it, which a listing may still give. */
type State = { readonly previous?: string }

/** EBS allows few modifications a day, so none is spent on a value that the volume has already. */
function modification(props: Settings, live: Volume): Settings {
  const VolumeType = props.VolumeType ?? 'gp2'
  const wanted = { ...(VolumeType === 'gp3' && GP3_BASELINE), ...props, VolumeType }
  const differs = (key: keyof Settings) =>
    key === 'Size' ? (props.Size ?? 0) > (live.Size ?? 0) : wanted[key] !== undefined && wanted[key] !== live[key]
  const keys = SETTINGS.filter(differs)
  // A change of type resets what it does not repeat.
  return pick(wanted, keys.includes('VolumeType') ? [...keys, 'Iops', 'Throughput'] : keys)
}

const markOf = (one: VolumeModification) =>
  JSON.stringify([one.StartTime, one.TargetSize, one.TargetVolumeType, one.TargetIops, one.TargetThroughput])

function coolDown(call: ExistingCall<Settings>, reason: string): Progress {
  if (!call.resume) call.report(`Waiting until EBS takes another modification: ${reason}`)
  return wait(COOLDOWN_POLL_MS, { resume: {}, cancellable: true })
}

/** New settings are in force once the volume is optimizing. That can go on for hours, and holds up only the next change. */
export async function modifyVolume(call: ExistingCall<Settings>, live: Volume): Promise<Progress> {
  const VolumeId = call.physicalId
  const { previous } = (call.resume ?? {}) as State
  const found = await ec2.find(call, new DescribeVolumesModificationsCommand({ VolumeIds: [VolumeId] }))
  const last = found?.VolumesModifications?.at(-1) ?? {}
  if (last.ModificationState === 'modifying' || markOf(last) === previous) return poll(call)
  if (previous && last.ModificationState === 'failed')
    throw new ResourceError(`The modification failed: ${last.StatusMessage}`)

  const change = modification(call.props, live)
  if (previous || Object.keys(change).length === 0) {
    const staysLarger = (call.props.Size ?? Infinity) < (live.Size ?? 0)
    return done(staysLarger ? { note: `Size stays ${live.Size}: a volume cannot shrink.` } : {})
  }
  if (last.ModificationState === 'optimizing') return coolDown(call, 'the last one is still optimizing')
  try {
    await ec2.send(call, new ModifyVolumeCommand({ VolumeId, ...change }))
  } catch (error) {
    if (!isFault(error, /^VolumeModificationRateExceeded:/)) throw error
    return coolDown(call, error.message)
  }
  return wait(0, { resume: { previous: markOf(last) } })
}
