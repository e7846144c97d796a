import type { Rule } from '../../resource/facts.ts'
import { byPresence, inPlaceWith, isUnset, upgradeOnly } from './patterns.ts'
import type { Refinements } from './refinement.ts'

const nodeCount: Rule = {
  worst: 'replacement',
  summary: 'some-interruption, but replacement when neither template names a preferred availability zone',
  decide: ({ previous, next }) =>
    [previous, next].every(
      (props) => isUnset(props.PreferredAvailabilityZone) && isUnset(props.PreferredAvailabilityZones),
    )
      ? { effect: 'replacement', note: 'neither template names a preferred availability zone' }
      : 'some-interruption',
}

export const ELASTICACHE: Refinements = {
  'AWS::ElastiCache::CacheCluster': {
    snapshots: true,
    changes: { EngineVersion: upgradeOnly('no-interruption'), NumCacheNodes: nodeCount },
  },
  'AWS::ElastiCache::ReplicationGroup': {
    snapshots: true,
    policies: ['UseOnlineResharding'],
    changes: {
      AuthToken: byPresence('replacement when it is added, otherwise some-interruption', {
        added: 'replacement',
        edited: 'some-interruption',
        removed: 'some-interruption',
      }),
      EngineVersion: upgradeOnly('no-interruption'),
      NodeGroupConfiguration: inPlaceWith('UseOnlineResharding'),
      NumNodeGroups: inPlaceWith('UseOnlineResharding'),
    },
  },
}
