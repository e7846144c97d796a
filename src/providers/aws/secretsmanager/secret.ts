import {
  CreateSecretCommand,
  DeleteSecretCommand,
  DescribeSecretCommand,
  type DescribeSecretResponse,
  GetRandomPasswordCommand,
  type GetRandomPasswordRequest,
  PutSecretValueCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateSecretCommand,
  UpdateSecretVersionStageCommand,
} from '@aws-sdk/client-secrets-manager'
import { fingerprint, isMap, type Json } from '../../../model/value.ts'
import { type Call, done, ResourceError, type UpdateCall, type Wait, wait } from '../../../resource/handlers.ts'
import { changedValues, pick, touches } from '../shared/changes.ts'
import { parseDocument } from '../shared/documents.ts'
import { vanished, visible } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { recallText, remember } from '../shared/memory.ts'
import { nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, isOurs } from '../shared/ownership.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { secretsManager } from './service.ts'

interface Secret {
  readonly Name?: string
  readonly Description?: string
  readonly KmsKeyId?: string
  readonly SecretString?: string
  readonly GenerateSecretString?: GetRandomPasswordRequest & {
    readonly SecretStringTemplate?: string
    readonly GenerateStringKey?: string
  }
  readonly Tags?: TagList
}

const DEFAULTS = { Description: '', KmsKeyId: '' }

async function liveSecret(call: Call<Secret>, SecretId: string): Promise<DescribeSecretResponse | undefined> {
  const secret = await secretsManager.find(call, new DescribeSecretCommand({ SecretId }))
  return secret?.DeletedDate ? undefined : secret
}

function holder(call: Call<Secret>): Holder {
  const name = nameFor(call, call.props.Name, { maxLength: 128 })
  return { ...name, tags: () => liveSecret(call, name.name).then((secret) => secret && tagMap(secret.Tags)) }
}

async function valueOf(call: Call<Secret>): Promise<string | undefined> {
  if (!call.props.GenerateSecretString) return call.props.SecretString
  const { SecretStringTemplate, GenerateStringKey, ...recipe } = call.props.GenerateSecretString
  const template = parseDocument(SecretStringTemplate ?? '{}')
  if (!isMap(template)) throw new ResourceError('SecretStringTemplate must be a JSON object.')
  const { RandomPassword } = await secretsManager.get(call, new GetRandomPasswordCommand(recipe))
  return GenerateStringKey ? JSON.stringify({ ...template, [GenerateStringKey]: RandomPassword }) : RandomPassword
}

const recipeOf = ({ GenerateSecretString }: Secret) => fingerprint(GenerateSecretString as Json | undefined)

/** A generated value cannot be made again, so a rollback returns to the version that the update noted. */
async function changeValue(call: UpdateCall<Secret>): Promise<Wait | undefined> {
  const SecretId = call.physicalId
  const secret = await liveSecret(call, SecretId)
  if (!secret) throw vanished(SecretId)
  const versions = secret.VersionIdsToStages ?? {}
  if (Object.hasOwn(versions, call.token)) return undefined
  const current = Object.keys(versions).find((id) => versions[id]?.includes('AWSCURRENT'))
  if (!call.rollingBack && call.resume === undefined) {
    return wait(0, { resume: 'noted', memory: remember(call, { version: current, recipe: recipeOf(call.previous) }) })
  }
  const noted = recallText(call, 'version')
  if (
    call.rollingBack &&
    noted &&
    call.props.GenerateSecretString &&
    recallText(call, 'recipe') === recipeOf(call.props)
  ) {
    const move = { SecretId, VersionStage: 'AWSCURRENT', MoveToVersionId: noted, RemoveFromVersionId: current }
    if (noted !== current) await secretsManager.send(call, new UpdateSecretVersionStageCommand(move))
    return undefined
  }
  const SecretString = await valueOf(call)
  if (SecretString === undefined) return undefined
  await secretsManager.send(call, new PutSecretValueCommand({ SecretId, SecretString, ClientRequestToken: call.token }))
  return undefined
}

export default direct<Secret>({
  properties: ['Name', 'Description', 'KmsKeyId', 'SecretString', 'GenerateSecretString', 'Tags'],
  notes: [
    'A rollback brings back the earlier generated value.',
    'The value is never read, so it is not checked for drift. Removing it from the template leaves the last one in place.',
  ],

  async create(call) {
    const secret = holder(call)
    const found = call.repeated && (await isOurs(call, secret))
    const make = async () => {
      const input = { ...pick(call.props, ['Description', 'KmsKeyId']), SecretString: await valueOf(call) }
      const Tags = initialTagList(call, secret.fixed)
      return secretsManager.send(
        call,
        new CreateSecretCommand({ ...input, Name: secret.name, Tags, ClientRequestToken: call.token }),
      )
    }
    const made = found ? undefined : await createOnce(call, secret, make, /^ResourceExistsException:/)
    const Id = visible((made ?? (await liveSecret(call, secret.name)))?.ARN, secret.name)
    return done({ physicalId: Id, attributes: { Id } })
  },

  async find(call) {
    const secret = holder(call)
    return (await isOurs(call, secret)) ? (await liveSecret(call, secret.name))?.ARN : undefined
  },

  async read(call) {
    const secret = await liveSecret(call, call.physicalId)
    if (!secret) return undefined
    const live = {
      ...pick(secret, ['Description', 'KmsKeyId']),
      Name: call.props.Name && secret.Name,
      Tags: tagList(visibleTags(call, secret.Tags)),
    }
    return {
      props: observed(call.props, live, { KmsKeyId: 'alias/aws/secretsmanager' }),
      attributes: { Id: secret.ARN },
    }
  },

  async update(call) {
    const SecretId = call.physicalId
    const waiting = touches(call, 'SecretString', 'GenerateSecretString') && (await changeValue(call))
    if (waiting) return waiting
    const settings = changedValues(call, DEFAULTS)
    if (settings) await secretsManager.send(call, new UpdateSecretCommand({ SecretId, ...settings }))
    await retag(
      call,
      (tags) => secretsManager.send(call, new TagResourceCommand({ SecretId, Tags: tagList(tags) })),
      (TagKeys) => secretsManager.send(call, new UntagResourceCommand({ SecretId, TagKeys })),
    )
    return done()
  },

  async delete(call) {
    await secretsManager.remove(
      call,
      new DeleteSecretCommand({ SecretId: call.physicalId, ForceDeleteWithoutRecovery: true }),
    )
    return done()
  },
})
