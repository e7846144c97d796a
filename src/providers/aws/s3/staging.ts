import {
  GetBucketLifecycleConfigurationCommand,
  type LifecycleRule,
  PutBucketLifecycleConfigurationCommand,
} from '@aws-sdk/client-s3'
import { ResourceError } from '../../../resource/handlers.ts'
import { stagingBucketName } from '../../../resource/names.ts'
import { isFault, retrying } from '../shared/errors.ts'
import type { Caller } from '../shared/step.ts'
import { createBucket } from './create-bucket.ts'
import { NO_BUCKET, s3 } from './service.ts'

export const RESPONSES = 'responses/'

/** Anyone could take the name first, so every call on the bucket says whose it has to be. */
export function stagingBucket({ stack: { binding } }: Caller): { Bucket: string; ExpectedBucketOwner: string } {
  return { Bucket: stagingBucketName(binding), ExpectedBucketOwner: binding.account }
}

/** Makes the staging bucket if need be. S3 makes a new bucket private and encrypted. */
export async function ensureStagingBucket(caller: Caller): Promise<void> {
  const bucket = stagingBucket(caller)
  try {
    await s3.get(caller, new GetBucketLifecycleConfigurationCommand(bucket))
    return
  } catch (error) {
    if (isFault(error, /^AccessDenied:/)) {
      throw new ResourceError(`The bucket ${bucket.Bucket} belongs to another account, or access to it is denied.`)
    }
    if (isFault(error, NO_BUCKET)) await createBucket(caller, bucket.Bucket)
    else if (!isFault(error, /^NoSuchLifecycleConfiguration:/)) throw error
  }
  const rule: LifecycleRule = {
    ID: 'late-responses',
    Status: 'Enabled',
    Filter: { Prefix: RESPONSES },
    Expiration: { Days: 1 },
  }
  const command = new PutBucketLifecycleConfigurationCommand({ ...bucket, LifecycleConfiguration: { Rules: [rule] } })
  await s3.send(caller, command).catch(retrying(NO_BUCKET))
}
