import { type BucketLocationConstraint, CreateBucketCommand } from '@aws-sdk/client-s3'
import { ignoring } from '../shared/errors.ts'
import type { Caller } from '../shared/step.ts'
import { s3 } from './service.ts'

/** False when S3 says that this account has the bucket already. In us-east-1 it never says so. */
export async function createBucket(caller: Caller, Bucket: string): Promise<boolean> {
  const LocationConstraint = caller.stack.binding.region as BucketLocationConstraint | 'us-east-1'
  const CreateBucketConfiguration = LocationConstraint === 'us-east-1' ? undefined : { LocationConstraint }
  const command = new CreateBucketCommand({ Bucket, CreateBucketConfiguration })
  return (await s3.send(caller, command).catch(ignoring(/^BucketAlreadyOwnedByYou:/))) !== undefined
}
