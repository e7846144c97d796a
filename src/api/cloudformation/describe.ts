import type * as Aws from '@aws-sdk/client-cloudformation'
import { shownInstances } from '../../facade/describe.ts'
import type { Instance, Stack } from '../../model/state.ts'
import { isList, type Json, masked, reveal } from '../../model/value.ts'
import type { StoredStack } from '../../store/stacks.ts'
import { type Api, action, dateOf, orNothing, PAGE, pageOf, stackNamed } from './action.ts'
import { resourceDriftsOf, stackDriftOf } from './drift.ts'
import { invalid } from './errors.ts'

// The actions that read stacks, their resources and their exports.

export function asText(value: Json): string {
  return isList(value) ? value.map(asText).join(',') : typeof value === 'object' ? JSON.stringify(value) : String(value)
}

export function inputsView(
  inputs: Stack['inputs'],
): Pick<Aws.Stack, 'Parameters' | 'Tags' | 'Capabilities' | 'NotificationARNs' | 'RollbackConfiguration'> {
  const { parameters = {}, resolved = {}, tags = {}, settings = {} } = inputs ?? {}
  const { alarms, minutes } = settings.rollbackTriggers ?? {}
  return {
    Parameters: orNothing(
      Object.entries(parameters).map(([key, value = '']) => ({
        ParameterKey: key,
        ParameterValue: asText(value),
        ResolvedValue: Object.hasOwn(resolved, key) ? asText(resolved[key] ?? '') : undefined,
      })),
    ),
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
    Capabilities: orNothing(settings.capabilities as Aws.Capability[] | undefined),
    NotificationARNs: [...(settings.notificationTopics ?? [])],
    RollbackConfiguration: {
      RollbackTriggers: alarms?.map(({ arn, type }) => ({ Arn: arn, Type: type })),
      MonitoringTimeInMinutes: minutes,
    },
  }
}

async function summaryOf(api: Api, stack: StoredStack): Promise<Aws.StackSummary> {
  return {
    StackId: stack.id,
    StackName: stack.name,
    CreationTime: new Date(stack.createdAt),
    LastUpdatedTime: dateOf(stack.updatedAt),
    DeletionTime: dateOf(stack.deletedAt),
    StackStatus: stack.status as Aws.StackStatus,
    StackStatusReason: stack.reason,
    ParentId: stack.parentId,
    RootId: stack.parentId && stack.rootId,
    DriftInformation: await stackDriftOf(api, stack.id),
  }
}

/** An output that its author made of a secret is shown, as on AWS. */
async function stackView(api: Api, stack: StoredStack): Promise<Aws.Stack> {
  const { inputs, outputs, status, protection } = stack
  return {
    ...(await summaryOf(api, stack)),
    ...inputsView(inputs),
    Description: stack.description,
    ChangeSetId: inputs?.settings.changeSetId || undefined,
    RoleARN: inputs?.settings.roleArn,
    TimeoutInMinutes: inputs?.settings.timeoutMinutes,
    DisableRollback: stack.rollbackDisabled ?? false,
    EnableTerminationProtection: status === 'DELETE_COMPLETE' ? undefined : (protection.terminationProtection ?? false),
    Outputs: orNothing(
      outputs.map(({ name, value, description, exportName }) => ({
        OutputKey: name,
        OutputValue: asText(reveal(value)),
        Description: description,
        ExportName: exportName,
      })),
    ),
  }
}

async function stackPage(
  { workspace: { store, tenant } }: Api,
  after: string | undefined,
  statuses?: readonly string[],
) {
  const query = {
    after,
    limit: PAGE + 1,
    includeDeleted: statuses !== undefined,
    statuses: statuses as Stack['status'][] | undefined,
  }
  const found = await store.stacks.list(tenant, query, statuses === undefined)
  const page = found.slice(0, PAGE)
  return {
    stacks: page.filter(({ dialect }) => dialect === 'cloudformation'),
    NextToken: found.length > PAGE ? page.at(-1)?.id : undefined,
  }
}

export const DescribeStacks = action<Aws.DescribeStacksInput, Aws.DescribeStacksOutput>(
  ['StackName', 'NextToken'],
  async (api, input) => {
    const name = input.text('StackName')
    if (name !== undefined) return { Stacks: [await stackView(api, await stackNamed(api, name, 'id', true))] }
    const { stacks, NextToken } = await stackPage(api, input.text('NextToken'))
    return { Stacks: await Promise.all(stacks.map((stack) => stackView(api, stack))), NextToken }
  },
)

export const ListStacks = action<Aws.ListStacksInput, Aws.ListStacksOutput>(
  ['StackStatusFilter', 'NextToken'],
  async (api, input) => {
    const { stacks, NextToken } = await stackPage(api, input.text('NextToken'), input.texts('StackStatusFilter') ?? [])
    return {
      StackSummaries: await Promise.all(
        stacks.map(async (stack) => ({ ...(await summaryOf(api, stack)), TemplateDescription: stack.description })),
      ),
      NextToken,
    }
  },
)

export const GetStackPolicy = action<Aws.GetStackPolicyInput, Aws.GetStackPolicyOutput>(
  ['StackName'],
  async (api, input) => ({
    StackPolicyBody: (await stackNamed(api, input.required('StackName'), 'id')).protection.stackPolicy,
  }),
)

async function resourceViewer(api: Api, stackId: string) {
  const driftOf = await resourceDriftsOf(api, stackId)
  return ({ logicalId, physicalId, type, status, reason }: Instance) => ({
    LogicalResourceId: logicalId,
    PhysicalResourceId: physicalId && masked(physicalId),
    ResourceType: type,
    ResourceStatus: status as Aws.ResourceStatus,
    ResourceStatusReason: reason,
    DriftInformation: driftOf(logicalId),
  })
}

export const DescribeStackResource = action<Aws.DescribeStackResourceInput, Aws.DescribeStackResourceOutput>(
  ['StackName', 'LogicalResourceId'],
  async (api, input) => {
    const [name, logicalId] = [input.required('StackName'), input.required('LogicalResourceId')]
    const stack = await stackNamed(api, name).catch(() => Promise.reject(invalid(`Stack '${name}' does not exist`)))
    const [instance] = await shownInstances(api.workspace, stack.id, logicalId)
    if (!instance) throw invalid(`Resource ${logicalId} does not exist for stack ${name}`)
    const resourceView = await resourceViewer(api, stack.id)
    // cfn-init reads this while its resource is still being made.
    const { metadata = {} } = instance.attempts.at(-1) ?? instance.applied ?? {}
    return {
      StackResourceDetail: {
        StackId: stack.id,
        StackName: stack.name,
        ...resourceView(instance),
        LastUpdatedTimestamp: new Date(instance.updatedAt),
        Metadata: JSON.stringify(metadata),
      },
    }
  },
)

export const DescribeStackResources = action<Aws.DescribeStackResourcesInput, Aws.DescribeStackResourcesOutput>(
  ['StackName', 'LogicalResourceId', 'PhysicalResourceId'],
  async (api, input) => {
    const { store, tenant } = api.workspace
    const [name, logicalId, physicalId] = [
      input.text('StackName'),
      input.text('LogicalResourceId'),
      input.text('PhysicalResourceId'),
    ]
    if ((name === undefined) === (physicalId === undefined))
      throw invalid('Either StackName or PhysicalResourceId must be specified, and not both')
    const holder = physicalId === undefined ? name : await store.stacks.holderOf(tenant, physicalId)
    if (holder === undefined) throw invalid(`Stack for ${physicalId} does not exist`)
    const stack = await stackNamed(api, holder, 'id')
    const instances = await shownInstances(api.workspace, stack.id, logicalId)
    const resourceView = await resourceViewer(api, stack.id)
    return {
      StackResources: instances.map((instance) => ({
        StackId: stack.id,
        StackName: stack.name,
        ...resourceView(instance),
        Timestamp: new Date(instance.updatedAt),
      })),
    }
  },
)

export const ListStackResources = action<Aws.ListStackResourcesInput, Aws.ListStackResourcesOutput>(
  ['StackName', 'NextToken'],
  async (api, input) => {
    const stack = await stackNamed(api, input.required('StackName'), 'id')
    const { items, NextToken } = pageOf(
      await shownInstances(api.workspace, stack.id),
      input.text('NextToken'),
      10 * PAGE,
    )
    const resourceView = await resourceViewer(api, stack.id)
    return {
      StackResourceSummaries: items.map((instance) => ({
        ...resourceView(instance),
        LastUpdatedTimestamp: new Date(instance.updatedAt),
      })),
      NextToken,
    }
  },
)

export const ListExports = action<Aws.ListExportsInput, Aws.ListExportsOutput>(
  ['NextToken'],
  async ({ workspace }, input) => {
    const { items, NextToken } = pageOf(await workspace.store.exports.list(workspace.tenant), input.text('NextToken'))
    return {
      Exports: items.map(({ name, value, stackId }) => ({
        Name: name,
        Value: asText(reveal(value)),
        ExportingStackId: stackId,
      })),
      NextToken,
    }
  },
)

export const ListImports = action<Aws.ListImportsInput, Aws.ListImportsOutput>(
  ['ExportName', 'NextToken'],
  async ({ workspace }, input) => {
    const name = input.required('ExportName')
    const importers = await workspace.store.exports.importersIn(workspace.tenant, name)
    if (importers.length === 0) throw invalid(`Export '${name}' is not imported by any stack.`)
    const { items, NextToken } = pageOf(importers, input.text('NextToken'))
    return { Imports: items, NextToken }
  },
)
