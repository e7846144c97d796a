import type { ProgressEvent } from '@aws-sdk/client-cloudcontrol'
import type { JsonMap } from '../../../model/value.ts'

const REFUSED_FOR_NOW = /^(Throttling|ResourceConflict):|Rate exceeded|concurrent modification/i
const BROKE_OFF = /^(NetworkFailure|ServiceInternalError):/

// The types' handlers count on CloudFormation's pause after a new role, and each service has its own words for the lack.
const NAMES_A_ROLE = /:(role|instance-profile)\/|"\w*(Role|InstanceProfile)\w*":/
const BLAMES_A_ROLE = /role|principal|instance ?profile|permission|authoriz|deliver test message/i

/** Whether a request that failed so may succeed if it is made again. */
export function mayPass({ Operation, ErrorCode, StatusMessage }: ProgressEvent, props: JsonMap): boolean {
  const words = `${ErrorCode}: ${StatusMessage}`
  if (ErrorCode === 'AlreadyExists') return false
  // A create that broke off may have made something that it could not name.
  if (BROKE_OFF.test(words)) return Operation !== 'CREATE'
  return (
    REFUSED_FOR_NOW.test(words) ||
    (Operation !== 'DELETE' && BLAMES_A_ROLE.test(words) && NAMES_A_ROLE.test(JSON.stringify(props)))
  )
}
