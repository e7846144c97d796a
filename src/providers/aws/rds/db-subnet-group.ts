import {
  CreateDBSubnetGroupCommand,
  DeleteDBSubnetGroupCommand,
  DescribeDBSubnetGroupsCommand,
  ListTagsForResourceCommand,
  ModifyDBSubnetGroupCommand,
} from '@aws-sdk/client-rds'
import { type Call, done, type Tags } from '../../../resource/handlers.ts'
import { pick, touches } from '../shared/changes.ts'
import { direct } from '../shared/handler.ts'
import { arnOf, nameFor } from '../shared/naming.ts'
import { observed } from '../shared/observe.ts'
import { createOnce, type Holder, ownName } from '../shared/ownership.ts'
import { initialTagList, type TagList, tagList, tagMap, visibleTags } from '../shared/tags.ts'
import { rds, retagRds } from './service.ts'

const SETTINGS = ['DBSubnetGroupDescription', 'SubnetIds'] as const

interface SubnetGroup {
  readonly DBSubnetGroupName?: string
  readonly DBSubnetGroupDescription: string
  readonly SubnetIds: string[]
  readonly Tags?: TagList
}

const groupArn = (call: Call<SubnetGroup>, name: string) => arnOf(call, 'rds', `subgrp:${name}`)

async function lookUp(call: Call<SubnetGroup>, DBSubnetGroupName: string) {
  return (await rds.find(call, new DescribeDBSubnetGroupsCommand({ DBSubnetGroupName })))?.DBSubnetGroups?.[0]
}

async function tagsOf(call: Call<SubnetGroup>, name: string): Promise<Tags> {
  return tagMap((await rds.get(call, new ListTagsForResourceCommand({ ResourceName: groupArn(call, name) }))).TagList)
}

function holder(call: Call<SubnetGroup>): Holder {
  const { name, fixed } = nameFor(call, call.props.DBSubnetGroupName?.toLowerCase(), {
    maxLength: 255,
    lowercase: true,
  })
  return { name, fixed, tags: async () => (await lookUp(call, name)) && tagsOf(call, name) }
}

export default direct<SubnetGroup>({
  properties: ['DBSubnetGroupName', ...SETTINGS, 'Tags'],

  async create(call) {
    const group = holder(call)
    const input = {
      ...pick(call.props, SETTINGS),
      DBSubnetGroupName: group.name,
      Tags: initialTagList(call, group.fixed),
    }
    await createOnce(call, group, () => rds.send(call, new CreateDBSubnetGroupCommand(input)))
    return done({ physicalId: group.name, attributes: { DBSubnetGroupArn: groupArn(call, group.name) } })
  },

  find: (call) => ownName(call, holder(call)),

  async read(call) {
    const group = await lookUp(call, call.physicalId)
    if (!group) return undefined
    const live = {
      DBSubnetGroupDescription: group.DBSubnetGroupDescription,
      SubnetIds: group.Subnets?.map(({ SubnetIdentifier }) => SubnetIdentifier),
      Tags: tagList(visibleTags(call, await tagsOf(call, call.physicalId))),
    }
    return { props: observed(call.props, live), attributes: { DBSubnetGroupArn: groupArn(call, call.physicalId) } }
  },

  async update(call) {
    const DBSubnetGroupName = call.physicalId
    if (touches(call, 'DBSubnetGroupName') && holder(call).name !== DBSubnetGroupName)
      return { kind: 'needs-replacement' }
    if (touches(call, ...SETTINGS))
      await rds.send(call, new ModifyDBSubnetGroupCommand({ DBSubnetGroupName, ...pick(call.props, SETTINGS) }))
    await retagRds(call, groupArn(call, DBSubnetGroupName))
    return done()
  },

  async delete(call) {
    await rds.remove(call, new DeleteDBSubnetGroupCommand({ DBSubnetGroupName: call.physicalId }))
    return done()
  },
})
