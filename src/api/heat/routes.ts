import type { Stack } from '../../model/state.ts'
import { own } from '../../model/value.ts'
import { type Answer, type Call, stackNamed, urlOf } from './call.ts'
import { act, createStack, deleteStack, previewCreate, previewUpdate, updateStack } from './changes.ts'
import { HeatError, notFound } from './errors.ts'
import { listEvents, showEvent } from './events.ts'
import { listResources, showMetadata, showResource } from './resources.ts'
import { markUnhealthy, signalResource } from './signals.ts'
import { listOutputs, listStacks, showEnvironment, showFiles, showOutput, showStack, showTemplate } from './stacks.ts'
import { listFunctions, listTypes, listVersions, showType, validateTemplate } from './templates.ts'

// In a route, `*` is a name. Names and fixed words take turns.

const OF_PROJECT: Readonly<Record<string, (call: Call, name: string) => Answer | Promise<Answer>>> = {
  'GET stacks': (call) => listStacks(call),
  'GET stacks/detail': (call) => listStacks(call, true),
  'POST stacks': createStack,
  'POST stacks/preview': previewCreate,
  'POST validate': validateTemplate,
  'GET resource_types': listTypes,
  'GET resource_types/*': showType,
  'GET template_versions': listVersions,
  'GET template_versions/*/functions': (_, name) => listFunctions(name),
}

const OF_STACK: Readonly<Record<string, (call: Call, stack: Stack, name: string, second: string) => Promise<Answer>>> =
  {
    'GET ': showStack,
    'PUT ': updateStack,
    'PATCH ': updateStack,
    'DELETE ': deleteStack,
    'PUT preview': previewUpdate,
    'PATCH preview': previewUpdate,
    'POST actions': act,
    'GET template': showTemplate,
    'GET environment': showEnvironment,
    'GET files': showFiles,
    'GET outputs': listOutputs,
    'GET outputs/*': showOutput,
    'GET events': (call, stack) => listEvents(call, stack),
    'GET resources': listResources,
    'GET resources/*': showResource,
    'PATCH resources/*': markUnhealthy,
    'GET resources/*/metadata': showMetadata,
    'POST resources/*/signal': signalResource,
    'GET resources/*/events': listEvents,
    'GET resources/*/events/*': (call, stack, _, id) => showEvent(call, stack, id),
  }

const patternOf = ({ method }: Call, steps: readonly string[]) =>
  `${method} ${steps.map((step, n) => (n % 2 === 1 ? '*' : step)).join('/')}`

/** Answers a request for a path below the project's. A text in place of an answer is where to go instead. */
export async function route(call: Call, steps: readonly string[]): Promise<Answer | string> {
  const [kind, name = '', id = ''] = steps
  const general = own(OF_PROJECT, `${call.method} ${steps.join('/')}`) ?? own(OF_PROJECT, patternOf(call, steps))
  if (general) return general(call, name)

  const hasId = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(id)
  const rest = steps.slice(hasId ? 3 : 2)
  const handler = kind === 'stacks' ? own(OF_STACK, patternOf(call, rest)) : undefined
  if (!handler) throw new HeatError(404, 'HTTPNotFound', `${call.method} ${steps.join('/')} is not supported.`)
  const stack = await stackNamed(call, hasId ? id : name)
  if (hasId && name !== stack.name) throw notFound('Stack', name)
  // Clients learn a stack's id from this redirect.
  if (!hasId && handler === showStack) return urlOf(call, stack) + (call.query.size > 0 ? `?${String(call.query)}` : '')
  return handler(call, stack, rest[1] ?? '', rest[3] ?? '')
}
