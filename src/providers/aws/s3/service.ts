import { S3Client } from '@aws-sdk/client-s3'
import { Service } from '../shared/service.ts'

export const NO_BUCKET = /^NoSuchBucket:/

export const s3 = new Service(
  'S3',
  (config) =>
    new S3Client({
      ...config,
      forcePathStyle: config.endpoint !== undefined,
      followRegionRedirects: true,
      // Otherwise a presigned URL is bound to the checksum of an empty body.
      requestChecksumCalculation: 'WHEN_REQUIRED',
    }),
  {
    missing: /^(NoSuch\w+|NotFound|\w+NotFoundError):/,
    passing:
      /^(OperationAborted|ConditionalRequestConflict):|Invalid principal in policy|Unable to validate the following destination configurations/,
  },
)
