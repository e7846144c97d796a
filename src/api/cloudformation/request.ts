import type { CreateChangeSetInput, Parameter, UpdateStackInput } from '@aws-sdk/client-cloudformation'
import type { Proposal, StackRequest } from '../../facade/propose.ts'
import { readFromS3 } from '../../facade/workspace.ts'
import { messageOf } from '../../model/errors.ts'
import { isUrl, type Source } from '../../model/source.ts'
import type { Failure, Settings, Tags } from '../../model/state.ts'
import { plansIn } from '../../plan/stack-plan.ts'
import { PREVIOUS } from '../../template/parameter-file.ts'
import { matchesWildcard } from '../../template/pattern.ts'
import type { Template } from '../../template/template.ts'
import type { Api } from './action.ts'
import { ApiError, breaksConstraint, invalid } from './errors.ts'
import type { Input } from './query.ts'

// What CreateStack, UpdateStack and CreateChangeSet have in common.

export const REQUEST_FIELDS = [
  'StackName',
  'TemplateBody',
  'TemplateURL',
  'Parameters',
  'Capabilities',
  'ResourceTypes',
  'RoleARN',
  'RollbackConfiguration',
  'NotificationARNs',
  'Tags',
  'DisableValidation',
  'DeploymentConfig',
] as const
type Common = Input<
  Pick<UpdateStackInput & CreateChangeSetInput, (typeof REQUEST_FIELDS)[number] | 'UsePreviousTemplate'>
>

const CAPABILITIES = ['CAPABILITY_IAM', 'CAPABILITY_NAMED_IAM', 'CAPABILITY_AUTO_EXPAND']
const ALARM_TYPES = ['AWS::CloudWatch::Alarm', 'AWS::CloudWatch::CompositeAlarm']
/** The IAM types that need a capability, each with the property that gives it a name of the user's. */
const IAM_TYPES: Readonly<Record<string, string | null>> = {
  'AWS::IAM::AccessKey': null,
  'AWS::IAM::Group': 'GroupName',
  'AWS::IAM::InstanceProfile': 'InstanceProfileName',
  'AWS::IAM::ManagedPolicy': 'ManagedPolicyName',
  'AWS::IAM::Policy': null,
  'AWS::IAM::Role': 'RoleName',
  'AWS::IAM::User': 'UserName',
  'AWS::IAM::UserToGroupAddition': null,
}

/** A document that is given either in the request or by its S3 URL. */
export async function bodyOrUrl(
  { workspace }: Api,
  name: string,
  body: string | undefined,
  url: string | undefined,
): Promise<string | undefined> {
  if (body !== undefined && url !== undefined) throw invalid(`You cannot specify both ${name}URL and ${name}Body`)
  if (url === undefined) return body
  if (!isUrl(url)) throw invalid(`${name}URL must be a supported URL.`)
  const text = await readFromS3(workspace, url).catch((error: unknown) => {
    throw invalid(
      /not an S3 URL/.test(messageOf(error)) ? `${name}URL must be a supported URL.` : `S3 error: ${messageOf(error)}`,
    )
  })
  if (text === undefined) throw invalid('S3 error: The specified key does not exist.')
  return text
}

export const NO_TEMPLATE = 'Either Template URL or Template Body must be specified.'

export async function sourceOf(
  api: Api,
  input: Input<Pick<UpdateStackInput, 'TemplateBody' | 'TemplateURL'>>,
): Promise<Source | undefined> {
  const text = await bodyOrUrl(api, 'Template', input.text('TemplateBody'), input.text('TemplateURL'))
  return text === undefined ? undefined : { file: 'template', text }
}

function parameterOf(input: Input<Parameter>): [string, string | typeof PREVIOUS] {
  const [key, value] = [input.required('ParameterKey'), input.text('ParameterValue')]
  if (input.flag('UsePreviousValue') && value)
    throw invalid(
      `Invalid input for parameter key ${key}. Cannot specify usePreviousValue as true and non empty value for a parameter`,
    )
  if (input.flag('UsePreviousValue')) return [key, PREVIOUS]
  if (value === undefined)
    throw invalid(
      `Invalid input for parameter key ${key}. Need to specify either usePreviousValue as true or a value for the parameter`,
    )
  return [key, value]
}

function tagsOf(input: Common): Tags | undefined {
  const pairs = input
    .structures('Tags', ['Key', 'Value'])
    ?.map((tag) => [tag.required('Key'), tag.text('Value') ?? ''] as const)
  if (pairs && pairs.length > 50)
    throw breaksConstraint('Tags', `${pairs.length} tags`, 'have length less than or equal to 50')
  if (pairs?.some(([key]) => key.toLowerCase().startsWith('aws:')))
    throw invalid('Tag keys that start with aws: are reserved')
  const tags = pairs && Object.fromEntries(pairs)
  if (tags && Object.keys(tags).length < pairs.length) throw invalid('Tag keys must be unique')
  return tags
}

function triggersOf(input: Common): Settings['rollbackTriggers'] {
  const configuration = input.structure('RollbackConfiguration', ['RollbackTriggers', 'MonitoringTimeInMinutes'])
  const alarms = (configuration?.structures('RollbackTriggers', ['Arn', 'Type']) ?? []).map((trigger) => {
    const [arn, type] = [trigger.required('Arn'), trigger.required('Type')]
    if (!ALARM_TYPES.includes(type)) throw invalid('Rollback Trigger Type not supported')
    if (!/^arn:[\w-]+:cloudwatch:[^:]*:[^:]*:alarm:.+/.test(arn))
      throw invalid("RelativeId of a Rollback Trigger's ARN is incorrect")
    return { arn, type }
  })
  if (alarms.length > 5) throw invalid('At most 5 rollback triggers can be given')
  return configuration && { alarms, minutes: configuration.integer('MonitoringTimeInMinutes', 0, 180) }
}

function settingsOf(input: Common): Settings {
  const [capabilities = [], notificationTopics] = [input.texts('Capabilities'), input.texts('NotificationARNs')]
  const stranger = capabilities.find((capability) => !CAPABILITIES.includes(capability))
  if (stranger !== undefined)
    throw breaksConstraint('Capabilities', `[${stranger}]`, `satisfy enum value set: [${CAPABILITIES.join(', ')}]`)
  if (
    notificationTopics &&
    (notificationTopics.length > 5 || notificationTopics.some((topic) => !/^arn:[\w-]+:sns:/.test(topic)))
  )
    throw invalid('NotificationARNs takes at most 5 ARNs of SNS topics')
  return {
    capabilities,
    notificationTopics,
    roleArn: input.text('RoleARN'),
    rollbackTriggers: triggersOf(input),
    changeSetId: '',
  }
}

/** Whether a DeploymentConfig disables rollback. Every resource is waited for, so express mode is refused. */
export function configDisablesRollback(input: Input<Pick<UpdateStackInput, 'DeploymentConfig'>>): boolean | undefined {
  const config = input.structure('DeploymentConfig', ['Mode', 'DisableRollback'])
  config?.choice('Mode', ['STANDARD'])
  return config?.flag('DisableRollback')
}

export async function requestOf(api: Api, input: Common, stack: string, isNew: boolean): Promise<StackRequest> {
  const parameters = Object.fromEntries(
    input
      .structures('Parameters', ['ParameterKey', 'ParameterValue', 'UsePreviousValue', 'ResolvedValue'])
      ?.map(parameterOf) ?? [],
  )
  const [tags, settings] = [tagsOf(input), settingsOf(input)]
  if (input.has('ResourceTypes') && settings.capabilities?.length)
    throw invalid('You cannot specify both Capabilities and ResourceTypes')
  const template = await sourceOf(api, input)
  const usesPrevious = input.flag('UsePreviousTemplate')
  if (template && usesPrevious) throw invalid('You cannot specify both UsePreviousTemplate and a template')
  if (!template && (isNew || !usesPrevious)) throw invalid(NO_TEMPLATE)
  return { stack, template, parameters, keepParameters: false, tags, settings, target: isNew ? api.target : undefined }
}

/** The capability that a template needs, and the types that need it. */
export function capabilityOf(
  templates: readonly Template[],
): { capability: 'CAPABILITY_IAM' | 'CAPABILITY_NAMED_IAM'; types: string[] } | undefined {
  const resources = templates
    .flatMap((template) => [...template.resources.values()])
    .filter(({ type }) => Object.hasOwn(IAM_TYPES, type))
  const named = resources.filter(
    ({ type, properties }) => properties.kind === 'map' && properties.entries.has(IAM_TYPES[type] ?? ''),
  )
  const types = [...new Set((named.length > 0 ? named : resources).map(({ type }) => type))]
  return types.length > 0
    ? { capability: named.length > 0 ? 'CAPABILITY_NAMED_IAM' : 'CAPABILITY_IAM', types }
    : undefined
}

/** Throws for what AWS refuses as the request is made. */
export function checkProposal(input: Common, { detail, definition, obstacles }: Proposal, isDirect: boolean): void {
  const goals = plansIn(detail).map(({ goal }) => goal)
  if (detail.goal.document.dialect !== 'cloudformation') throw invalid('Template format error: unsupported structure.')
  const allowed = input.texts('ResourceTypes')
  const types = [
    ...new Set(goals.flatMap(({ template }) => Array.from(template.resources.values(), ({ type }) => type))),
  ]
  const forbidden = allowed && types.find((type) => !allowed.some((pattern) => matchesWildcard(pattern, type)))
  if (forbidden)
    throw invalid(`Resource type ${forbidden} is not allowed by parameter ResourceTypes [${allowed.join(', ')}]`)

  const { capabilities = [] } = definition.settings
  const needed = allowed ? undefined : capabilityOf(goals.map(({ template }) => template))?.capability
  const missing =
    isDirect &&
    goals.some(({ document }) => document.transforms.length > 0) &&
    !capabilities.includes('CAPABILITY_AUTO_EXPAND')
      ? 'CAPABILITY_AUTO_EXPAND'
      : needed && !capabilities.includes(needed) && !capabilities.includes('CAPABILITY_NAMED_IAM') && needed
  if (missing) throw new ApiError('InsufficientCapabilitiesException', `Requires capabilities : [${missing}]`)

  const unknown = obstacles.find(({ official }) => official?.startsWith('Template format error'))
  if (unknown?.official) throw invalid(unknown.official)
  const retyped = typeChangeOf({ obstacles })
  if (retyped && isDirect) throw invalid(retyped)
}

export function typeChangeOf({ obstacles }: Pick<Proposal, 'obstacles'>): string | undefined {
  const ids = obstacles.filter(({ kind }) => kind === 'type-change').map(({ logicalId }) => logicalId)
  return ids.length > 0
    ? `Update of resource type is not permitted. The new template modifies resource type of the following resources: [${ids.join(', ')}]`
    : undefined
}

/** What AWS accepts as a request, and then fails on before it touches any resource. */
export function earlyFailures({ lateFaults, obstacles, detail, plan }: Proposal, validates: boolean): Failure[] {
  const verb = plan.action === 'create' ? 'CREATE' : 'UPDATE'
  const general = [
    ...lateFaults.map(({ official, reason }) => official ?? reason),
    ...obstacles.flatMap(({ kind, official }) => (kind === 'export-in-use' && official) || []),
  ]
  if (general[0] !== undefined) return [{ verb, reason: general[0] }]
  return obstacles.flatMap(({ kind, logicalId: path, message }) => {
    const planned = detail.resources.get(path.split('/')[0] ?? '')
    if (kind !== 'invalid-property' || !validates || !planned) return []
    const reason = `Properties validation failed for resource ${path} with message: ${message}`
    return {
      logicalId: planned.path,
      type: planned.facts.type,
      verb: planned.step.kind === 'create' ? 'CREATE' : 'UPDATE',
      reason,
    }
  })
}
