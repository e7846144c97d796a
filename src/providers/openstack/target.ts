import { own } from '../../model/value.ts'
import type { Target } from '../../resource/target.ts'
import { TYPES } from './types.ts'

/** OpenStack, through the OS_* variables or clouds.yaml. Only `bind`, `lookup` and the handlers reach the cloud. */
export function openstackTarget(): Target {
  return {
    async bind(access) {
      const session = (await import('./client/keystone.ts')).sessionFor(access)
      const { project, region } = await session.grant()
      return { target: 'openstack', account: project, region, partition: 'aws', endpoint: session.authUrl }
    },
    type: async (name) => (await own(TYPES, name)?.())?.default,
    lookup: async (kind, key, stack) => (await import('./lookup.ts')).lookup(kind, key, stack),
  }
}
