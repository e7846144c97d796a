import { validate } from '../../facade/validate.ts'
import { mapValues, masked, own } from '../../model/value.ts'
import { BUILTIN_TYPES } from '../../providers/builtin/index.ts'
import type { Property, PropertyKind } from '../../resource/facts.ts'
import { TEMPLATE_TYPE } from '../../template/hot/references.ts'
import { functionsOf, VERSIONS, versionNamed } from '../../template/hot/versions.ts'
import type { Answer, Call } from './call.ts'
import { checkValid } from './changes.ts'
import { notFound } from './errors.ts'
import { submissionOf } from './request.ts'

// What can be asked about templates and types, with no stack.

const PARAMETER_TYPES: Readonly<Record<string, string>> = {
  string: 'String',
  number: 'Number',
  boolean: 'Boolean',
  json: 'Json',
  comma_delimited_list: 'CommaDelimitedList',
}

export async function validateTemplate({ workspace, target, body }: Call): Promise<Answer> {
  const { source, parameters, answers } = submissionOf(body)
  const plan = await validate(workspace, target, source, parameters, answers)
  checkValid(plan)
  const { document, definition } = plan.goal
  const Parameters = mapValues(Object.fromEntries(document.parameters), (parameter, name) => ({
    Type: PARAMETER_TYPES[parameter.type],
    Label: parameter.declaration.label ?? name,
    Description: parameter.description ?? '',
    NoEcho: String(parameter.secret),
    Default: parameter.secret ? undefined : parameter.default,
    Value: own(parameters, name) === undefined ? undefined : masked(own(definition.parameters, name) ?? null),
  }))
  return [200, { Description: document.description ?? 'No description', Parameters }]
}

export async function listTypes({ target, query }: Call): Promise<Answer> {
  const hasCloudTypes = target === 'openstack' || target === 'sandbox'
  const inCloud = hasCloudTypes ? Object.keys((await import('../../providers/openstack/types.ts')).TYPES) : []
  const names = [...Object.keys(BUILTIN_TYPES), ...inCloud]
    .filter((name) => name !== TEMPLATE_TYPE && name !== 'AWS::CloudFormation::Stack')
    .filter((name) => name.includes(query.get('name') ?? ''))
  return [200, { resource_types: names.sort() }]
}

const KINDS: Partial<Record<PropertyKind, string>> = { text: 'string' }
/** The tables of some AWS types refer to themselves. */
const DEEPEST_SCHEMA = 5

function schemaOf(property: Property, inherited: Property['change'] = 'replacement', depth = 0): object {
  const { kind, required = false, change = inherited, items, properties } = property
  const effect = typeof change === 'string' ? change : change.summary
  const inner = depth < DEEPEST_SCHEMA && (items ? { '*': items } : properties)
  return {
    type: KINDS[kind] ?? kind,
    required,
    default: property.default,
    update_allowed: effect !== 'replacement' && effect !== 'not-supported',
    immutable: effect === 'not-supported',
    schema: inner ? mapValues(inner, (one: Property) => schemaOf(one, change, depth + 1)) : undefined,
    effect,
  }
}

export async function showType({ workspace, target }: Call, name: string): Promise<Answer> {
  const facts = await workspace.registry.type(target, name)
  if (!facts) throw notFound('Resource Type', name)
  return [
    200,
    {
      resource_type: name,
      properties: mapValues(facts.properties, (property: Property) => schemaOf(property)),
      attributes: mapValues(facts.attributes, () => ({})),
      support_status: { status: 'SUPPORTED', message: null, version: null, previous_status: null },
    },
  ]
}

const VERSION_PREFIX = 'heat_template_version.'

export function listVersions(): Answer {
  const template_versions = Object.entries(VERSIONS).map(([version, alias]) => ({
    version: VERSION_PREFIX + version,
    type: 'hot',
    aliases: alias ? [VERSION_PREFIX + alias] : [],
  }))
  return [200, { template_versions }]
}

export function listFunctions(name: string): Answer {
  const version = versionNamed(name.replace(VERSION_PREFIX, ''))
  if (!version) throw notFound('Template version', name)
  const present = [...functionsOf(version)].filter(([, standing]) => standing === 'present')
  return [200, { template_functions: present.map(([functions]) => ({ functions, description: '' })) }]
}
