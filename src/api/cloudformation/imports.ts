import type { CreateChangeSetInput } from '@aws-sdk/client-cloudformation'
import { awsSchema } from '../../catalog/index.ts'
import type { Proposal } from '../../facade/propose.ts'
import { own } from '../../model/value.ts'
import { invalid } from './errors.ts'
import type { Input } from './query.ts'

export interface ImportEntry {
  readonly logicalId: string
  readonly type: string
  readonly physicalId: string
}

export function importsOf(input: Input<CreateChangeSetInput>): ImportEntry[] {
  const entries =
    input.structures('ResourcesToImport', ['ResourceType', 'LogicalResourceId', 'ResourceIdentifier']) ?? []
  return entries.map((entry) => {
    const [logicalId, type, identifier = {}] = [
      entry.required('LogicalResourceId'),
      entry.required('ResourceType'),
      entry.map('ResourceIdentifier'),
    ]
    const { primaryIdentifier = Object.keys(identifier), refIdentifier = primaryIdentifier } = awsSchema(type) ?? {}
    const has = (keys: readonly string[]) => keys.length > 0 && keys.every((key) => own(identifier, key))
    if (!has(primaryIdentifier))
      throw invalid(`Invalid resource identifier for resource type ${type}. Expected [${primaryIdentifier.join(', ')}]`)
    return {
      logicalId,
      type,
      physicalId: (has(refIdentifier) ? refIdentifier : primaryIdentifier).map((key) => identifier[key]).join('|'),
    }
  })
}

export function checkImports(entries: readonly ImportEntry[], { detail }: Proposal): void {
  const retyped = entries.find(({ logicalId, type }) => detail.resources.get(logicalId)?.facts.type !== type)
  if (retyped) throw invalid(`Resource type ${retyped.type} of ${retyped.logicalId} does not match the template`)
  const bare = entries
    .filter(({ logicalId }) => !detail.resources.get(logicalId)?.desired.deletionPolicy)
    .map(({ logicalId }) => logicalId)
  if (bare.length > 0)
    throw invalid(
      `The following resources to import [${bare.join(', ')}] must have DeletionPolicy attribute specified in the template.`,
    )
}
