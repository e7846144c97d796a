import { ResourceError } from '../../../resource/handlers.ts'
import { readObject } from '../s3/objects.ts'
import { inRegion } from '../shared/service.ts'
import type { Caller } from '../shared/step.ts'

const LARGEST_DOCUMENT = 16 * 1024 * 1024
const S3_HOST = /^(?:(.+)\.)?s3(?:[.-](?:dualstack\.)?([a-z]{2}(?:-[a-z]+)+-\d)|-external-1)?\.amazonaws\.com(?:\.cn)?$/

function isEndpoint(caller: Caller, url: URL): boolean {
  const { AWS_ENDPOINT_URL_S3: s3, AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: forTemplates } = process.env
  return [caller.stack.binding.endpoint, s3, forTemplates].some(
    (known) => known && URL.parse(known)?.origin === url.origin,
  )
}

/** The URL only names an object. It is read through the SDK, so no host that a template names is ever contacted. */
export async function document(caller: Caller, location: string): Promise<string | undefined> {
  const url = URL.parse(location)
  const [isS3Host, hostBucket, region] = S3_HOST.exec(url?.hostname ?? '') ?? []
  if (!url || !(url.protocol === 's3:' || isS3Host || isEndpoint(caller, url)))
    throw new ResourceError('it is not an S3 URL')
  const isS3Scheme = url.protocol === 's3:'
  const path = (isS3Scheme ? location.slice(`s3://${url.host}`.length) : decodeURIComponent(url.pathname))
    .split('/')
    .slice(1)
  const Bucket = (isS3Scheme ? url.hostname : hostBucket) ?? path.shift()
  const Key = path.join('/')
  if (!Bucket || !Key) throw new ResourceError('it names no bucket and key')
  const VersionId = isS3Scheme ? undefined : (url.searchParams.get('versionId') ?? undefined)
  return readObject(inRegion(caller, region), { Bucket, Key, VersionId }, LARGEST_DOCUMENT)
}
