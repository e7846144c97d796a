import type * as Aws from '@aws-sdk/client-cloudformation'
import { awsSchema } from '../../catalog/index.ts'
import { inspectTemplate } from '../../facade/inspect.ts'
import type { Source } from '../../model/source.ts'
import type { Stack } from '../../model/state.ts'
import { isList, MASK } from '../../model/value.ts'
import type { Goal } from '../../plan/goal.ts'
import { readTemplate } from '../../template/read.ts'
import type { Parameter } from '../../template/template.ts'
import { type Api, action, orNothing, stackNamed } from './action.ts'
import { changeSetNamed } from './change-sets.ts'
import { asText } from './describe.ts'
import { invalid } from './errors.ts'
import { capabilityOf, NO_TEMPLATE, sourceOf } from './request.ts'

async function storedSource({ workspace }: Api, stack: Stack): Promise<Source | undefined> {
  return (await workspace.store.stacks.versions(stack.id, [stack.version]))[0]?.source
}

export const GetTemplate = action<Aws.GetTemplateInput, Aws.GetTemplateOutput>(
  ['StackName', 'ChangeSetName', 'TemplateStage'],
  async (api, input) => {
    const [stackName, changeSetName] = [input.text('StackName'), input.text('ChangeSetName')]
    if (stackName === undefined && !changeSetName?.startsWith('arn:')) {
      throw invalid(
        changeSetName === undefined
          ? 'StackName is required if ChangeSetName is not specified.'
          : 'StackName is a required parameter.',
      )
    }
    const source =
      changeSetName === undefined
        ? await storedSource(api, await stackNamed(api, stackName ?? '', 'id'))
        : (await changeSetNamed(api, changeSetName, stackName)).definition.source
    const isTransformed =
      source !== undefined && source.text.includes('Transform') && readTemplate(source).transforms.length > 0
    if (input.choice('TemplateStage', ['Original', 'Processed']) === 'Processed' && isTransformed)
      throw invalid('Only the Original stage of a template with a transform is available')
    return {
      TemplateBody: source?.text ?? '',
      StagesAvailable: isTransformed ? ['Original'] : ['Original', 'Processed'],
    }
  },
)

function declarationOf({ name, default: usual, secret, description }: Parameter): Aws.TemplateParameter {
  return {
    ParameterKey: name,
    DefaultValue: usual === undefined ? usual : secret ? MASK : asText(usual),
    NoEcho: secret,
    Description: description,
  }
}

function overviewOf({ document, template }: Goal): Omit<Aws.ValidateTemplateOutput, 'Parameters'> {
  if (document.dialect !== 'cloudformation') throw invalid('Template format error: unsupported structure.')
  const needed = capabilityOf([template])
  return {
    Description: document.description,
    Capabilities: orNothing<Aws.Capability>([
      ...(needed ? [needed.capability] : []),
      ...(document.transforms.length > 0 ? (['CAPABILITY_AUTO_EXPAND'] as const) : []),
    ]),
    CapabilitiesReason: needed && `The following resource(s) require capabilities: [${needed.types.join(', ')}]`,
    DeclaredTransforms: orNothing(document.transforms),
  }
}

export const ValidateTemplate = action<Aws.ValidateTemplateInput, Aws.ValidateTemplateOutput>(
  ['TemplateBody', 'TemplateURL'],
  async (api, input) => {
    const source = await sourceOf(api, input)
    if (!source) throw invalid(NO_TEMPLATE)
    const goal = inspectTemplate(source)
    return { ...overviewOf(goal), Parameters: Array.from(goal.document.parameters.values(), declarationOf) }
  },
)

export const GetTemplateSummary = action<Aws.GetTemplateSummaryInput, Aws.GetTemplateSummaryOutput>(
  ['TemplateBody', 'TemplateURL', 'StackName'],
  async (api, input) => {
    const name = input.text('StackName')
    const source =
      name === undefined ? await sourceOf(api, input) : await storedSource(api, await stackNamed(api, name, 'id'))
    if (!source)
      throw invalid(
        name === undefined ? NO_TEMPLATE : 'GetTemplateSummary cannot be called on REVIEW_IN_PROGRESS stacks.',
      )
    const goal = inspectTemplate(source)
    const { document, template } = goal
    const idsByType = new Map<string, string[]>()
    for (const { type, logicalId } of template.resources.values())
      if (!idsByType.get(type)?.push(logicalId)) idsByType.set(type, [logicalId])
    return {
      ...overviewOf(goal),
      Parameters: Array.from(document.parameters.values(), (parameter) => {
        const allowed = parameter.secret ? undefined : parameter.declaration.AllowedValues
        return {
          ...declarationOf(parameter),
          ParameterType: parameter.type,
          ParameterConstraints: { AllowedValues: isList(allowed) ? allowed.map(asText) : undefined },
        }
      }),
      ResourceTypes: [...idsByType.keys()],
      Version: '2010-09-09',
      Metadata: document.metadata === undefined ? undefined : JSON.stringify(document.metadata),
      ResourceIdentifierSummaries: [...idsByType].flatMap(([ResourceType, LogicalResourceIds]) => {
        const identifiers = awsSchema(ResourceType)?.primaryIdentifier
        return identifiers ? { ResourceType, LogicalResourceIds, ResourceIdentifiers: [...identifiers] } : []
      }),
    }
  },
)
