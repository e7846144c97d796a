import { AddTagsToResourceCommand, RDSClient, RemoveTagsFromResourceCommand } from '@aws-sdk/client-rds'
import type { UpdateCall } from '../../../resource/handlers.ts'
import { Service } from '../shared/service.ts'
import { retag, tagList } from '../shared/tags.ts'

export const rds = new Service('RDS', (config) => new RDSClient(config), {
  missing: /^DB(Instance|SubnetGroup|Snapshot)NotFound(Fault)?:/,
  // A name that was seen to be free is taken when the listing lags behind an earlier try.
  passing:
    /^(InvalidDB(Instance|Cluster|SubnetGroup)State|DB(Instance|Snapshot|SubnetGroup)AlreadyExists)(Fault)?:|IAM role ARN value is invalid/,
})

export function retagRds(call: UpdateCall<unknown>, ResourceName: string): Promise<void> {
  return retag(
    call,
    (tags) => rds.send(call, new AddTagsToResourceCommand({ ResourceName, Tags: tagList(tags) })),
    (TagKeys) => rds.send(call, new RemoveTagsFromResourceCommand({ ResourceName, TagKeys })),
  )
}
