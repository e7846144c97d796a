import {
  DeleteBucketCommand,
  DeleteBucketTaggingCommand,
  GetBucketTaggingCommand,
  ListObjectVersionsCommand,
  PutBucketTaggingCommand,
} from '@aws-sdk/client-s3'
import { type Call, done, type Tags } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { alreadyExists, ignoring, isFault, retrying } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { removed, retryingEarly } from '../shared/lag.ts'
import { nameFor, urlSuffix } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { claim, hasClaimed } from '../shared/ownership.ts'
import {
  initialTags,
  OWNER_TAG,
  type TagList,
  tagChange,
  tagList,
  tagMap,
  visibleTags,
  withChange,
} from '../shared/tags.ts'
import { type BucketSettings, grantsNothing, SETTING_DEFAULTS, SETTINGS } from './bucket-settings.ts'
import { createBucket } from './create-bucket.ts'
import { NO_BUCKET, s3 } from './service.ts'

interface Bucket extends BucketSettings {
  readonly BucketName?: string
  readonly Tags?: TagList
}
type BucketCall = Call<Bucket>

/** The older regions write a dash where the others write a dot. */
const DASHED_WEBSITES = /^(us-east-1|us-west-[12]|ap-southeast-[12]|ap-northeast-1|eu-west-1|sa-east-1|us-gov-west-1)$/

/** Ownership, the public access block and the ACL each depend on what was put just before. */
const ACCESS_LAG = /^(AccessControlListNotSupported|InvalidBucketAclWithObjectOwnership):|BlockPublicAcls/

const nameOf = (call: BucketCall) => nameFor(call, call.props.BucketName, { maxLength: 63, lowercase: true })

function attributesOf(call: BucketCall, name: string) {
  const { partition, region } = call.stack.binding
  const suffix = urlSuffix(call)
  return {
    Arn: `arn:${partition}:s3:::${name}`,
    DomainName: `${name}.s3.${suffix}`,
    DualStackDomainName: `${name}.s3.dualstack.${region}.${suffix}`,
    RegionalDomainName: `${name}.s3.${region}.${suffix}`,
    WebsiteURL: `http://${name}.s3-website${DASHED_WEBSITES.test(region) ? '-' : '.'}${region}.${suffix}`,
  }
}

/** `undefined` when there is no such bucket. */
async function tagsOf(call: BucketCall, Bucket: string): Promise<Tags | undefined> {
  try {
    return tagMap((await s3.get(call, new GetBucketTaggingCommand({ Bucket }))).TagSet)
  } catch (error) {
    return isFault(error, /^NoSuchTagSet/) ? {} : ignoring(NO_BUCKET)(error)
  }
}

function putTags(call: BucketCall, Bucket: string, tags: Tags): Promise<unknown> {
  const TagSet = tagList(tags)
  return TagSet.length > 0
    ? s3.send(call, new PutBucketTaggingCommand({ Bucket, Tagging: { TagSet } }))
    : s3.send(call, new DeleteBucketTaggingCommand({ Bucket }))
}

/** A bucket is tagged by a second call. Between the two, ours is one that appeared since the claim and holds nothing. */
async function whoHolds(call: BucketCall): Promise<'nobody' | 'us' | 'another'> {
  const { name: Bucket, fixed } = nameOf(call)
  const tags = await tagsOf(call, Bucket)
  if (!tags) return 'nobody'
  if (!fixed || tags[OWNER_TAG] === call.instanceId) return 'us'
  if (!hasClaimed(call) || Object.keys(tags).length > 0) return 'another'
  const { Versions = [] } = await s3.get(call, new ListObjectVersionsCommand({ Bucket, MaxKeys: 1 }))
  return Versions.length === 0 ? 'us' : 'another'
}

async function apply<K extends keyof BucketSettings>(call: BucketCall, Bucket: string, key: K): Promise<void> {
  const setting = SETTINGS[key]
  if (call.props[key] === undefined && setting.wasSet && !(await setting.wasSet(call, Bucket))) return
  const sending = s3.send(call, setting.put(Bucket, call.props[key] ?? undefined))
  // A bucket whose ACLs are off is private already.
  const isPrivate = key === 'AccessControl' && grantsNothing(call.props.AccessControl)
  await sending.catch(isPrivate ? ignoring(/^AccessControlListNotSupported:/) : retryingEarly(call, ACCESS_LAG))
}

function readSetting<K extends keyof BucketSettings>(call: BucketCall, Bucket: string, key: K) {
  return SETTINGS[key].get?.(call, Bucket, call.props[key] ?? undefined)
}

export default direct<Bucket>({
  properties: [...keysOf(SETTINGS), 'BucketName', 'Tags'],
  notes: ['AccessControl is not checked for drift.'],

  async create(call) {
    const { name, fixed } = nameOf(call)
    // In us-east-1, creating a bucket that the account has succeeds, and resets its ACL.
    const lookUp = () =>
      tagsOf(call, name).catch((error: unknown) => {
        throw isFault(error, /^(AccessDenied|AllAccessDisabled|PermanentRedirect):/) ? alreadyExists(name) : error
      })
    const claimed = fixed && (await claim(call, name, lookUp))
    if (claimed) return claimed
    const holder = call.repeated ? await whoHolds(call) : 'nobody'
    if (holder === 'another') throw alreadyExists(name)
    if (holder === 'nobody' && !(await createBucket(call, name)) && !call.repeated) throw alreadyExists(name)
    const tags = initialTags(call, fixed)
    // S3 refuses two changes to one bucket at once, and may not know a new bucket at first.
    if (tags) await putTags(call, name, tags).catch(retrying(NO_BUCKET))
    const isNeeded = (key: keyof BucketSettings) =>
      key === 'AccessControl' ? !grantsNothing(call.props.AccessControl) : call.props[key] !== undefined
    for (const key of keysOf(SETTINGS).filter(isNeeded)) await apply(call, name, key).catch(retrying(NO_BUCKET))
    return done({ physicalId: name, attributes: attributesOf(call, name) })
  },

  async find(call) {
    return (await whoHolds(call).catch(ignoring(/^AccessDenied:/))) === 'us' ? nameOf(call).name : undefined
  },

  async read(call) {
    const name = call.physicalId
    const tags = await tagsOf(call, name)
    if (!tags) return undefined
    const readable = keysOf(SETTINGS).filter((key) => 'get' in SETTINGS[key])
    const settings = await Promise.all(readable.map(async (key) => [key, await readSetting(call, name, key)] as const))
    const live = {
      ...Object.fromEntries(settings),
      BucketName: call.props.BucketName && name,
      Tags: tagList(visibleTags(call, tags)),
    }
    return { props: observed(call.props, live, SETTING_DEFAULTS), attributes: attributesOf(call, name) }
  },

  async update(call) {
    const name = call.physicalId
    const changed = keysOf(SETTINGS).filter((key) => touches(call, key))
    // ACLs can be switched off only once the bucket's own grants nothing.
    const order = grantsNothing(call.props.AccessControl)
      ? changed.toSorted((a, b) => Number(b === 'AccessControl') - Number(a === 'AccessControl'))
      : changed
    for (const key of order) await apply(call, name, key)
    const change = tagChange(call)
    if (change) await putTags(call, name, withChange((await tagsOf(call, name)) ?? {}, change))
    return done()
  },

  async delete(call) {
    return removed(call, await s3.remove(call, new DeleteBucketCommand({ Bucket: call.physicalId })))
  },
})
