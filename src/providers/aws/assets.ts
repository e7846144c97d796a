import { HeadObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3'
import type { StackContext } from '../../model/stack-context.ts'
import { NO_BUCKET, s3 } from './s3/service.ts'
import { ensureStagingBucket, stagingBucket } from './s3/staging.ts'
import { ignoring, retrying } from './shared/errors.ts'
import { persistently } from './shared/step.ts'

export interface Asset {
  readonly bytes: Uint8Array
  /** Follows from the content, so an object that has the key is taken to be the same. */
  readonly key: string
  /** A bucket of the stack's account. By default, anneal's staging bucket. */
  readonly bucket?: string
}

export function uploadAsset(
  { bytes, key, bucket }: Asset,
  stack: Pick<StackContext, 'binding' | 'access'>,
): Promise<{ bucket: string; key: string }> {
  const caller = { stack }
  const object = { ...stagingBucket(caller), ...(bucket && { Bucket: bucket }), Key: key }
  return persistently(`upload ${key} to the bucket ${object.Bucket}`, async () => {
    if (!(await s3.find(caller, new HeadObjectCommand(object)))) {
      if (!bucket) await ensureStagingBucket(caller)
      await s3
        .send(caller, new PutObjectCommand({ ...object, Body: bytes, IfNoneMatch: '*' }))
        .catch(ignoring(/^PreconditionFailed:/))
        .catch(retrying(NO_BUCKET))
    }
    return { bucket: object.Bucket, key }
  })
}
