import { DescribeStacksCommand, GetTemplateCommand, ListStackResourcesCommand } from '@aws-sdk/client-cloudformation'
import { Refusal } from '../../../model/errors.ts'
import type { Tags } from '../../../model/state.ts'
import { MASK } from '../../../model/value.ts'
import { bind } from '../bind.ts'
import { persistently } from '../shared/step.ts'
import { cloudFormation } from './stacks.ts'

/** A stack that CloudFormation manages, as far as it tells. */
export interface ManagedStack {
  readonly id: string
  readonly name: string
  readonly status: string
  readonly template: string
  /** Without the NoEcho ones, which CloudFormation does not give back. */
  readonly parameters: Readonly<Record<string, string>>
  readonly tags: Tags
  readonly resources: readonly { readonly logicalId: string; readonly type: string; readonly physicalId: string }[]
}

/** Only reads. */
export async function readManagedStack(StackName: string): Promise<ManagedStack> {
  const caller = { stack: { binding: await bind({}), access: {} } }
  return persistently(`read the stack ${StackName} from CloudFormation`, async () => {
    const [stack] = (await cloudFormation.find(caller, new DescribeStacksCommand({ StackName })))?.Stacks ?? []
    if (!stack) throw new Refusal('not-found', `CloudFormation has no stack named ${StackName}.`)
    const [{ TemplateBody = '' }, resources] = await Promise.all([
      cloudFormation.get(caller, new GetTemplateCommand({ StackName, TemplateStage: 'Original' })),
      cloudFormation.list(
        caller,
        (NextToken) => new ListStackResourcesCommand({ StackName, NextToken }),
        (page) => [page.StackResourceSummaries, page.NextToken],
      ),
    ])
    const parameters = (stack.Parameters ?? []).filter(({ ParameterValue }) => ParameterValue !== MASK)
    return {
      id: stack.StackId ?? '',
      name: stack.StackName ?? StackName,
      status: stack.StackStatus ?? '',
      template: TemplateBody,
      parameters: Object.fromEntries(
        parameters.map(({ ParameterKey, ParameterValue }) => [ParameterKey, ParameterValue ?? '']),
      ),
      tags: Object.fromEntries((stack.Tags ?? []).map(({ Key, Value }) => [Key, Value ?? ''])),
      resources: resources.map((resource) => ({
        logicalId: resource.LogicalResourceId ?? '',
        type: resource.ResourceType ?? '',
        physicalId: resource.PhysicalResourceId ?? '',
      })),
    }
  })
}
