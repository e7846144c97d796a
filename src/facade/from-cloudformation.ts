import { InputError, Refusal } from '../model/errors.ts'
import { type ManagedStack, readManagedStack } from '../providers/aws/lookups/managed-stack.ts'
import { readTemplate } from '../template/read.ts'
import type { OfflineRequest } from './offline.ts'
import type { StackRequest } from './propose.ts'

async function settledStack(name: string): Promise<ManagedStack & { readonly source: { file: string; text: string } }> {
  const stack = await readManagedStack(name)
  if (!/^(CREATE|UPDATE|UPDATE_ROLLBACK|IMPORT|IMPORT_ROLLBACK)_COMPLETE$/.test(stack.status)) {
    throw new Refusal(
      'wrong-status',
      `CloudFormation's stack ${stack.name} is ${stack.status}, so its template may not say what exists.`,
    )
  }
  return { ...stack, source: { file: `CloudFormation's ${stack.name}`, text: stack.template } }
}

/** What an offline plan needs to know of a stack that CloudFormation manages. */
export async function baselineFromCloudFormation(name: string): Promise<Pick<OfflineRequest, 'from' | 'running'>> {
  const { source, parameters, tags, id, name: stackName } = await settledStack(name)
  const [, partition = '', , region = '', account = ''] = id.split(':')
  return {
    from: source,
    running: {
      parameters,
      tags,
      stack: { id, name: stackName, binding: { target: 'aws', account, region, partition } },
    },
  }
}

/** The request that adopts every resource of a stack that CloudFormation manages. `given` adds its NoEcho values. */
export async function importFromCloudFormation(name: string, given: StackRequest): Promise<StackRequest> {
  const { source, parameters, tags, resources, name: stackName } = await settledStack(name)
  const hidden = [...readTemplate(source).parameters.keys()].filter(
    (key) => !Object.hasOwn({ ...parameters, ...given.parameters }, key),
  )
  if (hidden.length > 0)
    throw new InputError(
      `CloudFormation does not give back the NoEcho values of ${hidden.join(', ')}; pass each with -p`,
    )
  if (given.stack !== stackName && source.text.includes('AWS::StackName')) {
    throw new InputError(`the template uses AWS::StackName, so the stack must keep the name ${stackName}`)
  }
  const imports = Object.fromEntries(resources.map(({ logicalId, physicalId }) => [logicalId, physicalId]))
  return {
    ...given,
    template: given.template ?? source,
    target: 'aws',
    parameters: { ...parameters, ...given.parameters },
    tags: given.tags ?? tags,
    imports,
  }
}

export function releaseSteps(name: string): string[] {
  return [
    `CloudFormation still manages ${name}, and deleting it there now would delete these resources. To release them:`,
    '  1. Set "DeletionPolicy: Retain" on every resource of its template, and update the stack there with no other change.',
    `  2. Check with \`aws cloudformation get-template --stack-name ${name}\` that every resource has it.`,
    '  3. Delete the stack there. Each resource shows DELETE_SKIPPED and goes on running.',
  ]
}
