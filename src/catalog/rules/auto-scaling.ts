import { type Props, Unknown, type Value } from '../../model/value.ts'
import { compare } from '../../plan/compare.ts'
import { toNumber } from '../../resource/conform.ts'
import type { PropertyChange, Rule, Verdict } from '../../resource/facts.ts'
import { planBatches } from '../../resource/rolling.ts'
import { forEach, isTrue, replacedIf, valueAt } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const MOST_INSTANCES_TOLD = 100_000
const KEPT: Verdict = { effect: 'no-interruption', note: 'running instances stay as they are; only new ones differ' }

function batches(policy: Value, group: Props): string {
  const setting = (key: string, standard: number) => toNumber(valueAt(policy, key) ?? standard)
  const [most, kept] = [setting('MaxBatchSize', 1), setting('MinInstancesInService', 0)]
  if (most === undefined || kept === undefined) return 'its instances are replaced in batches'
  const size = toNumber(group.DesiredCapacity ?? group.MinSize)
  if (!size || size < 0 || size > MOST_INSTANCES_TOLD)
    return `its instances are replaced in batches of up to ${most}, with at least ${kept} in service`
  const policyOf = { maxBatchSize: most, minInService: kept }
  const { batches: sizes, spare, inService } = planBatches({ size, maxSize: toNumber(group.MaxSize) }, size, policyOf)
  // The group may have grown since the template gave it its size.
  const count = `${sizes.length} or more ${sizes.length === 1 ? 'batch' : 'batches'} for ${size}`
  const first = spare > 0 ? ` and ${spare} added first` : ''
  return `its instances are replaced in batches of up to ${sizes[0]} (${count}), with at least ${inService} in service${first}`
}

/** What `UpdatePolicy` makes of a change to the way instances are launched; `undefined` when it has no say. */
function byPolicy({ updatePolicy, next }: PropertyChange): Verdict | undefined {
  const willReplace = valueAt(updatePolicy, 'AutoScalingReplacingUpdate', 'WillReplace')
  if (willReplace instanceof Unknown) return replacedIf('the group is replaced if WillReplace is true')
  if (isTrue(willReplace)) return { effect: 'replacement', note: 'UpdatePolicy has WillReplace: true' }
  const { AutoScalingRollingUpdate: rolling, AutoScalingInstanceRefresh: refresh } = updatePolicy
  const policy = rolling ?? refresh
  if (policy === undefined) return undefined
  const { choice } = policy instanceof Unknown ? policy : {}
  const mayBeAbsent = choice && (choice.whenTrue === undefined || choice.whenFalse === undefined)
  return {
    effect: 'some-interruption',
    note: rolling ? batches(rolling, next) : 'an instance refresh replaces its instances',
    condition: mayBeAbsent ? `the update policy depends on ${choice.condition}` : undefined,
  }
}

function launchChange(otherwise: string, withoutPolicy: (change: PropertyChange) => Verdict): Rule {
  return {
    worst: 'replacement',
    summary: `by UpdatePolicy: replacement with WillReplace, some-interruption with a rolling update or an instance refresh, otherwise ${otherwise}`,
    decide(change) {
      const [asked, plain] = [byPolicy(change), withoutPolicy(change)]
      return asked?.effect === plain.effect && !plain.condition ? { ...asked, condition: undefined } : (asked ?? plain)
    },
  }
}

function onDemandShare({ before, after }: PropertyChange): Verdict {
  const share = (policy: Value | undefined) =>
    ['OnDemandBaseCapacity', 'OnDemandPercentageAboveBaseCapacity'].map(
      (key) => valueAt(policy, 'InstancesDistribution', key) ?? null,
    )
  const likeness = compare(share(before), share(after))
  const note = 'instances are replaced gradually to meet the new On-Demand share'
  const condition = likeness === 'maybe' ? 'the On-Demand share is not known yet' : undefined
  return likeness === 'same' ? KEPT : { effect: 'some-interruption', note, condition }
}

export const AUTO_SCALING: Refinements = {
  'AWS::AutoScaling::AutoScalingGroup': {
    policies: [
      'AutoScalingCreationPolicy',
      'AutoScalingInstanceRefresh',
      'AutoScalingReplacingUpdate',
      'AutoScalingRollingUpdate',
      'AutoScalingScheduledAction',
      'ResourceSignal',
    ],
    changes: {
      ...forEach(
        ['LaunchConfigurationName', 'LaunchTemplate', 'PlacementGroup'],
        launchChange('no-interruption', () => KEPT),
      ),
      MixedInstancesPolicy: launchChange('some-interruption only if the On-Demand share changes', onDemandShare),
      VPCZoneIdentifier: launchChange('some-interruption', () => ({
        effect: 'some-interruption',
        note: 'instances are replaced by ones in the new subnets',
      })),
    },
  },
}
