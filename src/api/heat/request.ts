import { answerKey, askedFor } from '../../engine/outside.ts'
import type { StackRequest } from '../../facade/propose.ts'
import type { Source } from '../../model/source.ts'
import type { Version } from '../../model/state.ts'
import { isList, isMap, type Json, type JsonMap, mapValues, own, type Props } from '../../model/value.ts'
import {
  defaultsOf,
  environmentOf,
  mergeSettings,
  readSettings,
  toEnvironment,
} from '../../template/hot/environment.ts'
import { PREVIOUS } from '../../template/parameter-file.ts'
import { readTemplate } from '../../template/read.ts'
import { countOf, flagOf } from './call.ts'
import { badRequest, notSupported } from './errors.ts'

const UNSUPPORTED = ['template_url', 'files_container', 'adopt_stack_data']
const FIELDS = [
  ...'stack_name stack_id template environment environment_files files parameters clear_parameters'.split(' '),
  ...'tags timeout_mins disable_rollback converge existing show_nested ignore_errors'.split(' '),
]

const textOf = (value: Json) => (typeof value === 'string' ? value : JSON.stringify(value))

function mapOf(body: JsonMap, name: string): JsonMap {
  const value = body[name] ?? {}
  if (!isMap(value)) throw badRequest(`${name} must be a map.`)
  return value
}

function namesOf(body: JsonMap, name: string): readonly string[] | undefined {
  const value = body[name] ?? undefined
  const names = typeof value === 'string' ? value.split(',').filter(Boolean) : value
  if (names === undefined || (isList(names) && names.every((item) => typeof item === 'string'))) return names
  throw badRequest(`${name} must be a list of texts.`)
}

export function filesOf(answers: Props | undefined): Record<string, string> {
  const entries = askedFor('document', answers ?? {}).map((name) => [name, own(answers, answerKey('document', name))])
  return Object.fromEntries(entries.filter(([, text]) => typeof text === 'string'))
}

export interface Submission {
  readonly source: Source
  readonly parameters: JsonMap
  /** The files, as answers to the questions that the template will ask. */
  readonly answers: Props
}

/** A request's template with all that comes with it. With `kept`, what is not sent is taken from that. */
export function submissionOf(body: JsonMap, kept?: Version): Submission {
  for (const [name, value] of Object.entries(body))
    if (value !== null && !FIELDS.includes(name))
      throw UNSUPPORTED.includes(name) ? notSupported(name) : badRequest(`There is no field ${name}.`)
  const files = { ...filesOf(kept?.answers), ...mapValues(mapOf(body, 'files'), textOf) }
  const earlier = kept ? environmentOf(kept.source) : {}
  const fromFile = (file: string) => {
    const text = own(files, file)
    if (text === undefined) throw badRequest(`The environment file ${file} is not among the files.`)
    return readSettings({ file, text })
  }
  const environmentFiles = namesOf(body, 'environment_files') ?? []
  const settings = mergeSettings([
    { parameters: {}, defaults: defaultsOf(earlier), registry: earlier.registry ?? {} },
    ...(body.environment ? [readSettings({ file: 'environment', text: textOf(body.environment) })] : []),
    ...environmentFiles.map(fromFile),
  ])
  // An environment file may hold the value of a hidden parameter, so it is not kept as a file.
  const fileNames = Object.keys(files).filter((name) => !environmentFiles.includes(name))
  const text = body.template ? textOf(body.template) : kept?.source.text
  if (text === undefined) throw badRequest('No template specified')
  return {
    source: { file: 'template', text, environment: { ...toEnvironment(settings), fileNames } },
    parameters: {
      ...settings.parameters,
      ...mapValues(mapOf(body, 'parameters'), (value: Json) => value ?? undefined),
    },
    answers: Object.fromEntries(fileNames.map((name) => [answerKey('document', name), files[name]])),
  }
}

export function requestOf(body: JsonMap, stack: string, kept?: Version): { request: StackRequest; answers: Props } {
  const { source, parameters, answers } = submissionOf(body, kept)
  const cleared = namesOf(body, 'clear_parameters') ?? []
  const declared = kept?.given.length ? readTemplate(source).parameters : undefined
  const inherited = kept?.given.filter((name) => declared?.has(name) && !cleared.includes(name)) ?? []
  const tags = namesOf(body, 'tags') ?? Object.keys(kept?.tags ?? {})
  if (tags.some((tag) => tag.includes(',') || tag.length > 80))
    throw badRequest('A tag has at most 80 characters, and no comma.')
  const request = {
    stack,
    template: { source, folder: undefined, files: undefined },
    parameters: {
      ...Object.fromEntries(inherited.map((name): [string, typeof PREVIOUS] => [name, PREVIOUS])),
      ...mapValues(parameters, (value: Json) => value),
    },
    keepParameters: false,
    tags: Object.fromEntries(tags.map((tag) => [tag, ''])),
    settings: { timeoutMinutes: countOf('timeout_mins', body.timeout_mins) },
    refresh: flagOf('converge', body.converge),
  }
  return { request, answers }
}
