import { type BucketLocationConstraint, CreateBucketCommand } from '@aws-sdk/client-s3'
import { ignoring } from '../shared/errors.ts'
import type { Caller } from '../shared/step.ts'
import { s3 } from './service.ts'

/** Succeeds too when this account has the bucket already. */
export async function createBucket(caller: Caller, Bucket: string): Promise<void> {
  const LocationConstraint = caller.stack.binding.region as BucketLocationConstraint | 'us-east-1'
  const CreateBucketConfiguration = LocationConstraint === 'us-east-1' ? undefined : { LocationConstraint }
  await s3
    .send(caller, new CreateBucketCommand({ Bucket, CreateBucketConfiguration }))
    .catch(ignoring(/^BucketAlreadyOwnedByYou:/))
}
