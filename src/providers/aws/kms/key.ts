import {
  CreateKeyCommand,
  type CreateKeyRequest,
  DescribeKeyCommand,
  DisableKeyCommand,
  DisableKeyRotationCommand,
  EnableKeyCommand,
  EnableKeyRotationCommand,
  GetKeyPolicyCommand,
  GetKeyRotationStatusCommand,
  type KeyMetadata,
  ListKeysCommand,
  ListResourceTagsCommand,
  PutKeyPolicyCommand,
  ScheduleKeyDeletionCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateKeyDescriptionCommand,
} from '@aws-sdk/client-kms'
import type { Json } from '../../../model/value.ts'
import { type Call, done, ResourceError, type Tags, wait } from '../../../resource/handlers.ts'
import { pick, refuseChanges, touches } from '../shared/changes.ts'
import { documentText, parseDocument } from '../shared/documents.ts'
import { ignoring, isFault, present, retrying } from '../shared/errors.ts'
import { direct, keysOf } from '../shared/handler.ts'
import { removed } from '../shared/lag.ts'
import { recallText, remember } from '../shared/memory.ts'
import { arnOf } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { initialTags, OWNER_TAG, retag, type TagList, tagList, visibleTags } from '../shared/tags.ts'
import { kms, NOT_FOUND } from './service.ts'

const FIXED = {
  KeySpec: 'SYMMETRIC_DEFAULT',
  KeyUsage: 'ENCRYPT_DECRYPT',
  MultiRegion: false,
  Origin: 'AWS_KMS',
} as const
const SENT_AS_IS = [...keysOf(FIXED), 'Description', 'BypassPolicyLockoutSafetyCheck'] as const
const DELETING = new Set(['PendingDeletion', 'PendingReplicaDeletion'])
const LISTING_LAG_MS = 3000

interface Key extends Pick<CreateKeyRequest, (typeof SENT_AS_IS)[number]> {
  readonly KeyPolicy?: Json
  readonly Enabled?: boolean
  readonly EnableKeyRotation?: boolean
  readonly RotationPeriodInDays?: number
  readonly PendingWindowInDays?: number
  readonly Tags?: TagList
}
type KeyCall = Call<Key>

const keyTags = (tags: Tags = {}) => Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }))
const attributesOf = (call: KeyCall, KeyId: string) => ({ KeyId, Arn: arnOf(call, 'kms', `key/${KeyId}`) })

function defaultPolicy(call: KeyCall): Json {
  const Principal = { AWS: arnOf(call, 'iam', 'root') }
  const statement = { Sid: 'Enable IAM User Permissions', Effect: 'Allow', Principal, Action: 'kms:*', Resource: '*' }
  return { Version: '2012-10-17', Id: 'key-default-1', Statement: [statement] }
}

async function tagsOf(call: KeyCall, KeyId: string): Promise<Tags> {
  const tags = await kms.list(
    call,
    (Marker) => new ListResourceTagsCommand({ KeyId, Marker }),
    (page) => [page.Tags, page.NextMarker],
  )
  return Object.fromEntries(tags.map(({ TagKey = '', TagValue = '' }) => [TagKey, TagValue]))
}

async function liveKey(call: KeyCall, KeyId: string): Promise<KeyMetadata | undefined> {
  const key = (await kms.find(call, new DescribeKeyCommand({ KeyId })))?.KeyMetadata
  return DELETING.has(key?.KeyState ?? '') ? undefined : key
}

/** A key has no name and CreateKey no token, so the one way back to a lost key is through every key's tags. */
async function findByTag(call: KeyCall): Promise<string | undefined> {
  const keys = await kms.list(
    call,
    (Marker) => new ListKeysCommand({ Marker, Limit: 1000 }),
    (page) => [page.Keys, page.NextMarker],
  )
  const tags = await Promise.all(keys.map(({ KeyId = '' }) => tagsOf(call, KeyId).catch(ignoring(/^AccessDenied/))))
  return keys.find((_, n) => tags[n]?.[OWNER_TAG] === call.instanceId)?.KeyId
}

function setRotation(call: KeyCall, KeyId: string): Promise<unknown> {
  const { EnableKeyRotation, RotationPeriodInDays = 365 } = call.props
  return EnableKeyRotation
    ? kms.send(call, new EnableKeyRotationCommand({ KeyId, RotationPeriodInDays }))
    : kms.send(call, new DisableKeyRotationCommand({ KeyId }))
}

async function createKey(call: KeyCall): Promise<string> {
  const Policy = documentText(call.props.KeyPolicy)
  const input = { ...pick(call.props, SENT_AS_IS), Policy, Tags: keyTags(initialTags(call, true)) }
  return present((await kms.send(call, new CreateKeyCommand(input))).KeyMetadata?.KeyId, 'a key id')
}

export default direct<Key>({
  properties: [
    ...SENT_AS_IS,
    'KeyPolicy',
    'Enabled',
    'EnableKeyRotation',
    'RotationPeriodInDays',
    'PendingWindowInDays',
    'Tags',
  ],

  async create(call) {
    const KeyId = recallText(call, 'id')
    if (!KeyId) {
      const mayExist = call.repeated || call.resume === 'look again'
      const found = mayExist ? await findByTag(call) : undefined
      if (!found && call.repeated) return wait(LISTING_LAG_MS, { resume: 'look again' })
      const id = found ?? (await createKey(call))
      return wait(0, { physicalId: id, memory: remember(call, { id }) })
    }
    // Rotation cannot be set on a disabled key, as this one is if the step is being repeated.
    if (call.props.EnableKeyRotation) {
      await setRotation(call, KeyId)
        .catch(ignoring(/^DisabledException:/))
        .catch(retrying(NOT_FOUND))
    }
    if (call.props.Enabled === false) await kms.send(call, new DisableKeyCommand({ KeyId })).catch(retrying(NOT_FOUND))
    return done({ physicalId: KeyId, attributes: attributesOf(call, KeyId) })
  },

  find: findByTag,

  async read(call) {
    const KeyId = call.physicalId
    const key = await liveKey(call, KeyId)
    if (!key) return undefined
    const [{ Policy }, rotation, tags] = await Promise.all([
      kms.get(call, new GetKeyPolicyCommand({ KeyId, PolicyName: 'default' })),
      kms.get(call, new GetKeyRotationStatusCommand({ KeyId })).catch(ignoring(/^UnsupportedOperationException:/)),
      tagsOf(call, KeyId),
    ])
    const live = {
      ...pick(key, [...keysOf(FIXED), 'Description']),
      // A key that waits for its material is not enabled, whatever the template says.
      ...(key.KeyState !== 'PendingImport' && { Enabled: key.Enabled }),
      ...(key.Enabled && { EnableKeyRotation: rotation?.KeyRotationEnabled }),
      KeyPolicy: parseDocument(Policy),
      Tags: tagList(visibleTags(call, tags)),
    }
    const defaults = { ...FIXED, Enabled: true, EnableKeyRotation: false, KeyPolicy: defaultPolicy(call) }
    return { props: observed(call.props, live, defaults), attributes: attributesOf(call, KeyId) }
  },

  async update(call) {
    refuseChanges(call, FIXED)
    const { props, physicalId: KeyId } = call
    const enabled = props.Enabled ?? true
    const rotates =
      touches(call, 'EnableKeyRotation') || (touches(call, 'RotationPeriodInDays') && props.EnableKeyRotation)
    if (rotates && !enabled && !touches(call, 'Enabled')) {
      throw new ResourceError('The rotation of a key cannot be changed while Enabled stays false.')
    }
    if (touches(call, 'Enabled') && enabled) await kms.send(call, new EnableKeyCommand({ KeyId }))
    if (touches(call, 'Description')) {
      await kms.send(call, new UpdateKeyDescriptionCommand({ KeyId, Description: props.Description ?? '' }))
    }
    if (touches(call, 'KeyPolicy')) {
      const Policy = documentText(props.KeyPolicy ?? defaultPolicy(call))
      const input = { ...pick(props, ['BypassPolicyLockoutSafetyCheck']), KeyId, PolicyName: 'default', Policy }
      await kms.send(call, new PutKeyPolicyCommand(input))
    }
    await retag(
      call,
      (tags) => kms.send(call, new TagResourceCommand({ KeyId, Tags: keyTags(tags) })),
      (TagKeys) => kms.send(call, new UntagResourceCommand({ KeyId, TagKeys })),
    )
    if (rotates && call.resume === undefined) {
      // A key that was just enabled may count as disabled for a while.
      await setRotation(call, KeyId).catch(retrying(/^DisabledException:/))
      // Once the key is disabled, the call above could not be repeated.
      if (!enabled) return wait(0, { resume: 'rotation set' })
    }
    if (touches(call, 'Enabled') && !enabled) await kms.send(call, new DisableKeyCommand({ KeyId }))
    return done()
  },

  async delete(call) {
    const input = { KeyId: call.physicalId, PendingWindowInDays: call.props.PendingWindowInDays }
    try {
      return removed(call, await kms.remove(call, new ScheduleKeyDeletionCommand(input)))
    } catch (error) {
      if (isFault(error, /^KMSInvalidStateException:.*pending (replica )?deletion/i)) return done()
      throw error
    }
  },
})
