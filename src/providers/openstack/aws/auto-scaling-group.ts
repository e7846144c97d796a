import type { Props } from '../../../model/value.ts'
import { toNumber } from '../../../resource/conform.ts'
import { type Call, done, type Progress, ResourceError, wait } from '../../../resource/handlers.ts'
import { type Fleet, type Rolling, type RollingPolicy, roll } from '../../../resource/rolling.ts'
import type { Records } from '../../../resource/target.ts'
import { checkGroupPolicy, groupPolicy } from '../../aws/autoscaling/update-policy.ts'
import type { Server } from '../client/collections.ts'
import { IN_FLIGHT_MS, poll } from '../shared/steps.ts'
import { type AwsType, defineAwsType } from './facts.ts'
import { type Group, Servers } from './fleet.ts'
import { launchNamed } from './launch-configuration.ts'

type Stage = { readonly size?: number; readonly rolling?: Rolling; readonly rolled?: boolean }

/** Without a rolling update, servers leave a subnet one at a time, each after another has come. */
const GRADUALLY: RollingPolicy = { maxBatchSize: 1, minInService: Infinity, pauseMs: 0 }

const nameOf = (call: Call<Group>) => call.props.AutoScalingGroupName ?? call.generateName({ maxLength: 255 })
const hasFailed = ({ status }: Server) => status === 'ERROR'
const idsOf = (some: readonly Server[]) => some.map(({ id }) => id)

function checkBooted(some: readonly Server[]): void {
  const failed = some.find(hasFailed)
  if (failed) throw new ResourceError(`Server ${failed.id} failed to boot: ${failed.fault?.message}`)
}

function validate({ MinSize, MaxSize, DesiredCapacity = MinSize }: Props): string[] {
  const sizes = [MinSize, DesiredCapacity, MaxSize].filter((size) => typeof size === 'string').map(toNumber)
  const isSound = sizes.every((size = -1, n) => Number.isInteger(size) && size >= (sizes[n - 1] ?? 0))
  return isSound ? [] : ['MinSize, DesiredCapacity and MaxSize must be whole numbers, in that order.']
}

export function autoScalingGroup(records: Records | undefined): AwsType {
  async function converge(call: Call<Group>): Promise<Progress> {
    const { props, stack } = call
    const [physicalId, stage] = [nameOf(call), (call.resume ?? {}) as Stage]
    const { rolling: policy } = groupPolicy(call.updatePolicy, Number(props.MaxSize))
    const pause = (ms: number, next: Stage) =>
      wait(ms, { physicalId, resume: { ...stage, ...next }, cancellable: true })
    // A request can outlive the process that sent it.
    if (call.repeated) return pause(IN_FLIGHT_MS, {})
    const group = await new Servers(call, physicalId).look()
    const { size } = stage
    if (size === undefined) {
      const within = Math.min(Math.max(group.staying.length, Number(props.MinSize)), Number(props.MaxSize))
      await group.remove(idsOf(group.staying.filter(hasFailed)))
      return pause(0, { size: Number(props.DesiredCapacity ?? within) })
    }

    const memberOf = (one: Server) => group.member(one, policy === undefined)
    const add = (capacity: number) =>
      group.add(capacity, () => launchNamed(records, stack, props.LaunchConfigurationName))
    if (!stage.rolled) {
      const fleet: Fleet = {
        async list() {
          checkBooted(group.staying.filter((one) => !memberOf(one).outdated))
          return group.staying.map(memberOf)
        },
        add,
        remove: (ids) => group.remove(ids),
      }
      const maxSize = policy && Number(props.MaxSize)
      const job = { call, fleet, group: { size, maxSize }, policy: policy ?? GRADUALLY }
      const step = size > 0 ? await roll(job, stage.rolling) : undefined
      return step ? pause(step.ms, { rolling: step.state }) : pause(0, { rolled: true })
    }

    // Nova lists the newest first. Those that do not serve go first, then the outdated, then the oldest.
    const worth = (one: Server) => Number(group.member(one).ready) * 2 + Number(!group.member(one).outdated)
    const surplus = group.staying.toSorted((a, b) => worth(b) - worth(a)).slice(size)
    if (surplus.length > 0) await group.remove(idsOf(surplus))
    checkBooted(group.staying)
    await add(size)
    if (!group.isAtRest) return pause(poll(call).ms, {})
    await group.sweep()
    return done({ physicalId })
  }

  return defineAwsType<Group>(
    {
      type: 'AWS::AutoScaling::AutoScalingGroup',
      properties:
        'AutoScalingGroupName LaunchConfigurationName MinSize MaxSize DesiredCapacity AvailabilityZones VPCZoneIdentifier Tags'.split(
          ' ',
        ),
      required: ['LaunchConfigurationName'],
      only: { HealthCheckType: ['EC2'] },
      policies: ['AutoScalingRollingUpdate', 'AutoScalingReplacingUpdate'],
      checkUpdatePolicy: checkGroupPolicy,
      validate,
      notes: ['It changes size only in an update: nothing watches its servers in between.'],
    },
    {
      create: converge,
      update: converge,
      find: nameOf,
      async read(call) {
        const { staying } = await new Servers(call, call.physicalId).look()
        return { props: call.props.DesiredCapacity === undefined ? {} : { DesiredCapacity: String(staying.length) } }
      },
      async delete(call) {
        const group = await new Servers(call, call.physicalId).look()
        if (group.staying.length > 0) await group.remove(idsOf(group.staying))
        if (group.staying.length > 0 || !group.isAtRest) return poll(call)
        await group.sweep()
        return done()
      },
      timeoutSeconds: 43_200,
    },
  )
}
