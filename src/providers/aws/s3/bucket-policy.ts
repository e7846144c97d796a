import { DeleteBucketPolicyCommand, GetBucketPolicyCommand, PutBucketPolicyCommand } from '@aws-sdk/client-s3'
import type { Json } from '../../../model/value.ts'
import { parseDocument } from '../shared/documents.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { retryingEarly } from '../shared/lag.ts'
import { placedPolicy } from '../shared/placed-policy.ts'
import { NO_BUCKET, s3 } from './service.ts'

interface BucketPolicy {
  readonly Bucket: string
  readonly PolicyDocument: Json
}

export default direct<BucketPolicy>({
  properties: ['Bucket', 'PolicyDocument'],
  ...placedPolicy<BucketPolicy>({
    places: (props) => [props.Bucket],
    naming: ([Bucket]) => ({ Bucket }),
    describe: (bucket) => `The policy of the bucket ${bucket}`,
    physicalId: (call) => call.props.Bucket,
    get: async (call, Bucket) => parseDocument((await s3.find(call, new GetBucketPolicyCommand({ Bucket })))?.Policy),
    put: (call, Bucket, Policy) =>
      s3
        .send(call, new PutBucketPolicyCommand({ Bucket, Policy }))
        .catch(retrying(NO_BUCKET))
        .catch(retryingEarly(call, /BlockPublicPolicy/)),
    clear: (call, Bucket) => s3.remove(call, new DeleteBucketPolicyCommand({ Bucket })),
  }),
})
