import { AnnealError } from '../../model/errors.ts'
import { own } from '../../model/value.ts'
import { isResourceError } from '../../resource/handlers.ts'
import type { Records, Target } from '../../resource/target.ts'
import { EXTERNAL } from '../../template/hot/references.ts'
import { TYPES } from './types.ts'

/** OpenStack, through the OS_* variables or clouds.yaml. Only `bind`, `lookup` and the handlers reach the cloud. */
export function openstackTarget(records?: Records): Target {
  return {
    async bind(access) {
      const session = (await import('./client/keystone.ts')).sessionFor(access)
      const { project, region } = await session.grant().catch((cause: unknown) => {
        // The user's to mend: a server must not offer refused credentials again every second.
        throw isResourceError(cause) && !cause.retry ? new AnnealError(cause.message, { cause }) : cause
      })
      return { target: 'openstack', account: project, region, partition: 'aws', endpoint: session.authUrl }
    },
    async type(name) {
      const type = (await own(TYPES, name.replace(EXTERNAL, ''))?.(records))?.default
      return type && name.startsWith(EXTERNAL) ? (await import('./external.ts')).external(type) : type
    },
    lookup: async (kind, key, stack) => (await import('./lookup.ts')).lookup(kind, key, stack),
  }
}
