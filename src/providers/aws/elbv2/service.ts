import {
  AddTagsCommand,
  DescribeTagsCommand,
  ElasticLoadBalancingV2Client,
  RemoveTagsCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2'
import type { Call, Tags, UpdateCall } from '../../../resource/handlers.ts'
import { alreadyExists, present } from '../shared/errors.ts'
import { recallText } from '../shared/memory.ts'
import type { Name } from '../shared/naming.ts'
import { Service } from '../shared/service.ts'
import { OWNER_TAG, retag, tagList, tagMap, visibleTags } from '../shared/tags.ts'

export const elb = new Service('ELASTIC_LOAD_BALANCING_V2', (config) => new ElasticLoadBalancingV2Client(config), {
  missing: /^(LoadBalancer|TargetGroup|Listener)NotFound(Exception)?:/,
  // What EC2 has just made, attached or started is unknown here for a while.
  passing: /^(\w+NotFound|ResourceInUse|InvalidSecurityGroup|InvalidTarget)(Exception)?:|has no internet gateway/,
})

async function tagsOf(call: Call<unknown>, arn: string): Promise<Tags> {
  return tagMap((await elb.get(call, new DescribeTagsCommand({ ResourceArns: [arn] }))).TagDescriptions?.[0]?.Tags)
}

export const liveTags = async (call: Call<unknown>, arn: string) => tagList(visibleTags(call, await tagsOf(call, arn)))

export function retagElb(call: UpdateCall<unknown>): Promise<void> {
  const ResourceArns = [call.physicalId]
  return retag(
    call,
    (tags) => elb.send(call, new AddTagsCommand({ ResourceArns, Tags: tagList(tags) })),
    (TagKeys) => elb.send(call, new RemoveTagsCommand({ ResourceArns, TagKeys })),
  )
}

/** A name, and the ARN of whatever holds it. */
export interface Place extends Name {
  arn(): Promise<string | undefined>
}

const owns = async (call: Call<unknown>, { fixed }: Place, arn: string) =>
  !fixed || (await tagsOf(call, arn))[OWNER_TAG] === call.instanceId

export async function ownArn(call: Call<unknown>, place: Place): Promise<string | undefined> {
  const arn = await place.arn()
  return arn && (await owns(call, place, arn)) ? arn : undefined
}

/** These creates succeed on an equal resource that exists already, so a fixed name is looked up first. */
export async function createAt(
  call: Call<unknown>,
  place: Place,
  make: () => Promise<string | undefined>,
): Promise<string> {
  const known = recallText(call, 'arn')
  const held = !known && (place.fixed || call.repeated) ? await place.arn() : undefined
  if (held && !(await owns(call, place, held))) throw alreadyExists(place.name)
  return known ?? held ?? present(await make(), 'an ARN')
}
