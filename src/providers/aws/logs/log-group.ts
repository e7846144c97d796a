import {
  AssociateKmsKeyCommand,
  CreateLogGroupCommand,
  DeleteLogGroupCommand,
  DeleteRetentionPolicyCommand,
  DescribeLogGroupsCommand,
  DisassociateKmsKeyCommand,
  ListTagsForResourceCommand,
  type LogGroupClass,
  PutRetentionPolicyCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-cloudwatch-logs'
import { type Call, done, type Tags } from '../../../resource/handlers.ts'
import { refuseChanges, touches } from '../shared/changes.ts'
import { retrying } from '../shared/errors.ts'
import { direct } from '../shared/handler.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTags, retag, type TagList, tagList, visibleTags } from '../shared/tags.ts'
import { logs, NOT_FOUND } from './service.ts'

interface LogGroup {
  readonly LogGroupName?: string
  readonly LogGroupClass?: LogGroupClass
  readonly KmsKeyId?: string
  readonly RetentionInDays?: number
  readonly Tags?: TagList
}

const DEFAULTS = { LogGroupClass: 'STANDARD' } as const

const groupArn = (call: Call<LogGroup>, name: string) => arnOf(call, 'logs', `log-group:${name}`)

async function tagsOf(call: Call<LogGroup>, name: string): Promise<Tags | undefined> {
  const found = await logs.find(call, new ListTagsForResourceCommand({ resourceArn: groupArn(call, name) }))
  return found && (found.tags ?? {})
}

function holder(call: Call<LogGroup>): Holder {
  const name = nameFor(call, call.props.LogGroupName, { maxLength: 512 })
  return { ...name, tags: () => tagsOf(call, name.name) }
}

function setRetention(call: Call<LogGroup>, logGroupName: string): Promise<unknown> {
  const retentionInDays = call.props.RetentionInDays
  return retentionInDays === undefined
    ? logs.send(call, new DeleteRetentionPolicyCommand({ logGroupName }))
    : logs.send(call, new PutRetentionPolicyCommand({ logGroupName, retentionInDays }))
}

export default direct<LogGroup>({
  properties: ['LogGroupName', 'LogGroupClass', 'KmsKeyId', 'RetentionInDays', 'Tags'],

  async create(call) {
    const group = holder(call)
    const command = new CreateLogGroupCommand({
      logGroupName: group.name,
      logGroupClass: call.props.LogGroupClass,
      kmsKeyId: call.props.KmsKeyId,
      tags: initialTags(call, group.fixed),
    })
    await createOnce(call, group, () => logs.send(call, command), /^ResourceAlreadyExistsException:/)
    if (call.props.RetentionInDays !== undefined) await setRetention(call, group.name).catch(retrying(NOT_FOUND))
    return done({ physicalId: group.name, attributes: { Arn: `${groupArn(call, group.name)}:*` } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const name = call.physicalId
    // Groups come in the order of their names, so the prefix itself is on the first page that has any.
    const [groups, tags] = await Promise.all([
      logs.list(
        call,
        (nextToken) => new DescribeLogGroupsCommand({ logGroupNamePrefix: name, nextToken }),
        (page) => [page.logGroups, page.logGroups?.length ? undefined : page.nextToken],
      ),
      tagsOf(call, name),
    ])
    const group = groups.find(({ logGroupName }) => logGroupName === name)
    if (!group) return undefined
    const live = {
      LogGroupName: call.props.LogGroupName && name,
      LogGroupClass: group.logGroupClass,
      KmsKeyId: group.kmsKeyId,
      RetentionInDays: group.retentionInDays,
      Tags: tagList(visibleTags(call, tags)),
    }
    return { props: observed(call.props, live, DEFAULTS), attributes: { Arn: `${groupArn(call, name)}:*` } }
  },

  async update(call) {
    refuseChanges(call, DEFAULTS)
    const [logGroupName, resourceArn] = [call.physicalId, groupArn(call, call.physicalId)]
    if (touches(call, 'RetentionInDays')) await setRetention(call, logGroupName)
    if (touches(call, 'KmsKeyId')) {
      const kmsKeyId = call.props.KmsKeyId
      if (kmsKeyId) await logs.send(call, new AssociateKmsKeyCommand({ logGroupName, kmsKeyId }))
      else await logs.send(call, new DisassociateKmsKeyCommand({ logGroupName }))
    }
    await retag(
      call,
      (tags) => logs.send(call, new TagResourceCommand({ resourceArn, tags })),
      (tagKeys) => logs.send(call, new UntagResourceCommand({ resourceArn, tagKeys })),
    )
    return done()
  },

  async delete(call) {
    await logs.remove(call, new DeleteLogGroupCommand({ logGroupName: call.physicalId }))
    return done()
  },
})
