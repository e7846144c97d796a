import {
  CreateRepositoryCommand,
  DeleteLifecyclePolicyCommand,
  DeleteRepositoryCommand,
  DeleteRepositoryPolicyCommand,
  DescribeRepositoriesCommand,
  type EncryptionType,
  GetLifecyclePolicyCommand,
  GetRepositoryPolicyCommand,
  type ImageTagMutability,
  ListTagsForResourceCommand,
  PutImageScanningConfigurationCommand,
  PutImageTagMutabilityCommand,
  PutLifecyclePolicyCommand,
  SetRepositoryPolicyCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-ecr'
import type { Json } from '../../../model/value.ts'
import { type Call, done, type Tags } from '../../../resource/handlers.ts'
import { touches } from '../shared/changes.ts'
import { documentText, parseDocument } from '../shared/documents.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { arnOf, nameFor, urlSuffix } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, retag, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { ecr, NOT_FOUND } from './service.ts'

interface Repository {
  readonly RepositoryName?: string
  readonly EmptyOnDelete?: boolean
  readonly EncryptionConfiguration?: { readonly EncryptionType: EncryptionType; readonly KmsKey?: string }
  readonly ImageScanningConfiguration?: { readonly ScanOnPush?: boolean }
  readonly ImageTagMutability?: ImageTagMutability
  readonly LifecyclePolicy?: { readonly LifecyclePolicyText?: string; readonly RegistryId?: string }
  readonly RepositoryPolicyText?: Json
  readonly Tags?: TagList
}
type RepositoryCall = Call<Repository>

const DEFAULTS = {
  EncryptionConfiguration: { EncryptionType: 'AES256' },
  ImageScanningConfiguration: { ScanOnPush: false },
  ImageTagMutability: 'MUTABLE',
} as const

const scanning = (props: Repository) => ({ scanOnPush: props.ImageScanningConfiguration?.ScanOnPush ?? false })

function attributesOf(call: RepositoryCall, name: string) {
  const { account, region } = call.stack.binding
  return {
    Arn: arnOf(call, 'ecr', `repository/${name}`),
    RepositoryUri: `${account}.dkr.ecr.${region}.${urlSuffix(call)}/${name}`,
  }
}

async function tagsOf(call: RepositoryCall, name: string): Promise<Tags | undefined> {
  const found = await ecr.find(call, new ListTagsForResourceCommand({ resourceArn: attributesOf(call, name).Arn }))
  return found && tagMap(found.tags)
}

function holder(call: RepositoryCall): Holder {
  const name = nameFor(call, call.props.RepositoryName, { maxLength: 256, lowercase: true })
  return { ...name, tags: () => tagsOf(call, name.name) }
}

function setLifecycle(call: RepositoryCall, repositoryName: string): Promise<unknown> {
  const { LifecyclePolicyText: lifecyclePolicyText, RegistryId: registryId } = call.props.LifecyclePolicy ?? {}
  return lifecyclePolicyText
    ? ecr.send(call, new PutLifecyclePolicyCommand({ repositoryName, registryId, lifecyclePolicyText }))
    : ecr.remove(call, new DeleteLifecyclePolicyCommand({ repositoryName }))
}

function setPolicy(call: RepositoryCall, repositoryName: string): Promise<unknown> {
  const policyText = documentText(call.props.RepositoryPolicyText)
  return policyText
    ? ecr.send(call, new SetRepositoryPolicyCommand({ repositoryName, policyText }))
    : ecr.remove(call, new DeleteRepositoryPolicyCommand({ repositoryName }))
}

export default direct<Repository>({
  properties: [
    'RepositoryName',
    'EmptyOnDelete',
    'EncryptionConfiguration',
    'ImageScanningConfiguration',
    'ImageTagMutability',
    'LifecyclePolicy',
    'RepositoryPolicyText',
    'Tags',
  ],

  async create(call) {
    const { props } = call
    const repository = holder(call)
    const encryption = props.EncryptionConfiguration
    const command = new CreateRepositoryCommand({
      repositoryName: repository.name,
      encryptionConfiguration: encryption && { encryptionType: encryption.EncryptionType, kmsKey: encryption.KmsKey },
      imageScanningConfiguration: scanning(props),
      imageTagMutability: props.ImageTagMutability,
      tags: initialTagList(call, repository.fixed),
    })
    await createOnce(call, repository, () => ecr.send(call, command), /^RepositoryAlreadyExistsException:/)
    if (props.LifecyclePolicy) await setLifecycle(call, repository.name).catch(retrying(NOT_FOUND))
    if (props.RepositoryPolicyText) await setPolicy(call, repository.name).catch(retrying(NOT_FOUND))
    return done({ physicalId: repository.name, attributes: attributesOf(call, repository.name) })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const { props, physicalId: repositoryName } = call
    const [found, lifecycle, policy, tags] = await Promise.all([
      ecr.find(call, new DescribeRepositoriesCommand({ repositoryNames: [repositoryName] })),
      ecr.find(call, new GetLifecyclePolicyCommand({ repositoryName })),
      ecr.find(call, new GetRepositoryPolicyCommand({ repositoryName })),
      tagsOf(call, repositoryName),
    ])
    const repository = found?.repositories?.[0]
    if (!repository) return undefined
    const lifecycleText = lifecycle?.lifecyclePolicyText
    const live = {
      RepositoryName: props.RepositoryName && repositoryName,
      // ECR reports the key by its ARN, however it was named, and it cannot change.
      EncryptionConfiguration: {
        EncryptionType: repository.encryptionConfiguration?.encryptionType,
        KmsKey: props.EncryptionConfiguration?.KmsKey,
      },
      ImageScanningConfiguration: { ScanOnPush: repository.imageScanningConfiguration?.scanOnPush },
      ImageTagMutability: repository.imageTagMutability,
      LifecyclePolicy: {
        LifecyclePolicyText: props.LifecyclePolicy ? parseDocument(lifecycleText) : lifecycleText,
        RegistryId: props.LifecyclePolicy?.RegistryId && lifecycle?.registryId,
      },
      RepositoryPolicyText: parseDocument(policy?.policyText),
      Tags: tagList(visibleTags(call, tags)),
    }
    return { props: observed(props, live, DEFAULTS), attributes: attributesOf(call, repositoryName) }
  },

  async update(call) {
    const { props, physicalId: repositoryName } = call
    const resourceArn = attributesOf(call, repositoryName).Arn
    if (touches(call, 'ImageTagMutability')) {
      const imageTagMutability = props.ImageTagMutability ?? DEFAULTS.ImageTagMutability
      await ecr.send(call, new PutImageTagMutabilityCommand({ repositoryName, imageTagMutability }))
    }
    if (touches(call, 'ImageScanningConfiguration')) {
      const input = { repositoryName, imageScanningConfiguration: scanning(props) }
      await ecr.send(call, new PutImageScanningConfigurationCommand(input))
    }
    if (touches(call, 'LifecyclePolicy')) await setLifecycle(call, repositoryName)
    if (touches(call, 'RepositoryPolicyText')) await setPolicy(call, repositoryName)
    await retag(
      call,
      (tags) => ecr.send(call, new TagResourceCommand({ resourceArn, tags: tagList(tags) })),
      (tagKeys) => ecr.send(call, new UntagResourceCommand({ resourceArn, tagKeys })),
    )
    return done()
  },

  async delete(call) {
    await ecr.remove(
      call,
      new DeleteRepositoryCommand({ repositoryName: call.physicalId, force: call.props.EmptyOnDelete }),
    )
    return done()
  },
})
