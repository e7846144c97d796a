import { byPresence, forEach } from './patterns.ts'
import type { Refinements } from './refinement.ts'

export const LOAD_BALANCING: Refinements = {
  'AWS::ElasticLoadBalancing::LoadBalancer': {
    changes: forEach(
      ['AvailabilityZones', 'HealthCheck', 'Subnets'],
      byPresence('replacement when it is added or removed, otherwise some-interruption', {
        added: 'replacement',
        edited: 'some-interruption',
        removed: 'replacement',
      }),
    ),
  },
}
