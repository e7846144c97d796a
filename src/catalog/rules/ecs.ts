import { toNumber } from '../../resource/conform.ts'
import type { Rule } from '../../resource/facts.ts'
import { forEach, isUnset, replacedIf, valueAt } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const STOPS_FIRST = 'MinimumHealthyPercent is 0 and MaximumPercent leaves no room, so tasks stop before new ones start'

const deployment: Rule = {
  worst: 'some-interruption',
  summary: `no-interruption, but some-interruption when ${STOPS_FIRST}`,
  decide({ next }) {
    // The two limits bind only a rolling deployment. Every other kind starts a second set of tasks first.
    const kinds = [
      valueAt(next, 'DeploymentController', 'Type') ?? 'ECS',
      valueAt(next, 'DeploymentConfiguration', 'Strategy') ?? 'ROLLING',
    ]
    if (kinds.some((kind) => typeof kind === 'string' && kind !== 'ECS' && kind !== 'ROLLING')) return 'no-interruption'
    const isDaemon = next.SchedulingStrategy === 'DAEMON'
    const percent = (key: string, standard: number) =>
      toNumber(valueAt(next, 'DeploymentConfiguration', key) ?? standard)
    const least = percent('MinimumHealthyPercent', isDaemon ? 0 : 100)
    const most = percent('MaximumPercent', isDaemon ? 100 : 200)
    // Left out, the count stays whatever the service has scaled to.
    const desired = toNumber(next.DesiredCount)
    const hasRoom = most !== undefined && Math.floor(((desired ?? 1) * most) / 100) > (desired ?? 1)
    if (desired === 0 || hasRoom || (least ?? 0) > 0) return 'no-interruption'
    const isRolling = kinds.every((kind) => typeof kind === 'string')
    const isSure = isRolling && least === 0 && most !== undefined && (desired !== undefined || most <= 100)
    return {
      effect: 'some-interruption',
      ...(isSure ? { note: STOPS_FIRST } : { condition: `only if ${STOPS_FIRST}` }),
    }
  },
}

const launchType: Rule = {
  worst: 'replacement',
  summary: 'replacement from one launch type to another; a move to or from capacity providers may be made in place',
  decide: ({ before, after }) =>
    isUnset(before) || isUnset(after)
      ? replacedIf(
          'AWS makes some moves between a launch type and capacity providers in place, and replaces for others',
        )
      : 'replacement',
}

export const ECS: Refinements = {
  'AWS::ECS::Service': {
    changes: {
      ...forEach(['LoadBalancers', 'NetworkConfiguration', 'PlatformVersion', 'ServiceRegistries'], deployment),
      ...forEach(['ServiceConnectConfiguration', 'TaskDefinition', 'VolumeConfigurations'], deployment),
      ...forEach(['CapacityProviderStrategy', 'ForceNewDeployment', 'VpcLatticeConfigurations'], deployment),
      LaunchType: launchType,
    },
  },
}
